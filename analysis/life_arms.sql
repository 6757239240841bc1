-- What each arm did when a subject came back, and what its memory took in.
WITH revisits AS (
    SELECT arm,
        count(*) FILTER (encounter = 'again' AND life.was_settled) AS settled,
        avg(turns) FILTER (encounter = 'again' AND life.was_settled) AS settled_turns,
        avg(tokens) FILTER (encounter = 'again' AND life.was_settled) AS settled_tokens,
        {hits: count(*) FILTER (life.repeated), cases: count(life.repeated)} AS repeated,
        {hits: count(*) FILTER (life.misled), cases: count(life.misled)} AS misled
    FROM counted GROUP BY arm
), intakes AS (
    SELECT arm, sum(life.intake.offered) AS offered, sum(len(life.intake.dropped)) AS dropped,
        sum(life.intake.seconds) AS seconds,
        if(bool_or(intake_incomplete), nullif(sum(life.intake.tokens), 0), sum(life.intake.tokens)) AS tokens,
        max(life.intake.store_bytes) AS store_bytes
    FROM scored GROUP BY arm
)
FROM revisits JOIN intakes USING (arm);
