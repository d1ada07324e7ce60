-- With TOTAL as SUM(n), this job stopped at an overflow, with rows and partial rows in its shuffles.
-- records.json.gz has what was then committed to its topics.
SET 'pipeline.name' = '${NAME}';
SET 'weir.distributed.shards' = '2';
SET 'weir.distributed.commit-interval' = '100 ms';
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE events (
  k STRING, n INT, box ROW<tags ARRAY<STRING>, price DECIMAL(5, 2)>, at_s BIGINT,
  ts AS TO_TIMESTAMP_LTZ(at_s, 0), WATERMARK FOR ts AS ts - INTERVAL '1' SECOND
) WITH (
  'connector' = 'kafka', 'topic' = '${NAME}-in', 'properties.bootstrap.servers' = '${KAFKA}',
  'format' = 'json', 'scan.startup.mode' = 'earliest-offset'
);

CREATE TABLE facts (name STRING, fact STRING, PRIMARY KEY (name) NOT ENFORCED) WITH (
  'connector' = 'upsert-kafka', 'topic' = '${NAME}-out', 'properties.bootstrap.servers' = '${KAFKA}',
  'key.format' = 'json', 'value.format' = 'json'
);

EXECUTE STATEMENT SET BEGIN
INSERT INTO facts SELECT 'total ' || k, CAST(${TOTAL} AS STRING) FROM events GROUP BY k;

INSERT INTO facts SELECT 'count ' || k, CAST(COUNT(*) AS STRING)
FROM TABLE(TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '10' SECOND))
GROUP BY k, window_start, window_end;

INSERT INTO facts SELECT 'pair ' || a.k, CAST(a.box AS STRING) || CAST(b.box AS STRING)
FROM events a JOIN events b ON a.k = b.k AND a.n = 1 AND b.n > 1;
END;
