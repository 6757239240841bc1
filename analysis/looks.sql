-- Each task, and the planned look that adds it. `tasks` is JSON: a list of ids for each look.
CREATE TABLE looks AS
WITH given AS (SELECT from_json($tasks, '[["VARCHAR"]]') AS lists),
added AS (SELECT generate_subscripts(lists, 1) AS look, unnest(lists) AS ids FROM given)
SELECT look, unnest(ids) AS task FROM added;
