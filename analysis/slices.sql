-- All that the estimators need: per slice of one metric, each task's cluster and its mean in each arm.
-- The empty dimension is the whole run. The three lists are in the same, arbitrary order.
WITH grouped AS (
    SELECT *, '' AS dimension, '' AS label FROM task_means
    WHERE metric NOT IN ('correct', 'turns', 'tokens') OR task NOT IN (FROM tasks_apart)
    UNION ALL BY NAME
    FROM task_means JOIN task_groups USING (task)
    WHERE metric IN ('correct', 'turns', 'tokens') AND (dimension = 'family' OR task NOT IN (FROM tasks_apart))
)
SELECT arm, control, metric, dimension, label,
    list(number) AS clusters, list(arm_mean) AS arm_means, list(control_mean) AS control_means
FROM grouped JOIN cluster_numbers USING (cluster) WHERE metric = $metric
GROUP BY ALL ORDER BY arm, control, metric, dimension, label;
