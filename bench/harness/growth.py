"""What ten times as much of something costs: rows, keys, columns, files, statements and more."""

import json
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from harness.parts import Bench
from toolbox.kafka import Broker, run_tool, tool_command

RUNS = 3
FACTOR = 10
# Above the factor, since the larger run also outgrows the processor's caches.
MOST_COST = 15

# Writes an input of that size into the folder, and gives the script that reads it.
Case = Callable[[Path, int], str]

NUMBERS = "n INT, ts AS TO_TIMESTAMP_LTZ(n, 0), WATERMARK FOR ts AS ts - INTERVAL '{}' DAY(3)"
TUMBLE = """SELECT COUNT(*) FROM TUMBLE(TABLE {}, DESCRIPTOR(ts), INTERVAL '1' SECOND)
    GROUP BY window_start, window_end"""
# Has half as many keys as there are numbers, and so takes back rows, in a scattered order.
UPDATING = """(SELECT MAX(n) AS n, MOD(MAX(n), 1) AS k FROM t
    GROUP BY MOD(MOD(CAST(n AS BIGINT) * 7919, 1000003), ${HALF}))"""
RANKED = "SELECT n FROM (SELECT n, ROW_NUMBER() OVER ({}) AS place FROM {}) WHERE place <= {}"

# Queries on a table t of the numbers from 0 in order, by the days that its watermark lags.
QUERIES = {
    "rows": (0, 600_000, "SELECT n * 2 FROM t WHERE MOD(n, 3) = 0"),
    "keys of a GROUP BY": (0, 100_000, "SELECT n, COUNT(*) FROM t GROUP BY n"),
    "keys of a join": (0, 50_000, "SELECT a.n FROM t a JOIN t b ON a.n = b.n"),
    "closed windows": (0, 50_000, TUMBLE.format("t")),
    "open windows": (100, 50_000, TUMBLE.format("t")),
    "slices of a HOP": (
        0,
        2000,
        """SELECT MAX(n) FROM HOP(TABLE t, DESCRIPTOR(ts), INTERVAL '1' SECOND,
        INTERVAL '${HALF}' SECOND(7)) GROUP BY window_start, window_end""",
    ),
    "one key: open sessions": (
        100,
        30_000,
        """SELECT COUNT(*) FROM SESSION(TABLE t, DESCRIPTOR(ts), INTERVAL '0.1' SECOND)
        GROUP BY window_start, window_end""",
    ),
    "one key: DISTINCT": (0, 100_000, "SELECT COUNT(DISTINCT n) FROM t"),
    "one key: retracted MIN": (0, 30_000, f"SELECT MIN(n) FROM {UPDATING}"),
    "one key: retracted LAST": (0, 30_000, f"SELECT LAST_VALUE(n) FROM {UPDATING}"),
    "one key: retracted join": (
        0,
        30_000,
        f"SELECT n FROM {UPDATING} u JOIN (VALUES 0) v(k) ON u.k = v.k",
    ),
    "one key: retracted Top-N": (0, 20_000, RANKED.format("ORDER BY n", UPDATING, 3)),
    "one key: N of a Top-N": (0, 100_000, RANKED.format("ORDER BY n DESC", "t", "${HALF}")),
    "one key: OVER frame": (
        0,
        30_000,
        "SELECT MAX(-n) OVER (ORDER BY ts ROWS ${HALF} PRECEDING) FROM t",
    ),
    "one key: interval join": (
        100,
        20_000,
        """SELECT a.n FROM t a JOIN t b ON MOD(a.n, 1) = MOD(b.n, 1)
        AND a.ts BETWEEN b.ts AND b.ts + INTERVAL '1' SECOND""",
    ),
    "one key: versions": (
        100,
        20_000,
        """WITH keyed AS (SELECT MOD(n, 1) AS k, ts FROM t), v AS (SELECT k, ts FROM (SELECT *,
        ROW_NUMBER() OVER (PARTITION BY k ORDER BY ts DESC) AS place FROM keyed) WHERE place = 1)
        SELECT n FROM t JOIN v FOR SYSTEM_TIME AS OF t.ts ON MOD(t.n, 1) = v.k""",
    ),
    "one key: a match": (
        0,
        100_000,
        """SELECT * FROM t MATCH_RECOGNIZE (ORDER BY ts MEASURES SUM(A.n * 1e0) AS total
        AFTER MATCH SKIP PAST LAST ROW PATTERN (A+ B) DEFINE A AS n < ${HALF})""",
    ),
    "sorted rows": (100, 200_000, "SELECT n FROM t ORDER BY ts"),
}


def _each(pattern: str, count: int, separator: str = ", ") -> str:
    return separator.join(pattern.format(i) for i in range(count))


def _files(path: Path, form: str = "csv") -> str:
    return f"WITH ('connector' = 'filesystem', 'path' = '{path}', 'format' = '{form}')"


def _numbers(folder: Path, count: int, lag_days: int = 0) -> str:
    with (folder / "in").open("w") as file:  # Not in one piece: a child inherits our peak memory.
        file.writelines(f"{i}\n" for i in range(count))
    return f"CREATE TABLE t ({NUMBERS.format(lag_days)}) {_files(folder / 'in')};"


def _discarded(query: str) -> str:
    return f"CREATE TABLE results WITH ('connector' = 'blackhole') AS {query};"


