"""The Python package: sessions, results, functions and errors."""

import ctypes
import itertools
import logging
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from support.kafka_client import unique
from support.kafka_tables import EARLIEST, numbers, table
from support.python_package import import_weir
from support.waiting import wait_until
from toolbox.cache import ROOT

weir = import_weir()

ENDLESS = """CREATE TABLE endless (n INT)
    WITH ('connector' = 'datagen', 'rows-per-second' = '100000000');
    CREATE TABLE nowhere (n INT) WITH ('connector' = 'blackhole');"""


@pytest.fixture
def session(tmp_path, monkeypatch):
    monkeypatch.setenv("WEIR_STATE_DIR", str(tmp_path / "state"))
    with weir.Session() as opened:
        opened.run(ENDLESS)
        yield opened


def phases(session):
    return [job.phase for job in session.metrics()]


def test_the_structs_match_the_headers(tmp_path):
    c, arrow, layout = weir._library, weir._arrow, weir.metrics._layout
    structs = {
        "weir_error": c.Failure,
        "weir_script": c.Script,
        "weir_options": c.Options,
        "weir_function": c.Function,
        "weir_schema": c.Schema,
        "weir_arrow_source": c.ArrowSource,
        "weir_arrow_reading": c.ArrowReading,
        "struct ArrowSchema": arrow.Schema,
        "struct ArrowArray": arrow.Array,
        "struct ArrowArrayStream": arrow.Stream,
    }
    for name in ("job", "source", "split", "operator"):
        structs[f"weir_{name}_metrics"] = layout(getattr(weir.metrics, name.title()))
    structs["weir_checkpoint"] = layout(weir.metrics.Checkpoint)
    structs["weir_diagnosis"] = layout(weir.metrics.Diagnosis)
    lines = [f"#include <weir/{name}.h>" for name in ("arrow", "function", "metrics")]
    for name, struct in structs.items():
        facts = [f"sizeof({name}) == {ctypes.sizeof(struct)}"]
        facts += [
            f"offsetof({name}, {f}) == {getattr(struct, f).offset}" for f, _ in struct._fields_
        ]
        lines += [f'_Static_assert({fact}, "{fact}");' for fact in facts]
    (tmp_path / "layout.c").write_text("\n".join(lines))
    subprocess.run(["cc", "-fsyntax-only", f"-I{ROOT}/include", tmp_path / "layout.c"], check=True)


def test_settings_variables_and_plans():
    with weir.Session({"table.local-time-zone": "Asia/Tokyo"}, {"who": "o'clock"}) as session:
        result = session.query("SELECT '${who}' AS a, CAST(TO_TIMESTAMP_LTZ(0, 0) AS STRING) AS b")
        assert result.columns == ["a", "b"]
        assert list(result) == [("o'clock", "1970-01-01 09:00:00.000")]
        assert "endless" in session.explain(ENDLESS + "SELECT n FROM endless")
        assert list(session.query("SHOW TABLES")) == [("endless",), ("nowhere",)]
        with pytest.raises(weir.SqlError, match="weir.batch-size"):
            session.set("weir.batch-size", "many")


def test_an_error_has_its_place_and_hint(session, tmp_path):
    script = tmp_path / "job.sql"
    script.write_text("SELECT 1;\nSELECT nn FROM endless")
    with pytest.raises(weir.SqlError) as caught:
        session.check(script)
    error = caught.value
    assert (error.script, error.line, error.column) == (str(script), 2, 8)
    assert "`n`" in error.hint
    assert error.message in str(error)


def test_misuse_is_an_error(session):
    with pytest.raises(weir.SqlError, match="no result"):
        session.query("INSERT INTO nowhere VALUES (1)")
    with pytest.raises(weir.SqlError, match="only one result"):
        session.query("SELECT 1; SELECT 2")
    with pytest.raises(TypeError, match="not Arrow data"):
        session.create_table("t", [1, 2])
    with pytest.raises(ValueError, match="zero character"):
        session.run("SELECT 1\0")
    with pytest.raises(weir.SqlError, match="INTT"):
        session.create_function("f", abs, "INTT", "INT")
    result, unread = session.query("SELECT 1"), session.query("SELECT 2")
    assert list(result) == [(1,)]
    with pytest.raises(weir.Error, match="has been read"):
        list(result)
    session.close()
    for use in (session.metrics, lambda: session.run("SELECT 1"), lambda: list(unread)):
        with pytest.raises(weir.Error, match="session is closed"):
            use()


