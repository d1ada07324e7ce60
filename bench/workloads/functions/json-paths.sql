-- A JSON document built from each row, and read by paths.
-- input: auctions
-- rows: 1000000
-- sink: blackhole
SELECT auction, JSON_VALUE(body, '$.source.channel') AS channel,
  JSON_VALUE(body, '$.price' RETURNING INT) AS price, JSON_EXISTS(body, '$.source.campaign') AS has_campaign,
  JSON_QUERY(body, '$.ids') AS ids
FROM (
  SELECT auction, JSON_OBJECT('price' VALUE price, 'ids' VALUE JSON_ARRAY(auction, bidder),
    'source' VALUE JSON_OBJECT('channel' VALUE channel, 'url' VALUE url)) AS body
  FROM bids)
