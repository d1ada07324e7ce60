-- Mostly reading: one row is written for 14 that are read.
-- input: auctions
-- sink: json
-- goal: 8
CREATE TABLE results (
  auction BIGINT, window_start TIMESTAMP(3), window_end TIMESTAMP(3), bid_count BIGINT, total BIGINT, top_price BIGINT
) WITH ('connector' = 'kafka', ${TOPIC}, 'format' = 'json');
INSERT INTO results
${MAIN_JOB}
