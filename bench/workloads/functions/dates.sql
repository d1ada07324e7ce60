-- Fields, arithmetic, patterns and time zones.
-- input: auctions
-- rows: 1000000
-- sink: blackhole
SELECT auction, HOUR(ts) AS bid_hour, DAYOFWEEK(ts) AS weekday, FLOOR(ts TO MINUTE) AS bid_minute,
  TIMESTAMPDIFF(SECOND, TIMESTAMP '2025-12-31 12:00:00', ts) AS age,
  TIMESTAMPADD(DAY, 14, ts) AS due,
  CONVERT_TZ(DATE_FORMAT(ts, 'yyyy-MM-dd HH:mm:ss'), 'UTC', 'America/New_York') AS new_york,
  TO_DATE(DATE_FORMAT(ts, 'yyyyMMdd'), 'yyyyMMdd') AS bid_day
FROM bids
