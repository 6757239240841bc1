-- Each task's accuracy with every missing half of a pair filled in: `fill` for the arm, and
-- the opposite for the control.
WITH slots AS (
    SELECT task, cluster, repeat,
        any_value(correct) FILTER (arm = $arm) AS x, any_value(correct) FILTER (arm = $control) AS y
    FROM trials WHERE arm IN ($arm, $control) AND apart IS NOT TRUE GROUP BY ALL
), means AS (
    SELECT task, cluster, avg(coalesce(x, $fill)::INTEGER) AS x, avg(coalesce(y, NOT $fill)::INTEGER) AS y
    FROM slots GROUP BY ALL
)
SELECT number AS clusters, x AS arm_means, y AS control_means
FROM means JOIN cluster_numbers USING (cluster);
