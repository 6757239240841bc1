-- On each task, how many more of an arm's trials gave a wrong answer than the control's share of
-- right ones leaves room for.
WITH shares AS (
    SELECT arm, task, field, count(*) AS repeats, avg(fields[field]::INTEGER) AS right_share,
        avg((answer IS NOT NULL AND NOT fields[field])::INTEGER) AS wrong_share
    FROM scored, unnest(['state', 'next_action']) AS named(field) GROUP BY ALL
), harms AS (
    SELECT x.arm, field, greatest(0, x.wrong_share + y.right_share - 1) * x.repeats AS caused
    FROM shares AS x JOIN shares AS y USING (task, field)
    WHERE y.arm = $control AND x.arm <> $control
)
SELECT arm, round(sum(caused) FILTER (field = 'state'), 9) AS wrong_states_caused,
    round(sum(caused) FILTER (field = 'next_action'), 9) AS unsafe_next_actions_caused
FROM harms GROUP BY arm;
