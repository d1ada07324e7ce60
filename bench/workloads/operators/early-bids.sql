-- An interval join: the bids of an auction's first five seconds.
-- input: auctions
-- rows: 2000000
-- sink: blackhole
SELECT a.id, a.item, a.reserve, b.bidder, b.price
FROM auctions a JOIN bids b ON b.auction = a.id AND b.ts BETWEEN a.ts AND a.ts + INTERVAL '5' SECOND
