"""Arrow data into weir and out again, judged by pyarrow."""

import random
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from support.python_package import import_weir

weir = import_weir()

NOON = datetime(2024, 2, 29, 12, 0, 1, 234000)
BEFORE_1970 = datetime(1969, 12, 31, 23, 59, 58, 765432)
TEXTS = ["", "a", "twelve bytes", "thirteen byte", "żółw 🐢", "long " * 40]
BYTES = [text.encode() for text in TEXTS] + [b"\0\xff"]
LISTS = [[], [1], [None, 2, 3], [4] * 70]
PRICES = [Decimal("-1.25"), Decimal("0.00"), Decimal("9999999.99")]
POINT = pa.struct([("x", pa.int32()), ("tags", pa.list_(pa.string()))])
POINTS = [{"x": 1, "tags": ["a", None]}, {"x": None, "tags": None}, {"x": 3, "tags": []}]
SAME = None

# What goes in, what comes out, and some values.
SPELLINGS = [
    (pa.null(), SAME, [None]),
    (pa.bool_(), SAME, [True, False]),
    (pa.int8(), SAME, [-128, 127]),
    (pa.int16(), SAME, [-32768, 32767]),
    (pa.int32(), SAME, [-(2**31), 2**31 - 1]),
    (pa.int64(), SAME, [-(2**63), 2**63 - 1]),
    (pa.uint8(), pa.int16(), [0, 255]),
    (pa.uint16(), pa.int32(), [0, 65535]),
    (pa.uint32(), pa.int64(), [0, 2**32 - 1]),
    (pa.uint64(), pa.int64(), [0, 2**63 - 1]),
    (pa.float16(), pa.float32(), [-1.5, 65504.0, 2.0**-24, float("inf")]),
    (pa.float32(), SAME, [-1.5, float("inf")]),
    (pa.float64(), SAME, [0.1, -1e300]),
    (pa.decimal32(9, 2), pa.decimal128(9, 2), PRICES),
    (pa.decimal64(18, 2), pa.decimal128(18, 2), PRICES),
    (pa.decimal128(38, 2), SAME, [*PRICES, Decimal("-" + "9" * 36 + ".99")]),
    (pa.decimal256(38, 2), pa.decimal128(38, 2), PRICES),
    (pa.string(), SAME, TEXTS),
    (pa.large_string(), pa.string(), TEXTS),
    (pa.string_view(), pa.string(), TEXTS),
    (pa.binary(), SAME, BYTES),
    (pa.large_binary(), pa.binary(), BYTES),
    (pa.binary_view(), pa.binary(), BYTES),
    (pa.binary(3), pa.binary(), [b"abc", b"\0\0\0"]),
    (pa.date32(), SAME, [date(1, 1, 1), NOON.date()]),
    (pa.date64(), pa.date32(), [date(1900, 1, 1), NOON.date()]),
    (pa.time32("s"), pa.time32("ms"), [time(23, 59, 59)]),
    (pa.time32("ms"), SAME, [NOON.time()]),
    (pa.time64("us"), pa.time32("ms"), [NOON.time()]),
    (pa.time64("ns"), pa.time32("ms"), [NOON.time()]),
    (pa.timestamp("s"), pa.timestamp("ms"), [datetime(1950, 1, 2, 3, 4, 5)]),
    (pa.timestamp("ms"), SAME, [NOON]),
    (pa.timestamp("us"), SAME, [NOON, BEFORE_1970]),
    (pa.timestamp("ns"), SAME, [NOON, BEFORE_1970]),
    (pa.timestamp("us", "Asia/Tokyo"), pa.timestamp("us", "UTC"), [NOON.astimezone(timezone.utc)]),
    (pa.duration("s"), pa.duration("ms"), [timedelta(days=-2, seconds=1)]),
    (pa.duration("ms"), SAME, [timedelta(milliseconds=-1)]),
    (pa.duration("ns"), pa.duration("ms"), [timedelta(milliseconds=-1500)]),
    (pa.list_(pa.int32()), SAME, LISTS),
    (pa.large_list(pa.int32()), pa.list_(pa.int32()), LISTS),
    (pa.list_view(pa.int32()), pa.list_(pa.int32()), LISTS),
    (pa.large_list_view(pa.int32()), pa.list_(pa.int32()), LISTS),
    (pa.list_(pa.uint8(), 2), pa.list_(pa.int16()), [[1, 255], [None, 0]]),
    (POINT, SAME, POINTS),
    (pa.list_(POINT), SAME, [POINTS, [None], []]),
    (pa.dictionary(pa.int8(), pa.string()), pa.string(), TEXTS),
    (pa.list_(pa.dictionary(pa.uint32(), pa.string())), pa.list_(pa.string()), [TEXTS, [None]]),
    (pa.run_end_encoded(pa.int16(), pa.string()), pa.string(), TEXTS),
]


@pytest.fixture
def session():
    with weir.Session({"table.local-time-zone": "UTC"}) as opened:
        yield opened


def through(session, table, query="SELECT * FROM t"):
    session.create_table("t", table)
    result = session.query(query).to_arrow()
    result.validate(full=True)
    return result


