-- Numbers and times to text, and back.
-- input: auctions
-- rows: 2000000
-- sink: blackhole
SELECT CAST(auction AS STRING) AS auction_text, CAST(ts AS STRING) AS time_text, CAST(ts AS DATE) AS bid_day,
  TRY_CAST(SUBSTRING(channel, 9) AS INT) AS partner, CAST(price AS DECIMAL(12, 2)) AS amount,
  CAST(CAST(price AS DOUBLE) / 128 AS STRING) AS share_text,
  CAST(CAST(ts AS STRING) AS TIMESTAMP(3)) AS time_again
FROM bids