def test_printed_rows_go_to_sys_stdout(session, capsys):
    session.run("""CREATE TABLE p (s STRING) WITH ('connector' = 'print');
        SET 'table.dml-sync' = 'true'; INSERT INTO p VALUES ('é'); SELECT 1 + 1""")
    assert capsys.readouterr().out == "+I[é]\n+I[2]\n"


def test_messages_go_to_logging(session, caplog):
    with caplog.at_level(logging.INFO, "weir"):
        next(iter(session.query("SELECT n, COUNT(*) FROM endless GROUP BY n")))
    assert any(
        r.levelno == logging.WARNING and "can only grow" in r.message for r in caplog.records
    )


def test_leaving_an_iterator_stops_its_job(session):
    for _ in session.query("SELECT n FROM endless"):
        break
    assert phases(session) == ["stopped"]
    reader = pa.RecordBatchReader.from_stream(session.query("SELECT n FROM endless"))
    reader.read_next_batch()
    reader.close()
    wait_until(lambda: phases(session) == ["stopped"] * 2, "the second job's stop")


def test_a_job_waits_for_its_reader(session):
    pulled, batch = itertools.count(), pa.record_batch({"n": range(1000)})
    source = pa.RecordBatchReader.from_batches(batch.schema, (batch for _ in pulled))
    session.create_table("t", source, unbounded=True)
    batches = session.query("SELECT n FROM t", batch_rows=1000).batches()
    for _ in range(5):
        next(batches)
        assert list(session.query("SELECT 1")) == [(1,)]
    batches.close()
    assert next(pulled) <= 12


def test_a_live_source_is_answered_batch_by_batch(session):
    answered = threading.Semaphore(0)

    def batches():
        for n in range(3):
            yield pa.record_batch({"n": [n]})
            assert answered.acquire(timeout=60)

    schema = pa.schema({"n": pa.int64()})
    session.create_table("t", pa.RecordBatchReader.from_batches(schema, batches()), unbounded=True)
    seen = []
    for (n,) in session.query("SELECT n * 2 FROM t"):
        seen.append(n)
        answered.release()
    assert seen == [0, 2, 4]


def test_stop_and_metrics_from_another_thread(session):
    with ThreadPoolExecutor() as pool:
        running = pool.submit(session.run, "INSERT INTO nowhere SELECT n FROM endless")
        wait_until(lambda: any(s.rows for j in session.metrics() for s in j.sources), "rows")
        session.stop()
        running.result()
    (job,) = session.metrics()
    assert (job.phase, job.sources[0].table, job.operators[-1].role) == (
        "stopped",
        "endless",
        "sink",
    )
    assert (job.statement, job.shard_of) == (job.title, "")
    session.stop()
    assert list(session.query("SELECT 1")) == [(1,)]


def test_two_sessions_in_two_threads():
    both = threading.Barrier(2, timeout=60)

    def total(factor):
        def scale(values):
            both.wait()
            return pc.multiply(values, factor)

        with weir.Session({"execution.runtime-mode": "batch"}) as session:
            session.create_table("t", pa.table({"n": range(10000)}))
            session.create_function("scale", scale, "BIGINT", "BIGINT")
            return list(session.query("SELECT SUM(scale(n)) FROM t"))

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(total, [1, 2])) == [[(49995000,)], [(99990000,)]]


@pytest.mark.parametrize(
    ("form", "function", "returns", "expected"),
    [
        ("pyarrow", lambda n, s: pc.add(n, pc.utf8_length(s)), "INT", [2, None, 6]),
        ("pyarrow", lambda n, s: np.sqrt(n.to_numpy()), "DOUBLE", [1.0, None, 2.0]),
        ("pyarrow", lambda n, s: n.to_pandas() * 2, "BIGINT", [2, None, 8]),
        ("pyarrow", lambda n, s: pa.chunked_array([s[:1], s[1:]]), "STRING", ["a", None, "cc"]),
        ("polars", lambda n, s: s.str.to_uppercase(), "STRING", ["A", None, "CC"]),
        ("list", lambda n, s: [t * 2 for t in s], "STRING", ["aa", None, "cccc"]),
        ("list", lambda n, s: [Decimal(k) / 4 for k in n], "DECIMAL(3, 2)", [0.25, None, 1]),
        (
            "list",
            lambda n, s: [{"b": k, "a": -k} for k in n],
            "ROW<a INT, b FLOAT>",
            [{"a": -1, "b": 1.0}, None, {"a": -4, "b": 4.0}],
        ),
        ("list", lambda n, s: [[k, k] for k in n], "ARRAY<INT>", [[1, 1], None, [4, 4]]),
    ],
)
def test_a_batch_function(session, form, function, returns, expected):
    session.create_table("t", pa.table({"n": [1, None, 4], "s": ["a", "b", "cc"]}))
    session.create_function("f", function, ["BIGINT", "STRING"], returns, form=form)
    assert [value for (value,) in session.query("SELECT f(n, s) FROM t")] == expected


