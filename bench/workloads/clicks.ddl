CREATE TABLE clicks (
  visitor BIGINT,
  cookie STRING,
  page STRING,
  dwell_ms INT,
  ms BIGINT,
  ts AS TO_TIMESTAMP_LTZ(ms, 3),
  WATERMARK FOR ts AS ts - INTERVAL '4' SECOND
) WITH (${SOURCE}, 'format' = 'csv');
