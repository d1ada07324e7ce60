"""Programs that use the Table API on Kafka. Those in examples/ do what their comments say."""

from collections import Counter
from datetime import datetime, timezone

from support.kafka_client import Message, unique
from support.programs import start_program
from toolbox.cache import ROOT

NOON_S = 1_767_268_800
SECONDS = [*range(20), 26]
FIRST_WINDOWS = {"2026-01-01T12:00": 30, "2026-01-01T12:00:10": 30}


def test_csv_table(weir, kafka):
    topic = unique("one-sensor")

    def start(path):
        return start_program(
            weir, "examples/csv_table", KAFKA=kafka.address, TOPIC=topic, INPUT=path
        )

    rows = start(ROOT / "examples/sensors.csv").wait().rows
    temperatures = ["35.8", "36.3", "32.8", "37.1"]
    assert kafka.values(topic) == [f"sensor_1,{each}" for each in temperatures]
    assert rows == [f"reading> +I[sensor_1, {each}]" for each in temperatures]
    assert "none.csv" in start("none.csv").wait(status=1).stderr


def reading(partition, second):
    """Its record is written an hour after the time in its field."""
    ts = datetime.fromtimestamp(NOON_S + second, timezone.utc).strftime("%Y-%m-%d %H:%M:%S")
    written_ms = (NOON_S + 3600 + second) * 1000
    return Message({"id": "a", "ts": ts}, partition=partition, timestamp_ms=written_ms)


def start_on_backlog(weir, kafka, name, partitions):
    """Three partitions are written, each whole before the next. None of their rows may be late."""
    topic = kafka.topic(partitions)
    kafka.produce(topic, [reading(each, second) for each in range(3) for second in SECONDS])
    return start_program(weir, name, KAFKA=kafka.address, TOPIC=topic)


def counts(rows, label):
    found = Counter()
    for row in rows:
        if row.startswith(f"{label}> "):
            _, start, count = row.removesuffix("]").split(", ")
            found[start] += int(count)
    return found


def test_stream_to_table(weir, kafka):
    job = start_on_backlog(weir, kafka, "examples/stream_to_table", partitions=3)
    job.wait_until(
        lambda: (
            len(counts(job.rows, "ts")) == len(counts(job.rows, "written")) == 2
            and counts(job.rows, "seen").total() == 3 * len(SECONDS)
        ),
        "the windows of all three tables",
    )
    rows = job.stop().rows
    assert counts(rows, "ts") == FIRST_WINDOWS
    assert counts(rows, "written") == {"2026-01-01T13:00": 30, "2026-01-01T13:00:10": 30}


def test_a_watermark_that_the_source_takes_over_passes_an_empty_partition(weir, kafka):
    job = start_on_backlog(weir, kafka, "programs/windows_of_stream", partitions=4)
    job.wait_for_rows(2)
    result = job.stop()
    assert counts(result.rows, "ts") == FIRST_WINDOWS
    assert "; watermark " in next(line for line in result.stderr.split("\n") if "Scan" in line)
