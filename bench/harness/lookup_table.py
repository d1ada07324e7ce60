"""The table in PostgreSQL that the workloads with a lookup join ask."""

from contextlib import ExitStack
from pathlib import Path

from harness.postgres_rates import psql, started_postgres

FLINK_ARTIFACTS = (
    "org.apache.flink:flink-connector-jdbc-core:4.0.0-2.0",
    "org.apache.flink:flink-connector-jdbc-postgres:4.0.0-2.0",
    "org.postgresql:postgresql:42.7.7",
)
CONTENTS = """
CREATE TABLE channels (name text PRIMARY KEY, owner text, fee int);
INSERT INTO channels SELECT 'partner-' || n, 'Agency ' || n % 300, n % 17
    FROM generate_series(0, 9999) n;
INSERT INTO channels SELECT name, name || ' Inc.', 30
    FROM unnest(ARRAY['Apple', 'Google', 'Facebook', 'Baidu']) name"""
DDL = """CREATE TABLE channels (name STRING, owner STRING, fee INT) WITH (
  'connector' = 'jdbc', 'url' = '{url}', 'table-name' = 'channels',
  'lookup.cache' = 'PARTIAL', 'lookup.partial-cache.max-rows' = '20000');
"""


def serve(folder: Path, servers: ExitStack) -> str:
    """Returns the statement that declares the table."""
    server = started_postgres(folder / "lookup-postgres", servers)
    psql(server, CONTENTS)
    return DDL.format(url=server.address)