def _query(lag_days: int, query: str, folder: Path, rows: int) -> str:
    return _numbers(folder, rows, lag_days) + _discarded(query.replace("${HALF}", str(rows // 2)))


def _columns(form: str, folder: Path, count: int) -> str:
    record = json.dumps({f"c{i}": 1 for i in range(count)}) if form == "json" else _each("1", count)
    with (folder / "in").open("w") as file:
        file.writelines([f"{record}\n"] * 200)
    return f"""
        CREATE TABLE t ({_each("c{} INT", count)}) {_files(folder / "in", form)};
        CREATE TABLE results {_files(folder / "out", form)} AS SELECT {_each("c{}", count)} FROM t;
    """


def _record_size(form: str, folder: Path, size: int) -> str:
    before, after = ('{"s": "', '"}\n') if form == "json" else ('"', '"\n')
    with (folder / "in").open("w") as file:
        file.writelines([before, *["some text," * 100] * (size // 1000), after])
    return f"CREATE TABLE t (s STRING) {_files(folder / 'in', form)};" + _discarded("TABLE t")


def _source_files(folder: Path, count: int) -> str:
    (folder / "in").mkdir()
    for i in range(count):
        (folder / "in" / str(i)).write_text(f"{i}\n")
    table = f"CREATE TABLE t ({NUMBERS.format(0)}) {_files(folder / 'in')};"
    return table + _discarded(TUMBLE.format("t"))


def _sink_partitions(folder: Path, count: int) -> str:
    return f"""{_numbers(folder, count * 20)}
        CREATE TABLE results (n INT, p INT) PARTITIONED BY (p) {_files(folder / "out")};
        INSERT INTO results SELECT n, MOD(n, {count}) FROM t;
    """


def _statements(folder: Path, count: int) -> str:
    return _numbers(folder, 1) + _each("CREATE VIEW v{0} AS TABLE t;\nTABLE v{0};\n", count, "")


def _branches(folder: Path, count: int) -> str:
    return _numbers(folder, 100) + _discarded(_each("SELECT n + {} FROM t", count, " UNION ALL "))


def _case_arms(folder: Path, count: int) -> str:
    arms = _each("WHEN {0} THEN 'is {0}'", count, " ")
    return _numbers(folder, 1000) + _discarded(f"SELECT CASE n {arms} END FROM t")


def _kafka_partitions(broker: Broker, _: Path, count: int) -> str:
    topic = ["--bootstrap-server", broker.address, "--topic", f"partitions-{count}"]
    run_tool("topics", *topic, "--create", f"--partitions={count}")
    # New partitions have no leader for a while. The tool then drops what it cannot send, and if
    # it is idempotent, may never get a partition's first batch through.
    patient = ["--message-send-max-retries=1000", "--producer-property=enable.idempotence=false"]
    keyed = tool_command("console-producer", *topic, *patient, "--property", "parse.key=true")
    subprocess.run(keyed, input=_each("{0}\t{0}\n", count * 500, ""), text=True, check=True)
    ends = run_tool("get-offsets", *topic).split()
    if sum(int(end.rpartition(":")[2]) for end in ends) != count * 500:
        raise RuntimeError("the topic does not hold what was sent to it")
    table = f"""CREATE TABLE t ({NUMBERS.format(100)}) WITH (
        'connector' = 'kafka', 'format' = 'csv', 'topic' = 'partitions-{count}',
        'properties.bootstrap.servers' = '{broker.address}',
        'scan.startup.mode' = 'earliest-offset', 'scan.bounded.mode' = 'latest-offset');"""
    return table + _discarded(TUMBLE.format("t"))


def _cases(folder: Path) -> Iterator[tuple[str, int, Case]]:
    for name, (lag_days, rows, query) in QUERIES.items():
        yield name, rows, partial(_query, lag_days, query)
    for form in ("csv", "json"):
        yield f"columns, {form}", 1000, partial(_columns, form)
        yield f"bytes of a record, {form}", 5_000_000, partial(_record_size, form)
    yield "files", 2000, _source_files
    yield "partitions of a sink", 300, _sink_partitions
    yield "statements", 200, _statements
    yield "UNION ALL branches", 1000, _branches
    yield "CASE arms", 2000, _case_arms
    with Broker(folder / "growth-kafka") as broker:
        yield "Kafka partitions", 50, partial(_kafka_partitions, broker)


def _cpu_s(bench: Bench, case: Case, size: int) -> float:
    with tempfile.TemporaryDirectory(dir=bench.scratch.folder) as folder:
        script = Path(folder, "job.sql")
        script.write_text(case(Path(folder), size))
        return min(bench.weir.process_cost(script).cpu_s for _ in range(RUNS))


def growth(bench: Bench) -> None:
    print(f"\nweir on {FACTOR} times as much, less the cost of a job of one row")
    print(f"{'of what':28}{'from':>9}{'CPU ms':>9}{'then':>9}{'ratio':>8}")
    fixed_s = _cpu_s(bench, partial(_query, 0, "TABLE t"), 1)
    ratios = {}
    for name, size, case in _cases(bench.scratch.folder):
        small, large = (_cpu_s(bench, case, each) - fixed_s for each in (size, size * FACTOR))
        ratios[name] = large / small
        figures = f"{size:9}{small * 1e3:9.0f}{large * 1e3:9.0f}{ratios[name]:7.1f}x"
        print(f"{name:28}{figures}", flush=True)
    worst = max(ratios, key=ratios.__getitem__)
    print(f"worst: {ratios[worst]:.1f}x, {worst} (goal: about {FACTOR}x, {MOST_COST}x at most)")
