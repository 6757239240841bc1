-- One row per (task, arm, repeat). A lost attempt stands only until that trial has finished.
CREATE VIEW trials AS
FROM attempts WHERE correct IS NOT NULL
UNION ALL
SELECT DISTINCT ON (task, arm, repeat) * FROM attempts AS lost
WHERE correct IS NULL AND NOT EXISTS (
    FROM attempts WHERE correct IS NOT NULL AND (task, arm, repeat) = (lost.task, lost.arm, lost.repeat)
);

CREATE VIEW scored AS FROM attempts WHERE correct IS NOT NULL;

-- Tasks that are reported by themselves, and left out of the headline, unless that leaves it none.
CREATE TABLE tasks_apart AS SELECT DISTINCT task FROM attempts WHERE attempts.apart;
DELETE FROM tasks_apart WHERE NOT EXISTS (FROM scored WHERE task NOT IN (FROM tasks_apart));

-- The control fails a task with a decision by construction, so none is pooled with ordinary tasks.
INSERT INTO tasks_apart SELECT DISTINCT task FROM attempts
WHERE heard_decision IS NOT NULL AND task NOT IN (FROM tasks_apart)
    AND EXISTS (FROM scored WHERE heard_decision IS NULL AND task NOT IN (FROM tasks_apart));

CREATE VIEW counted AS FROM scored WHERE task NOT IN (FROM tasks_apart);

-- The trials that ran back to back, on the same (task, repeat). Estimates pair by task alone.
CREATE VIEW pairs AS
SELECT c.arm, c.control, x.task, x.cluster, x.repeat,
    x.correct::INTEGER AS arm_correct, y.correct::INTEGER AS control_correct,
    x.turns AS arm_turns, y.turns AS control_turns,
    x.tokens AS arm_tokens, y.tokens AS control_tokens
FROM contrasts AS c
JOIN scored AS x ON x.arm = c.arm
JOIN scored AS y ON (y.arm, y.task, y.repeat) = (c.control, x.task, x.repeat);

-- What else was measured of a trial: each answer field, the share of conventions kept, and a suite's
-- own scores. A family that the suite sets apart keeps its scores, which are its own.
CREATE VIEW measures AS
SELECT task, cluster, arm, repeat,
    'field:' || unnest(map_keys(fields)) AS metric, unnest(map_values(fields))::DOUBLE AS value
FROM counted
UNION ALL
SELECT task, cluster, arm, repeat, 'conventions', conventions_kept FROM counted WHERE conventions_kept IS NOT NULL
UNION ALL
SELECT task, cluster, arm, repeat, unnest(map_keys(scores)), unnest(map_values(scores))
FROM scored WHERE task NOT IN (FROM tasks_apart) OR family IN (FROM families_apart)
UNION ALL
SELECT task, cluster, arm, repeat, timed_as, seconds / 60 FROM counted, settings WHERE timed_as IS NOT NULL
UNION ALL
SELECT task, cluster, arm, repeat, 'judge_score', avg(accepted::INTEGER)
FROM counted JOIN judgements USING (task, arm, repeat)
WHERE purpose = 'score' AND accepted IS NOT NULL GROUP BY ALL;

-- Trials with all that their memory spent outside them, and whether its tokens and price are all known.
-- A count is partial if some calls were counted and others not. A memory that declares nothing is only unmetered.
CREATE MACRO with_intake(source) AS TABLE
SELECT own.*, coalesce(intake_tokens, 0) + fillings.tokens AS all_intake,
    coalesce(intake_cost, 0) + fillings.cost AS all_intake_cost,
    fillings.is_metered AND intake_incomplete IS NOT TRUE AS is_metered,
    coalesce(partly_counted, intake_incomplete, false) OR (NOT fillings.is_metered AND fillings.tokens > 0) AS is_partial,
    fillings.is_priced AND (intake_cost IS NOT NULL OR coalesce(intake_tokens, 0) = 0) AS is_priced
FROM query_table(source) AS own JOIN fillings USING (arm);

