-- What each arm did about each kind of need, and where its misses were lost.
SELECT arm, kind,
    {hits: count(*) FILTER (kept), cases: count(*)} AS kept,
    {hits: count(*) FILTER (was_corrected AND NOT kept), cases: count(*) FILTER (was_corrected)} AS again,
    {hits: count(*) FILTER (misled), cases: count(misled)} AS misled,
    {hits: count(*) FILTER (choice = 'rejected'), cases: count(choice)} AS rejected,
    coalesce(histogram(cause), MAP {}) AS misses
FROM needs GROUP BY ALL;
