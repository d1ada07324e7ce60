"""The programs in examples/ that use the Table API do what their comments say."""

from collections import Counter
from contextlib import closing
from datetime import datetime, timezone

from support.kafka_client import Message, unique
from support.process import BINARY, Weir
from toolbox.cache import ROOT

NOON_S = 1_767_268_800


def example(name, folder):
    return closing(Weir(folder, BINARY.parent / "examples" / name))


def test_csv_table(kafka, tmp_path):
    topic = unique("one-sensor")
    with example("csv_table", tmp_path) as program:
        rows = program.command(kafka.address, topic, ROOT / "examples/sensors.csv").rows
        failure = program.command(kafka.address, topic, "none.csv", status=1).stderr
    temperatures = ["35.8", "36.3", "32.8", "37.1"]
    assert kafka.values(topic) == [f"sensor_1,{each}" for each in temperatures]
    assert rows == [f"reading> +I[sensor_1, {each}]" for each in temperatures]
    assert "none.csv" in failure


def reading(partition, second):
    """Its record is written an hour after the time in its field."""
    ts = datetime.fromtimestamp(NOON_S + second, timezone.utc).strftime("%Y-%m-%d %H:%M:%S")
    written_ms = (NOON_S + 3600 + second) * 1000
    return Message({"id": "a", "ts": ts}, partition=partition, timestamp_ms=written_ms)


def counts(rows, label):
    found = Counter()
    for row in rows:
        if row.startswith(f"{label}> "):
            _, start, count = row.removesuffix("]").split(", ")
            found[start] += int(count)
    return found


def test_stream_to_table(kafka, tmp_path):
    """Each partition is written whole before the next, and none of their rows may be late."""
    topic = kafka.topic(partitions=3)
    seconds = [*range(20), 26]
    kafka.produce(topic, [reading(each, second) for each in range(3) for second in seconds])
    with example("stream_to_table", tmp_path) as program:
        job = program.spawn(kafka.address, topic)
        job.wait_until(
            lambda: (
                len(counts(job.rows, "ts")) == len(counts(job.rows, "written")) == 2
                and counts(job.rows, "seen").total() == 3 * len(seconds)
            ),
            "the windows of all three tables",
        )
        rows = job.kill().rows
    assert counts(rows, "ts") == {"2026-01-01T12:00": 30, "2026-01-01T12:00:10": 30}
    assert counts(rows, "written") == {"2026-01-01T13:00": 30, "2026-01-01T13:00:10": 30}
