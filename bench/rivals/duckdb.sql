-- The workloads for DuckDB. bench/harness/rewrites.py describes the sections.
-- Types are given, so nothing is sniffed. A query that needs the events twice parses them once.

-- inputs: auctions auctions-shuffled auctions-unknown auctions-spaced auctions-escaped auctions-chinese
CREATE VIEW events AS FROM read_json('${INPUT}', format = 'newline_delimited', columns = {
  kind: 'INT',
  person: 'STRUCT(id BIGINT, state TEXT, name TEXT, city TEXT, note TEXT)',
  auction: 'STRUCT(id BIGINT, seller BIGINT, category BIGINT, reserve BIGINT, expires TIMESTAMP, item TEXT, note TEXT)',
  bid: 'STRUCT(auction BIGINT, bidder BIGINT, price BIGINT, channel TEXT, url TEXT, note TEXT)',
  ts: 'TIMESTAMP'});
CREATE VIEW bids AS SELECT bid.*, ts FROM events WHERE kind = 2;
-- It misjudges the sizes of the joined inputs. The joins are written with the smaller on the right.
SET asof_loop_join_threshold = 0;
SET disabled_optimizers = 'join_order,build_side_probe_side';
CREATE MACRO floored(ts, ms) AS epoch_ms(epoch_ms(ts) // ms * ms);
CREATE MACRO hop_ends(pane) AS unnest([pane + INTERVAL 2 SECOND, pane + INTERVAL 4 SECOND,
  pane + INTERVAL 6 SECOND, pane + INTERVAL 8 SECOND, pane + INTERVAL 10 SECOND]);

-- inputs: sensors
CREATE VIEW sensors AS FROM read_csv('${INPUT}', auto_detect = false, header = false,
  columns = {id: 'TEXT', timestamp: 'BIGINT', temperature: 'DOUBLE'});

-- inputs: clicks-skewed clicks-distinct
CREATE VIEW clicks AS FROM read_csv('${INPUT}', auto_detect = false, header = false,
  columns = {visitor: 'BIGINT', cookie: 'TEXT', page: 'TEXT', dwell_ms: 'INT', ms: 'BIGINT'});

-- inputs: tickets
CREATE VIEW tickets AS FROM read_csv('${INPUT}', auto_detect = false, header = false, quote = '"', escape = '"',
  columns = {id: 'BIGINT', customer: 'TEXT', address: 'TEXT', status: 'TEXT', message: 'TEXT',
    refund: 'DECIMAL(10, 2)', ts: 'TIMESTAMP'});

-- inputs: wide-csv
CREATE VIEW machines AS FROM read_csv('${INPUT}', auto_detect = false, header = false, columns = {${COLUMNS}});

-- inputs: wide-json
CREATE VIEW machines AS FROM read_json('${INPUT}', format = 'newline_delimited', columns = {${COLUMNS}});

-- inputs: documents
CREATE VIEW documents AS FROM read_json('${INPUT}', format = 'newline_delimited',
  columns = {id: 'BIGINT', site: 'TEXT', title: 'TEXT', body: 'TEXT', status: 'INT'});

-- inputs: orders
CREATE VIEW changes AS FROM read_json('${INPUT}', format = 'newline_delimited', columns = {
  before: 'STRUCT(product TEXT, quantity INT, amount DECIMAL(10, 2), status TEXT)',
  after: 'STRUCT(product TEXT, quantity INT, amount DECIMAL(10, 2), status TEXT)'});

-- workloads: csv-filter
SELECT id, timestamp, temperature * 1.8 + 32 AS fahrenheit FROM sensors WHERE temperature > 20

-- workloads: csv-tumble
SELECT id, epoch_ms(minute * 60000) AS window_start, COUNT(*) AS readings, MIN(temperature) AS low, MAX(temperature) AS high
FROM (SELECT *, timestamp // 60 AS minute FROM sensors) GROUP BY id, minute

-- workloads: json-hop
WITH panes AS (SELECT auction, floored(ts, 2000) AS pane, COUNT(*) AS n, MAX(price) AS top FROM bids GROUP BY ALL)
SELECT auction, window_end, SUM(n) AS bid_count, MAX(top) AS top_price
FROM (SELECT *, hop_ends(pane) AS window_end FROM panes) GROUP BY ALL

-- workloads: auction-totals
SELECT auction, COUNT(*) AS bid_count, MIN(price) AS low, MAX(price) AS high, SUM(price) // COUNT(*) AS mean, SUM(price) AS total
FROM bids GROUP BY auction

-- workloads: bidder-sessions
WITH spans AS (
  SELECT bidder, floored(ts, 10000) AS pane, MIN(ts) AS earliest, MAX(ts) AS latest, COUNT(*) AS n FROM bids GROUP BY ALL),
marked AS (
  SELECT *, earliest > LAG(latest) OVER (PARTITION BY bidder ORDER BY pane) + INTERVAL 10 SECOND AS opens FROM spans),
numbered AS (
  SELECT *, COUNT(*) FILTER (WHERE opens) OVER (PARTITION BY bidder ORDER BY pane) AS session FROM marked)
SELECT bidder, MIN(earliest) AS began, SUM(n) AS bid_count FROM numbered GROUP BY bidder, session

-- workloads: category-average
WITH e AS MATERIALIZED (
  SELECT kind, ts, auction.id, auction.category, auction.expires, bid.auction AS lot, bid.price FROM events WHERE kind > 0),
closing AS (
  SELECT a.id, a.category, MAX(b.price) AS price
  FROM e b JOIN e a ON b.lot = a.id AND b.ts BETWEEN a.ts AND a.expires WHERE a.kind = 1 AND b.kind = 2 GROUP BY ALL)
SELECT category, SUM(price) // COUNT(*) AS average_price FROM closing GROUP BY category

-- workloads: channel-distinct
SELECT channel, CAST(ts AS DATE) AS bid_day, COUNT(*) AS bid_count,
  COUNT(DISTINCT bidder) AS bidders,
  COUNT(DISTINCT bidder) FILTER (WHERE price < 10000) AS thrifty_bidders,
  COUNT(DISTINCT auction) AS lots,
  COUNT(DISTINCT auction) FILTER (WHERE price >= 1000000) AS dear_lots
FROM bids GROUP BY ALL

-- workloads: enrich-bids
WITH e AS MATERIALIZED (
  SELECT kind, bid.auction AS lot, bid.bidder, bid.price, bid.url, bid.note,
    auction.id, auction.item, auction.seller, auction.note AS item_note
  FROM events WHERE kind = 2 OR auction.category = 10)
SELECT b.lot AS auction, b.bidder, b.price, b.url, b.note, a.item, a.seller, a.item_note
FROM e b JOIN e a ON b.lot = a.id WHERE a.kind = 1 AND b.kind = 2

-- workloads: highest-bid
WITH b AS MATERIALIZED (SELECT auction, bidder, price, note, ts FROM bids),
peaks AS (SELECT floored(ts, 10000) + INTERVAL 9999 MILLISECOND AS closed, MAX(price) AS price FROM b GROUP BY ALL)
SELECT b.auction, b.bidder, b.price, b.note
FROM b JOIN peaks p ON b.price = p.price AND b.ts BETWEEN p.closed - INTERVAL 10 SECOND AND p.closed

-- workloads: hot-auctions
WITH panes AS (SELECT auction, floored(ts, 2000) AS pane, COUNT(*) AS n FROM bids GROUP BY ALL),
counts AS (
  SELECT auction, window_end, CAST(SUM(n) AS BIGINT) AS bid_count
  FROM (SELECT *, hop_ends(pane) AS window_end FROM panes) GROUP BY ALL)
FROM counts QUALIFY ROW_NUMBER() OVER (PARTITION BY window_end ORDER BY bid_count DESC, auction) <= 3

-- workloads: last-bid
-- Of two bids with one time, the later in the file wins.
SELECT auction, bidder, unnest(arg_max({price: price, channel: channel, url: url, note: note}, arrival))
FROM (SELECT *, (epoch_ms(ts) - 1700000000000) * 100000000 + ROW_NUMBER() OVER () AS arrival FROM bids)
GROUP BY auction, bidder

-- workloads: local-sellers
WITH e AS MATERIALIZED (
  SELECT kind, person.id AS person, person.name, person.city, auction.id, auction.seller FROM events
  WHERE person.state IN ('CA', 'ID', 'OR') OR auction.category = 10)
SELECT p.name, p.city, a.id FROM e p JOIN e a ON a.seller = p.person WHERE p.kind = 0 AND a.kind = 1

-- workloads: new-sellers
WITH e AS MATERIALIZED (
  SELECT DISTINCT kind, person.id, person.name, auction.seller, floored(ts, 10000) AS window_start FROM events WHERE kind < 2)
SELECT p.id, p.name, p.window_start
FROM e p JOIN e a ON a.seller = p.id AND a.window_start = p.window_start WHERE p.kind = 0 AND a.kind = 1

-- workloads: partner-regex
SELECT auction, price,
  CASE WHEN LOWER(channel) IN ('apple', 'google', 'facebook', 'baidu') THEN UPPER(channel)
       ELSE NULLIF(regexp_extract(url, '[?&]partner=([0-9]+)', 1), '') END AS partner
FROM bids

-- workloads: url-split
SELECT auction, parts[4] AS section, parts[5] AS shelf, strftime(ts, '%Y-%m-%d %H:%M') AS bid_minute
FROM (SELECT *, string_split(url, '/') AS parts FROM bids)

-- workloads: cdc-totals
WITH signed AS (SELECT unnest([before, after]) AS o, unnest([-1, 1]) AS sign FROM changes)
SELECT o.product, o.status, SUM(sign) AS order_count, SUM(sign * o.quantity) AS units, SUM(sign * o.amount) AS revenue
FROM signed WHERE o IS NOT NULL GROUP BY ALL HAVING order_count > 0

-- workloads: recent-bids
SELECT auction, bidder, price, SUM(price) OVER recent // COUNT(*) OVER recent AS mean, MAX(price) OVER recent AS high
FROM (SELECT *, ROW_NUMBER() OVER () AS arrival FROM bids)
WINDOW recent AS (PARTITION BY auction ORDER BY ts, arrival ROWS BETWEEN 10 PRECEDING AND CURRENT ROW)

-- workloads: bidders-who-sell
-- An offer that comes after a newer one never becomes a version.
WITH e AS MATERIALIZED (
  SELECT kind, ts, bid.auction AS lot, bid.bidder, bid.price, auction.id, auction.seller, auction.item, auction.reserve
  FROM events WHERE kind > 0),
versions AS (FROM e WHERE kind = 1 QUALIFY ts = MAX(ts) OVER (PARTITION BY seller ORDER BY id)),
offers AS (SELECT seller, ts, arg_max(item, id) AS item, arg_max(reserve, id) AS reserve FROM versions GROUP BY ALL)
SELECT b.lot AS auction, b.bidder, b.price, o.item, o.reserve
FROM (FROM e WHERE kind = 2) b ASOF JOIN offers o ON b.bidder = o.seller AND b.ts >= o.ts

-- workloads: early-bids
WITH e AS MATERIALIZED (
  SELECT kind, ts, bid.auction AS lot, bid.bidder, bid.price, auction.id, auction.item, auction.reserve FROM events WHERE kind > 0)
SELECT a.id, a.item, a.reserve, b.bidder, b.price
FROM e b JOIN e a ON b.lot = a.id AND b.ts BETWEEN a.ts AND a.ts + INTERVAL 5 SECOND WHERE a.kind = 1 AND b.kind = 2

-- workloads: channel-owners
-- cannot: needs an extension that is not in its package

-- workloads: casts
SELECT CAST(auction AS TEXT) AS auction_text, strftime(ts, '%Y-%m-%d %H:%M:%S.%g') AS time_text, CAST(ts AS DATE) AS bid_day,
  TRY_CAST(SUBSTRING(channel, 9) AS INT) AS partner, CAST(price AS DECIMAL(12, 2)) AS amount,
  CAST(CAST(price AS DOUBLE) / 128 AS TEXT) AS share_text, CAST(time_text AS TIMESTAMP) AS time_again
FROM bids

-- workloads: collections
SELECT auction, len(words) AS word_count, words[1] AS first_word, list_contains(words, 'a') AS has_article,
  array_to_string(list_sort(list_distinct(words)), ' ') AS vocabulary,
  list_filter(parameters, lambda pair: starts_with(pair, 'partner='))[1][9:] AS partner
FROM (SELECT auction, string_split(note, ' ') AS words, string_split(split_part(url, '?', 2), '&') AS parameters FROM bids)

-- workloads: dates
SELECT auction, hour(ts) AS bid_hour, dayofweek(ts) + 1 AS weekday, date_trunc('minute', ts) AS bid_minute,
  date_sub('second', TIMESTAMP '2025-12-31 12:00:00', ts) AS age, ts + INTERVAL 14 DAY AS due,
  strftime(timezone('America/New_York', to_timestamp(epoch(CAST(strftime(ts, '%Y-%m-%d %H:%M:%S') AS TIMESTAMP)))),
    '%Y-%m-%d %H:%M:%S') AS new_york,
  CAST(strptime(strftime(ts, '%Y%m%d'), '%Y%m%d') AS DATE) AS bid_day
FROM bids

-- workloads: decimals
-- Its quotient of decimals is a double, so the quotients are taken of whole numbers.
WITH priced AS (
  SELECT auction, CAST(price AS DECIMAL(12, 2)) * 0.9215 AS euros, (price * 20000 + 119) // 238 AS net_cents, ts FROM bids)
SELECT floored(ts, 10000) AS window_start, auction % 100 AS lot, SUM(euros) AS total,
  CAST((SUM(net_cents) * 20000 + COUNT(*)) // (2 * COUNT(*)) AS DECIMAL(18, 0)) * 0.000001 AS mean_net,
  MAX(euros - CAST(net_cents AS DECIMAL(12, 0)) * 0.01) AS widest
FROM priced GROUP BY ALL

-- workloads: digests
SELECT auction, md5(url) AS url_key, sha256(channel || bidder) AS pseudonym,
  to_base64(encode(note)) AS packed_note, hex(price) AS price_hex, url_encode(url) AS escaped_url
FROM bids

-- workloads: json-paths
SELECT auction, found[1] AS channel, CAST(found[2] AS INT) AS price, found[3] IS NOT NULL AS has_campaign, found[4] AS ids
FROM (
  SELECT auction, json_extract_string(
    json_object('price', price, 'ids', json_array(auction, bidder), 'source', json_object('channel', channel, 'url', url)),
    ['$.source.channel', '$.price', '$.source.campaign', '$.ids']) AS found
  FROM bids)

-- workloads: maths
SELECT auction, ROUND(LN(price), 3) AS log_price, FLOOR(SQRT(price)) AS root, bidder % 16 AS bucket,
  ABS(price - 50000) AS distance, LEAST(GREATEST(price, 1000), 1000000) AS clamped,
  CASE WHEN price < 1000 THEN 'low' WHEN price BETWEEN 1000 AND 99999 THEN 'middle' ELSE 'high' END AS band,
  COALESCE(NULLIF(auction % 7, 0), -1) AS lane, IF(bidder > auction // 3, 1, 0) AS newcomer
FROM bids

-- workloads: strings
SELECT auction, CONCAT_WS(':', LOWER(channel), SUBSTRING(TRIM(note), 1, 12)) AS label,
  REPLACE(url, 'https://', '') AS address, split_part(url, '/', 3) AS host,
  POSITION('?' IN url) AS query_start, CHAR_LENGTH(note) AS note_length,
  LPAD(channel, 14, '.') AS padded, regexp_replace(channel, '[0-9]+', '#', 'g') AS masked
FROM bids WHERE url LIKE '%/lots/%'

-- workloads: price-dips
-- cannot: has no MATCH_RECOGNIZE
