-- Each task's accuracy difference beside the age of its fact.
SELECT arm, control, list(age_days ORDER BY task) AS ages, list(number ORDER BY task) AS clusters,
    list(arm_mean - control_mean ORDER BY task) AS differences
FROM task_means JOIN (SELECT DISTINCT task, age_days FROM scored WHERE age_days IS NOT NULL AND task NOT IN (FROM tasks_apart)) USING (task)
JOIN cluster_numbers USING (cluster)
WHERE metric = 'correct' GROUP BY ALL ORDER BY arm, control;
