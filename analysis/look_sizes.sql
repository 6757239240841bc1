-- What each planned look adds: its tasks, those of their trials that were tried, and what these took.
SELECT look, count(DISTINCT task) AS tasks,
    count(DISTINCT (task, arm, repeat)) FILTER (arm IS NOT NULL) AS trials,
    round(sum(tokens), 6) AS tokens, round(sum(cost), 9) AS cost
FROM looks LEFT JOIN attempts USING (task) GROUP BY look ORDER BY look;
