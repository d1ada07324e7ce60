-- An OVER window of time: what the bidder has offered in the last ten seconds.
-- input: auctions
-- rows: 1000000
-- sink: blackhole
SELECT bidder, auction, price, COUNT(*) OVER recent AS bid_count, SUM(price) OVER recent AS offered
FROM bids
WINDOW recent AS (PARTITION BY bidder ORDER BY ts RANGE BETWEEN INTERVAL '10' SECOND PRECEDING AND CURRENT ROW)
