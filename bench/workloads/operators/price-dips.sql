-- MATCH_RECOGNIZE: an auction's bids fall, and then rise above where they began.
-- input: auctions
-- rows: 100000
-- sink: blackhole
SELECT auction, began_at, fell_to, falls, rose_to FROM bids MATCH_RECOGNIZE (
  PARTITION BY auction ORDER BY ts
  MEASURES high.price AS began_at, LAST(low.price) AS fell_to, COUNT(low.price) AS falls, higher.price AS rose_to
  AFTER MATCH SKIP PAST LAST ROW
  PATTERN (high low+ higher) WITHIN INTERVAL '10' SECOND
  DEFINE low AS low.price < high.price, higher AS higher.price > high.price) AS dips
