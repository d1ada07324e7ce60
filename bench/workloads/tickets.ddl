CREATE TABLE tickets (
  id BIGINT, customer STRING, address STRING, status STRING, message STRING, refund DECIMAL(10, 2), ts TIMESTAMP(3)
) WITH (${SOURCE}, 'format' = 'csv');
