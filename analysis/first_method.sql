-- Each task's means as the first method took them: only of trials whose repeat both arms scored,
-- and without what a memory spent outside them.
WITH paired AS (
    SELECT task, cluster,
        CASE $metric WHEN 'correct' THEN arm_correct WHEN 'turns' THEN arm_turns ELSE arm_tokens END AS x,
        CASE $metric WHEN 'correct' THEN control_correct WHEN 'turns' THEN control_turns ELSE control_tokens END AS y
    FROM pairs WHERE (arm, control) = ($arm, $control) AND task NOT IN (FROM tasks_apart)
)
SELECT any_value(number) AS clusters, sum(x) / count(*) AS arm_means, sum(y) / count(*) AS control_means
FROM paired JOIN cluster_numbers USING (cluster) WHERE x + y IS NOT NULL GROUP BY task;
