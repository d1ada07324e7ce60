-- An aggregate over Debezium's inserts, updates and deletes.
-- input: orders
-- rows: 1000000
-- sink: blackhole
-- mini-batch: yes
SELECT product, status, COUNT(*) AS order_count, SUM(quantity) AS units, SUM(amount) AS revenue
FROM orders GROUP BY product, status
