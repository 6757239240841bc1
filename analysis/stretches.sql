-- For each arm that has lives: how many steps each stretch has, and the fewest lives on any.
WITH lives AS (SELECT arm, stretch, repeat, count(*) AS steps FROM life_trials GROUP BY ALL),
    stretches AS (SELECT arm, stretch, max(steps) AS steps, count(*) AS lives FROM lives GROUP BY ALL)
SELECT arm, list(steps ORDER BY stretch) AS sizes, min(lives) AS lives FROM stretches GROUP BY arm;
