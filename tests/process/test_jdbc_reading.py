"""Scans and lookup joins."""

import json
import random

import pytest

from support.databases import file_table, unique_name
from support.kafka_tables import EARLIEST
from support.kafka_tables import table as kafka_table

JOIN = "SELECT f.k, t.v FROM f LEFT JOIN t FOR SYSTEM_TIME AS OF f.p ON t.k = f.k;"


def keys_table(weir, key_type, keys):
    (weir.folder / "keys.json").write_text("".join(json.dumps({"k": k}) + "\n" for k in keys))
    return file_table("f", f"k {key_type}, p AS PROCTIME()", "keys.json", "json")


def test_a_scan_reads_only_the_columns_that_are_used(weir, database):
    table = database.create("id int, secret text", (1, "a"), (2, "b"))
    login = {"username": database.add_user("pw", "SELECT (id)", table), "password": "pw"}
    declared = database.declare("t", "id INT, secret STRING", table, login)
    assert weir.run(declared + "SELECT id FROM t WHERE id > 1;").rows == ["+I[2]"]
    assert weir.run(declared + "SELECT COUNT(*) FROM t;").rows[-1] == "+U[2]"
    assert weir.run(declared + "SELECT * FROM t;", status=1).rows == []


def test_a_scan_streams(weir, database):
    view = unique_name()
    endless = "seq_1_to_1000000000000"
    if database.is_postgres:
        endless = "(SELECT generate_series(1, 1000000000000) AS seq) AS numbers"
    database.run(f"CREATE VIEW {view} AS SELECT seq FROM {endless}")
    job = weir.start(database.declare("t", "seq BIGINT", view) + "SELECT * FROM t WHERE seq < 3;")
    assert job.wait_for_rows(2) == ["+I[1]", "+I[2]"]
    job.stop()


def test_partition_bounds_filter(weir, database):
    table = database.create("id int, v int", *((n, -n) for n in range(10)))
    bounds = {"column": "id", "num": 2, "lower-bound": 3, "upper-bound": 5}
    options = {f"scan.partition.{key}": value for key, value in bounds.items()}
    rows = weir.run(database.declare("t", "v INT", table, options) + "SELECT * FROM t;").rows
    assert rows == ["+I[-3]", "+I[-4]", "+I[-5]"]


def test_a_value_that_does_not_fit_is_named_or_diverted(weir, database):
    table = database.create("s text, v bigint", ("a", 1), ("b\t", 3 * 10**9), (None, 3))
    script = database.declare("t", "s STRING, v INT", table) + "SELECT * FROM t"
    result = weir.run(script, status=1)
    assert result.rows == ["+I[a, 1]"]
    assert f"table {table} row 2: " in result.stderr
    assert "3000000000" in result.stderr
    errors = file_table("bad", "source_position BIGINT, record STRING", "bad", "json")
    result = weir.run(f"{errors}{script} /*+ OPTIONS('errors.table' = 'bad') */")
    assert result.rows == ["+I[a, 1]", "+I[null, 3]"]
    [part] = (weir.folder / "bad").glob("part-*")
    assert json.loads(part.read_text()) == {"source_position": 2, "record": "b\\t\t3000000000"}


@pytest.mark.parametrize(
    ("stored", "declared", "key"),
    [("bigint", "BIGINT", lambda n: n - 9), ("varchar(9)", "STRING", lambda n: f"k'\\{n}")],
    ids=["integers", "text"],
)
@pytest.mark.parametrize("options", [{}, {"lookup.cache.max-rows": 50}], ids=["plain", "cached"])
def test_a_lookup_gives_every_match(weir, database, stored, declared, key, options):
    chance = random.Random(3)
    rows = [(key(chance.randrange(1500)), n) for n in range(1000)]
    keys = [key(chance.randrange(1500)) for _ in range(2500)] + [None]
    table = database.create(f"k {stored}, v int", *rows)
    database.run(f"CREATE INDEX {unique_name()} ON {table} (k)")
    tables = database.declare("t", f"v INT, k {declared}", table, options)
    found = weir.run(tables + keys_table(weir, declared, keys) + JOIN, output="json").rows
    expected = [
        json.dumps({"k": k, "v": v}, separators=(",", ":"))
        for k in keys
        for v in [v for own, v in rows if own == k] or [None]
    ]
    assert sorted(found) == sorted(expected)


def test_a_lookup_by_two_columns(weir, database):
    table = database.create("k int, d date, v int", (1, "2024-01-01", 5), (1, "2024-01-02", 6))
    tables = database.declare("t", "k INT, d DATE, v INT", table) + keys_table(weir, "INT", [1, 2])
    query = JOIN.replace(";", " AND t.d = DATE '2024-01-02';")
    assert weir.run(tables + query).rows == ["+I[1, 6]", "+I[2, null]"]


@pytest.mark.parametrize("declared", ["DECIMAL(5, 1)", "DOUBLE"])
def test_a_fraction_matches_no_integer(weir, database, declared):
    tables = database.declare("t", f"k {declared}, v INT", database.create("k int, v int", (2, 7)))
    keys = keys_table(weir, declared, [1.6, 2])
    assert weir.run(tables + keys + JOIN).rows == ["+I[1.6, null]", "+I[2.0, 7]"]


def test_the_database_decides_which_keys_are_equal(weir, database):
    table = database.create("k varchar(9), v int", ("Ab", 1))
    tables = database.declare("t", "k STRING, v INT", table)
    keys = keys_table(weir, "STRING", ["Ab", "aB", "Ab\0c"])
    other_case = "null" if database.is_postgres else "1"
    rows = weir.run(tables + keys + JOIN).rows
    assert rows == ["+I[Ab, 1]", f"+I[aB, {other_case}]", "+I[Ab\0c, null]"]


def test_a_key_that_the_database_rejects_is_named(weir, postgres):
    tables = postgres.declare("t", "k STRING, v INT", postgres.create("k uuid, v int"))
    keys = keys_table(weir, "STRING", ["0" * 32, "no uuid", "1" * 32])
    assert "keys.json line 2: cannot look up" in weir.run(tables + keys + JOIN, status=1).stderr


@pytest.mark.parametrize(
    ("options", "second"),
    [
        ({}, 2),
        ({"lookup.cache": "PARTIAL", "lookup.partial-cache.max-rows": 9}, 1),
        ({"lookup.cache.max-rows": 9, "lookup.cache.ttl": "1 h"}, 1),
    ],
)
def test_only_a_cache_hides_a_change(weir, kafka, postgres, options, second):
    topic, table = kafka.topic(), postgres.create("k int, v int", (7, 1))
    tables = kafka_table("f", "k INT, p AS PROCTIME()", kafka.address, topic, EARLIEST)
    kafka.produce(topic, [{"k": 7}])
    job = weir.start(tables + postgres.declare("t", "k INT, v INT", table, options) + JOIN)
    job.wait_for_rows(1)
    postgres.run(f"UPDATE {table} SET v = 2")
    kafka.produce(topic, [{"k": 7}])
    assert job.wait_for_rows(2) == ["+I[7, 1]", f"+I[7, {second}]"]
    job.stop()
