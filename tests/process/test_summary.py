"""The summary at exit, --quiet and --log-format json."""

import json
import re
import subprocess
from datetime import UTC, datetime

import pytest

from support.distributed_job import on_topic
from support.kafka_client import unique

TABLES = """CREATE TABLE events (n INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH (
        'connector' = 'filesystem', 'path' = '{}', 'format' = 'json',
        'json.ignore-parse-errors' = 'true');
    CREATE TABLE counts (n BIGINT) WITH ('connector' = 'blackhole');
"""
WINDOWS = (
    TABLES.format("mixed")
    + """INSERT INTO counts SELECT COUNT(*)
    FROM TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '1' MINUTE)
    WHERE n IS NULL OR n > 0 GROUP BY window_start, window_end"""
)


def event(n, minute):
    return json.dumps({"n": n, "ts": f"2024-03-01 10:{minute:02}:00"}) + "\n"


@pytest.fixture(autouse=True)
def events(weir):
    (weir.folder / "sound").write_text(event(1, 0) + event(2, 1))
    mixed = [event(1, 0), event(0, 0), "oops\n", event("x", 1), event(3, 5), event(4, 2)]
    (weir.folder / "mixed").write_text("".join(mixed))


def summaries(result):
    return [line for line in result.stderr.splitlines() if line.startswith("summary: ")]


def test_the_summary_accounts_for_every_record(weir):
    [summary] = summaries(weir.run(WINDOWS))
    heading, *entries = summary.split("; ")
    assert re.match(r"summary: .*job.sql:5 finished in [\d.]+ m?s", heading)
    assert entries == [
        "6 records read from events",
        "1 record skipped as unreadable",
        "5 rows came from 5 records",
        "1 value made NULL as unreadable",
        "4 rows passed a filter, of 5",
        "1 row came too late for WindowAggregate",
        "3 rows came out of WindowAggregate, from 4",
        "3 rows written to counts",
    ]


def test_dead_letters_come_out_of_a_step_that_has_no_input(weir):
    sql = """CREATE TABLE rejects (reason STRING) WITH ('connector' = 'blackhole');
        CREATE TABLE t (n INT) WITH ('connector' = 'filesystem', 'path' = 'mixed',
          'format' = 'json', 'errors.table' = 'rejects');
        SELECT n FROM t"""
    [summary] = summaries(weir.run(sql))
    assert "2 rows came out of Dead letters" in summary.split("; ")


@pytest.mark.parametrize(
    ("path", "statements", "count"),
    [
        ("sound", "SELECT 1", 0),
        ("sound", "SELECT n FROM events", 0),
        ("sound", "INSERT INTO counts VALUES (1)", 0),
        ("sound", "INSERT INTO counts SELECT n FROM events;" * 2, 2),
        ("mixed", "SELECT n FROM events", 1),
    ],
)
def test_a_summary_is_given_only_where_it_adds_something(weir, path, statements, count):
    assert len(summaries(weir.run(TABLES.format(path) + statements))) == count


def test_a_stopped_job_has_a_summary(weir, kafka):
    topic = kafka.topic()
    kafka.produce(topic, ["1", "2", "3"])
    job = weir.start(f"""CREATE TABLE t (n INT) WITH (
        'connector' = 'kafka', 'topic' = '{topic}', 'format' = 'csv',
        'scan.startup.mode' = 'earliest-offset',
        'properties.bootstrap.servers' = '{kafka.address}');
        SELECT n FROM t""")
    job.wait_for_rows(3)
    [summary] = summaries(job.stop())
    assert re.search(
        r"stopped after .*; 3 records read from t; 3 rows sent to the result$", summary
    )


def test_the_shards_of_a_distributed_job_have_one_summary(weir, kafka):
    topic = kafka.topic(partitions=2)
    kafka.produce(topic, [json.dumps({"n": n}) for n in range(40)])
    sql = f"""SET 'pipeline.name' = '{unique("summary")}';
        CREATE TABLE t (n INT) WITH ({on_topic(kafka, topic)});
        SELECT DISTINCT n FROM t WHERE n >= 10"""
    job = weir.start(sql, "--distributed")
    job.wait_for_rows(30)
    [summary] = summaries(job.stop())
    assert re.search(r"job.sql:\d+ stopped .*; 40 records read from t; .*30 rows sent", summary)
    assert "30 rows passed a filter" in summary


def test_quiet_keeps_only_warnings_and_errors(weir):
    said = weir.run(WINDOWS, "--quiet").stderr.splitlines()
    assert {line.partition(":")[0] for line in said} == {"warning"}
    assert "prise" in weir.run("SELECT prise", "-q", status=1).stderr


def test_json_logs_have_an_object_a_line(weir):
    said = weir.run(WINDOWS, "--log-format", "json").stderr
    *messages, summary = map(json.loads, said.splitlines())
    assert "warning" in {message["level"] for message in messages}
    assert abs(datetime.now(UTC) - datetime.fromisoformat(summary["time"])).total_seconds() < 600
    assert (summary["level"], summary["phase"]) == ("summary", "finished")
    [source] = summary["sources"]
    assert (source["records"], source["skipped"], source["rows"], source["nulled"]) == (6, 1, 5, 1)
    assert sum(step["late_rows"] for step in summary["steps"]) == 1
    assert summary["sinks"] == [{"table": "counts", "rows": 3}]


def test_json_errors_have_their_place(weir):
    sql = "SELECT\n prise FROM (VALUES 1) t(price)"
    error = json.loads(weir.command("check", "--log-format=json", "-e", sql, status=1).stderr)
    assert (error["level"], error["script"]) == ("error", "<command line>")
    assert (error["line"], error["column"]) == (2, 2)
    assert "prise" in error["message"]
    assert "price" in error["hint"]
    misuse = json.loads(weir.command("run", "--colour", "--log-format=json", status=2).stderr)
    assert misuse["message"] == "unknown option --colour"


def test_the_two_signals_of_timeout_are_one_request_to_stop(weir):
    source = "CREATE TABLE t (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '1000');"
    command = ["timeout", "60", weir.binary, "run", "-e", source + "SELECT n FROM t"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, env=weir.environment) as timeout:
        timeout.stdout.readline()
        timeout.terminate()
        assert b"summary:" in timeout.communicate()[1]
