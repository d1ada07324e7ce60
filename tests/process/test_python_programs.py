"""Whole Python programs: signals, their ends, and the examples."""

import re
import signal
from contextlib import closing

import pytest

from support.python_package import SANITIZED, python_in
from toolbox.cache import ROOT

START = """
import logging, sys, weir
logging.basicConfig(level=logging.INFO)
session = weir.Session()
session.run('''CREATE TABLE t (n INT) WITH ('connector' = 'datagen');
    CREATE TABLE nowhere (n INT) WITH ('connector' = 'blackhole')''')
def ready(values):
    print("ready", file=sys.stderr, flush=True)
    return [False] * len(values)
session.create_function("ready", ready, "INT", "BOOLEAN", form="list")
QUERY = "SELECT n FROM t WHERE ready(n)"
"""
STUCK_SOURCE = """
import pyarrow as pa, threading
batch = pa.record_batch({"n": pa.array([1], pa.int32())})
def batches():
    yield batch
    threading.Event().wait()
session.create_table("t", pa.RecordBatchReader.from_batches(batch.schema, batches()))
"""


@pytest.fixture
def python(tmp_path):
    with closing(python_in(tmp_path)) as command:
        yield command


@pytest.mark.parametrize(
    ("setup", "call"),
    [
        ("", "session.run('INSERT INTO nowhere ' + QUERY)"),
        ("", "list(session.query(QUERY))"),
        ("", "session.query(QUERY).to_arrow()"),
        ("", "session.query(QUERY).to_polars()"),
        (STUCK_SOURCE, "list(session.query(QUERY))"),
    ],
    ids=["run", "rows", "arrow", "polars", "stuck source"],
)
def test_ctrl_c_stops_the_job_and_leaves_the_session_usable(python, setup, call):
    ending = "print([job.phase for job in session.metrics()]); session.run('SELECT 1')"
    program = python.spawn("-c", f"{START}{setup}try: {call}\nexcept KeyboardInterrupt: {ending}")
    program.wait_for_message("ready")
    assert program.stop(signal.SIGINT).rows == ["['stopped']", "+I[1]"]


def test_a_program_may_end_with_a_job_under_way_and_needs_no_other_package(python):
    code = "rows = iter(session.query('SELECT ready(n) FROM t')); print(next(rows))"
    result = python.command("-S", "-c", START + code)
    assert result.rows == ["(False,)"]
    assert "Exception" not in result.stderr


def test_jobs_stop_cleanly_before_the_interpreter_goes(python):
    code = "rows = iter(session.query('SELECT n, COUNT(*) FROM t GROUP BY n')); next(rows)"
    assert "stopped with rows still in its state" in python.command("-c", START + code).stderr


def test_the_example(python):
    result = python.command(ROOT / "examples/data_frames.py")
    assert [row.split() for row in result.rows[1:]] == [
        ["0", "attic", "2024-05-01", "12:00:00", "77.0"],
        ["1", "cellar", "2024-05-01", "12:01:00", "50.0"],
    ]


def test_the_manual_runs(python):
    page = (ROOT / "docs/library/python.md").read_text()
    code = "\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    assert "('bob', 5.0)" in python.command("-c", code).rows


@pytest.mark.skipif(not SANITIZED, reason="without a sanitizer they run in this process")
def test_the_package_under_the_sanitizer(python, kafka):
    files = [ROOT / "tests/process" / name for name in ("test_arrow.py", "test_python.py")]
    arguments = ["-m", "pytest", "-q", "--capture=sys", "-p", "no:cacheprovider", *files]
    result = python.spawn(*arguments, env={"KAFKA": kafka.address}).wait(None, timeout=280)
    assert result.status == 0, result.stdout
