-- The arms of a table that have steps. Where a step recurs in one repeat, each corpus has a life of its own.
SELECT arm, count(DISTINCT repeat) AS repeats, bool_or(has_life) AS said,
    count(DISTINCT (repeat, stretch, corpus, step)) > count(DISTINCT (repeat, stretch, step)) AS steps_recur
FROM attempts WHERE step IS NOT NULL GROUP BY arm;
