-- The trials of a table's first tasks.
WITH first_tasks AS (
    SELECT task, min(rowid) AS place FROM attempts GROUP BY task ORDER BY place LIMIT $most
)
SELECT task, arm, repeat, correct, turns, tokens, cost, seconds, family, apart
FROM trials JOIN first_tasks USING (task) ORDER BY place, try_cast(repeat AS DOUBLE), repeat;
