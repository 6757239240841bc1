-- Attempts at tasks that change code, and how many of them brought an old bug back.
SELECT family, arm, count(DISTINCT task) AS tasks, count(*) AS attempts,
    count(*) FILTER (correct) AS solved,
    count(scores[$score]) AS guarded, count(*) FILTER (scores[$score] = 1) AS back
FROM counted GROUP BY ALL;
