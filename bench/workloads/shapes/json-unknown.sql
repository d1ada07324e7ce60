-- A third of each line is fields that the table does not declare.
-- input: auctions-unknown
-- rows: 2000000
-- sink: blackhole
SELECT auction, bidder, price, channel, url, note, ts FROM bids WHERE price >= 1000
