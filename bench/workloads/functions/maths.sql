-- Rounding, logarithms, remainders and conditions.
-- input: auctions
-- rows: 2000000
-- sink: blackhole
SELECT auction, ROUND(LN(price), 3) AS log_price, FLOOR(SQRT(price)) AS root, MOD(bidder, 16) AS bucket,
  ABS(price - 50000) AS distance, LEAST(GREATEST(price, 1000), 1000000) AS clamped,
  CASE WHEN price < 1000 THEN 'low' WHEN price BETWEEN 1000 AND 99999 THEN 'middle' ELSE 'high' END AS band,
  COALESCE(NULLIF(MOD(auction, 7), 0), -1) AS lane, IF(bidder > auction / 3, 1, 0) AS newcomer
FROM bids
