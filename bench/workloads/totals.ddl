CREATE TABLE totals (
  id BIGINT, mentions BIGINT, total BIGINT, top_price BIGINT, PRIMARY KEY (id) NOT ENFORCED
) WITH ('connector' = 'upsert-kafka', ${SOURCE}, 'key.format' = 'json', 'value.format' = 'json');
