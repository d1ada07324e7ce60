-- The keys of every object come in a new order.
-- input: auctions-shuffled
-- rows: 2000000
-- sink: blackhole
SELECT auction, bidder, price, channel, url, note, ts FROM bids WHERE price >= 1000
