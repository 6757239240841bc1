-- What a task cost in each arm and in the control, over the tasks that both have a price for.
WITH priced AS (FROM arm_means WHERE cost IS NOT NULL AND task NOT IN (FROM tasks_apart))
SELECT x.arm, round(avg(x.cost), 12) AS arm_mean, round(avg(y.cost), 12) AS control_mean
FROM priced AS x JOIN priced AS y USING (task)
WHERE y.arm = $control AND x.arm <> $control GROUP BY ALL ORDER BY x.arm;
