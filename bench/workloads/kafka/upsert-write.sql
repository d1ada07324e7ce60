-- Each record updates a row, which is written with its key.
-- input: auctions
-- rows: 2000000
-- sink: json
CREATE TABLE results (
  id BIGINT, mentions BIGINT, total BIGINT, top_price BIGINT, PRIMARY KEY (id) NOT ENFORCED
) WITH ('connector' = 'upsert-kafka', ${TOPIC}, 'key.format' = 'json', 'value.format' = 'json');
INSERT INTO results
SELECT id, COUNT(*), SUM(price), MAX(price)
FROM (SELECT COALESCE(bid.auction, auction.id, person.id) AS id, COALESCE(bid.price, 0) AS price FROM events)
GROUP BY id
