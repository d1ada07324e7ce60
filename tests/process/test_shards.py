"""A keyed operator that is cut into shards in the middle of its input gives the same rows."""

import random
import re
import subprocess
from collections import Counter

import pytest

from support.kafka_tables import table as kafka_table
from support.redis_servers import redis_table
from toolbox.cache import ROOT

pytestmark = pytest.mark.threads

TUMBLED = "TUMBLE(TABLE {}, DESCRIPTOR(ts), INTERVAL '40' SECOND)"
WINDOW = "window_start, window_end"
WITHIN_REACH = (
    "a.k = b.k AND b.ts BETWEEN a.ts - INTERVAL '9' SECOND AND a.ts + INTERVAL '20' SECOND"
)
NUMBERED = "SELECT * FROM (SELECT {}, ROW_NUMBER() OVER (PARTITION BY {}) AS n FROM {}) WHERE {}"
LATEST = NUMBERED.format("k, s, v", "k ORDER BY ts DESC", "a", "n = 1")
QUERIES = {
    "group": "SELECT k, s, COUNT(*), LISTAGG(s), COUNT(DISTINCT v) FROM a GROUP BY k, s",
    "mini-batch": """SET 'table.exec.mini-batch.enabled' = 'true';
        SET 'table.exec.mini-batch.allow-latency' = '1 h'; SET 'table.exec.mini-batch.size' = '700';
        SELECT k, SUM(v), MAX(s) FROM a GROUP BY k""",
    "group of updates": "SELECT c, COUNT(*), MIN(k) FROM (SELECT k, SUM(v) c FROM a GROUP BY k) "
    "GROUP BY c",
    "hop": "SELECT k, window_end, MAX(s), SUM(v) FROM HOP(TABLE a, DESCRIPTOR(ts), "
    f"INTERVAL '5' SECOND, INTERVAL '100' SECOND) GROUP BY k, {WINDOW}",
    "cumulate": "SELECT k, window_end, COUNT(*) FROM CUMULATE(TABLE a, DESCRIPTOR(ts), "
    f"INTERVAL '30' SECOND, INTERVAL '2' MINUTE) GROUP BY k, {WINDOW}",
    "session": "SELECT k, window_end, ARRAY_AGG(s) FROM SESSION(TABLE a PARTITION BY k, "
    f"DESCRIPTOR(ts), INTERVAL '50' SECOND) GROUP BY k, {WINDOW}",
    "join": "SELECT a.k, a.nested, b.v FROM a FULL JOIN b ON a.k + 1 = b.k AND a.v < b.v",
    "join of updates": f"SELECT l.k, l.s, b.v FROM ({LATEST}) l LEFT JOIN b ON l.k = b.k",
    "interval join": f"SELECT a.k, a.v, b.s FROM a FULL JOIN b ON {WITHIN_REACH}",
    "window join": f"SELECT l.k, l.v, r.s FROM {TUMBLED.format('a')} l FULL JOIN "
    f"{TUMBLED.format('b')} r ON l.k = r.k AND l.window_start = r.window_start "
    "AND l.window_end = r.window_end",
    "temporal join": "CREATE VIEW versions AS SELECT k, v, ts FROM ("
    + NUMBERED.format("*", "k ORDER BY ts DESC", "b", "n = 1")
    + "); SELECT a.k, a.v, r.v FROM a LEFT JOIN versions FOR SYSTEM_TIME AS OF a.ts AS r "
    "ON a.k = r.k",
    "latest row": LATEST,
    "first row": NUMBERED.format("k, s, v", "k ORDER BY ts", "a", "n = 1"),
    "top rows": NUMBERED.format("k, s, v", "k ORDER BY v DESC", "a", "n <= 2"),
    "window top rows": NUMBERED.format(
        "k, v", f"{WINDOW}, s ORDER BY v", TUMBLED.format("a"), "n <= 2"
    ),
    "over": "SELECT k, v, SUM(v) OVER (PARTITION BY k ORDER BY ts ROWS 2 PRECEDING) FROM a",
    "over a range": "SELECT k, v, MAX(s) OVER (PARTITION BY k ORDER BY ts "
    "RANGE INTERVAL '1' MINUTE PRECEDING) FROM a",
    "match": "SELECT * FROM a MATCH_RECOGNIZE (PARTITION BY k ORDER BY ts MEASURES x.v AS low, "
    "y.s AS name PATTERN (x y) WITHIN INTERVAL '1' MINUTE DEFINE y AS y.v > x.v)",
    "except": "SELECT k, s FROM a EXCEPT ALL SELECT k, s FROM b",
}


def write_input(folder, name, first, count):
    chance = random.Random(f"{name} {first}")
    (folder / name).mkdir(exist_ok=True)
    lines = [
        f"{chance.randrange(1500) or ''},{'s' * chance.randrange(1, 30)},{chance.randrange(999)},"
        f"{1709287200000 + row * 20 + chance.randrange(3000)}\n"
        for row in range(first, first + count)
    ]
    (folder / "draft").write_text("".join(lines))
    (folder / "draft").rename(folder / name / f"{first:06}.csv")


