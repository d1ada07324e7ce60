-- Text full of escapes, read and written.
-- input: auctions-escaped
-- rows: 1000000
-- sink: json
SELECT auction, bidder, price, channel, url, note, ts FROM bids WHERE price >= 1000
