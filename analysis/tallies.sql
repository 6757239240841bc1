-- Each time that a trial is counted in a table of the report, so that the page can lead from a count to
-- its trials. Of the first $most tasks. The arms in $bare were given nothing, and so lost no words.
WITH first_tasks AS (SELECT task FROM attempts GROUP BY task ORDER BY min(rowid) LIMIT $most),
of_trials AS (
    SELECT task, arm, repeat, cause AS label FROM diagnosis
    UNION ALL
    SELECT task, arm, repeat, unnest([
        if(correct IS NULL, 'lost', 'scored'), if(correct IS NOT NULL, replace(status, '_', ' '), NULL),
        if(correct, 'solved', NULL),
        if(correct AND coalesce(conventions_kept, 1) = 1 AND (SELECT count(conventions_kept) FROM counted) > 0, 'mergeable', NULL),
        if(life.repeated, 'same mistake', NULL), if(life.misled, 'misled', NULL),
        if(encounter = 'again' AND life.was_settled, 'settled before', NULL)
    ]) FROM trials WHERE task IN (FROM first_tasks)
    UNION ALL
    SELECT task, arm, repeat, unnest([
        if(traceable, 'can be traced', NULL), if(kept, 'stored', NULL), if(asked, 'asked', NULL),
        if(retrieved, 'retrieved and shown', NULL), if(retrieved AND correct, 'used', NULL)
    ]) FROM funnel
    UNION ALL
    -- A suite's own score, if that is a yes or a no.
    SELECT task, arm, repeat, if(value = 1, replace(metric, '_', ' '), NULL)
    FROM (SELECT task, arm, repeat, unnest(map_keys(scores)) AS metric, unnest(map_values(scores)) AS value FROM scored)
    QUALIFY bool_and(value IN (0, 1)) OVER (PARTITION BY metric)
    UNION ALL
    SELECT task, arm, repeat, concat('used ', kind, ': ', part) FROM parts_used WHERE times > 0
), listed AS (
    SELECT task, arm, repeat, NULL AS convention, label, if(task IN (FROM tasks_apart), 'apart', 'task') AS about
    FROM of_trials
    UNION ALL
    SELECT task, arm, repeat, if(kind = 'decision', NULL, name), unnest([
        if(kept, 'kept', 'broken'), if(list_contains($bare::VARCHAR[], arm), NULL, cause), if(misled, 'misled', NULL),
        if(was_corrected AND NOT kept, 'did it again', NULL), if(choice = 'rejected', 'rejected', NULL)
    ]), kind FROM needs
)
-- A decision is about its whole task too, and still counts once.
SELECT task, arm, repeat::VARCHAR AS repeat, label, convention, list(DISTINCT about ORDER BY about) AS about
FROM listed WHERE label IS NOT NULL GROUP BY ALL ORDER BY ALL;