def tables(more_options=""):
    return "".join(
        f"""CREATE TABLE {name} (k INT, s STRING, v INT, t BIGINT, ts AS TO_TIMESTAMP_LTZ(t, 3),
              nested AS ROW(ARRAY[s, NULL], MAP[v, s]),
              WATERMARK FOR ts AS ts - INTERVAL '20' SECOND)
            WITH ('connector' = 'filesystem', 'path' = '{name}', 'format' = 'csv'{more_options});"""
        for name in "ab"
    )


def settings(workers, shard_from="40 kb"):
    return ["-D", f"parallelism.default={workers}", "-D", f"weir.shard-from={shard_from}"]


def final_rows(changes):
    rows = Counter()
    for change in changes:
        rows[change[2:]] += 1 if change[0] == "+" else -1
        assert rows[change[2:]] >= 0, f"{change} comes before its row"
    return +rows


@pytest.mark.parametrize("name", QUERIES)
def test_shards_give_the_rows_of_one_operator(weir, name):
    for table in "ab":
        write_input(weir.folder, table, 0, 9000)
    script = tables() + QUERIES[name]
    alone = weir.run(script, *settings(1)).rows
    shared = weir.run(script, *settings(8)).rows
    assert len(alone) > 100
    assert final_rows(shared) == final_rows(alone)
    assert shared != alone, "the operator was never divided"


@pytest.mark.parametrize(
    "query",
    [
        f"SELECT LISTAGG(s) FROM ({LATEST})",
        "SELECT a.k, b.v FROM a JOIN b ON a.k = b.k LIMIT 5000",
        "SELECT a.k, b.v FROM a JOIN b ON a.k = b.k AND a.v + b.v > RAND_INTEGER(7, 2000)",
        """CREATE TABLE last (s STRING, v INT, PRIMARY KEY (s) NOT ENFORCED)
           WITH ('connector' = 'print');
           INSERT INTO last SELECT a.s, b.v FROM a JOIN b ON a.k = b.k""",
    ],
)
def test_an_operator_whose_order_matters_stays_whole(weir, query):
    for table in "ab":
        write_input(weir.folder, table, 0, 400 if "LISTAGG" in query else 4000)
    script = tables() + query
    assert weir.run(script, *settings(8, "0")).rows == weir.run(script, *settings(1)).rows


def test_a_shard_with_much_to_say_waits_for_its_turn(weir):
    (weir.folder / "a").write_text("".join(f"{row % 8},{'s' * 99},1,0\n" for row in range(2400)))
    script = tables() + (
        "SELECT COUNT(*), MAX(CHAR_LENGTH(l.s || r.s)) FROM a l JOIN a r ON l.k = r.k"
    )
    result = weir.run(script, *settings(4, "0"), "-D", "execution.runtime-mode=batch")
    assert result.rows == ["+I[720000, 198]"]
    failing = script.replace("COUNT(*)", "COUNT(l.v / (r.v - 1))")
    assert "ivision by zero" in weir.run(failing, *settings(4, "0"), status=1).stderr


def test_shards_restore_at_any_parallelism(weir):
    script = (
        "SET 'execution.checkpointing.interval' = '20 ms';"
        + tables(", 'source.monitor-interval' = '10 ms'")
        + "SELECT k, COUNT(*), SUM(v) FROM a GROUP BY k"
    )
    changes = []
    for step, workers in enumerate([1, 3, 8, 1, 4]):
        write_input(weir.folder, "a", step * 3000, 3000)
        running = weir.start(script, *settings(workers, "0"))
        running.wait_until(
            lambda job=running: sum(row[0] == "+" for row in job.rows) == 3000, "the new rows"
        )
        changes += running.stop().rows
    assert "shard 8 of 8" in weir.command("state", "inspect").stdout
    whole = weir.run(tables() + "SELECT k, COUNT(*), SUM(v) FROM a GROUP BY k", *settings(1))
    assert final_rows(changes) == final_rows(whole.rows)


def test_a_savepoint_of_shards_starts_a_run_at_any_parallelism(weir):
    query = "SELECT k, COUNT(*), SUM(v) FROM a GROUP BY k"
    script = (
        "SET 'execution.checkpointing.interval' = '20 ms'; SET 'pipeline.name' = 'cut';"
        + tables(", 'source.monitor-interval' = '10 ms'")
        + query
    )

    def run_through_new_rows(*flags):
        running = weir.start(script, *flags)
        running.wait_until(lambda: sum(row[0] == "+" for row in running.rows) == 3000, "the rows")
        return running

    write_input(weir.folder, "a", 0, 3000)
    running = run_through_new_rows(*settings(4, "0"))
    [savepoint] = weir.command("state", "save", "cut", "saved").rows
    before = running.stop().rows
    assert "shard 4 of 4" in weir.command("state", "inspect", savepoint).stdout
    write_input(weir.folder, "a", 3000, 3000)
    whole = final_rows(weir.run(tables() + query, *settings(1)).rows)
    for workers in (1, 8):
        flags = [*settings(workers, "0"), "-D", f"execution.state-recovery.path={savepoint}"]
        assert final_rows(before + run_through_new_rows("--fresh", *flags).stop().rows) == whole


