"""Programs that use the DataStream API, on real servers: the examples, and tests/programs."""

import json
import shutil
import time

import pytest

from support.kafka_client import Message, unique
from support.programs import start_program

NOON_MS = 1_767_268_800_000
EARLIEST, LATEST, AT_TIME, AT_OFFSETS, COMMITTED, IN_REDIS = range(1, 7)


def port_of(redis):
    return redis.connection_pool.connection_kwargs["port"]


def test_inspect_topic(weir, kafka):
    topic = kafka.topic()
    began_ms = time.time() * 1000
    headers = [("trace", b"17"), ("hop", b"2")]
    kafka.produce(
        topic,
        [
            Message("first", "a", 0, NOON_MS + 7, headers),
            Message("no key", None, 0, NOON_MS),
            Message(None, "no value", 0, NOON_MS),
            "END",
            "never read",
        ],
    )
    job = start_program(weir, "examples/inspect_topic", KAFKA=kafka.address, TOPIC=topic)
    rows = [row.removesuffix("]").rpartition(", ") for row in job.wait().rows]
    assert [record for record, _, _ in rows] == [
        "record> +I[a, first, 2026-01-01 12:00:00.007, {trace=17, hop=2}",
        "record> +I[null, no key, 2026-01-01 12:00:00.000, {}",
        "record> +I[no value, null, 2026-01-01 12:00:00.000, {}",
    ]
    assert began_ms - 1 <= NOON_MS + int(rows[1][2]) <= time.time() * 1000


def test_offsets_to_redis(weir, kafka, redis):
    topic = kafka.topic(partitions=2)

    def send(partition, *seconds):
        lines = [f"{NOON_MS + 1000 * each},sensor_1,35.8" for each in seconds]
        kafka.produce(topic, [Message(line, partition=partition) for line in lines])

    def wait_for_offsets(*offsets):
        keys = [f"offset:{topic}:{partition}" for partition in range(2)]
        job.wait_until(lambda: [int(n or 0) for n in redis.mget(keys)] == list(offsets), "offsets")

    send(0, 1, 2, 200)
    settings = {"KAFKA": kafka.address, "TOPIC": topic, "REDIS_PORT": port_of(redis)}
    job = start_program(weir, "examples/offsets_to_redis", **settings)
    wait_for_offsets(3, 0)

    # The other partition has a generator of its own, so these are not late.
    send(1, 3, 62)
    wait_for_offsets(3, 2)
    assert job.wait_for_rows(1) == ["minute> +I[3, 2026-01-01T12:00, 2026-01-01T12:01]"]

    kafka.produce(topic, [Message("noon,sensor_1,35.8", partition=1)])
    message = job.wait(status=1).stderr
    assert f"topic {topic} partition 1 offset 2: " in message
    assert "the first field is not a time" in message


def test_resume_from_group(weir, kafka):
    topic, group = kafka.topic(), unique("viewer")

    def run_with(*ids):
        kafka.produce(topic, [{"id": n, "item": "kettle", "amount": 24.9} for n in ids])
        settings = {"KAFKA": kafka.address, "TOPIC": topic, "GROUP": group}
        job = start_program(weir, "examples/resume_from_group", **settings)
        job.wait_until(lambda: kafka.committed(group, topic) == {0: ids[-1]}, "the commit")
        assert job.kill().rows == [f"order> +I[{n}, kettle, 24.90]" for n in ids]

    run_with(1, 2, 3)
    run_with(4, 5)


class Sales:
    """A topic of "shop,amount" records, and the jobs of tests/programs/streams.c over it."""

    def __init__(self, weir, kafka):
        self.weir, self.kafka = weir, kafka
        self.topic, self.group = kafka.topic(), unique("sales")

    def send(self, *lines, second=0):
        stamp = NOON_MS + 1000 * second
        self.kafka.produce(self.topic, [Message(line, timestamp_ms=stamp) for line in lines])

    def start(self, job, **settings):
        where = {"KAFKA": self.kafka.address, "INPUT": self.topic, "GROUP": self.group}
        return start_program(self.weir, "programs/streams", job, **where, **settings)

    def committed(self):
        return self.kafka.committed(self.group, self.topic).get(0)

    def wait_for_checkpoint(self, job, offset):
        job.wait_until(lambda: self.committed() == offset, f"a checkpoint at offset {offset}")


