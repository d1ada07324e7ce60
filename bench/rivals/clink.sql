-- The workloads for clink. bench/harness/rewrites.py describes the sections.
-- It takes event time only from a number, so it is spared the parsing of the auctions' times.
-- Batches of 4096 lines were the fastest of 64 to 4096.

-- inputs: auctions
-- reads: auctions-millis
CREATE TABLE events (
  kind INT,
  person ROW<id BIGINT, state TEXT, name TEXT, city TEXT, note TEXT>,
  auction ROW<id BIGINT, seller BIGINT, category BIGINT, reserve BIGINT, expires BIGINT, item TEXT, note TEXT>,
  bid ROW<auction BIGINT, bidder BIGINT, price BIGINT, channel TEXT, url TEXT, note TEXT>,
  ts BIGINT
) WITH (connector = 'file', format = 'json', path = '${INPUT}', batch_size = '4096',
  event_time_column = 'ts', watermark_lag_ms = '4000');
CREATE VIEW people AS
  SELECT (person).id AS id, (person).state AS state, (person).name AS name, (person).city AS city, ts
  FROM events WHERE kind = 0;
CREATE VIEW auctions AS
  SELECT (auction).id AS id, (auction).seller AS seller, (auction).category AS category, (auction).reserve AS reserve,
    (auction).expires AS expires, (auction).item AS item, (auction).note AS note, ts
  FROM events WHERE kind = 1;
CREATE VIEW bids AS
  SELECT (bid).auction AS auction, (bid).bidder AS bidder, (bid).price AS price, (bid).channel AS channel,
    (bid).url AS url, (bid).note AS note, ts
  FROM events WHERE kind = 2;

-- inputs: auctions-shuffled auctions-unknown auctions-spaced auctions-escaped auctions-chinese
CREATE TABLE events (
  kind INT, bid ROW<auction BIGINT, bidder BIGINT, price BIGINT, channel TEXT, url TEXT, note TEXT>, ts TEXT
) WITH (connector = 'file', format = 'json', path = '${INPUT}', batch_size = '4096');
CREATE VIEW bids AS
  SELECT (bid).auction AS auction, (bid).bidder AS bidder, (bid).price AS price, (bid).channel AS channel,
    (bid).url AS url, (bid).note AS note, ts
  FROM events WHERE kind = 2;

-- inputs: sensors clicks-skewed clicks-distinct tickets wide-csv
-- cannot: reads no CSV

-- inputs: wide-json
CREATE TABLE machines (${COLUMNS}) WITH (connector = 'file', format = 'json', path = '${INPUT}');

-- inputs: documents
CREATE TABLE documents (id BIGINT, site TEXT, title TEXT, body TEXT, status INT)
WITH (connector = 'file', format = 'json', path = '${INPUT}');

-- inputs: orders
-- cannot: reads no Debezium

-- workloads: json-hop
SELECT auction, window_end, COUNT(*) AS bid_count, MAX(price) AS top_price
FROM bids GROUP BY HOP(ts, INTERVAL '10' SECOND, INTERVAL '2' SECOND), auction

-- workloads: auction-totals
-- key: auction
SELECT auction, bid_count, low, high, CAST(floor(total / bid_count) AS BIGINT) AS mean, total FROM (
  SELECT auction, COUNT(*) AS bid_count, MIN(price) AS low, MAX(price) AS high, SUM(price) AS total
  FROM bids GROUP BY auction) AS t

-- workloads: bidder-sessions
SELECT bidder, window_start AS began, COUNT(*) AS bid_count
FROM bids GROUP BY SESSION(ts, INTERVAL '10' SECOND), bidder

-- workloads: category-average
-- key: category
SELECT category, CAST(floor(total / lots) AS BIGINT) AS average_price FROM (
  SELECT category, SUM(price) AS total, COUNT(*) AS lots FROM (
    SELECT id, category, MAX(price) AS price FROM (
      SELECT a_id AS id, a_category AS category, b_price AS price
      FROM auctions a JOIN bids b ON a.id = b.auction WHERE b_ts >= a_ts AND b_ts <= a_expires) AS j
    GROUP BY id, category) AS closing
  GROUP BY category) AS t

-- workloads: channel-distinct
-- key: channel,bid_day
SELECT channel, bid_day, COUNT(*) AS bid_count, COUNT(DISTINCT bidder) AS bidders,
  COUNT(DISTINCT thrifty) AS thrifty_bidders, COUNT(DISTINCT auction) AS lots, COUNT(DISTINCT dear) AS dear_lots
FROM (
  SELECT channel, date_format(ts, 'yyyy-MM-dd') AS bid_day, bidder, auction,
    CASE WHEN price < 10000 THEN bidder END AS thrifty, CASE WHEN price >= 1000000 THEN auction END AS dear
  FROM bids) AS b
GROUP BY channel, bid_day

-- workloads: enrich-bids
SELECT b_auction AS auction, b_bidder AS bidder, b_price AS price, b_url AS url, b_note AS note,
  a_item AS item, a_seller AS seller, a_note AS item_note
FROM (SELECT auction, bidder, price, url, note FROM bids) AS b
JOIN (SELECT id, item, seller, note FROM auctions WHERE category = 10) AS a ON b.auction = a.id

