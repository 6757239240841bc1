-- How often each arm kept each convention.
SELECT arm, name, kind AS origin, {hits: count_if(kept), cases: count(*)} AS kept
FROM needs WHERE kind <> 'decision' GROUP BY ALL ORDER BY origin, name;
