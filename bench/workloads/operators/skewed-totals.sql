-- An unbounded aggregation in which a few keys have most of the rows.
-- input: clicks-skewed
-- rows: 8000000
-- sink: blackhole
-- mini-batch: yes
SELECT cookie, COUNT(*) AS page_views, SUM(CAST(dwell_ms AS BIGINT)) AS total_ms, MAX(dwell_ms) AS longest_ms
FROM clicks GROUP BY cookie
