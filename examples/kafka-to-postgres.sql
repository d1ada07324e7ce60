-- Keeps the orders and the revenue of each product in a PostgreSQL table, which you create first:
--
--   CREATE TABLE product_totals (product text PRIMARY KEY, orders bigint, revenue numeric(12, 2));
--
-- Runs until you press Ctrl-C. After that or a crash it goes on from its last checkpoint, and since
-- it writes by key, no order counts twice.
--
--   weir run --var KAFKA=localhost:9092 \
--     --var POSTGRES='jdbc:postgresql://localhost/shop?user=me' examples/kafka-to-postgres.sql

-- {"product": "bolt", "units": 4, "price": 0.25}
CREATE TABLE orders (
  product STRING,
  units INT,
  price DECIMAL(8, 2)
) WITH (
  'connector' = 'kafka',
  'topic' = '${TOPIC:-orders}',
  'properties.bootstrap.servers' = '${KAFKA:-localhost:9092}',
  'scan.startup.mode' = 'earliest-offset',
  'format' = 'json'
);

CREATE TABLE totals (
  product STRING,
  orders BIGINT,
  revenue DECIMAL(12, 2),
  PRIMARY KEY (product) NOT ENFORCED
) WITH (
  'connector' = 'jdbc',
  'url' = '${POSTGRES:-jdbc:postgresql://localhost:5432/shop}',
  'table-name' = '${TABLE:-product_totals}'
);

INSERT INTO totals
SELECT product, COUNT(*), SUM(units * price) FROM orders GROUP BY product;
