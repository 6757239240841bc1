-- Every line of a run's journal, lost attempts included. A cost is without another trial's warm cache.
-- A trial with a call of unknown size counts with its other calls, or the dearest would drop out.
CREATE TABLE attempts AS
SELECT * EXCLUDE (cold_cost, least_tokens, least_cost)
    REPLACE (coalesce(tokens, least_tokens) AS tokens, coalesce(cold_cost, cost, least_cost) AS cost),
    life.stretch AS stretch, life.intake.tokens::DOUBLE AS intake_tokens, life.intake.cost AS intake_cost,
    (life.intake.incomplete OR memory.incomplete OR least_tokens IS NOT NULL) IS TRUE AS partly_counted,
    (life.intake IS NOT NULL AND life.intake.tokens IS NULL) OR partly_counted AS intake_incomplete,
    list_avg(map_values(conventions)::INTEGER[]) AS conventions_kept
FROM read_json($path, format = 'newline_delimited', maximum_object_size = $longest, columns = {
    format: 'INTEGER', task: 'VARCHAR', cluster: 'VARCHAR', family: 'VARCHAR', variant: 'VARCHAR',
    corpus: 'VARCHAR', checkpoint: 'VARCHAR', age_days: 'DOUBLE', apart: 'BOOLEAN',
    agent: 'VARCHAR', model: 'VARCHAR', arm: 'VARCHAR', repeat: 'VARCHAR',
    status: 'VARCHAR', correct: 'BOOLEAN', fields: 'MAP(VARCHAR, BOOLEAN)',
    scores: 'MAP(VARCHAR, DOUBLE)', answer: 'JSON', stale: 'BOOLEAN', turns: 'DOUBLE',
    lookups: 'INTEGER', capped: 'BOOLEAN', cuts: 'INTEGER', tokens: 'DOUBLE',
    usage: 'STRUCT(input BIGINT, cache_read BIGINT, cache_write BIGINT, output BIGINT, reasoning BIGINT)',
    cost: 'DOUBLE', cold_cost: 'DOUBLE', cost_is_bound: 'BOOLEAN', least_tokens: 'DOUBLE', least_cost: 'DOUBLE',
    seconds: 'DOUBLE', retries: 'INTEGER', model_ids: 'VARCHAR[]', adjustments: 'VARCHAR[]',
    memory: 'STRUCT(pushed BOOLEAN, calls INTEGER, errors INTEGER, characters BIGINT, cuts INTEGER,
        seconds DOUBLE[], store_size BIGINT, evidence_stored BOOLEAN,
        evidence_recalled BOOLEAN, tokens BIGINT, cost DOUBLE, incomplete BOOLEAN, first_error VARCHAR)',
    uses: 'MAP(VARCHAR, MAP(VARCHAR, BIGINT))', fault: 'VARCHAR', step: 'INTEGER', encounter: 'VARCHAR',
    sections_given: 'INTEGER[]', conventions: 'MAP(VARCHAR, BOOLEAN)', misled: 'MAP(VARCHAR, BOOLEAN)', choice: 'VARCHAR',
    heard: 'MAP(VARCHAR, STRUCT(origin VARCHAR, evidence VARCHAR, step INTEGER, stored BOOLEAN, retrieved BOOLEAN, shown BOOLEAN))',
    heard_decision: 'STRUCT(origin VARCHAR, evidence VARCHAR, step INTEGER, stored BOOLEAN, retrieved BOOLEAN, shown BOOLEAN)',
    life: 'STRUCT(earlier INTEGER, was_settled BOOLEAN, repeated BOOLEAN, misled BOOLEAN,
        drew_on INTEGER[], intake STRUCT(offered BIGINT, dropped VARCHAR[], cut BIGINT, seconds DOUBLE,
        tokens BIGINT, cost DOUBLE, incomplete BOOLEAN, store_bytes BIGINT), stretch INTEGER)'
});
