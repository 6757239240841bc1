-- Each need of each task: how often an arm, the control and the oracle met it. Every task weighs the same.
-- A life is asked only for what it had been told, since the oracle knows all from the first step.
WITH means AS (
    SELECT arm, kind, task, cluster, corpus, name, avg(kept::INTEGER) AS mean,
        avg(kept::INTEGER) FILTER (was_said) AS once_said
    FROM needs GROUP BY ALL
), met AS (
    SELECT x.arm, kind, task, x.cluster, name, x.once_said AS x, y.mean AS y, z.mean AS z,
        1 / count(*) OVER (PARTITION BY x.arm, kind, task) AS weight,
        dense_rank() OVER (PARTITION BY x.arm, kind ORDER BY x.cluster) - 1 AS number,
        dense_rank() OVER (PARTITION BY x.arm, kind ORDER BY x.corpus, name) - 1 AS subject
    FROM means AS x JOIN means AS y USING (kind, task, name) JOIN means AS z USING (kind, task, name)
    WHERE (y.arm, z.arm) = ($control, $oracle) AND x.arm NOT IN ($control, $oracle) AND x.once_said IS NOT NULL
)
SELECT arm, kind, list(weight ORDER BY task, name) AS weights,
    list(number ORDER BY task, name) AS clusters, list(subject ORDER BY task, name) AS subjects,
    list(x ORDER BY task, name) AS of_arm, list(y ORDER BY task, name) AS of_control,
    list(z ORDER BY task, name) AS of_oracle
FROM met GROUP BY ALL;
