"""The job of sensors.c through Python.

    sensors.py results|written|function rows|minutes INPUT OUTPUT

`results` takes the rows as Arrow batches. `written` also feeds them back, to be written by SQL.
`function` writes them as SQL does, but converts the temperatures with pyarrow.
"""

import sys

import pyarrow as pa
import pyarrow.compute as pc

import weir

TABLES = """
CREATE TABLE readings (id STRING, seconds BIGINT, temperature DOUBLE,
    ts AS TO_TIMESTAMP_LTZ(seconds, 0) ${watermark})
WITH ('connector' = 'filesystem', 'path' = '${input}', 'format' = 'csv');
CREATE VIEW warm AS SELECT id, seconds, ${fahrenheit} AS temperature, ts
FROM readings WHERE temperature > 20"""
QUERIES = {
    "rows": "SELECT id, seconds, temperature FROM warm",
    "minutes": """SELECT id, COUNT(*) AS n, MAX(temperature) AS high, window_start, window_end
        FROM TUMBLE(TABLE warm, DESCRIPTOR(ts), INTERVAL '1' MINUTE)
        GROUP BY id, window_start, window_end""",
}
WRITE = """CREATE TABLE results
    WITH ('connector' = 'filesystem', 'path' = '${output}', 'format' = 'csv') AS """
FUNCTION_BATCH_ROWS = 16384
SCALE, SHIFT = pa.scalar(1.8), pa.scalar(32.0)


def fahrenheit(celsius: pa.Array) -> pa.Array:
    return pc.add(pc.multiply(celsius, SCALE), SHIFT)


def main(form: str, job: str, source: str, output: str) -> None:
    settings = {"parallelism.default": 1, "table.local-time-zone": "UTC"}
    variables = {
        "input": source,
        "output": output,
        "watermark": ", WATERMARK FOR ts AS ts - INTERVAL '5' SECOND" if job == "minutes" else "",
        "fahrenheit": "fahrenheit(temperature)" if form == "function" else "temperature * 1.8 + 32",
    }
    with weir.Session(settings, variables) as session:
        session.create_function("fahrenheit", fahrenheit, "DOUBLE", "DOUBLE")
        session.run(TABLES)
        if form == "function":
            session.set("weir.batch-size", FUNCTION_BATCH_ROWS)
            session.run(WRITE + QUERIES[job])
        elif form == "written":
            session.create_table("taken", session.query(QUERIES[job]).to_arrow())
            session.run(WRITE + "SELECT * FROM taken")
        else:
            print(sum(batch.num_rows for batch in session.query(QUERIES[job]).batches()))


if __name__ == "__main__":
    main(*sys.argv[1:])