@pytest.mark.parametrize(("given", "expected", "samples"), SPELLINGS, ids=lambda x: str(x)[:30])
def test_a_spelling_comes_back_as_arrow_and_as_rows(session, given, expected, samples):
    pick = random.Random(1).choice
    values = [pick([*samples, None]) for _ in range(300)] + samples * 20
    array = pa.array(values, given)
    pieces = [array[3:150], array[150:150], array[150:]]
    session.set("weir.batch-size", 67)
    result = through(session, pa.table({"v": pa.chunked_array(pieces)}))
    assert result.schema.field("v").type == (expected or given)
    assert result["v"].to_pylist() == values[3:]
    assert list(session.query("SELECT v FROM t")) == [(value,) for value in values[3:]]


def test_offsets_count_at_every_depth(session):
    inner = pa.array(POINTS * 3, POINT)[2:]
    outer = pa.StructArray.from_arrays([inner], ["p"])[1:]
    encoded = pa.DictionaryArray.from_arrays(pa.array([0, 5, None, 2, 2, 0])[1:], outer)
    views = pa.ListViewArray.from_arrays([4, 0, 1, 0, 2], [2, 3, 1, 0, 4], outer)
    table = pa.table({"encoded": encoded, "views": views})
    assert through(session, table).to_pylist() == table.to_pylist()


def test_maps_multisets_and_months(session):
    maps = pa.array(
        [[("a", [1]), ("b", None)], None, []], pa.map_(pa.string(), pa.list_(pa.int8()))
    )
    months = pa.array([(14, 0, 0), None, (-1, 0, 0)], pa.month_day_nano_interval())
    table = pa.table({"m": maps, "i": months})
    assert through(session, table) == table
    assert list(session.query("SELECT * FROM t")) == [
        ({"a": [1], "b": None}, 14),
        (None, None),
        ({}, -1),
    ]
    session.set("execution.runtime-mode", "batch")
    counted = "SELECT COLLECT(x) FROM (VALUES 'a', 'b', 'a') AS v(x)"
    assert list(session.query(counted)) == [({"a": 2, "b": 1},)]


def test_nanoseconds_survive(session):
    table = pa.table({"ts": pa.array([-(2**63) + 1, -1, 2**63 - 1], pa.timestamp("ns"))})
    assert through(session, table) == table


@pytest.mark.parametrize(
    ("array", "why"),
    [
        (pa.array([1, 2, 2**63], pa.uint64()), "BIGINT: it is out of range"),
        (pa.array([[], [1, 2], [3, 2**63]], pa.list_(pa.uint64())), "out of range"),
        (pa.array([0, 1000, 1], pa.time64("us")), "finer than a millisecond"),
        (pa.array([0, 1, 86400], pa.int32()).view(pa.time32("s")), "outside the day"),
        (pa.array([0, 0, 5], pa.int64()).view(pa.date64()), "not a whole day"),
        (pa.array([0, 1, 2**62], pa.timestamp("s")), "out of range"),
        (pa.array([0, 1, 100], pa.int32()).view(pa.decimal32(2, 0)), "too many digits"),
        (pa.array([None, (1, 0, 0), (0, 1, 0)], pa.month_day_nano_interval()), "days or time"),
        (pa.DictionaryArray.from_arrays([0, 0, 7], ["a"], safe=False), "outside its array"),
    ],
)
def test_a_value_that_does_not_fit_is_refused_after_the_rows_before_it(session, array, why):
    session.create_table("t", pa.table({"n": [0, 1, 2], "bad": array}))
    seen = []
    with pytest.raises(weir.DataError, match=f"the Arrow table t row 2: `bad`: .*{why}"):
        seen.extend(session.query("SELECT * FROM t"))
    assert [row[0] for row in seen] == [0, 1]
    assert list(session.query("SELECT n FROM t")) == [(0,), (1,), (2,)]


@pytest.mark.parametrize(
    ("data", "why"),
    [
        (pa.table({"u": pa.nulls(1, pa.dense_union([pa.field("a", pa.int8())]))}), "`u`.*union"),
        (pa.table({"d": pa.nulls(1, pa.decimal256(50, 2))}), "`d`.*over 38 digits"),
        (pa.chunked_array([[1]]), "has no columns"),
        (pa.table([[1], [2]], ["a", "a"]), "`a`"),
    ],
)
def test_a_schema_that_sql_lacks_is_refused_by_name(session, data, why):
    with pytest.raises(weir.SqlError, match=why):
        session.create_table("t", data)
    assert list(session.query("SELECT 1")) == [(1,)]


@pytest.mark.parametrize(
    ("value", "why"),
    [
        ("ARRAY[CAST(x'ff' AS STRING)]", "not UTF-8"),
        ("CAST('2300-01-01 00:00:00' AS TIMESTAMP(9))", "outside the range"),
        ("MAP[CAST(NULL AS INT), 1]", "a key is NULL"),
    ],
)
def test_what_arrow_cannot_hold_fails_the_job(session, value, why):
    with pytest.raises(weir.DataError, match=f"the column `v`: .*{why}"):
        session.query(f"SELECT 1, {value} AS v").to_arrow()


