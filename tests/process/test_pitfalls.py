"""Common mistakes in Flink SQL jobs: the result of each, and the facts in its message."""

import json
import re
import resource
import signal
import subprocess

import pytest

from support.kafka_client import Message, unique
from support.kafka_tables import (
    EARLIEST,
    WHOLE,
    inserted,
    numbers,
    select_numbers,
    table,
    upsert_table,
)
from support.redis_servers import redis_table
from support.troubles import IMPATIENT, MINUTES, TIMED, WATCHED, assert_says, at, file_table, on
from support.waiting import wait_until

CSV = {"format": "csv"}
IGNORE = {"json.ignore-parse-errors": "true"}
DIVERT = {"errors.table": "rejects"}
REJECTS = """CREATE TABLE rejects (source_position BIGINT, kind STRING, record STRING)
  WITH ('connector' = 'print');"""
CHECKPOINTS = "SET 'execution.checkpointing.interval' = '100 ms';\n"
EPOCH = "t BIGINT, ts AS TO_TIMESTAMP_LTZ(t, 3), WATERMARK FOR ts AS ts"


@pytest.mark.parametrize("fix", ["table.exec.source.idle-timeout", "scan.watermark.idle-timeout"])
def test_01_an_empty_partition(weir, kafka, fix):
    topic = kafka.topic(2)
    kafka.produce(topic, on(0, "10:00:05", "10:01:30"))
    source = table("t", TIMED, kafka.address, topic, EARLIEST)
    held = weir.start(IMPATIENT + source + MINUTES)
    if fix.startswith("table"):
        fixed = weir.start(f"SET '{fix}' = '300 ms';" + source + MINUTES)
    else:
        fixed = weir.start(
            table("t", TIMED, kafka.address, topic, EARLIEST, {fix: "300 ms"}) + MINUTES
        )
    assert fixed.wait_for_rows(1) == ["+I[2024-03-01T10:00, 1]"]
    held.wait_for_message("partition 1 has had no records")
    assert_says(held.stderr, "holds back the watermark of `t`", fix)
    assert held.rows == []


def test_02_a_quiet_stream(weir):
    records = [at("10:00:10"), at("10:00:40")]
    source = file_table(weir, "t", TIMED, records, WATCHED)
    job = weir.start(
        IMPATIENT + "SET 'table.exec.source.idle-timeout' = '50 ms';" + source + MINUTES
    )
    job.wait_for_message("is open")
    assert_says(
        job.stderr,
        "the window [2024-03-01 10:00:00.000, 2024-03-01 10:01:00.000)",
        "watermark of `t` is at 2024-03-01 10:00:35.000",
        "a record of about 2024-03-01 10:01:05.000",
    )
    assert job.stop().rows == []
    assert weir.run(file_table(weir, "t", TIMED, []) + MINUTES).rows == ["+I[2024-03-01T10:00, 2]"]


@pytest.mark.parametrize(
    ("precision", "count", "value", "unit", "fix"),
    [
        (3, 1709287200, "1970-01-20T18:48:07.200Z", "seconds", 0),
        (0, 1709287200000, "null", "milliseconds", 3),
    ],
)
def test_03_the_wrong_epoch_unit(weir, precision, count, value, unit, fix):
    columns = f"t BIGINT, ts AS TO_TIMESTAMP_LTZ(t, {precision})"
    result = weir.run(file_table(weir, "t", columns, [{"t": count}] * 2) + "SELECT ts FROM t")
    assert result.rows == [f"+I[{value}]"] * 2
    assert result.stderr.count(f"t is {count}, which looks like {unit}") == 1
    assert_says(result.stderr, f"TO_TIMESTAMP_LTZ(t, {fix}) gives 2024-03-01 10:00:00")


def test_04_a_daily_window_follows_the_zone(weir):
    days = MINUTES.replace("MINUTE", "DAY")
    shanghai = "SET 'table.local-time-zone' = 'Asia/Shanghai';"
    source = file_table(weir, "t", EPOCH, [{"t": 1709330400000}])
    for env in ({}, {"TZDIR": str(weir.folder / "no-zones")}):
        result = weir.run(shanghai + source + days, env=env)
        assert result.rows == ["+I[2024-03-02T00:00, 1]"]
        assert "time zone" not in result.stderr
    unset = weir.run(source + days)
    assert unset.rows == ["+I[2024-03-01T00:00, 1]"]
    assert_says(unset.stderr, "this machine's time zone, UTC", "SET 'table.local-time-zone'")
    plain = file_table(weir, "u", TIMED, [at("22:00:00")]) + days.replace("TABLE t", "TABLE u")
    assert weir.run(shanghai + plain).rows == ["+I[2024-03-01T00:00, 1]"]


