-- What each life gave on the tasks of some of the slices that slices.sql made. Names become numbers.
WITH sides AS (
    SELECT slice, task, metric, unnest([arm, control]) AS arm, unnest([0, 1]) AS side
    FROM sliced JOIN slices USING (slice) WHERE slice BETWEEN $first AND $last
), trial_values AS (
    SELECT task, arm, repeat, unnest(['correct', 'turns', 'tokens', 'cost']) AS metric,
        unnest([correct::DOUBLE, turns, tokens + coalesce(intake_tokens, 0), cost + coalesce(intake_cost, 0)]) AS value
    FROM scored
    UNION ALL BY NAME
    SELECT task, arm, repeat, metric, value FROM measures
)
SELECT slice, side, dense_rank() OVER (ORDER BY stretch) AS stretches,
    dense_rank() OVER (ORDER BY task) AS tasks, dense_rank() OVER (ORDER BY repeat) AS lives, value AS values
FROM sides JOIN trial_values USING (task, arm, metric) JOIN life_trials USING (task, arm, repeat)
WHERE value IS NOT NULL ORDER BY slice, side;
