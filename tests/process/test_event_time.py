"""Where watermarks take effect, against a model of Flink's generator that goes row by row."""

import random
from collections import Counter

import pytest

from support.kafka_client import Message

START_MS = 1_700_000_000_000
COLUMNS = (
    """ms BIGINT, ts AS TO_TIMESTAMP_LTZ(ms, 3), WATERMARK FOR ts AS ts - INTERVAL '1' SECOND"""
)
FILE_TABLE = f"""
    CREATE TABLE t ({COLUMNS}) WITH ('connector' = 'filesystem', 'path' = 'in', 'format' = 'csv');
"""
COUNTS = """
    SELECT UNIX_TIMESTAMP(CAST(window_end AS STRING)), COUNT(*) FROM {window}
    GROUP BY window_start, window_end
"""
TUMBLE = "TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '2' SECOND)"


def disordered_times(seed):
    chance = random.Random(seed)
    return [START_MS + 40 * n - int(chance.expovariate(1 / 900)) for n in range(3000)]


def window_counts(times, slide_ms, size_ms):
    counts, highest, sent = Counter(), 0, 0
    for time in times:
        first_end = time - time % slide_ms + slide_ms
        counts.update(
            end for end in range(first_end, first_end + size_ms, slide_ms) if end - 1 > sent
        )
        highest = max(highest, time - 1000)
        if highest - sent > 200:
            sent = highest
    return counts


def as_rows(counts, factor=1):
    return [f"+I[{end // 1000}, {count * factor}]" for end, count in sorted(counts.items())]


@pytest.mark.parametrize("batch_size", [1, 7, 1024])
def test_late_rows_of_a_file_are_the_same_at_every_batch_size(weir, batch_size):
    times = disordered_times(seed=5)
    (weir.folder / "in").write_text("".join(f"{time}\n" for time in times))
    hop = "HOP(TABLE t, DESCRIPTOR(ts), INTERVAL '1' SECOND, INTERVAL '3' SECOND)"
    twice = "CREATE VIEW twice AS SELECT * FROM t UNION ALL SELECT * FROM t;"
    tumbled = window_counts(times, 2000, 2000)
    flags = ("-D", f"weir.batch-size={batch_size}")
    result = weir.run(FILE_TABLE + COUNTS.format(window=TUMBLE), *flags)
    assert result.rows == as_rows(tumbled)
    assert f"{len(times) - tumbled.total()} late row" in result.stderr
    result = weir.run(FILE_TABLE + COUNTS.format(window=hop), *flags)
    assert result.rows == as_rows(window_counts(times, 1000, 3000))
    query = COUNTS.format(window=TUMBLE.replace("TABLE t", "TABLE twice"))
    assert weir.run(FILE_TABLE + twice + query, *flags).rows == as_rows(tumbled, factor=2)


def test_each_file_of_a_folder_has_its_own_watermark(weir):
    (weir.folder / "in").mkdir()
    for name in "ab":
        (weir.folder / "in" / name).write_text(f"{START_MS}\n{START_MS + 60_000}\n")
    result = weir.run(FILE_TABLE + COUNTS.format(window=TUMBLE))
    assert result.rows == ["+I[1700000002, 2]", "+I[1700000062, 2]"]


def test_processing_time_windows_close_by_the_clock(weir):
    running = weir.start("""
        CREATE TABLE t (n INT, pt AS PROCTIME())
        WITH ('connector' = 'datagen', 'rows-per-second' = '50');
        SELECT COUNT(*) > 0 FROM TUMBLE(TABLE t, DESCRIPTOR(pt), INTERVAL '0.1' SECOND)
        GROUP BY window_start, window_end""")
    assert running.wait_for_rows(2)[:2] == ["+I[true]", "+I[true]"]


def topic_table(kafka, topic, options=""):
    return f"""
        CREATE TABLE t ({COLUMNS}) WITH ('connector' = 'kafka', 'topic' = '{topic}', {options}
          'properties.bootstrap.servers' = '{kafka.address}', 'format' = 'csv',
          'scan.startup.mode' = 'earliest-offset');
    """


def test_alignment_pauses_a_partition_that_runs_ahead(weir, kafka):
    topic = kafka.topic(2)
    kafka.produce(topic, [Message(str(START_MS + 1000 * n), partition=0) for n in range(100)])
    kafka.produce(topic, [Message(str(START_MS), partition=1)])
    options = (
        "'scan.watermark.alignment.group' = 'g', 'scan.watermark.alignment.max-drift' = '9 s',"
    )
    running = weir.start(
        topic_table(kafka, topic, options) + "SELECT ms FROM t", "-D", "weir.batch-size=1"
    )
    running.wait_for_rows(12)
    kafka.end_offsets(topic)  # A round trip, in which a job that did not pause would read on.
    assert len(running.rows) == 12
    kafka.produce(topic, [Message(str(START_MS + 200_000), partition=1)])
    running.wait_for_rows(102)


@pytest.mark.parametrize(
    ("time", "count", "fix"),
    [
        ("TO_TIMESTAMP_LTZ(t, 3)", 1709287200, "TO_TIMESTAMP_LTZ(t, 0)"),
        ("TO_TIMESTAMP_LTZ(t, 0)", 1709287200000, "TO_TIMESTAMP_LTZ(t, 3)"),
        ("TO_TIMESTAMP(FROM_UNIXTIME(t))", 1709287200000, "TO_TIMESTAMP_LTZ(t, 3)"),
        ("TO_TIMESTAMP_LTZ(t, 3)", 1709287200000, None),
        ("TO_TIMESTAMP(FROM_UNIXTIME(t / 1000))", 1709287200000, None),
        ("TO_TIMESTAMP_LTZ(t, 3)", 5000, None),
    ],
)
def test_a_count_in_another_unit_gets_one_warning(weir, time, count, fix):
    (weir.folder / "in").write_text(f"{count}\n" * 3)
    table = FILE_TABLE.replace(COLUMNS, f"t BIGINT, ts AS {time}, WATERMARK FOR ts AS ts")
    query = table + COUNTS.format(window=TUMBLE)
    said = weir.run(query, "-D", "weir.batch-size=1", status=None).stderr
    assert said.count("looks like") == bool(fix)
    assert not fix or f"{fix} gives 2024-03-01 10:00:00" in said
