-- The trials as one flat table, which `report` can read back.
CREATE VIEW exported AS
SELECT task, cluster, family, variant, corpus, checkpoint, age_days,
    apart OR task IN (FROM tasks_apart) AS apart, arm, repeat::INTEGER AS repeat,
    status, correct, stale, cause, turns::INTEGER AS turns, lookups, capped, tokens::BIGINT AS tokens,
    usage.input AS input_tokens, usage.cache_read AS cache_read_tokens,
    usage.cache_write AS cache_write_tokens, usage.output AS output_tokens,
    usage.reasoning AS reasoning_tokens, cost, seconds, memory.pushed AS memory_pushed,
    memory.calls AS memory_calls, memory.store_size, memory.evidence_stored, memory.evidence_recalled,
    to_json(fields)::VARCHAR AS fields, to_json(scores)::VARCHAR AS scores, answer::VARCHAR AS answer,
    step, encounter, stretch, arm IN (FROM living) AS has_life,
    all_intake AS intake_tokens, if(is_priced, all_intake_cost, nullif(all_intake_cost, 0)) AS intake_cost,
    NOT is_metered AS intake_incomplete, is_partial AS partly_counted, model, agent,
    conventions_kept, to_json(conventions)::VARCHAR AS conventions, to_json(misled)::VARCHAR AS misled, choice,
    cost_is_bound, to_json(sections_given)::VARCHAR AS sections_given
FROM with_intake(trials) LEFT JOIN diagnosis USING (task, arm, repeat)
ORDER BY task, repeat, arm;
