-- Decimal products, quotients and rounding, summed and averaged in a window.
-- input: auctions
-- rows: 2000000
-- sink: blackhole
WITH priced AS (
  SELECT auction, CAST(price AS DECIMAL(18, 2)) * 0.9215 AS euros,
    ROUND(CAST(price AS DECIMAL(18, 2)) / 1.19, 2) AS net, ts
  FROM bids)
SELECT window_start, MOD(auction, 100) AS lot, SUM(euros) AS total, AVG(net) AS mean_net, MAX(euros - net) AS widest
FROM TABLE(TUMBLE(TABLE priced, DESCRIPTOR(ts), INTERVAL '10' SECOND))
GROUP BY window_start, window_end, MOD(auction, 100)
