"""Reading Kafka: where a scan starts and stops, and what a record becomes."""

import shutil
import signal
from contextlib import closing

import pytest

from support.kafka_client import Message, unique
from support.kafka_tables import (
    BOUNDED,
    EARLIEST,
    WHOLE,
    inserted,
    numbers,
    select_numbers,
    table,
)
from support.waiting import wait_until

T0 = 4_000_000_000_000  # Far ahead, so that retention leaves the records alone.
TIMED = {"message.timestamp.after.max.ms": str(2**62)}
CHECKPOINTS = "SET 'execution.checkpointing.interval' = '100 ms';\n"


@pytest.fixture(scope="module")
def ten(kafka):
    """0 to 4 in partition 0 and 5 to 9 in partition 1, a second apart in each; 2 is empty."""
    topic = kafka.topic(3, TIMED)
    kafka.produce(topic, [Message({"n": n}, None, n // 5, T0 + n % 5 * 1000) for n in range(10)])
    return topic


def start(mode, **companion):
    return {"scan.startup.mode": mode} | {
        f"scan.startup.{key.replace('_', '-')}": value for key, value in companion.items()
    }


def stop(mode, **companion):
    return {k.replace("startup", "bounded"): v for k, v in start(mode, **companion).items()}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, range(10)),
        (start("latest-offset"), []),
        (start("timestamp", timestamp_millis=T0 + 2500), [3, 4, 8, 9]),
        (start("timestamp", timestamp_millis=T0 + 9000), []),
        (start("specific-offsets", specific_offsets="partition:1,offset:4"), [0, 1, 2, 3, 4, 9]),
        (stop("timestamp", timestamp_millis=T0 + 2000), [0, 1, 5, 6]),
        (stop("specific-offsets", specific_offsets="partition:1,offset:2"), [5, 6]),
    ],
)
def test_startup_and_bounded_modes(weir, kafka, ten, options, expected):
    result = weir.run(select_numbers(kafka.address, ten, WHOLE, options))
    assert sorted(result.rows) == inserted(*expected)
    assert "partition 2 at offset 0" in result.stderr


def test_group_offsets_start_and_bound_a_scan(weir, kafka, ten):
    group = {"properties.group.id": unique("group")}
    kafka.commit(group["properties.group.id"], ten, {0: 3, 1: 1, 2: 0})
    after = weir.run(select_numbers(kafka.address, ten, group, BOUNDED))
    assert sorted(after.rows) == inserted(3, 4, 6, 7, 8, 9)
    assert "committed offsets of group" in after.stderr
    before = weir.run(select_numbers(kafka.address, ten, group, EARLIEST, stop("group-offsets")))
    assert sorted(before.rows) == inserted(0, 1, 2, 5)


@pytest.mark.parametrize("key", ["auto.offset.reset", "auto.offset.reset.strategy"])
@pytest.mark.parametrize(("policy", "count"), [("EARLIEST", 10), ("latest", 0)])
def test_a_new_group_follows_its_reset_policy(weir, kafka, ten, key, policy, count):
    options = {"properties.group.id": unique("group"), f"properties.{key}": policy}
    assert len(weir.run(select_numbers(kafka.address, ten, options, BOUNDED)).rows) == count


def test_removed_offsets_are_skipped_only_if_the_script_allows_it(weir, kafka):
    topic, group = kafka.topic(), unique("group")
    kafka.produce(topic, numbers(*range(6)))
    kafka.commit(group, topic, {0: 1})
    kafka.delete_before(topic, {0: 4})

    def read(key, status):
        options = {"properties.group.id": group, f"properties.{key}": "earliest"}
        result = weir.run(select_numbers(kafka.address, topic, options, BOUNDED), status=status)
        assert "offsets 1 to 3 (3 records) were removed" in result.stderr
        return result.rows

    assert read("auto.offset.reset.strategy", 1) == []
    assert read("auto.offset.reset", 0) == inserted(4, 5)


