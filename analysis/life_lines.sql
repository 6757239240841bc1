-- Each life by itself, step by step, less the control's mean on the same task. Of an arm with one life
-- the curve says all, and of one with many the first $most are taken.
WITH controls AS (
    SELECT task, avg(correct::INTEGER) AS correct, avg(conventions_kept) AS conventions
    FROM counted WHERE arm = $control GROUP BY task
), steps AS (
    SELECT arm, stretch_name(corpus, stretch) AS stretch, repeat, step,
        round(avg(x.correct::INTEGER - y.correct), 12) AS accuracy,
        round(avg(conventions_kept - y.conventions), 12) AS conventions
    FROM scored AS x LEFT JOIN controls AS y USING (task)
    WHERE arm IN (FROM living) AND arm <> $control AND step IS NOT NULL GROUP BY ALL
), lives AS (
    SELECT arm, stretch, repeat, list(accuracy ORDER BY step) AS accuracy, list(conventions ORDER BY step) AS conventions,
        count(*) OVER (PARTITION BY arm) AS lives,
        row_number() OVER (PARTITION BY arm ORDER BY try_cast(repeat AS DOUBLE), repeat, stretch) AS number
    FROM steps GROUP BY arm, stretch, repeat
)
SELECT arm, lives, accuracy, conventions FROM lives WHERE lives > 1 AND number <= $most ORDER BY arm, number;
