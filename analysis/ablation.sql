-- Of an ablation, for each metric: the tasks that count, with their clusters and both arms' means.
SELECT metric, list(task ORDER BY task) AS tasks, list(number ORDER BY task) AS clusters,
    list(arm_mean ORDER BY task) AS of_first, list(control_mean ORDER BY task) AS of_second
FROM task_means JOIN cluster_numbers USING (cluster)
WHERE list_contains($metrics, metric) AND task NOT IN (FROM tasks_apart)
GROUP BY metric ORDER BY list_position($metrics, metric);
