-- An unbounded aggregation over ten million keys.
-- input: clicks-distinct
-- rows: 12000000
-- sink: blackhole
-- mini-batch: yes
SELECT visitor, COUNT(*) AS page_views, SUM(CAST(dwell_ms AS BIGINT)) AS total_ms, MAX(dwell_ms) AS longest_ms
FROM clicks GROUP BY visitor
