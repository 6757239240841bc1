-- Per contrast with a gap: its lost trials, and the tasks that one of its arms never scored.
SELECT arm, control, sum(lost) AS lost_trials, count_if(arms_scored < 2) AS dropped_pairs
FROM (
    SELECT c.arm, c.control, task, count_if(correct IS NULL) AS lost,
        bool_or(correct IS NOT NULL AND trials.arm = c.arm)::INTEGER
            + bool_or(correct IS NOT NULL AND trials.arm = c.control)::INTEGER AS arms_scored
    FROM contrasts AS c JOIN trials ON trials.arm IN (c.arm, c.control)
    WHERE task NOT IN (FROM tasks_apart)
    GROUP BY c.arm, c.control, task HAVING lost > 0 OR arms_scored < 2
)
GROUP BY ALL;
