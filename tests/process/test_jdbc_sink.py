"""Appends, upserts and deletes, and the rows that a database rejects."""

import json
import random

import pytest

from support.databases import file_table, unique_name
from support.kafka_tables import EARLIEST
from support.kafka_tables import table as kafka_table
from toolbox.cache import ROOT

KEYED = "id INT, v STRING, PRIMARY KEY (id) NOT ENFORCED"


def write_changes(weir, columns, changes):
    """Declares `changes`, from pairs of the row before and the row after."""
    events = (
        {"op": "u" if before and after else "c" if after else "d", "before": before, "after": after}
        for before, after in changes
    )
    (weir.folder / "changes.json").write_text("".join(json.dumps(e) + "\n" for e in events))
    return file_table("changes", columns, "changes.json", "debezium-json")


@pytest.mark.parametrize("options", [{}, {"sink.buffer-flush.max-rows": 1}], ids=["bulk", "eager"])
def test_changes_leave_the_last_row_of_each_key(weir, database, options):
    chance, rows, changes = random.Random(2), {}, []
    for step in range(12_000):
        key = chance.randrange(60), f"k'{chance.randrange(60)}"
        before = rows.pop(key, None)
        if not before or chance.random() < 0.6:
            rows[key] = {"a": key[0], "b": key[1], "v": step}
        changes.append((before, rows.get(key)))
    table = database.create("a int, b varchar(9), v int, PRIMARY KEY (b, a)")
    columns = "a INT, b STRING, v INT"
    keyed = f"{columns}, PRIMARY KEY (a, b) NOT ENFORCED"
    tables = write_changes(weir, columns, changes) + database.declare("t", keyed, table, options)
    weir.run(tables + "INSERT INTO t SELECT * FROM changes;")
    assert sorted(database.rows(table)) == sorted(tuple(row.values()) for row in rows.values())


def test_a_lone_delete_goes_by_the_index(weir, mysql):
    """Searching the table would run into the row that is locked."""
    table = mysql.create("a int, b int, PRIMARY KEY (a, b)")
    mysql.fill(table, 100, "seq, seq")
    tables = write_changes(weir, "a INT, b INT", [({"a": 50, "b": 50}, None)])
    keyed = "a INT, b INT, PRIMARY KEY (a, b) NOT ENFORCED"
    tables += "SET 'table.exec.sink.upsert-materialize' = 'NONE';" + mysql.declare(
        "t", keyed, table
    )
    with mysql.connect() as other:
        other.cursor().execute(f"SELECT * FROM {table} WHERE a = 1 AND b = 1 FOR UPDATE")
        weir.run(tables + "INSERT INTO t SELECT * FROM changes;")
    assert len(mysql.rows(table)) == 99


def test_columns_that_are_not_declared_keep_their_values(weir, database):
    table = database.create("v text, id int PRIMARY KEY, kept int DEFAULT 7", ("old", 1, 1))
    weir.run(database.declare("t", KEYED, table) + "INSERT INTO t VALUES (1, 'a'), (2, 'b');")
    assert database.rows(table) == [("a", 1, 1), ("b", 2, 7)]


def test_keys_that_are_one_to_the_database(weir, database):
    table = database.create("id char(3) PRIMARY KEY, v int")
    (weir.folder / "in.json").write_text('{"id": "a", "v": 1}\n{"id": "a ", "v": 2}\n')
    tables = database.declare("t", "id STRING PRIMARY KEY NOT ENFORCED, v INT", table)
    tables += file_table("f", "id STRING, v INT", "in.json", "json")
    weir.run(tables + "INSERT INTO t SELECT * FROM f;")
    assert database.run(f"SELECT v FROM {table}") == [(2,)]


def test_a_view_takes_rows(weir, database):
    table, view = database.create("id int PRIMARY KEY, v text"), unique_name()
    database.run(f"CREATE VIEW {view} AS SELECT * FROM {table}")
    weir.run(database.declare("t", "id INT, v STRING", view) + "INSERT INTO t VALUES (1, 'a');")
    weir.run(database.declare("t", KEYED, view) + "INSERT INTO t VALUES (1, 'b');")
    assert database.rows(table) == [(1, "b")]


def test_a_user_who_may_only_insert(weir, database):
    table = database.create("id int")
    login = {"username": database.add_user("p w", "INSERT", table), "password": "p w"}
    weir.run(database.declare("t", "id INT", table, login) + "INSERT INTO t VALUES (1);")
    assert database.rows(table) == [(1,)]


