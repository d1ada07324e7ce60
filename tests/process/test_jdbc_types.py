"""Each type goes into each database as another client reads it, and comes back as it went."""

import json
import random
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from uuid import UUID

import pytest

from support.databases import file_table

NOON = datetime(2024, 7, 1, 12)
KEYED = ", PRIMARY KEY (id) NOT ENFORCED"
# The declared type, PostgreSQL's, MySQL's, an expression, and the value that is stored.
TYPES = [
    ("BOOLEAN", "boolean", "tinyint(1)", "TRUE", True),
    ("TINYINT", "smallint", "tinyint", "-128", -128),
    ("SMALLINT", "smallint", "tinyint unsigned", "255", 255),
    ("INT", "integer", "int", "-2147483648", -(2**31)),
    ("BIGINT", "bigint", "bigint", "9223372036854775807", 2**63 - 1),
    ("DECIMAL(20, 0)", "numeric", "bigint unsigned", "'18446744073709551615'", 2**64 - 1),
    ("DECIMAL(38, 10)", "numeric(38, 10)", "decimal(38, 10)", "-0.0000000001", Decimal("-1e-10")),
    ("FLOAT", "real", "float", "1.2345678", pytest.approx(1.2345678, 1e-5)),
    ("DOUBLE", "float8", "double", "1.7976931348623157E308", 1.7976931348623157e308),
    ("STRING", "text", "text", "'it''s \\ 数据 😀 '", "it's \\ 数据 😀 "),
    ("STRING", "varchar(5)", "varchar(5)", "''", ""),
    ("BYTES", "bytea", "blob", "x'00275cff0a'", b"\0'\\\xff\n"),
    ("DATE", "date", "date", "'2024-02-29'", date(2024, 2, 29)),
    ("TIMESTAMP(6)", "timestamp", "datetime(6)", "'1969-07-01 12:00:00.000001'", None),
    ("TIMESTAMP(3)", "timestamp(3)", "datetime(3)", "'2024-07-01 12:00:00'", NOON),
]


@pytest.mark.parametrize("key", ["", KEYED], ids=["append", "upsert"])
def test_values_and_nulls_go_there_and_back(weir, database, key):
    own = 1 if database.is_postgres else 2
    table = database.create(
        "id int PRIMARY KEY, " + ", ".join(f"c{i} {row[own]}" for i, row in enumerate(TYPES))
    )
    columns = ", ".join(f"c{i} {row[0]}" for i, row in enumerate(TYPES))
    declared = database.declare("t", f"id INT, {columns}{key}", table)
    values = ", ".join(f"CAST({row[3]} AS {row[0]})" for row in TYPES)
    nulls = ", ".join(f"CAST(NULL AS {row[0]})" for row in TYPES)
    query = f"SELECT 1, {values} UNION ALL SELECT 2, {nulls};"
    weir.run(declared + "INSERT INTO t " + query)
    stored = [datetime(1969, 7, 1, 12, 0, 0, 1) if row[4] is None else row[4] for row in TYPES]
    assert database.rows(table) == [(1, *stored), (2, *[None] * len(TYPES))]
    assert sorted(weir.run(declared + "SELECT * FROM t;").rows) == sorted(weir.run(query).rows)


@pytest.mark.parametrize("key", ["", KEYED], ids=["append", "upsert"])
def test_any_text_stays_text(weir, database, key):
    chance = random.Random(1)
    pieces = [*"'\"\\\t\n\r`$%;?, é😀", "\\.", "\\N", "NULL", "--", "/*", "');", "\n\\.\n"]
    texts = ["".join(chance.choices(pieces, k=chance.randrange(6))) for _ in range(2000)]
    lines = (json.dumps({"id": i, "v": text}) + "\n" for i, text in enumerate(texts))
    (weir.folder / "in.json").write_text("".join(lines))
    table = database.create("id int PRIMARY KEY, v text")
    tables = database.declare("t", "id INT, v STRING" + key, table)
    tables += file_table("f", "id INT, v STRING", "in.json", "json")
    weir.run(tables + "INSERT INTO t SELECT * FROM f;")
    assert database.rows(table) == list(enumerate(texts))
    read = map(json.loads, weir.run(tables + "SELECT * FROM t;", output="json").rows)
    assert {row["id"]: row["v"] for row in read} == dict(enumerate(texts))


def test_times_of_day(weir, database):
    table = database.create("t time(3)")
    declared = database.declare("t", "t TIME", table)
    weir.run(declared + "INSERT INTO t VALUES (TIME '23:59:58');")
    stored = time(23, 59, 58) if database.is_postgres else timedelta(seconds=86398)
    assert database.rows(table) == [(stored,)]
    assert weir.run(declared + "SELECT * FROM t;").rows == ["+I[23:59:58]"]


def test_a_fraction_is_rounded_into_an_integer_column(weir, database):
    table = database.create("a bigint, b int")
    declared = database.declare("t", "a DECIMAL(5, 2), b DOUBLE", table)
    weir.run(declared + "INSERT INTO t VALUES (2.50, 1E7), (-7.00, -1.75E0);")
    assert database.rows(table) == [(-7, -2), (3, 10**7)]


