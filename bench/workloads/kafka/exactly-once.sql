-- Every field of every record is decoded, encoded and written again, in transactions.
-- input: auctions
-- rows: 2000000
-- sink: json
-- goal: 6
CREATE TABLE results WITH (
  'connector' = 'kafka', ${TOPIC}, 'format' = 'json',
  'sink.delivery-guarantee' = 'exactly-once', 'sink.transactional-id-prefix' = '${NAME}',
  'properties.transaction.timeout.ms' = '600000'
) LIKE events (EXCLUDING ALL);
INSERT INTO results
SELECT * FROM events
