-- All that the estimators need: per slice of each metric, each task's cluster and its mean in each arm.
-- The empty dimension is the whole run.
CREATE TEMP TABLE grouped AS FROM task_groups
WHERE task NOT IN (FROM tasks_apart) OR (dimension = 'family' AND label IN (FROM families_apart));

CREATE TEMP TABLE slices AS
SELECT row_number() OVER (ORDER BY arm, control, metric, dimension, label)::INTEGER AS slice, *
FROM (SELECT DISTINCT arm, control, metric FROM task_means),
    (SELECT DISTINCT dimension, label FROM grouped UNION ALL SELECT '', '');

-- Rows of numbers, which can move to disk when they are many. Lists cannot. Only lives need the task.
CREATE TEMP TABLE sliced AS
SELECT slice, number AS clusters, arm_mean AS arm_means, control_mean AS control_means,
    if(EXISTS (FROM living), task, NULL) AS task
FROM task_means JOIN cluster_numbers USING (cluster) JOIN slices USING (arm, control, metric)
WHERE dimension = '' AND (metric NOT IN ('correct', 'turns', 'tokens', 'cost') OR task NOT IN (FROM tasks_apart));

INSERT INTO sliced
SELECT slice, number, arm_mean, control_mean, if(EXISTS (FROM living), task, NULL)
FROM task_means JOIN cluster_numbers USING (cluster) JOIN grouped USING (task)
JOIN slices USING (arm, control, metric, dimension, label)
WHERE metric IN ('correct', 'turns', 'tokens');

DROP TABLE grouped;

FROM slices JOIN (SELECT slice, count(*) AS tasks FROM sliced GROUP BY slice) USING (slice) ORDER BY slice;