@pytest.mark.parametrize("standard", ["SQL", "ISO-8601"])
def test_05_iso_text_in_a_timestamp_column(weir, standard):
    lines = [{"ts": "2024-03-01T10:00:00.250Z"}, {"ts": 1709287200250}]
    options = {"json.timestamp-format.standard": standard}
    sql = file_table(weir, "t", "ts TIMESTAMP(3)", lines, options) + "SELECT ts FROM t"
    result = weir.run(sql, status=1)
    assert result.rows == ["+I[2024-03-01T10:00:00.250]"]
    assert_says(result.stderr, "line 2", "1709287200250", "TO_TIMESTAMP_LTZ(")


def test_06_a_null_event_time(weir, kafka):
    columns = "s STRING, ts AS TO_TIMESTAMP(s), WATERMARK FOR ts AS ts"
    records = [{"s": "2024-03-01 10:00:00"}, {"s": "unknown"}]
    result = weir.run(file_table(weir, "t", columns, records) + "SELECT s FROM t", status=1)
    assert result.rows == ["+I[2024-03-01 10:00:00]"]
    facts = ("`s` is 'unknown'", "yyyy-MM-dd HH:mm:ss", "pattern", "COALESCE")
    assert_says(result.stderr, "t/1 line 2: the event time `ts` is NULL", *facts)

    topic = kafka.topic()
    kafka.produce(topic, records)
    source = table("t", columns, kafka.address, topic, WHOLE)
    assert weir.run(source + "SELECT s FROM t WHERE ts IS NOT NULL").rows == result.rows
    assert_says(weir.run(source + MINUTES, status=1).stderr, "offset 1", "ts", "NULL", *facts)


def test_07_a_late_row(weir):
    records = [at("10:00:10"), at("10:01:20"), at("10:00:50"), at("10:01:10")]
    counts = ["+I[2024-03-01T10:00, 1]", "+I[2024-03-01T10:01, 2]"]
    result = weir.run(file_table(weir, "t", TIMED, records) + MINUTES)
    assert result.rows == counts
    assert_says(result.stderr, "t/1 line 3", "25.000 s behind", "by 26 s", "1 late row in all")
    longer = file_table(weir, "t", TIMED.replace("'5'", "'31'"), [])
    assert weir.run(longer + MINUTES).rows == [counts[0].replace("1]", "2]"), counts[1]]
    keeping = file_table(weir, "t", TIMED, [], DIVERT, {"errors.late-rows": "true"})
    kept = weir.run(REJECTS + keeping + MINUTES).rows
    assert sorted(kept) == [*counts, f"+I[3, late, {json.dumps(records[2])}]"]


def test_08_a_new_group_without_offsets(weir, kafka):
    topic, group = kafka.topic(3), unique("group")
    kafka.produce(topic, numbers(1))
    options = {"properties.group.id": group, "properties.auto.offset.rest": "earliest"}
    result = weir.run(select_numbers(kafka.address, topic, options), status=1)
    assert result.rows == []
    assert_says(
        result.stderr,
        f"group {group} has no committed offset for topic {topic} partition 0, 1, 2",
        "did you mean 'properties.auto.offset.reset'?",
        "scan.startup.mode",
    )


def test_09_a_restart(weir, kafka):
    topic, group = kafka.topic(), unique("group")
    kafka.produce(topic, numbers(1, 2))
    options = {"properties.group.id": group}
    sql = CHECKPOINTS + select_numbers(kafka.address, topic, EARLIEST, options)
    job = weir.start(sql)
    job.wait_until(lambda: kafka.committed(group, topic) == {0: 2}, "a commit")
    assert_says(job.kill().stderr, "earliest", "partition 0 at offset 0")
    kafka.produce(topic, numbers(3))
    job = weir.start(sql)
    assert job.wait_for_rows(1) == inserted(3)
    assert_says(job.stop().stderr, "starts from the checkpoint: partition 0 at offset 2")
    assert kafka.committed(group, topic) == {0: 3}
    assert weir.start(sql, "--fresh").wait_for_rows(3) == inserted(1, 2, 3)


