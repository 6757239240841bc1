-- Each life by itself, step by step, less the control's mean on the same task. Of an arm with one life
-- the curve says all, and of one with many the first $most are taken.
WITH lives AS (
    SELECT arm, stretch, repeat, count(*) OVER (PARTITION BY arm) AS lives,
        row_number() OVER (PARTITION BY arm ORDER BY try_cast(repeat AS DOUBLE), repeat, stretch) AS number
    FROM (SELECT DISTINCT arm, stretch, repeat FROM life_trials WHERE arm <> $control)
    QUALIFY lives > 1 AND number <= $most
), controls AS (
    SELECT task, avg(correct::INTEGER) AS correct, avg(conventions_kept) AS conventions
    FROM counted WHERE arm = $control GROUP BY task
), steps AS (
    SELECT arm, lives, number, step, round(avg(x.correct::INTEGER - y.correct), 12) AS accuracy,
        round(avg(conventions_kept - y.conventions), 12) AS conventions
    FROM (SELECT * REPLACE (stretch_name(corpus, stretch) AS stretch) FROM scored) AS x
    JOIN lives USING (arm, stretch, repeat) LEFT JOIN controls AS y USING (task)
    WHERE step IS NOT NULL GROUP BY ALL
)
SELECT arm, lives, list(accuracy ORDER BY step) AS accuracy, list(conventions ORDER BY step) AS conventions
FROM steps GROUP BY arm, lives, number ORDER BY arm, number;