-- workloads: highest-bid
SELECT b_auction AS auction, b_bidder AS bidder, b_price AS price, b_note AS note
FROM (SELECT auction, bidder, price, note, ts FROM bids) AS b
JOIN (SELECT MAX(price) AS price, window_end AS ends FROM bids GROUP BY TUMBLE(ts, INTERVAL '10' SECOND)) AS p
ON b.price = p.price WHERE b_ts >= p_ends - 10001 AND b_ts < p_ends

-- workloads: hot-auctions
-- key: auction,window_end
SELECT auction, ends AS window_end, bid_count FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY ends ORDER BY bid_count DESC, auction) AS place FROM (
    SELECT auction, window_end AS ends, COUNT(*) AS bid_count
    FROM bids GROUP BY HOP(ts, INTERVAL '10' SECOND, INTERVAL '2' SECOND), auction) AS counts) AS ranked
WHERE place <= 3

-- workloads: last-bid
-- key: auction,bidder
SELECT auction, bidder, price, channel, url, note FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY auction, bidder ORDER BY ts DESC) AS age FROM bids) AS ranked
WHERE age = 1

-- workloads: local-sellers
SELECT p_name AS name, p_city AS city, a_id AS id
FROM (SELECT id, name, city FROM people WHERE state IN ('CA', 'ID', 'OR')) AS p
JOIN (SELECT id, seller FROM auctions WHERE category = 10) AS a ON p.id = a.seller

-- workloads: new-sellers
SELECT j_id AS id, j_name AS name, j_began AS window_start
FROM (SELECT id, name, COUNT(*) AS n, window_start AS began FROM people GROUP BY TUMBLE(ts, INTERVAL '10' SECOND), id, name) AS j
JOIN (SELECT seller, COUNT(*) AS n, window_start AS began FROM auctions GROUP BY TUMBLE(ts, INTERVAL '10' SECOND), seller) AS s
ON j.id = s.seller WHERE j_began = s_began

-- workloads: top-bids
-- cannot: does not give out a row's rank

-- workloads: url-split
SELECT auction, split_index(url, '/', 3) AS section, split_index(url, '/', 4) AS shelf,
  date_format(ts, 'yyyy-MM-dd HH:mm') AS bid_minute
FROM bids

-- workloads: bidder-spending recent-bids
-- cannot: has event-time OVER only on the flat columns of a table

-- workloads: early-bids
SELECT a_id AS id, a_item AS item, a_reserve AS reserve, b_bidder AS bidder, b_price AS price
FROM (SELECT id, item, reserve, ts FROM auctions) AS a JOIN (SELECT auction, bidder, price, ts FROM bids) AS b
ON a.id = b.auction WHERE b_ts >= a_ts AND b_ts <= a_ts + 5000

-- workloads: bidders-who-sell
-- cannot: has no temporal join

-- workloads: channel-owners
-- cannot: looks up only through a function in C++

-- workloads: price-dips
-- cannot: has no WITHIN, and no conditions on another pattern variable

-- workloads: casts
-- cannot: has no casts of times

-- workloads: collections
-- cannot: has no functions that split, sort or join arrays

-- workloads: dates
-- cannot: has no time zones

-- workloads: digests
-- cannot: has no digests

-- workloads: strings
-- cannot: has no REGEXP_REPLACE

-- workloads: decimals
SELECT began AS window_start, lot, total, CAST(net_total / n AS DECIMAL(38, 6)) AS mean_net, widest FROM (
  SELECT window_start AS began, lot, SUM(euros) AS total, SUM(net) AS net_total, COUNT(*) AS n, MAX(gap) AS widest FROM (
    SELECT lot, euros, net, euros - net AS gap, ts FROM (
      SELECT mod(auction, 100) AS lot, CAST(price AS DECIMAL(18, 2)) * 0.9215 AS euros,
        CAST(CAST(price AS DECIMAL(18, 2)) / 1.19 AS DECIMAL(18, 2)) AS net, ts
      FROM bids) AS priced) AS gaps
  GROUP BY TUMBLE(ts, INTERVAL '10' SECOND), lot) AS sums

-- workloads: json-paths
SELECT auction, json_value(body, '$.source.channel') AS channel, CAST(json_value(body, '$.price') AS BIGINT) AS price,
  json_exists(body, '$.source.campaign') AS has_campaign, json_query(body, '$.ids') AS ids
FROM (
  SELECT auction, json_object('price', price, 'ids', ARRAY[auction, bidder], 'source', ROW(channel, url)) AS body
  FROM bids) AS built

-- workloads: maths
SELECT auction, round(ln(price), 3) AS log_price, floor(sqrt(price)) AS root, mod(bidder, 16) AS bucket,
  abs(price - 50000) AS distance, least(greatest(price, 1000), 1000000) AS clamped,
  CASE WHEN price < 1000 THEN 'low' WHEN price BETWEEN 1000 AND 99999 THEN 'middle' ELSE 'high' END AS band,
  coalesce(nullif(mod(auction, 7), 0), -1) AS lane, CASE WHEN bidder > floor(auction / 3) THEN 1 ELSE 0 END AS newcomer
FROM bids

-- workloads: large-records
-- cannot: measures text in bytes only

-- workloads: partner-regex
SELECT auction, price,
  CASE WHEN lowered IN ('apple', 'google', 'facebook', 'baidu') THEN upper(channel)
       ELSE regexp_extract(url, '[?&]partner=([0-9]+)', 1) END AS partner
FROM (SELECT auction, price, channel, url, lower(channel) AS lowered FROM bids) AS b