def test_10_an_undecodable_message(weir, kafka):
    topic, group = kafka.topic(), unique("group")
    kafka.produce(topic, [{"n": 1}, "hello\x1b", {"n": 3}])
    options = {"properties.group.id": group, "properties.enable.auto.commit": "true"}
    result = weir.run(select_numbers(kafka.address, topic, WHOLE, options), status=1)
    assert result.rows == inserted(1)
    place = f"topic {topic} partition 0 offset 1"
    assert result.stderr.count(place) == 1
    assert_says(result.stderr, "hello\\x1b", "json.ignore-parse-errors", "errors.table")
    assert kafka.committed(group, topic).get(0, 0) <= 1
    diverted = weir.run(REJECTS + select_numbers(kafka.address, topic, WHOLE, DIVERT))
    assert sorted(diverted.rows) == ["+I[1, undecodable, hello\x1b]", *inserted(1, 3)]


def test_11_ignored_errors(weir):
    lines = [{"id": 1, "qty": "many"}, "[oops"]
    job = weir.start(
        file_table(weir, "t", "id INT, qty INT", lines, IGNORE, WATCHED) + "SELECT * FROM t"
    )
    job.wait_for_message("skipped a record (1 so far): t/1 line 2")
    job.wait_for_message("set a value to NULL (1 so far): t/1 line 1")
    assert_says(job.stderr, "many", "oops")
    result = job.stop()
    assert result.rows == ["+I[1, null]"]
    assert_says(
        result.stderr,
        "1 record skipped; the first: t/1 line 2",
        "1 value of `qty` set to NULL; the first: t/1 line 1",
    )


def test_12_a_column_that_is_not_spelt_as_its_key(weir):
    query = "SELECT userid FROM t"
    result = weir.run(file_table(weir, "t", "userid STRING", [{"userId": "u7"}] * 1000) + query)
    assert result.rows == ["+I[null]"] * 1000
    assert len(re.findall(r"`userid` has appeared in none of \d+ records", result.stderr)) == 1
    assert_says(result.stderr, "the unused key `userId`")
    strict = file_table(weir, "t", "userid STRING", [], {"json.fail-on-missing-field": "true"})
    assert_says(weir.run(strict + query, status=1).stderr, "line 1: the field `userid` is missing")


def test_12_a_misspelt_field_in_an_array_beside_a_bad_value(weir):
    records = [{"items": [{"qty": "many" if i == 50 else i, "userId": 7}]} for i in range(100)]
    columns = "items ARRAY<ROW<qty INT, userid INT>>"
    table = file_table(weir, "t", columns, records, {"json.ignore-parse-errors": "true"})
    result = weir.run(table + "SELECT * FROM t")
    assert_says(result.stderr, "`items.userid` has appeared in none of 100 records")


def test_13_a_header_row(weir):
    columns, query = "city STRING, temp DOUBLE", "SELECT * FROM t"
    file_table(weir, "t", columns, ["city,temp", "Oslo,4.5"])
    result = weir.run(file_table(weir, "t", columns, ["city,temp", "Rome,15"], CSV) + query)
    assert result.rows == ["+I[Oslo, 4.5]", "+I[Rome, 15.0]"]
    assert result.stderr.count("skipped as a header") == 1
    other = file_table(weir, "t", columns, ["town,degrees", "Bern,9"], CSV)
    assert_says(weir.run(other + query, status=1).stderr, "'csv.ignore-first-line' = 'true'")


def test_14_tombstones(weir, kafka):
    topic = kafka.topic()
    kafka.produce(topic, [Message({"id": 1, "v": 5}, {"id": 1})] + [Message(None, {"id": 1})] * 2)
    plain = weir.run(table("t", "id INT, v INT", kafka.address, topic, WHOLE) + "SELECT * FROM t")
    assert plain.rows == ["+I[1, 5]"]
    assert plain.stderr.count("upsert-kafka") == 1
    assert_says(plain.stderr, "offset 1 is a tombstone", "2 tombstones in all")
    bounded = {"scan.bounded.mode": "latest-offset"}
    upserts = upsert_table("t", "id INT, v INT", kafka.address, topic, bounded)
    assert weir.run(upserts + "SELECT * FROM t").rows == ["+I[1, 5]", "-D[1, 5]"]


def test_15_updates_into_an_append_only_sink(weir, kafka):
    topic = unique("topic")
    sales = file_table(weir, "sales", "shop STRING, qty INT", [{"shop": "a", "qty": 1}])
    totals = table("totals", "shop STRING, qty INT", kafka.address, topic)
    said = weir.refusal(
        sales + totals + "INSERT INTO totals SELECT shop, SUM(qty) FROM sales ^GROUP BY shop"
    )
    assert_says(said, "GROUP BY", "upsert-kafka", "PRIMARY KEY (shop) NOT ENFORCED", "window")
    assert kafka.records(topic) == []


