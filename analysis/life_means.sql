-- The paired difference of each repeat as a whole. Repeats are lives that share nothing.
WITH means AS (
    SELECT arm, repeat, avg(arm_correct - control_correct) AS correct,
        avg(arm_turns - control_turns) AS turns, avg(arm_tokens - control_tokens) AS tokens
    FROM pairs WHERE control = $control GROUP BY ALL
)
SELECT arm, metric, list(mean ORDER BY repeat) AS means
FROM (UNPIVOT means ON correct, turns, tokens INTO NAME metric VALUE mean) GROUP BY ALL;