@pytest.mark.parametrize(
    ("function", "why"),
    [
        (lambda n: n[1:], "was given 2 rows, and gave 1"),
        (lambda n: None, "must give a column of values, not NoneType"),
        (lambda n: pa.array([1, 2**40]), "row 1: .*INT"),
        (lambda n: {7: 1, 8: 2}, "must give a column of values, not dict"),
        (lambda n: [1, 2**40], "row 1: .*INT"),
        (lambda n: ["x", "2"], "row 0: .*'x'"),
        (lambda n: pa.array([[1], [2]]), "does not convert"),
    ],
)
def test_a_wrong_answer_fails_the_job(session, function, why):
    session.create_table("t", pa.table({"n": [1, 2]}))
    session.create_function("f", function, "BIGINT", "INT")
    with pytest.raises(weir.Error, match=why):
        list(session.query("SELECT f(n) FROM t"))


def test_two_readers_do_not_split_a_result(session):
    session.create_table("t", pa.table({"n": range(5000)}))
    result = session.query("SELECT n FROM t", batch_rows=1)
    first, second = (pa.RecordBatchReader.from_stream(result) for _ in range(2))
    count = first.read_next_batch().num_rows
    with pytest.raises(OSError, match="only once"):
        second.read_next_batch()
    assert count + first.read_all().num_rows == 5000


def test_a_function_cannot_use_its_session(session):
    session.create_table("t", pa.table({"n": [1]}))
    session.create_function("f", lambda n: session.run("SELECT 1"), "BIGINT", "INT")
    with pytest.raises(weir.DataError, match="cannot be used from its own functions"):
        list(session.query("SELECT f(n) FROM t"))


def committing_table(kafka, count):
    topic, group = kafka.topic(), unique("group")
    kafka.produce(topic, numbers(*range(count)))
    options = {"properties.group.id": group, "properties.enable.auto.commit": "true"}
    return table("t", "n INT", kafka.address, topic, EARLIEST, options), group, topic


@pytest.mark.parametrize("statement", ["INSERT INTO nowhere ", ""])
def test_an_exception_names_its_record_and_no_offset_passes_it(session, kafka, statement):
    create, group, topic = committing_table(kafka, 100)
    session.run(create)
    session.create_function("f", lambda ns: [1 // (n - 42) for n in ns], "INT", "INT", form="list")
    execute = session.run if statement else lambda sql: session.query(sql).to_arrow()
    with pytest.raises(weir.DataError, match="partition 0 offset 42: .*ZeroDivision") as caught:
        execute(statement + "SELECT f(n) FROM t")
    assert isinstance(caught.value.__cause__, ZeroDivisionError)
    assert kafka.committed(group, topic).get(0, 0) <= 42


def test_a_volatile_function_is_not_called_again(session):
    sizes = []

    def fail(values):
        sizes.append(len(values))
        raise KeyError("100% sure")

    session.create_table("t", pa.table({"n": range(8)}))
    session.create_function("f", fail, "BIGINT", "INT", volatile=True)
    with pytest.raises(weir.Error, match="row 0: in the batch that starts .*100% sure"):
        list(session.query("SELECT f(n) FROM t"))
    assert sizes == [8]


def test_offsets_cover_only_rows_that_were_read(session, kafka):
    create, group, topic = committing_table(kafka, 10)
    session.run(create)
    for _ in session.query("SELECT n FROM t"):
        break
    assert kafka.committed(group, topic).get(0, 0) == 0
    result = session.query("SELECT n FROM t")
    for (n,) in result:
        if n == 9:
            result.stop()
    assert kafka.committed(group, topic) == {0: 10}


def test_a_table_resumes_from_its_checkpoint(session):
    session.set("execution.checkpointing.interval", "1 h")
    session.create_table("t", pa.table({"n": range(50000)}))
    first, seen = session.query("SELECT n FROM t", batch_rows=1), []
    for (n,) in first:
        first.stop()
        seen.append(n)
    assert len(seen) < 50000
    assert seen + [n for (n,) in session.query("SELECT n FROM t")] == list(range(50000))