def test_16_deletes_reach_redis(weir, redis):
    source = file_table(weir, "s", "k STRING, n INT", [{"k": "k1", "n": n} for n in (5, 1, 9)])
    insert = "INSERT INTO t SELECT k, SUM(n) FROM s GROUP BY k HAVING SUM(n) < 7"
    columns = "k STRING, n INT"
    redis.config_set("notify-keyspace-events", "KA")
    with redis.pubsub() as listener:
        listener.subscribe("__keyspace@0__:k1", "over")
        assert [listener.get_message(timeout=10)["type"] for _ in range(2)] == ["subscribe"] * 2
        weir.run(source + redis_table("t", columns, "set", redis.options) + insert)
        redis.publish("over", "over")
        events = list(iter(lambda: listener.get_message(timeout=10)["data"], "over"))
    assert events == ["set", "set", "del"]
    said = weir.run(source + redis_table("t", columns, "rpush", redis.options) + insert, status=1)
    assert_says(said.stderr, "the command 'rpush'", "cannot take a row back")
    assert redis.dbsize() == 0


def test_17_reserved_words(weir):
    sql = """CREATE TABLE m (id INT, timestamp BIGINT,
                value DOUBLE, user STRING) WITH ('connector' = 'datagen');"""
    said = weir.run(sql, status=1).stderr
    assert_says(
        said,
        "reserved",
        ":1:25:",
        "`timestamp`",
        "`value` (line 2, column 17)",
        "`user` (line 2, column 31)",
    )
    record = {"source": 1, "name": 2, "type": 3, "password": 4}
    source = file_table(weir, "t", ", ".join(f"{word} INT" for word in record), [record])
    assert weir.run(source + f"SELECT {', '.join(record)} FROM t").rows == ["+I[1, 2, 3, 4]"]


def test_18_a_window_on_a_plain_column(weir):
    query = "SELECT COUNT(*) FROM {} GROUP BY TUMBLE(^ts, INTERVAL '1' MINUTE)"
    said = weir.refusal(file_table(weir, "c", "ts TIMESTAMP(3)", []) + query.format("c"))
    assert_says(said, "`c`", "no watermark", "WATERMARK FOR `ts` AS `ts` - INTERVAL")


@pytest.mark.parametrize(
    ("view", "place"),
    [
        ("SELECT ts + INTERVAL '1' HOUR AS ts FROM t", "expression"),
        ("SELECT a.ts FROM t a JOIN t b ON a.ts = b.ts + INTERVAL '1' DAY OR a.ts IS NULL", "join"),
    ],
)
def test_18_a_time_attribute_that_was_lost(weir, view, place):
    source = file_table(weir, "t", TIMED, [])
    line = source.count("\n") + 1
    query = "SELECT COUNT(*) FROM v GROUP BY TUMBLE(^ts, INTERVAL '1' MINUTE)"
    assert_says(weir.refusal(f"{source}CREATE VIEW v AS {view};\n{query}"), place, f"line {line}")


def test_19_a_join_that_keeps_every_row(weir):
    orders = file_table(weir, "orders", "id INT", [{"id": 1}, {"id": 2}], WATCHED)
    payments = file_table(weir, "payments", "order_id INT", [{"order_id": 1}], WATCHED)
    query = "SELECT o.id FROM orders o JOIN payments p ON o.id = p.order_id"
    job = weir.start(CHECKPOINTS + "SET 'pipeline.name' = 'paid';" + orders + payments + query)
    assert job.wait_for_rows(1) == inserted(1)
    assert_says(job.stop().stderr, "for ever", "table.exec.state.ttl", "interval join")
    assert re.search(
        r"join .* [1-9]\d* entries.* \d", weir.command("state", "inspect", "paid").stdout
    )


def test_19_the_largest_state_is_named_when_memory_runs_out(weir):
    if "libasan" in subprocess.check_output(["ldd", weir.binary], text=True):
        pytest.skip("the sanitizer's own mappings do not fit under a limit")
    job = weir.start("""SET 'parallelism.default' = '1';
        CREATE TABLE s (k BIGINT, text STRING) WITH ('connector' = 'datagen',
          'rows-per-second' = '200000', 'fields.text.length' = '1000');
        SELECT COUNT(*) > 0 FROM s a JOIN s b ON a.k = b.k WHERE a.text <= b.text""")
    job.wait_for_rows(1)
    with open(f"/proc/{job.popen.pid}/statm") as sizes:
        mapped = int(sizes.read().split()[0]) * resource.getpagesize()
    resource.prlimit(job.popen.pid, resource.RLIMIT_CORE, (0, 0))
    resource.prlimit(job.popen.pid, resource.RLIMIT_AS, (mapped + (16 << 20),) * 2)
    said = job.wait(status=-signal.SIGABRT).stderr
    assert re.search(r"out of memory .* the largest is that of join .* entries in \d+ MB", said)