@pytest.mark.parametrize("key", ["", KEYED], ids=["append", "upsert"])
def test_postgres_arrays(weir, postgres, key):
    table = postgres.create("id int PRIMARY KEY, a text[], b int[][], c bytea[], d timestamp[]")
    columns = "id INT, a ARRAY<STRING>, b ARRAY<ARRAY<INT>>, c ARRAY<BYTES>, d ARRAY<TIMESTAMP(3)>"
    declared = postgres.declare("t", columns + key, table)
    query = """SELECT 1, ARRAY[CAST('NULL' AS STRING), NULL, '', '{a,"b\\ }'],
        ARRAY[ARRAY[1, NULL], ARRAY[3, 4]], ARRAY[x'005c'],
        ARRAY[TIMESTAMP '2024-07-01 12:00:00'];"""
    weir.run(declared + "INSERT INTO t " + query)
    texts = ["NULL", None, "", '{a,"b\\ }']
    assert postgres.rows(table) == [(1, texts, [[1, None], [3, 4]], [b"\0\\"], [NOON])]
    postgres.run(f"INSERT INTO {table} VALUES (2, '[0:1]={{x,y}}', '{{}}', NULL, NULL)")
    rows = weir.run(declared + "SELECT * FROM t;").rows
    assert rows == [*weir.run(query).rows, "+I[2, [x, y], [], null, null]"]
    flat = postgres.declare("t", "b ARRAY<INT>", table) + "SELECT * FROM t;"
    assert "row 1: column `b` has an array with other dimensions" in weir.run(flat, status=1).stderr


def test_postgres_types_without_a_counterpart_are_text(weir, postgres):
    table = postgres.create("u uuid PRIMARY KEY, j jsonb, f float8")
    declared = postgres.declare("t", "u STRING, j STRING, f DOUBLE", table)
    uuid = UUID(int=7)
    row = f"""('{uuid}', '{{"a": 1}}', CAST('-Infinity' AS DOUBLE))"""
    weir.run(declared + f"INSERT INTO t VALUES {row};")
    assert postgres.rows(table) == [(uuid, {"a": 1}, float("-inf"))]
    assert weir.run(declared + "SELECT * FROM t;").rows == [f'+I[{uuid}, {{"a": 1}}, -Infinity]']


@pytest.mark.parametrize(("zone", "hours"), [("America/New_York", -4), ("GMT+05:30", 5.5)])
def test_postgres_instants_and_wall_times_meet_in_the_zone_of_the_job(weir, postgres, zone, hours):
    table = postgres.create("a timestamptz, b timestamptz, c timestamp, d timestamp")
    columns = "a TIMESTAMP(3), b TIMESTAMP_LTZ(3), c TIMESTAMP(3), d TIMESTAMP_LTZ(3)"
    declared = f"SET 'table.local-time-zone' = '{zone}';" + postgres.declare("t", columns, table)
    weir.run(declared + f"INSERT INTO t SELECT x, x, x, x FROM (VALUES TIMESTAMP '{NOON}') v(x);")
    instant = (NOON - timedelta(hours=hours)).replace(tzinfo=timezone.utc)
    assert postgres.rows(table) == [(instant, instant, NOON, NOON)]
    shown = f"2024-07-01T12:00, {instant:%Y-%m-%dT%H:%M:%SZ}"
    assert weir.run(declared + "SELECT * FROM t;").rows == [f"+I[{shown}, {shown}]"]


def test_mysql_instants_and_wall_times(weir, mysql):
    table = mysql.create("a timestamp NULL, b timestamp NULL, c datetime, d datetime")
    columns = "a TIMESTAMP(3), b TIMESTAMP_LTZ(3), c TIMESTAMP(3), d TIMESTAMP_LTZ(3)"
    declared = "SET 'table.local-time-zone' = 'Asia/Shanghai';"
    declared += mysql.declare("t", columns, table, parameters="serverTimezone=GMT%2B2")
    weir.run(declared + f"INSERT INTO t SELECT x, x, x, x FROM (VALUES TIMESTAMP '{NOON}') v(x);")
    there, seconds = NOON - timedelta(hours=6), NOON.replace(hour=4, tzinfo=timezone.utc)
    stored = mysql.run(f"SELECT a, UNIX_TIMESTAMP(b), c, d FROM {table}")
    assert stored == [(there, seconds.timestamp(), NOON, there)]
    shown = "2024-07-01T12:00, 2024-07-01T04:00:00Z"
    assert weir.run(declared + "SELECT * FROM t;").rows == [f"+I[{shown}, {shown}]"]


def test_mysql_bits_years_enums_and_padded_numbers(weir, mysql):
    columns = "a bit(1), b bit(10), c year, d enum('x', 'y'), e int(5) zerofill, f tinyint(1)"
    table = mysql.create(columns, (0, 513, 1999, "y", 42, 2))
    declared = mysql.declare("t", "a BOOLEAN, b INT, c INT, d STRING, e BIGINT, f BOOLEAN", table)
    weir.run(declared + "INSERT INTO t VALUES (TRUE, 3, 2024, 'x', 7, FALSE);")
    rows = weir.run(declared + "SELECT * FROM t;").rows
    assert rows == ["+I[false, 513, 1999, y, 42, true]", "+I[true, 3, 2024, x, 7, false]"]


def test_mysql_zero_dates(weir, mysql):
    table = mysql.create("d date, t datetime", ("0000-00-00", "0000-00-00 00:00:00"))

    def read(parameters, **how):
        declared = mysql.declare("t", "d DATE, t TIMESTAMP(0)", table, parameters=parameters)
        return weir.run(declared + "SELECT * FROM t;", **how)

    assert "zeroDateTimeBehavior=CONVERT_TO_NULL" in read("", status=1).stderr
    assert read("zeroDateTimeBehavior=convertToNull").rows == ["+I[null, null]"]
    assert read("zeroDateTimeBehavior=ROUND").rows == ["+I[0001-01-01, 0001-01-01T00:00]"]
