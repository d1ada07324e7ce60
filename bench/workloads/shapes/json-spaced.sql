-- White space around every token.
-- input: auctions-spaced
-- rows: 2000000
-- sink: blackhole
SELECT auction, bidder, price, channel, url, note, ts FROM bids WHERE price >= 1000
