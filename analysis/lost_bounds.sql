-- Each task's accuracy with every lost trial filled in: `fill` for the arm, and the opposite for
-- the control. So is a task that one of them never tried.
WITH means AS (
    SELECT task, cluster,
        coalesce(avg(coalesce(correct, $fill)::INTEGER) FILTER (arm = $arm), $fill::INTEGER) AS x,
        coalesce(avg(coalesce(correct, NOT $fill)::INTEGER) FILTER (arm = $control), 1 - $fill::INTEGER) AS y
    FROM trials WHERE arm IN ($arm, $control) AND task NOT IN (FROM tasks_apart) GROUP BY ALL
)
SELECT number AS clusters, x AS arm_means, y AS control_means
FROM means JOIN cluster_numbers USING (cluster);