@pytest.mark.parametrize("name", ["group", "interval join", "session", "match"])
def test_a_checkpoint_leaves_no_row_waiting_for_a_round(weir, name):
    for table in "ab":
        write_input(weir.folder, table, 0, 5000)
    script = tables() + QUERIES[name]
    restored = weir.run(script, *settings(4), "-D", "weir.rehearse-restore=true")
    assert final_rows(restored.rows) == final_rows(weir.run(script, *settings(1)).rows)


def test_late_rows_have_one_total(weir):
    write_input(weir.folder, "a", 0, 9000)
    script = tables().replace("'20' SECOND", "'0' SECOND") + (
        f"SELECT k, COUNT(*) FROM {TUMBLED.format('a')} GROUP BY k, {WINDOW}"
    )
    alone, shared = (
        re.findall(r".* late rows in all", weir.run(script, *settings(workers, "0")).stderr)
        for workers in (1, 8)
    )
    assert len(alone) == 1
    assert shared == alone


def test_the_rows_before_a_bad_record_come_out(weir):
    (weir.folder / "a").write_text("".join(f"{k},s,1,0\n" for k in range(100)) + "bad,s,1,0\n")
    script = tables() + "SELECT k, COUNT(*) FROM a GROUP BY k"
    assert len(weir.run(script, *settings(8, "0"), status=1).rows) == 100


def test_shards_keep_one_order_for_an_edit_that_needs_it(weir):
    def script(limit):
        return (
            "SET 'execution.checkpointing.interval' = '1 h'; SET 'pipeline.name' = 'edited';"
            + tables(", 'source.monitor-interval' = '10 ms'")
            + f"SELECT DISTINCT t FROM a {limit}"
        )

    def add_file(name, times):
        (weir.folder / "draft").write_text("".join(f"1,s,1,{t}\n" for t in times))
        (weir.folder / "draft").rename(weir.folder / "a" / name)

    (weir.folder / "a").mkdir()
    add_file("first", range(100))
    running = weir.start(script(""), *settings(8, "0"))
    running.wait_for_rows(100)
    running.stop()
    add_file("second", range(400))
    rows = weir.run(script("LIMIT 50"), *settings(8, "0")).rows
    assert rows == [f"+I[{t}]" for t in range(100, 150)]


JOINED = "SELECT a.s, CAST(b.v AS STRING) FROM a JOIN b ON a.k = b.k"


def test_a_redis_list_gets_the_order_of_one_operator(weir, redis):
    for name in "ab":
        write_input(weir.folder, name, 0, 1000)
    sink = redis_table("lists", "s STRING, v STRING", "rpush", redis.options)
    held = []
    for workers in (1, 8):
        redis.flushall()
        weir.run(f"{tables()} {sink} INSERT INTO lists {JOINED}", *settings(workers, "0"))
        held.append(redis.lrange("sss", 0, -1))
    assert len(held[0]) > 10
    assert held[1] == held[0]


def test_a_kafka_key_gets_the_order_of_one_operator(weir, kafka):
    for name in "ab":
        write_input(weir.folder, name, 0, 1000)
    held = []
    for workers in (1, 8):
        topic = kafka.topic()
        keyed = {"key.format": "raw", "key.fields": "s"}
        sink = kafka_table("keyed", "s STRING, v STRING", kafka.address, topic, keyed)
        weir.run(f"{tables()} {sink} INSERT INTO keyed {JOINED}", *settings(workers, "0"))
        held.append(kafka.values(topic))
    assert len(held[0]) > 100
    assert held[1] == held[0]


def test_a_users_aggregate_stays_whole(weir):
    library = weir.folder / "functions.so"
    source = ROOT / "examples/functions/functions.c"
    subprocess.run(
        ["cc", "-shared", "-fPIC", f"-I{ROOT}/include", source, "-o", library], check=True
    )
    write_input(weir.folder, "a", 0, 500)
    script = (
        f"CREATE FUNCTION middle AS 'median' LANGUAGE C USING '{library}';"
        f"{tables()} SELECT k, middle(v) FROM a GROUP BY k"
    )
    assert weir.run(script, *settings(8, "0")).rows == weir.run(script, *settings(1)).rows


@pytest.mark.parametrize(("memory", "count"), [("128M", 2), ("1G", 8)])
def test_the_copies_that_shards_begin_with_fit_the_budget(weir, memory, count):
    script = """SET 'execution.checkpointing.interval' = '1 h';
        CREATE TABLE t (n BIGINT) WITH ('connector' = 'datagen', 'rows-per-second' = '50000');
        SELECT n FROM (SELECT n, MIN(REPEAT('x', 1000)) AS x FROM t GROUP BY n) WHERE x <> ''"""
    running = weir.start(
        script, *settings(8, "9 mb"), "-D", "weir.batch-size=100", "--memory", memory
    )
    running.wait_for_rows(11000)
    running.stop()
    assert f"shard {count} of {count}" in weir.command("state", "inspect").stdout
