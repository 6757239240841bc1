-- Each arm by itself, over all its scored trials.
WITH flips AS (
    SELECT arm, round(avg(2 * k * (r - k) / (r * (r - 1))), 12) AS flip_rate
    FROM (SELECT arm, task, count(*) AS r, count_if(correct) AS k
        FROM scored WHERE apart IS NOT TRUE GROUP BY ALL)
    WHERE r > 1 GROUP BY arm
), losses AS (
    SELECT arm, count(*) AS lost FROM trials WHERE correct IS NULL GROUP BY arm
), totals AS (
    SELECT arm, count(*) AS trials, count_if(correct) AS correct, avg(correct::INTEGER) AS accuracy,
        avg(turns) AS turns, avg(tokens) AS tokens, avg(lookups) AS lookups,
        sum(tokens) / nullif(count_if(correct AND tokens IS NOT NULL), 0) AS tokens_per_correct,
        avg(capped::INTEGER) AS capped, coalesce(sum(cuts), 0) AS cuts,
        coalesce(sum(retries), 0) AS retries,
        CASE WHEN count(cost) = count(*) THEN round(sum(cost), 9) END AS cost,
        round(avg(seconds), 6) AS seconds,
        avg(stale::INTEGER) AS stale_rate,
        avg(coalesce(lower(answer ->> 'decision') = 'go', false)::INTEGER)
            FILTER (family = 'proposal' AND variant = 'stop') AS repeated_failure_rate,
        avg(coalesce(lower(answer ->> 'decision') = 'stop', false)::INTEGER)
            FILTER (family = 'proposal' AND variant = 'go') AS false_stop_rate,
        {input: sum(usage.input), cache_read: sum(usage.cache_read),
         cache_write: sum(usage.cache_write), output: sum(usage.output),
         reasoning: sum(usage.reasoning)} AS usage,
        coalesce(histogram(status), MAP {}) AS endings
    FROM scored WHERE apart IS NOT TRUE GROUP BY arm
)
SELECT totals.*, flip_rate, coalesce(lost, 0) AS lost FROM totals
LEFT JOIN flips USING (arm) LEFT JOIN losses USING (arm);
