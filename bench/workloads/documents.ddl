CREATE TABLE documents (id BIGINT, site STRING, title STRING, body STRING, status INT, ts TIMESTAMP(3))
WITH (${SOURCE}, 'format' = 'json');