@pytest.fixture
def sales(weir, kafka):
    return Sales(weir, kafka)


def test_state_and_timers_survive_sigkill(sales, kafka):
    output = kafka.topic()
    sales.send("a,1", "b,2", "a,1", "a,5")
    job = sales.start("timers", OUTPUT=output)
    sales.wait_for_checkpoint(job, 4)

    # This sets a timer of the clock, which the process does not live to see.
    sales.send("c,-3000", second=30)
    sales.wait_for_checkpoint(job, 5)
    job.kill()

    sales.send("a,7", second=40)
    sales.send("d,0", second=61)
    job = sales.start("timers", OUTPUT=output)
    job.wait_until(lambda: len({r.key for r in kafka.records(output)}) == 3, "three timers")
    assert "resuming from checkpoint" in job.stop().stderr

    records = {record.key: record for record in kafka.records(output)}
    assert {key: list(json.loads(record.value).values()) for key, record in records.items()} == {
        b"a": ["a", "event", 14, [1, 1, 5, 7], 3],
        b"b": ["b", "event", 2, [2], 1],
        b"c": ["c", "clock", -3000, [-3000], 1],
    }
    assert records[b"a"].timestamp_ms == NOON_MS + 60_000


@pytest.mark.parametrize(
    ("settings", "line", "cause"),
    [
        ({}, "c,-1", "step 2, weir_map: a negative amount"),
        ({"BY_RECORD": 1}, "c", "step 1, weir_from_kafka: no comma in topic-"),
    ],
)
def test_no_offset_is_committed_past_a_failure(sales, settings, line, cause):
    sales.send("a,1")
    job = sales.start("copy", **settings)
    sales.wait_for_checkpoint(job, 1)
    sales.send("b,2", line, "d,4")
    result = job.wait(status=1)
    assert f"topic {sales.topic} partition 0 offset 2: {cause}" in result.stderr
    assert result.rows == ["+I[a, 1]", "+I[b, 2]"]
    assert sales.committed() <= 2


def test_records_after_the_end_of_a_stream_are_left_for_the_next_run(sales):
    sales.send("a,1", ",2", "c,3", ",4", "e,5")
    for rows in (["+I[a, 1]", "+I[, 2]"], ["+I[c, 3]", "+I[, 4]"]):
        assert sales.start("copy", BY_RECORD=1, START=COMMITTED).wait().rows == rows
    assert sales.committed() == 4


def test_start_positions(weir, sales, redis):
    for second, line in enumerate(["a,1", "b,2", "c,3", "d,4"]):
        sales.send(line, second=second)

    def shops_from(start, **settings):
        shutil.rmtree(weir.state_dir, ignore_errors=True)
        rows = sales.start("copy", START=start, STOP=LATEST, **settings).wait().rows
        return "".join(row[3] for row in rows)

    assert shops_from(EARLIEST) == "abcd"
    assert shops_from(LATEST) == ""
    assert shops_from(AT_TIME, TIME=NOON_MS + 500) == "bcd"
    assert shops_from(AT_OFFSETS, OFFSET=2) == "cd"
    redis.hset(f"offsets:{sales.topic}:{sales.group}", 0, 3)
    assert shops_from(IN_REDIS, REDIS_URL=f"redis://127.0.0.1:{port_of(redis)}") == "d"


def test_files(weir):
    (weir.folder / "sales.csv").write_text("a;1\nb;2\n")
    start_program(weir, "programs/streams", "files").wait()
    written = "".join(file.read_text() for file in (weir.folder / "out").glob("part-*"))
    assert written == '{"shop":"a","amount":1}\n{"shop":"b","amount":2}\n'

    (weir.folder / "sales.csv").write_text("a;1\nb;-2\n")
    failed = start_program(weir, "programs/streams", "files").wait(status=1)
    assert "sales.csv line 2: step 2, weir_map: a negative amount" in failed.stderr


def test_a_feed_goes_on_from_its_checkpoint(weir):
    for rows, totals in ((3, [1, 3, 6]), (5, [10, 15])):
        job = start_program(weir, "programs/streams", "feed", ROWS=rows)
        job.wait_for_rows(len(totals))
        assert job.stop().rows == [f"+I[null, {total}]" for total in totals]
