-- Prices each order per item. Orders that cannot be read or priced go to standard error as JSON,
-- and the rest go on to standard output as CSV.
--
--   weir run examples/dead-letters.sql < examples/orders.json

CREATE TABLE rejects (
  source_position BIGINT,
  kind STRING,
  reason STRING,
  record STRING
) WITH ('connector' = 'filesystem', 'path' = '/dev/stderr', 'format' = 'json');

CREATE TABLE orders (id INT, quantity INT, amount DECIMAL(12, 2))
WITH ('connector' = 'filesystem', 'path' = '-', 'format' = 'json', 'errors.table' = 'rejects');

CREATE TABLE prices (id INT, price DECIMAL(12, 2))
WITH ('connector' = 'filesystem', 'path' = '-', 'format' = 'csv',
  'csv.write-bigdecimal-in-scientific-notation' = 'false');

INSERT INTO prices SELECT id, amount / quantity FROM orders;
