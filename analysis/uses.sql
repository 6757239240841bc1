-- Each part of an arm's attachments: the trials that had it, and those that used it. Earlier releases
-- kept the size of an instruction file under `memory`.
WITH kinds AS (
    SELECT arm, unnest(map_entries(coalesce(uses, if(arm IN (FROM without_memory) AND memory.characters > 0,
        MAP {'instructions': MAP {'characters': memory.characters}}, NULL)))) AS kind
    FROM scored
), parts AS (
    SELECT arm, kind.key AS kind, unnest(map_keys(kind.value)) AS part, unnest(map_values(kind.value)) AS times
    FROM kinds
)
SELECT arm, kind, part, count(*) AS trials, count_if(times > 0) AS used, round(avg(times), 9) AS mean
FROM parts GROUP BY ALL ORDER BY ALL;
