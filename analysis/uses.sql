-- Each part of an arm's attachments: the trials that had it, and those that used it.
SELECT arm, kind, part, count(*) AS trials, count_if(times > 0) AS used, round(avg(times), 9) AS mean
FROM parts_used GROUP BY ALL ORDER BY ALL;
