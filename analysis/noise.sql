-- The variance of the accuracy difference between repeats: that of one repeat in each arm, and what
-- is left of it in a task's mean. Both are null if the arm has no repeats. If only the control has
-- none, the first is null, and the control's noise is left to count as that between tasks.
SELECT arm, control,
    round(avg(x) + avg(y), 12) AS between_repeats,
    round(avg(x) * avg(1 / repeats) + coalesce(avg(y), 0) * avg(1 / control_repeats), 12)
        AS in_a_mean
FROM (
    SELECT *, arm_mean * (1 - arm_mean) * repeats / nullif(repeats - 1, 0) AS x,
        control_mean * (1 - control_mean) * control_repeats / nullif(control_repeats - 1, 0) AS y
    FROM task_means WHERE metric = 'correct' AND control = $control AND task NOT IN (FROM tasks_apart)
)
GROUP BY ALL;