def test_20_an_edited_query(weir):
    def script(query, *keys):
        records = [{"k": k, "v": 0} for k in keys]
        source = file_table(weir, "t", "k STRING, v INT", records, WATCHED)
        return f"{CHECKPOINTS}SET 'pipeline.name' = 'counts';\n{source}{query}"

    def rows(job, count):
        job.wait_for_rows(count)
        return job.stop().rows

    rows(weir.start(script("SELECT k, COUNT(*) FROM t GROUP BY k", "a", "test")), 2)
    filtered = script("SELECT k, COUNT(*) FROM t WHERE k <> 'test' GROUP BY k", "test", "a")
    assert rows(weir.start(filtered), 2) == ["-U[a, 1]", "+U[a, 2]"]
    regrouped = script("SELECT k, COUNT(*) FROM t GROUP BY k, v", "a")
    refused = weir.run(regrouped, status=1)
    assert refused.rows == []
    line = regrouped.count("\n") + 1
    assert_says(refused.stderr, f"job.sql:{line}:", "does not fit", "v INT", "--accept-state-loss")
    assert rows(weir.start(regrouped, "--accept-state-loss"), 1) == ["+I[a, 1]"]


def copy_exactly_once(kafka, source, sink, timeout_ms):
    options = {
        "sink.delivery-guarantee": "exactly-once",
        "sink.transactional-id-prefix": unique("tx"),
        "properties.transaction.timeout.ms": timeout_ms,
    }
    return (
        table("s", "n INT", kafka.address, source, EARLIEST)
        + table("t", "n INT", kafka.address, sink, options)
        + "INSERT INTO t SELECT n FROM s;"
    )


@pytest.mark.parametrize(("timeout_ms", "words"), [(3_600_000, "allows no"), (2000, "expire")])
def test_21_an_unworkable_transaction_timeout(weir, kafka, timeout_ms, words):
    sql = copy_exactly_once(kafka, kafka.topic(), kafka.topic(), timeout_ms)
    assert_says(weir.run(sql, status=1).stderr, words, "'properties.transaction.timeout.ms'")


def test_21_the_default_transaction_timeout_is_accepted(weir, kafka):
    source, sink = kafka.topic(), kafka.topic()
    kafka.produce(source, numbers(1))
    weir.start(CHECKPOINTS + copy_exactly_once(kafka, source, sink, None))
    assert [json.loads(r.value) for r in kafka.wait_for_records(sink, 1)] == numbers(1)


def test_21_rows_of_an_expired_transaction_are_written_again(weir, kafka):
    source, sink = kafka.topic(), kafka.topic()
    kafka.produce(source, numbers(1))
    interval = CHECKPOINTS.replace("100 ms", "2900 ms")
    job = weir.start(interval + copy_exactly_once(kafka, source, sink, 3000))
    kafka.wait_for_records(sink, 1, committed=False)
    job.popen.send_signal(signal.SIGSTOP)
    wait_until(lambda: kafka.end_offsets(sink)[0] >= 2, "the transaction's end")
    job.popen.send_signal(signal.SIGCONT)
    kafka.wait_for_records(sink, 1)
    job.stop()
    assert [json.loads(value) for value in kafka.values(sink)] == numbers(1)


def test_22_a_file_sink_without_a_checkpoint_interval(weir, kafka):
    topic = kafka.topic()
    kafka.produce(topic, numbers(1, 2))
    job = weir.start(f"""{table("clicks", "n INT", kafka.address, topic, EARLIEST)}
        CREATE TABLE archive (n INT)
          WITH ('connector' = 'filesystem', 'path' = 'out', 'format' = 'csv');
        CREATE TABLE seen (n INT) WITH ('connector' = 'print');
        EXECUTE STATEMENT SET BEGIN
          INSERT INTO archive SELECT * FROM clicks; INSERT INTO seen SELECT * FROM clicks; END""")
    job.wait_for_rows(2)
    assert_says(
        job.stderr, "every 10 s", "a file appears in out", "sink.rolling-policy.rollover-interval"
    )
    job.stop()
    assert [(p.name[:5], p.read_text()) for p in (weir.folder / "out").iterdir()] == [
        ("part-", "1\n2\n")
    ]