-- Repeats averaged within a task. Tokens and cost have all that the arm's memory spent.
CREATE VIEW arm_means AS
SELECT means.* REPLACE (means.tokens + fillings.tokens AS tokens, means.cost + fillings.cost AS cost)
FROM (
    SELECT arm, task, cluster, count(*)::INTEGER AS repeats, avg(correct::INTEGER) AS correct,
        avg(conventions_kept) AS conventions, avg(turns) AS turns, avg(tokens + coalesce(intake_tokens, 0)) AS tokens,
        avg(cost + coalesce(intake_cost, 0)) AS cost
    FROM scored GROUP BY ALL
) AS means JOIN fillings USING (arm);

-- Each arm beside its control, task by task. A task that one has no value for is left out of that metric.
CREATE TABLE task_means AS
WITH measure_means AS (
    SELECT arm, task, cluster, metric, count(*)::INTEGER AS repeats, avg(value) AS mean
    FROM measures WHERE value IS NOT NULL GROUP BY ALL
), paired AS (
    SELECT c.arm, c.control, c.unlike, unnest(['correct', 'turns', 'tokens', 'cost']) AS metric, x.task, x.cluster,
        x.repeats, y.repeats AS control_repeats,
        unnest([x.correct, x.turns, x.tokens, x.cost]) AS arm_mean,
        unnest([y.correct, y.turns, y.tokens, y.cost]) AS control_mean
    FROM contrasts AS c
    JOIN arm_means AS x ON x.arm = c.arm
    JOIN arm_means AS y ON (y.arm, y.task) = (c.control, x.task)
    UNION ALL
    SELECT c.arm, c.control, c.unlike, x.metric, x.task, x.cluster, x.repeats, y.repeats, x.mean, y.mean
    FROM contrasts AS c
    JOIN measure_means AS x ON x.arm = c.arm
    JOIN measure_means AS y ON (y.arm, y.task, y.metric) = (c.control, x.task, x.metric)
)
SELECT * EXCLUDE unlike FROM paired
WHERE arm_mean IS NOT NULL AND control_mean IS NOT NULL AND NOT list_contains(unlike, metric)
    AND (metric <> 'cost' OR (SELECT has_cost FROM settings));

-- A life is one repeat of an arm on one stretch of tasks.
CREATE MACRO stretch_name(corpus, stretch) AS
    concat(if((SELECT lives_span_corpora FROM settings), '', corpus), ' ', coalesce(stretch::VARCHAR, '0'));

CREATE VIEW life_trials AS
SELECT task, arm, repeat, stretch_name(corpus, stretch) AS stretch FROM trials WHERE arm IN (FROM living);

-- Numbers take less room than names.
CREATE TABLE cluster_numbers AS
SELECT cluster, row_number() OVER (ORDER BY cluster)::INTEGER - 1 AS number
FROM (SELECT DISTINCT cluster FROM attempts);

-- The groups that a task is reported in. One of its trials may name a group that another leaves out.
CREATE VIEW task_groups AS
SELECT DISTINCT * FROM (UNPIVOT (
    SELECT DISTINCT task, family, family || ' ' || variant AS class, corpus, encounter,
        corpus || ' ' || left(checkpoint, 7) AS checkpoint,
        CASE WHEN age_days < 30 THEN 'under a month' WHEN age_days < 365 THEN '1 to 12 months'
            WHEN age_days < 1825 THEN '1 to 5 years' WHEN age_days >= 1825 THEN 'over 5 years' END AS age
    FROM scored WHERE family IS NOT NULL OR corpus IS NOT NULL
) ON COLUMNS(* EXCLUDE task) INTO NAME dimension VALUE label);

-- Where the words were lost that an attempt did not keep to. The first that fits is taken.
CREATE MACRO where_lost(heard, choice, was_said) AS CASE
    WHEN choice = 'settled' THEN 'followed, but failed'
    WHEN heard.shown THEN 'shown and not followed'
    WHEN NOT was_said THEN 'not said yet'
    WHEN heard.retrieved THEN 'cut off'
    WHEN NOT heard.stored THEN 'not stored'
    WHEN heard.stored THEN 'not retrieved'
    ELSE 'not shown' END;

