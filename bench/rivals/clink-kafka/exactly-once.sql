-- Times pass through as text.
CREATE TABLE events (
  kind INT,
  person ROW<id BIGINT, state TEXT, name TEXT, city TEXT, note TEXT>,
  auction ROW<id BIGINT, seller BIGINT, category BIGINT, reserve BIGINT, expires TEXT, item TEXT, note TEXT>,
  bid ROW<auction BIGINT, bidder BIGINT, price BIGINT, channel TEXT, url TEXT, note TEXT>,
  ts TEXT
) WITH (${SOURCE});
CREATE TABLE results (
  kind INT,
  person ROW<id BIGINT, state TEXT, name TEXT, city TEXT, note TEXT>,
  auction ROW<id BIGINT, seller BIGINT, category BIGINT, reserve BIGINT, expires TEXT, item TEXT, note TEXT>,
  bid ROW<auction BIGINT, bidder BIGINT, price BIGINT, channel TEXT, url TEXT, note TEXT>,
  ts TEXT
) WITH (${SINK}, delivery_guarantee = 'exactly_once', transactional_id = '${NAME}');
INSERT INTO results
SELECT * FROM events
