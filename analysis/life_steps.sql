-- Each arm beside its control, step by step. Amounts are those of one life in every corpus.
WITH spent AS (
    SELECT *, tokens + coalesce(life.intake.tokens, 0) AS all_tokens,
        cost + coalesce(life.intake.cost, 0) AS all_cost
    FROM scored
)
SELECT x.arm, x.step, count(DISTINCT x.repeat) AS lives,
    avg(x.correct::INTEGER - y.correct::INTEGER) AS accuracy,
    if(count(x.all_tokens + y.all_tokens) = count(*), sum(x.all_tokens) / lives, NULL) AS tokens,
    sum(y.all_tokens) / lives AS control_tokens,
    if(count(x.all_cost + y.all_cost) = count(*), round(sum(x.all_cost) / lives, 9), NULL) AS cost,
    round(sum(y.all_cost) / lives, 9) AS control_cost,
    avg(x.life.intake.store_bytes) AS store_bytes,
    avg(list_avg(x.memory.seconds)) AS latency
FROM spent AS x JOIN spent AS y ON (y.task, y.repeat) = (x.task, x.repeat)
WHERE y.arm = $control AND x.arm != y.arm
GROUP BY x.arm, x.step ORDER BY x.arm, x.step;
