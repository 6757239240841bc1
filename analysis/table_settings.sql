-- The models, or the agents, that a table names for each arm, and a hash of which had which task.
WITH named AS (
    SELECT DISTINCT arm, task, lower(if($setting = 'model', model, agent)) AS name FROM attempts
    WHERE NOT is_blank(name)
)
SELECT arm, list(DISTINCT name ORDER BY name) AS names, sum(hash(task || ' ' || name)) AS mix FROM named GROUP BY arm;
