-- Trimming, cutting, searching, replacing and joining strings.
-- input: auctions
-- rows: 2000000
-- sink: blackhole
SELECT auction, CONCAT_WS(':', LOWER(channel), SUBSTRING(TRIM(note), 1, 12)) AS label,
  REPLACE(url, 'https://', '') AS address, PARSE_URL(url, 'HOST') AS host,
  POSITION('?' IN url) AS query_start, CHAR_LENGTH(note) AS note_length,
  LPAD(channel, 14, '.') AS padded, REGEXP_REPLACE(channel, '[0-9]+', '#') AS masked
FROM bids WHERE url LIKE '%/lots/%'
