-- Each arm by itself. As in a comparison, a mean gives every task the same weight.
WITH means AS (
    SELECT arm, round(avg(correct), 12) AS accuracy, round(avg(turns), 12) AS turns,
        round(avg(tokens), 9) AS tokens, round(avg(conventions), 12) AS conventions,
        round(avg(2 * correct * (1 - correct) * repeats / (repeats - 1)) FILTER (repeats > 1), 12) AS flip_rate
    FROM arm_means WHERE task NOT IN (FROM tasks_apart) GROUP BY arm
), losses AS (
    SELECT arm, count(*) AS lost FROM trials WHERE correct IS NULL GROUP BY arm
), rates AS (
    SELECT arm, rate, avg(coalesce(lower(answer ->> field) = mistakes.choice, false)::INTEGER) AS share
    FROM counted JOIN mistakes USING (family, variant) GROUP BY ALL
), totals AS (
    SELECT arm, count(*) AS trials, count_if(correct) AS correct, avg(lookups) AS lookups,
        round(sum(tokens + all_intake) / nullif(count_if(correct AND tokens IS NOT NULL), 0), 6) AS tokens_per_correct,
        round(avg(all_intake), 6) AS intake_tokens, bool_and(is_metered) AS is_metered,
        bool_and(is_priced) AS is_priced, count(*) - count(tokens) AS uncounted,
        avg(capped::INTEGER) AS capped, coalesce(sum(cuts), 0) AS cuts,
        coalesce(sum(retries), 0) AS retries,
        CASE WHEN count(cost) = count(*) THEN round(sum(cost + all_intake_cost), 9) END AS cost,
        round(sum(cost + all_intake_cost) / nullif(count_if(correct AND cost IS NOT NULL), 0), 9) AS cost_per_correct,
        count(*) - count(cost) AS unpriced, bool_or(cost_is_bound IS TRUE) AS cost_is_bound,
        round(avg(seconds), 6) AS seconds,
        avg(stale::INTEGER) AS stale_rate,
        if(count(conventions_kept) > 0, count_if(correct AND coalesce(conventions_kept, 1) = 1), NULL) AS mergeable,
        {input: sum(usage.input), cache_read: sum(usage.cache_read),
         cache_write: sum(usage.cache_write), output: sum(usage.output),
         reasoning: sum(usage.reasoning)} AS usage,
        coalesce(histogram(status), MAP {}) AS endings
    FROM with_intake(counted) GROUP BY arm
)
SELECT * REPLACE (coalesce(lost, 0) AS lost),
    (SELECT map(list(rate), list(share)) FROM rates WHERE rates.arm = totals.arm) AS rates
FROM totals JOIN means USING (arm) LEFT JOIN losses USING (arm);
