-- It takes event time only from a number, so it is spared the parsing of times.
-- reads: auctions-millis
CREATE TABLE events (kind INT, bid ROW<auction BIGINT, price BIGINT>, ts BIGINT)
WITH (${SOURCE}, event_time_column = 'ts', watermark_lag_ms = '4000');
CREATE TABLE results (
  auction BIGINT, window_start TEXT, window_end TEXT, bid_count BIGINT, total BIGINT, top_price BIGINT
) WITH (${SINK});
INSERT INTO results
SELECT auction, date_format(began, 'yyyy-MM-dd HH:mm:ss') AS window_start,
  date_format(ended, 'yyyy-MM-dd HH:mm:ss') AS window_end, bid_count, total, top_price
FROM (
  SELECT auction, window_start AS began, window_end AS ended, COUNT(*) AS bid_count, SUM(price) AS total,
    MAX(price) AS top_price
  FROM (SELECT (bid).auction AS auction, (bid).price AS price, ts FROM events WHERE kind = 2) AS bids
  GROUP BY TUMBLE(ts, INTERVAL '10' SECOND), auction) AS windows