def test_a_gap_that_opens_while_the_job_runs(weir, kafka):
    topic = kafka.topic()
    kafka.produce(topic, numbers(0))
    strict, lenient = (
        weir.start(
            select_numbers(kafka.address, topic, EARLIEST, {"properties.auto.offset.reset": p})
        )
        for p in (None, "earliest")
    )
    for job in (strict, lenient):
        job.wait_for_rows(1)
        job.popen.send_signal(signal.SIGSTOP)
    # A fetch that is already under way may bring the first record, but not both.
    kafka.produce(topic, [{"n": 1, "filler": "x" * 700_000}] * 2 + numbers(3))
    kafka.delete_before(topic, {0: 3})
    for job in (strict, lenient):
        job.popen.send_signal(signal.SIGCONT)
    assert "were removed before they were read" in strict.wait(status=1).stderr
    lenient.wait_until(lambda: lenient.rows[-1:] == inserted(3), "the row after the gap")
    assert "going on at offset 3" in lenient.stderr


def test_transactions_leave_gaps_that_a_bounded_scan_passes(weir, kafka):
    topic = kafka.topic()
    with closing(kafka.producer(transactional_id=unique("writer"))) as producer:
        producer.init_transactions()
        for value, end in (
            (b'{"n":1}', producer.commit_transaction),
            (b'{"n":2}', producer.abort_transaction),
        ):
            producer.begin_transaction()
            producer.send(topic, value).get()
            end()
    wait_until(lambda: kafka.end_offsets(topic) == {0: 4}, "both markers")
    assert weir.run(select_numbers(kafka.address, topic, WHOLE)).rows == inserted(1, 2)
    committed = {"properties.isolation.level": "read_committed"}
    assert weir.run(select_numbers(kafka.address, topic, WHOLE, committed)).rows == inserted(1)


def test_metadata_columns(weir, kafka):
    topic = kafka.topic(2, TIMED)
    headers = [("a", b"1"), ("b", b"2"), ("a", b"3")]
    kafka.produce(topic, [Message({"n": 1}, None, 1, T0, headers), Message({"n": 2}, None, 1, T0)])
    columns = """n INT, `topic` STRING METADATA, `partition` INT METADATA, `offset` BIGINT METADATA,
        ts TIMESTAMP_LTZ(3) METADATA FROM 'timestamp', kind STRING METADATA FROM 'timestamp-type',
        headers MAP<STRING, BYTES> METADATA,
        list ARRAY<ROW<`key` STRING, `value` BYTES>> METADATA FROM 'header-list'"""
    query = """SELECT n, `topic`, `partition`, `offset`, CAST(ts AS STRING), kind,
        CARDINALITY(headers), CAST(headers['a'] AS STRING), CARDINALITY(list), list[2].`key`
        FROM t"""
    assert weir.run(table("t", columns, kafka.address, topic, WHOLE) + query).rows == [
        f"+I[1, {topic}, 1, 0, 2096-10-02 07:06:40.000, CreateTime, 2, 3, 3, b]",
        f"+I[2, {topic}, 1, 1, 2096-10-02 07:06:40.000, CreateTime, 0, null, 0, null]",
    ]


def test_keys_and_tombstones(weir, kafka):
    topic = kafka.topic()
    kafka.produce(
        topic,
        [
            Message({"id": 10, "n": 1}, {"id": 1}),
            Message(None, {"id": 1}),
            Message({"id": 30, "n": 3}),
            Message({"n": 4}, '[{"id": 4}, {"id": 5}]'),
        ],
    )

    def read(columns, options):
        key = {"key.format": "json", **options}
        return weir.run(table("t", columns, kafka.address, topic, WHOLE, key) + "SELECT * FROM t")

    apart = read(
        "k_id INT, id INT, n INT",
        {"key.fields": "k_id", "key.fields-prefix": "k_", "value.fields-include": "EXCEPT_KEY"},
    )
    assert apart.rows == ["+I[1, 10, 1]", "+I[null, 30, 3]", "+I[4, null, 4]", "+I[5, null, 4]"]
    assert "offset 1 is a tombstone" in apart.stderr
    assert "offset 2 has no usable key" in apart.stderr
    together = read("id INT, n INT", {"key.fields": "id"})
    assert together.rows == ["+I[10, 1]", "+I[30, 3]", "+I[null, 4]", "+I[null, 4]"]