@pytest.mark.parametrize("columns", ["id INT, v STRING", KEYED], ids=["append", "upsert"])
@pytest.mark.parametrize("bad", ["1500,too long", "-1,a"])
def test_a_rejected_row_is_named(weir, database, columns, bad):
    table = database.create("id int PRIMARY KEY CHECK (id > 0), v varchar(3)")
    lines = [bad if n == 1500 else f"{n},a" for n in range(1, 3000)]
    (weir.folder / "in.csv").write_text("\n".join(lines))
    tables = database.declare("t", columns, table) + file_table("f", "id INT, v STRING", "in.csv")
    message = weir.run(tables + "INSERT INTO t SELECT * FROM f;", status=1).stderr
    assert "in.csv line 1500: cannot write the row" in message
    assert database.rows(table) == [(n, "a") for n in range(1, 1500)]


@pytest.mark.parametrize("columns", ["id INT, v STRING", KEYED], ids=["append", "upsert"])
def test_a_zero_byte_does_not_cut_text_short(weir, database, columns):
    table = database.create("id int PRIMARY KEY, v text")
    (weir.folder / "in.json").write_text('{"id": 1, "v": "a\\u0000b"}\n')
    tables = database.declare("t", columns, table)
    tables += file_table("f", "id INT, v STRING", "in.json", "json")
    result = weir.run(tables + "INSERT INTO t SELECT * FROM f;", status=int(database.is_postgres))
    assert ("in.json line 1: " in result.stderr) == database.is_postgres
    assert database.rows(table) == ([] if database.is_postgres else [(1, "a\0b")])


def test_a_row_past_the_packet_limit_is_refused(weir, mysql):
    [(limit,)] = mysql.run("SELECT @@max_allowed_packet")
    declared = mysql.declare("t", "v STRING", mysql.create("v longtext"))
    (weir.folder / "in.csv").write_text("x" * 1024)
    query = f"INSERT INTO t SELECT REPEAT(v, {limit // 1024}) FROM f;"
    message = weir.run(declared + file_table("f", "v STRING", "in.csv") + query, status=1).stderr
    assert "in.csv line 1: " in message
    assert "max_allowed_packet" in message


def test_an_upsert_needs_a_key_in_the_database(weir, database):
    table = database.create("n serial PRIMARY KEY, id int, v text")
    result = weir.run(
        database.declare("t", KEYED, table) + "INSERT INTO t VALUES (1, 'a');", status=1
    )
    assert "has no unique key on the PRIMARY KEY of `t`" in result.stderr
    assert database.rows(table) == []


@pytest.mark.parametrize(
    ("options", "count"),
    [
        ({"sink.buffer-flush.interval": "50 ms"}, 1),
        ({"sink.buffer-flush.interval": "0", "sink.buffer-flush.max-rows": 3}, 3),
        ({"sink.buffer-flush.interval": "0"}, 100),
    ],
)
def test_rows_arrive_before_any_checkpoint(weir, kafka, postgres, options, count):
    topic, table = kafka.topic(), postgres.create("n int")
    kafka.produce(topic, [{"n": n} for n in range(count)])
    tables = kafka_table("k", "n INT", kafka.address, topic, EARLIEST)
    tables += postgres.declare("t", "n INT", table, options)
    rare = "execution.checkpointing.interval=1h"
    job = weir.start(tables + "INSERT INTO t SELECT n FROM k;", "-D", rare)
    job.wait_until(lambda: len(postgres.rows(table)) == count, "the rows arrived")
    job.stop()


def test_the_example(weir, kafka, postgres):
    topic = kafka.topic()
    table = postgres.create("product text PRIMARY KEY, orders bigint, revenue numeric(12, 2)")
    variables = {"KAFKA": kafka.address, "TOPIC": topic, "POSTGRES": postgres.url, "TABLE": table}
    bolts = {"product": "bolt", "units": 4, "price": 0.25}
    nuts = {"product": "nut", "units": 10, "price": 0.5}
    for orders, totals in [
        ([bolts, nuts], [("bolt", 1, 1), ("nut", 1, 5)]),
        ([bolts], [("bolt", 2, 2), ("nut", 1, 5)]),
    ]:
        kafka.produce(topic, orders)
        job = weir.start(ROOT / "examples/kafka-to-postgres.sql", variables=variables)
        job.wait_until(lambda totals=totals: postgres.rows(table) == totals, "the totals arrived")
        job.stop()
