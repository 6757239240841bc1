-- The same of one share, with each lost trial filled in: first with 0, and then with 1.
WITH filled AS (
    SELECT task, cluster, arm, fill,
        coalesce(if($metric = 'correct', correct::INTEGER, conventions_kept), if(correct IS NULL, fill, NULL)) AS value
    FROM trials, (VALUES (0), (1)) AS fills(fill) WHERE task NOT IN (FROM tasks_apart)
), means AS (
    SELECT fill, task, cluster,
        avg(value) FILTER (arm <> $control) AS x, avg(value) FILTER (arm = $control) AS y
    FROM filled GROUP BY ALL
)
SELECT $metric AS metric, list(task ORDER BY task) AS tasks, list(number ORDER BY task) AS clusters,
    list(x ORDER BY task) AS of_first, list(y ORDER BY task) AS of_second
FROM means JOIN cluster_numbers USING (cluster) WHERE x IS NOT NULL AND y IS NOT NULL
GROUP BY fill ORDER BY fill;
