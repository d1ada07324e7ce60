-- An OVER window of rows: each bid beside the ten before it in its auction.
-- input: auctions
-- rows: 2000000
-- sink: blackhole
SELECT auction, bidder, price, AVG(price) OVER recent AS mean, MAX(price) OVER recent AS high
FROM bids
WINDOW recent AS (PARTITION BY auction ORDER BY ts ROWS BETWEEN 10 PRECEDING AND CURRENT ROW)
