CREATE TABLE orders (
  id BIGINT, customer BIGINT, product STRING, quantity INT, amount DECIMAL(10, 2), status STRING, updated_ms BIGINT
) WITH (${SOURCE}, 'format' = 'debezium-json');
