-- Each arm step by step, beside the control's mean on the same tasks. Amounts are those of one life
-- on every stretch. A task that is set apart keeps its step, and adds nothing.
WITH steps AS (
    SELECT task, arm, repeat, step, if(counts, correct::INTEGER, NULL) AS correct,
        if(counts, tokens + coalesce(intake_tokens, 0), 0) AS tokens,
        if(counts, cost + coalesce(intake_cost, 0), 0) AS cost,
        life.intake.store_bytes AS store_bytes, list_avg(memory.seconds) AS latency,
        stretch_name(corpus, stretch) AS stretch
    FROM (SELECT *, task NOT IN (FROM tasks_apart) AS counts FROM scored)
), controls AS (
    SELECT task, avg(correct) AS correct, avg(tokens) AS tokens, avg(cost) AS cost
    FROM steps WHERE arm = $control GROUP BY task
), means AS (
    SELECT arm, step, avg(x.correct - y.correct) AS accuracy,
        avg(x.tokens) AS tokens, avg(y.tokens) AS control_tokens, avg(x.cost) AS cost, avg(y.cost) AS control_cost,
        avg(store_bytes) AS store_bytes, avg(latency) AS latency
    FROM steps AS x JOIN controls AS y USING (task)
    WHERE arm <> $control AND step IS NOT NULL GROUP BY arm, step, stretch
)
SELECT arm, step, round(avg(accuracy), 12) AS accuracy,
    if(count(tokens + control_tokens) = count(*), round(sum(tokens), 6), NULL) AS tokens,
    round(sum(control_tokens), 6) AS control_tokens,
    if(count(cost + control_cost) = count(*), round(sum(cost), 9), NULL) AS cost,
    round(sum(control_cost), 9) AS control_cost, avg(store_bytes) AS store_bytes, avg(latency) AS latency
FROM means GROUP BY ALL ORDER BY arm, step;
