-- A lookup join with a cache, on a table in PostgreSQL.
-- input: auctions
-- rows: 2000000
-- sink: blackhole
-- lookup: channels
SELECT b.auction, b.price, c.owner, c.fee
FROM (SELECT *, PROCTIME() AS seen FROM bids) b
JOIN channels FOR SYSTEM_TIME AS OF b.seen AS c ON b.channel = c.name
