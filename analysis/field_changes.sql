-- By arm and answer field, summed over the tasks: the change in the share that is right, the harm, and
-- the variance that chance between repeats gives either.
WITH shares AS (
    SELECT arm, task, field, count(*) AS repeats, avg(is_right::INTEGER) AS right_share,
        avg((answer IS NOT NULL AND NOT is_right)::INTEGER) AS wrong_share,
        var_samp(is_right::INTEGER) / count(*) AS variance
    FROM (SELECT *, unnest(map_keys(fields)) AS field, unnest(map_values(fields)) AS is_right FROM scored)
    WHERE task NOT IN (FROM tasks_apart) GROUP BY ALL
), paired AS (
    SELECT x.arm, field, x.repeats, x.right_share - y.right_share AS change,
        -- How often the arm is wrong where the control is right, less how often that happens anyway:
        -- between two repeats of the control, or else the other way round.
        x.wrong_share * y.right_share - y.wrong_share
            * if(y.repeats > 1, y.right_share * y.repeats / (y.repeats - 1), x.right_share) AS harm,
        coalesce(x.variance + y.variance, (x.right_share - y.right_share) ** 2) AS variance,
        y.right_share > 0 OR y.repeats = 1 AS can_show_harm
    FROM shares AS x JOIN shares AS y USING (task, field)
    WHERE y.arm = $control AND x.arm <> $control
)
SELECT arm, field, round(sum(change), 9) AS change, sum(variance) AS change_variance,
    round(sum(harm * repeats), 9) AS harm, sum(variance * repeats ** 2 * can_show_harm::INTEGER) AS harm_variance
FROM paired GROUP BY ALL;
