-- An event-time temporal join: each bid with what its bidder had last put up for sale.
-- input: auctions
-- rows: 2000000
-- sink: blackhole
WITH offers AS (
  SELECT seller, item, reserve, ts FROM (
    SELECT *, ROW_NUMBER() OVER (PARTITION BY seller ORDER BY ts DESC) AS age FROM auctions)
  WHERE age = 1)
SELECT b.auction, b.bidder, b.price, o.item, o.reserve
FROM bids b JOIN offers FOR SYSTEM_TIME AS OF b.ts AS o ON b.bidder = o.seller
