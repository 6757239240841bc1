-- The trials as one flat table, which `report` can read back.
CREATE VIEW exported AS
SELECT task, cluster, family, variant, corpus, checkpoint, age_days, apart, arm, repeat::INTEGER AS repeat,
    status, correct, stale, cause, turns::INTEGER AS turns, lookups, capped, trials.tokens::BIGINT AS tokens,
    usage.input AS input_tokens, usage.cache_read AS cache_read_tokens,
    usage.cache_write AS cache_write_tokens, usage.output AS output_tokens,
    usage.reasoning AS reasoning_tokens, trials.cost, seconds, memory.pushed AS memory_pushed,
    memory.calls AS memory_calls, memory.store_size, memory.evidence_stored, memory.evidence_recalled,
    to_json(fields)::VARCHAR AS fields, to_json(scores)::VARCHAR AS scores, answer::VARCHAR AS answer,
    step, encounter, stretch, arm IN (FROM living) AS has_life,
    coalesce(intake_tokens, 0) + fillings.tokens AS intake_tokens,
    if(fillings.is_priced AND (trials.intake_cost IS NOT NULL OR coalesce(trials.intake_tokens, 0) = 0),
        coalesce(trials.intake_cost, 0) + fillings.cost, nullif(coalesce(trials.intake_cost, 0) + fillings.cost, 0)) AS intake_cost,
    trials.intake_incomplete IS TRUE OR NOT fillings.is_metered AS intake_incomplete
FROM trials JOIN fillings USING (arm) LEFT JOIN diagnosis USING (task, arm, repeat)
ORDER BY task, repeat, arm;
