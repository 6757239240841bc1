-- Tasks that an arm got right more often, or less often, than the control: the widest gaps first.
-- One that is set apart is neither, even if all are.
WITH flipped AS (
    SELECT arm, task, arm_mean > control_mean AS gained, repeats, control_repeats,
        round(arm_mean * repeats)::INTEGER AS arm_right,
        round(control_mean * control_repeats)::INTEGER AS control_right,
        round(abs(arm_mean - control_mean), 12) AS gap
    FROM task_means
    WHERE metric = 'correct' AND control = $control AND arm_mean <> control_mean
        AND task NOT IN (SELECT task FROM attempts WHERE apart)
), listed AS (
    SELECT arm, gained, count(*) AS tasks,
        min_by({task: task, repeats: repeats, arm_right: arm_right,
            control_repeats: control_repeats, control_right: control_right},
            (-gap, task), $most) AS examples
    FROM flipped GROUP BY arm, gained
)
FROM listed ORDER BY gained;
