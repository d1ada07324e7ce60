CREATE TABLE events (person ROW<id BIGINT>, auction ROW<id BIGINT>, bid ROW<auction BIGINT, price BIGINT>)
WITH (${SOURCE});
CREATE TABLE results (id BIGINT, mentions BIGINT, total BIGINT, top_price BIGINT)
WITH (${SINK}, mode = 'upsert', primary_key = 'id');
INSERT INTO results
SELECT id, COUNT(*) AS mentions, SUM(price) AS total, MAX(price) AS top_price
FROM (
  SELECT COALESCE((bid).auction, (auction).id, (person).id) AS id, COALESCE((bid).price, 0) AS price FROM events
) AS mentioned
GROUP BY id
ALLOW UNBOUNDED STATE
