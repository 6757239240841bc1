-- The share of one kind of need that each life of an arm met in each task. Names become numbers.
SELECT dense_rank() OVER (ORDER BY stretch) AS stretches, dense_rank() OVER (ORDER BY task) AS tasks,
    dense_rank() OVER (ORDER BY repeat) AS lives, avg(kept::INTEGER) AS values
FROM needs JOIN life_trials USING (task, arm, repeat)
WHERE arm = $arm AND kind = $kind AND was_said GROUP BY stretch, task, repeat;
