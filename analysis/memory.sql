-- How each memory was used, and how far the evidence got: stored, asked for, retrieved, correct.
WITH latency AS (
    SELECT arm, quantile_cont(seconds, 0.5) AS latency_p50, quantile_cont(seconds, 0.95) AS latency_p95
    FROM (SELECT arm, unnest(memory.seconds) AS seconds FROM scored) GROUP BY arm
), causes AS (
    SELECT arm, histogram(cause) AS causes FROM diagnosis WHERE task NOT IN (FROM tasks_apart) GROUP BY arm
), errors AS (
    SELECT arm, sum(memory.errors) AS errors FROM scored GROUP BY arm
), failures AS (
    SELECT arm, arg_min(memory.first_error, rowid) AS first_error
    FROM attempts WHERE memory.first_error IS NOT NULL GROUP BY arm
), totals AS (
    SELECT arm, avg(memory.pushed::INTEGER) AS pushed, avg((memory.calls > 0)::INTEGER) AS called,
        avg((memory.pushed OR memory.calls > 0 OR memory.characters > 0)::INTEGER) AS consulted,
        sum(memory.cuts) AS cuts, avg(memory.characters) AS characters,
        avg(memory.tokens) AS own_tokens,
        CASE WHEN count(memory.cost) = count(*) THEN round(sum(memory.cost), 9) END AS own_cost,
        {trials: count_if(traceable),
         stored: if(count(memory.evidence_stored) > 0, count_if(kept), NULL),
         asked: count_if(asked),
         retrieved: if(count(memory.evidence_recalled) > 0, count_if(retrieved), NULL),
         correct: count_if(retrieved AND correct)} AS funnel
    FROM funnel GROUP BY arm
)
SELECT totals.*, latency_p50, latency_p95, errors, first_error, coalesce(causes, MAP {}) AS causes
FROM totals LEFT JOIN latency USING (arm) LEFT JOIN causes USING (arm)
JOIN errors USING (arm) LEFT JOIN failures USING (arm);
