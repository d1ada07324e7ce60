"""The job of sensors.c through Python.

    sensors.py through|function rows|minutes INPUT OUTPUT [SERVERS]

Both write what SQL writes. `through` first passes the results out to pyarrow and back in, and
`function` converts the temperatures with pyarrow. Prints the CPU seconds taken after the imports.
"""

import sys
import time

import pyarrow as pa
import pyarrow.compute as pc

import weir

TABLES = """
CREATE TABLE readings (id STRING, seconds BIGINT, temperature DOUBLE,
    ts AS TO_TIMESTAMP_LTZ(seconds, 0) ${watermark})
WITH (${source}, 'format' = 'csv');
CREATE VIEW warm AS SELECT id, seconds, ${fahrenheit} AS temperature, ts
FROM readings WHERE temperature > 20"""
FILE_SOURCE = "'connector' = 'filesystem', 'path' = '{}'"
KAFKA_SOURCE = """'connector' = 'kafka', 'topic' = '{}', 'properties.bootstrap.servers' = '{}',
    'scan.startup.mode' = 'earliest-offset', 'scan.bounded.mode' = 'latest-offset'"""
QUERIES = {
    "rows": "SELECT id, seconds, temperature FROM warm",
    "minutes": """SELECT id, COUNT(*) AS n, MAX(temperature) AS high, window_start, window_end
        FROM TUMBLE(TABLE warm, DESCRIPTOR(ts), INTERVAL '1' MINUTE)
        GROUP BY id, window_start, window_end""",
}
WRITE = """CREATE TABLE results
    WITH ('connector' = 'filesystem', 'path' = '${output}', 'format' = 'csv') AS """
SCALE, SHIFT = pa.scalar(1.8), pa.scalar(32.0)


def fahrenheit(celsius: pa.Array) -> pa.Array:
    return pc.add(pc.multiply(celsius, SCALE), SHIFT)


def main(form: str, job: str, source: str, output: str, servers: str = "") -> None:
    settings = {"parallelism.default": 1, "table.local-time-zone": "UTC"}
    variables = {
        "source": KAFKA_SOURCE.format(source, servers) if servers else FILE_SOURCE.format(source),
        "output": output,
        "watermark": ", WATERMARK FOR ts AS ts - INTERVAL '5' SECOND" if job == "minutes" else "",
        "fahrenheit": "fahrenheit(temperature)" if form == "function" else "temperature * 1.8 + 32",
    }
    with weir.Session(settings, variables) as session:
        session.create_function("fahrenheit", fahrenheit, "DOUBLE", "DOUBLE")
        session.run(TABLES)
        if form == "function":
            session.run(WRITE + QUERIES[job])
        else:
            reader = pa.RecordBatchReader.from_stream(session.query(QUERIES[job]))
            session.create_table("taken", reader)
            session.run(WRITE + "SELECT * FROM taken")


if __name__ == "__main__":
    start_s = time.process_time()
    main(*sys.argv[1:])
    print(time.process_time() - start_s)