def test_an_updating_result_has_its_change_kind(session):
    result = through(
        session, pa.table({"op": ["a", "a"]}), "SELECT op, COUNT(*) FROM t GROUP BY op"
    )
    assert result.column_names[:2] == ["_op", "op"]
    assert result["_op"].to_pylist() == ["+I", "-U", "+U"]


def test_a_watermark_on_a_data_frame(session):
    frame = pd.DataFrame({"ts": pd.to_datetime([1, 2, 61, 130], unit="s").as_unit("ns")})
    session.create_table("t", frame, "ts TIMESTAMP(3), WATERMARK FOR ts AS ts")
    rows = session.query(
        "SELECT MINUTE(window_start), COUNT(*) FROM TUMBLE(TABLE t, DESCRIPTOR(ts), "
        "INTERVAL '1' MINUTE) GROUP BY window_start, window_end"
    )
    assert list(rows) == [(0, 2), (1, 1), (2, 1)]


def test_declared_columns_are_checked(session):
    table = pa.table({"id": [1, None]})
    with pytest.raises(weir.SqlError, match="`id` is BIGINT, not INT"):
        session.create_table("t", table, "id INT")
    with pytest.raises(weir.SqlError, match="did you mean `id`"):
        session.create_table("t", table, "idd BIGINT")
    session.create_table("t", table, "twice AS id * 2, PRIMARY KEY (id) NOT ENFORCED")
    with pytest.raises(weir.DataError, match="row 1: the column `id` is NOT NULL"):
        list(session.query("SELECT twice FROM t"))


PRODUCERS = {
    "pyarrow": lambda table: table,
    "pandas": lambda table: table.to_pandas(),
    "polars": pl.DataFrame,
    "duckdb": lambda table: duckdb.connect().from_arrow(table),
}
CONSUMERS = {
    "pyarrow": pa.table,
    "pandas": lambda result: pa.table(pd.DataFrame.from_arrow(result)),
    "to_pandas": lambda result: pa.table(result.to_pandas()),
    "polars": lambda result: pl.DataFrame(result).to_arrow(),
    "to_polars": lambda result: result.to_polars().to_arrow(),
    "duckdb": lambda result: pa.table(duckdb.sql("SELECT * FROM result")),
    "batches": lambda result: pa.Table.from_batches(result.batches()),
}


@pytest.mark.parametrize("producer", PRODUCERS)
def test_each_library_feeds_each(session, producer):
    numbers = np.arange(5000)
    table = pa.table({"n": numbers, "s": [f"number {n} of many" for n in numbers]})
    session.create_table("t", PRODUCERS[producer](table))
    # The job then needs the GIL, which some consumers hold while they read.
    session.create_function("loud", pc.utf8_upper, "STRING", "STRING")
    expected = [{"n": n, "s": f"NUMBER {n} OF MANY"} for n in range(0, 5000, 2)]
    for name, consume in CONSUMERS.items():
        result = session.query("SELECT n, loud(s) AS s FROM t WHERE MOD(n, 2) = 0", batch_rows=700)
        assert consume(result).to_pylist() == expected, name


def test_a_source_that_cannot_be_opened_gives_its_exception(session):
    connection = duckdb.connect()
    session.create_table("t", connection.sql("SELECT 1 AS n"))
    connection.close()
    with pytest.raises(weir.ExternalError, match="table t: its stream cannot be opened") as caught:
        list(session.query("SELECT n FROM t"))
    assert isinstance(caught.value.__cause__, duckdb.Error)


def test_a_reader_serves_one_job(session):
    session.create_table("t", pa.table({"n": [1]}).to_reader())
    assert list(session.query("SELECT n FROM t")) == [(1,)]
    with pytest.raises(weir.ExternalError, match="cannot be read a second time"):
        list(session.query("SELECT n FROM t"))


def test_a_failing_producer_fails_the_job(session):
    batch = pa.record_batch({"n": [1]})

    def batches():
        yield batch
        raise ValueError("the well is dry")

    session.create_table("t", pa.RecordBatchReader.from_batches(batch.schema, batches()))
    with pytest.raises(weir.ExternalError, match="the Arrow table t: .*the well is dry"):
        list(session.query("SELECT n FROM t"))


def test_columns_that_have_changed_are_refused(session):
    frame = pd.DataFrame({"n": [1]})
    session.create_table("t", frame)
    frame["n"] = ["one"]
    with pytest.raises(weir.SqlError, match="were ROW<`?n`? BIGINT>, and are now"):
        list(session.query("SELECT n FROM t"))


def test_arrays_outlive_their_session():
    with weir.Session() as session:
        table = session.query("SELECT ARRAY['kept'] AS v").to_arrow()
        unread = pa.RecordBatchReader.from_stream(session.query("SELECT 1"))
    assert table.to_pylist() == [{"v": ["kept"]}]
    with pytest.raises(OSError, match="session is closed"):
        unread.read_all()
