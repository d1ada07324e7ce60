"""Windows a pandas data frame through a function in Python, and gets a data frame back."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

import weir


def fahrenheit(celsius: pa.Array) -> pa.Array:
    return pc.add(pc.multiply(celsius, 1.8), 32)


readings = pd.DataFrame(
    {
        "room": ["attic", "attic", "cellar"],
        "ts": pd.to_datetime(["2024-05-01 12:00:10", "2024-05-01 12:00:50", "2024-05-01 12:01:30"]),
        "celsius": [20.0, 25.0, 10.0],
    }
)

with weir.Session() as session:
    session.create_table(
        "readings", readings, "ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '5' SECOND"
    )
    session.create_function("fahrenheit", fahrenheit, "DOUBLE", "DOUBLE")
    highs = session.query("""
        SELECT room, window_start, MAX(fahrenheit(celsius)) AS high
        FROM TUMBLE(TABLE readings, DESCRIPTOR(ts), INTERVAL '1' MINUTE)
        GROUP BY room, window_start, window_end""")
    print(highs.to_pandas())