-- What a trial needed to know: a row for each convention that applied, and for its decision.
CREATE VIEW needs AS
WITH counting AS (FROM scored WHERE task NOT IN (FROM tasks_apart) OR (heard_decision IS NOT NULL AND NOT apart)),
listed AS (
    SELECT task, cluster, corpus, arm, repeat, coalesce(heard[name].origin, 'own') AS kind, name,
        conventions[name] AS kept, misled[name] AS misled, NULL::VARCHAR AS choice, heard[name] AS heard
    FROM (SELECT *, unnest(map_keys(conventions)) AS name FROM counting)
    UNION ALL
    SELECT task, cluster, corpus, arm, repeat, 'decision', task, correct, stale, choice, heard_decision
    FROM counting WHERE heard_decision IS NOT NULL
)
-- What was said of a choice that has changed is the change, which is no correction.
SELECT *, if(kept, NULL, where_lost(heard, choice, was_said)) AS cause,
    heard.step IS NOT NULL AND misled IS NULL AS was_corrected
FROM (SELECT *, kind = 'decision' OR heard.step IS NOT NULL OR arm NOT IN (FROM living) AS was_said FROM listed);

-- How often a trial used each part of its attachments. Earlier releases kept the size of an instruction
-- file under `memory`.
CREATE VIEW parts_used AS
SELECT task, arm, repeat, kind.key AS kind, unnest(map_keys(kind.value)) AS part, unnest(map_values(kind.value)) AS times
FROM (
    SELECT task, arm, repeat, unnest(map_entries(coalesce(uses, if(arm IN (FROM without_memory) AND memory.characters > 0,
        MAP {'instructions': MAP {'characters': memory.characters}}, NULL)))) AS kind
    FROM scored
);

-- How far the evidence got in each trial of an arm with a memory. NULL is unknown. A session that
-- was written for a need is traced with that, and says nothing of why other tests fail.
CREATE VIEW traces AS
SELECT task, arm, repeat, status, correct, memory, life, stale OR life.misled AS stale, heard_decision, choice,
    heard_decision IS NULL AND (heard IS NULL OR life IS NOT NULL) AS has_evidence,
    if(has_evidence, memory.evidence_stored OR (memory.evidence_stored IS NOT NULL AND memory.evidence_recalled IS TRUE), NULL) AS was_stored,
    len(memory.seconds) > 0 OR memory.calls > 0 OR coalesce(memory.characters, 0) > 0 AS was_asked,
    if(has_evidence, memory.evidence_recalled, NULL) AS was_shown
FROM scored WHERE memory IS NOT NULL AND arm NOT IN (FROM without_memory);

-- The same as steps, of which each needs the one before.
CREATE VIEW funnel AS
SELECT task, arm, repeat, memory, correct,
    coalesce(was_stored, was_shown) IS NOT NULL AS traceable, traceable AND was_stored IS NOT FALSE AS kept,
    kept AND was_asked AS asked, asked AND was_shown IS NOT FALSE AS retrieved
FROM traces WHERE task NOT IN (FROM tasks_apart);

-- One mechanical cause for each wrong trial among them. The first that fits is taken.
CREATE VIEW diagnosis AS
SELECT task, arm, repeat, CASE
    WHEN status LIKE '%limit' THEN 'out of limits'
    WHEN heard_decision IS NOT NULL THEN where_lost(heard_decision, choice, true)
    WHEN stale AND (was_shown OR (life.misled AND list_contains(life.drew_on, life.earlier))) THEN 'stale'
    WHEN was_shown THEN 'retrieved but not used'
    WHEN NOT was_stored THEN 'not stored'
    WHEN NOT was_asked THEN 'not asked for'
    WHEN NOT was_shown THEN 'not retrieved'
    ELSE 'unknown' END AS cause
FROM traces WHERE NOT correct;