def test_topic_lists_patterns_and_discovery(weir, kafka):
    stem = unique("family")
    for n, suffix in enumerate(("a", "b", "b-not")):
        kafka.produce(kafka.topic(name=f"{stem}.{suffix}"), numbers(n))
    listed = weir.run(select_numbers(kafka.address, f"{stem}.a;{stem}.b-not", WHOLE))
    assert sorted(listed.rows) == inserted(0, 2)

    options = {
        "topic-pattern": rf"{stem}\.[a-z]",
        "scan.startup.mode": "latest-offset",
        "scan.topic-partition-discovery.interval": "100 ms",
    }
    job = weir.start(select_numbers(kafka.address, None, options))
    job.wait_for_message(f"topic {stem}.b starts")
    kafka.produce(kafka.topic(2, name=f"{stem}.c"), [Message({"n": 3}, partition=1)])
    kafka.produce(f"{stem}.a", numbers(4))
    job.wait_for_rows(2)
    assert sorted(job.stop().rows) == inserted(3, 4)


@pytest.mark.parametrize("codec", [None, "gzip"])
def test_a_backlog_larger_than_the_queue_arrives_in_order(weir, kafka, codec):
    topic = kafka.topic()
    kafka.produce(topic, numbers(*range(20_000)), compression_type=codec)
    small_fetches = {"properties.fetch.max.bytes": 65536}
    result = weir.run(select_numbers(kafka.address, topic, WHOLE, small_fetches))
    assert result.rows == inserted(*range(20_000))


def test_offsets_whose_state_is_lost_are_refused(weir, kafka):
    topic, group = kafka.topic(), unique("group")
    kafka.produce(topic, [{"ts": "2024-03-01 10:00:10"}])
    options = {"properties.group.id": group, "properties.auto.offset.reset": "earliest"}
    sql = (
        CHECKPOINTS
        + table("t", "ts TIMESTAMP(3), WATERMARK FOR ts AS ts", kafka.address, topic, options)
        + "SELECT COUNT(*) FROM t GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE)"
    )
    job = weir.start(sql)
    job.wait_until(lambda: kafka.committed(group, topic) == {0: 1}, "a commit")
    job.stop()
    shutil.rmtree(weir.state_dir)
    refusal = weir.run(sql, status=1).stderr
    assert "--accept-state-loss" in refusal
    assert "'timestamp'" in refusal
    weir.start(sql, "--accept-state-loss").wait_for_message("partition 0 at offset 1")


def test_alignment_holds_a_partition_back_without_losing_its_records(weir, kafka):
    """Partition 1 is far ahead, and holds more than weir keeps in memory for a paused partition."""
    topic, count = kafka.topic(2), 60_000
    kafka.produce(topic, [Message(f"{T0 + n}", partition=1) for n in range(count)])
    kafka.produce(topic, [Message("0", partition=0)])
    options = {
        "format": "csv",
        "scan.watermark.alignment.group": "g",
        "scan.watermark.alignment.max-drift": "1 min",
        "scan.watermark.alignment.update-interval": "1 ms",
        "scan.watermark.emit.strategy": "on-event",
        "properties.max.partition.fetch.bytes": 65536,
    }
    columns = "n BIGINT, ts AS TO_TIMESTAMP_LTZ(n, 3), WATERMARK FOR ts AS ts"
    job = weir.start(
        table("t", columns, kafka.address, topic, EARLIEST, options) + "SELECT n FROM t"
    )
    job.wait_until(lambda: "+I[0]" in job.rows, "the early row")
    kafka.produce(topic, [Message("1", partition=0)])
    job.wait_until(lambda: "+I[1]" in job.rows, "the second early row")
    assert len(job.rows) < count
    kafka.produce(topic, [Message(f"{T0 + count}", partition=0)])
    rows = job.wait_for_rows(count + 3)
    ahead = [row for row in rows if row not in inserted(0, 1, T0 + count)]
    assert ahead == inserted(*range(T0, T0 + count))


def test_flink_1_10_spellings(weir, kafka, ten):
    sql = f"""CREATE TABLE t (n INT) WITH (
        'connector.type' = 'kafka', 'connector.version' = '0.11', 'connector.topic' = '{ten}',
        'connector.startup-mode' = 'earliest-offset', 'update-mode' = 'append',
        'connector.properties.zookeeper.connect' = 'localhost:2181',
        'connector.properties.bootstrap.servers' = '{kafka.address}',
        'format.type' = 'json', 'format.derive-schema' = 'true');
        SELECT n FROM t"""
    assert sorted(weir.start(sql).wait_for_rows(10)) == inserted(*range(10))
