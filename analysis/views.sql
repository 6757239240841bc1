-- One row per (task, arm, repeat). A lost attempt stands only until that trial has finished.
CREATE VIEW trials AS
FROM attempts WHERE correct IS NOT NULL
UNION ALL
SELECT DISTINCT ON (task, arm, repeat) * FROM attempts AS lost
WHERE correct IS NULL AND NOT EXISTS (
    FROM attempts WHERE correct IS NOT NULL AND (task, arm, repeat) = (lost.task, lost.arm, lost.repeat)
);

CREATE VIEW scored AS FROM attempts WHERE correct IS NOT NULL;

-- Each arm beside its control on the same (task, repeat). Only complete pairs are here.
CREATE VIEW pairs AS
SELECT c.arm, c.control, x.task, x.cluster, x.repeat,
    x.correct::INTEGER AS arm_correct, y.correct::INTEGER AS control_correct,
    x.turns AS arm_turns, y.turns AS control_turns,
    x.tokens AS arm_tokens, y.tokens AS control_tokens
FROM contrasts AS c
JOIN scored AS x ON x.arm = c.arm
JOIN scored AS y ON (y.arm, y.task, y.repeat) = (c.control, x.task, x.repeat);

-- What else was measured of a trial: each answer field, and a suite's own scores.
CREATE VIEW measures AS
SELECT task, cluster, arm, repeat,
    'field:' || unnest(map_keys(fields)) AS metric, unnest(map_values(fields))::DOUBLE AS value
FROM scored WHERE apart IS NOT TRUE
UNION ALL
SELECT task, cluster, arm, repeat, unnest(map_keys(scores)), unnest(map_values(scores)) FROM scored
UNION ALL
SELECT task, cluster, arm, repeat, metric, seconds / 60 FROM scored, timed_as WHERE metric IS NOT NULL
UNION ALL
SELECT task, cluster, arm, repeat, 'judge_score', avg(accepted::INTEGER)
FROM scored JOIN judgements USING (task, arm, repeat)
WHERE purpose = 'score' AND accepted IS NOT NULL GROUP BY ALL;

-- Tasks that are reported by themselves, and left out of the headline.
CREATE VIEW tasks_apart AS SELECT DISTINCT task FROM attempts WHERE attempts.apart;

-- Repeats averaged within a task. A pair with an unreported count is left out of that metric.
CREATE TABLE task_means AS
WITH paired AS (
    SELECT arm, control, task, cluster, unnest(['correct', 'turns', 'tokens']) AS metric,
        unnest([arm_correct, arm_turns, arm_tokens]) AS x,
        unnest([control_correct, control_turns, control_tokens]) AS y
    FROM pairs
    UNION ALL
    SELECT c.arm, c.control, x.task, x.cluster, x.metric, x.value, y.value
    FROM contrasts AS c
    JOIN measures AS x ON x.arm = c.arm
    JOIN measures AS y ON (y.arm, y.task, y.repeat, y.metric) = (c.control, x.task, x.repeat, x.metric)
)
SELECT arm, control, metric, task, cluster, count(*) AS repeats,
    sum(x) / count(*) AS arm_mean, sum(y) / count(*) AS control_mean,
    round(var_samp(x - y), 12) AS repeat_variance
FROM paired WHERE x IS NOT NULL AND y IS NOT NULL
GROUP BY ALL;

-- Numbers take less room than names.
CREATE TABLE cluster_numbers AS
SELECT cluster, row_number() OVER (ORDER BY cluster)::INTEGER - 1 AS number
FROM (SELECT DISTINCT cluster FROM attempts);

-- The groups that a task is reported in.
CREATE VIEW task_groups AS
UNPIVOT (
    SELECT DISTINCT task, family, family || ' ' || variant AS class, corpus, encounter,
        corpus || ' ' || left(checkpoint, 7) AS checkpoint,
        CASE WHEN age_days < 30 THEN 'under a month' WHEN age_days < 365 THEN '1 to 12 months'
            WHEN age_days < 1825 THEN '1 to 5 years' WHEN age_days >= 1825 THEN 'over 5 years' END AS age
    FROM scored WHERE family IS NOT NULL OR corpus IS NOT NULL
) ON COLUMNS(* EXCLUDE task) INTO NAME dimension VALUE label;

-- One mechanical cause for each wrong trial of an arm with a memory. The first that fits is taken.
CREATE VIEW diagnosis AS
SELECT task, arm, repeat, CASE
    WHEN status LIKE '%limit' THEN 'out of limits'
    WHEN stale OR life.misled THEN 'stale'
    WHEN NOT memory.evidence_stored THEN 'not stored'
    WHEN len(memory.seconds) = 0 AND coalesce(memory.characters, 0) = 0 THEN 'not asked for'
    WHEN NOT memory.evidence_recalled THEN 'not retrieved'
    WHEN memory.evidence_recalled THEN 'retrieved but not used'
    ELSE 'unknown' END AS cause
FROM scored WHERE NOT correct AND memory IS NOT NULL;
