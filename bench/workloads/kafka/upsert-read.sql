-- Reads what upsert-write wrote. The filter needs each key's previous row, to take it back.
-- input: totals
-- rows: 2000000
-- sink: json
CREATE TABLE results (
  id BIGINT, total BIGINT, PRIMARY KEY (id) NOT ENFORCED
) WITH ('connector' = 'upsert-kafka', ${TOPIC}, 'key.format' = 'json', 'value.format' = 'json');
INSERT INTO results
SELECT id, total FROM totals WHERE MOD(mentions, 50) = 10
