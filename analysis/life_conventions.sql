-- The share of conventions that each arm kept at each step, over all its lives.
WITH steps AS (
    SELECT arm, step, round(avg(conventions_kept) FILTER (task NOT IN (FROM tasks_apart)), 12) AS kept
    FROM scored WHERE step IS NOT NULL GROUP BY ALL
)
SELECT arm, list(kept ORDER BY step) AS kept FROM steps GROUP BY arm HAVING count(kept) > 0;
