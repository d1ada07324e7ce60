"""Kafka offsets that live in Redis."""

import json
import shutil

import pytest

from support.kafka_client import Message
from support.view_counter import ViewCounter
from toolbox.cache import ROOT
from toolbox.server import HOST

RESET = "'properties.auto.offset.reset.strategy' = 'earliest',"
QUERY = "SELECT 'views:' || page, 1 FROM page_views"
URL = "'redis://${REDIS_HOST:-localhost}:${REDIS_PORT:-6379}/0'"


@pytest.fixture
def job(weir, kafka, redis):
    return ViewCounter(weir, kafka, redis)


def command(job, name, *flags, status=0):
    variables = [part for k, v in job.variables.items() for part in ("--var", f"{k}={v}")]
    return job.weir.command(name, *variables, job.weir.script(job.sql), *flags, status=status)


def test_the_example_that_writes_offsets_with_set(weir, kafka, redis):
    topic = kafka.topic()
    kafka.produce(topic, [f"{ms},s,1.5" for ms in (5000, 9000, 7000, 9500)])
    variables = {"KAFKA": kafka.address, "TOPIC": topic, "REDIS_HOST": HOST}
    variables["REDIS_PORT"] = redis.server.port()
    running = weir.start(ROOT / "examples/offsets-with-set.sql", variables=variables)
    running.wait_until(lambda: redis.strings() == {f"offset:{topic}:0": "4"}, "the last offset")
    marks = [row.rpartition(", ")[2] for row in running.stop().rows]
    assert marks == ["null]", *(f"1970-01-01T00:00:0{s}.999Z]" for s in (4, 8, 8))]


@pytest.mark.parametrize("guarantee", ["exactly-once", "at-least-once"])
def test_a_killed_job_resumes_from_redis_without_its_state_folder(weir, job, guarantee):
    job.edit("'incrby'", f"'incrby', 'sink.delivery-guarantee' = '{guarantee}'")
    job.feed()
    assert "since Redis has none" in job.catch_up().kill().stderr
    shutil.rmtree(weir.state_dir)
    job.feed()
    said = job.catch_up().stop().stderr
    assert "from the offsets in Redis: partition 0 at offset 5, partition 1 at offset 5" in said
    assert job.counts() == job.expected


def test_with_an_open_window_it_refuses_instead(weir, job):
    job.edit(
        QUERY,
        """SELECT 'views:' || page, COUNT(*) FROM TUMBLE(TABLE page_views, DESCRIPTOR(ts),
           INTERVAL '1' MINUTE) GROUP BY page, window_start, window_end""",
    )
    job.feed()
    job.catch_up().kill()
    shutil.rmtree(weir.state_dir)
    assert f"the offsets in the Redis key '{job.key}' go with state" in job.start().wait(1).stderr

    command(job, "offsets", "--reset", "partition:0,offset:0", "--execute")
    assert "go with state" in job.start().wait(1).stderr

    command(job, "offsets", "--reset", "earliest", "--execute")
    late = {"page": "later", "ts": "2026-01-01 12:05:00"}
    job.kafka.produce(job.topic, [Message(late, None, partition) for partition in job.ends])
    running = job.start()
    running.wait_until(lambda: job.counts() == job.expected, "the window was built again")


@pytest.mark.parametrize("database", [0, 2])
def test_offsets_and_counts_change_in_one_step(job, redis, database):
    job.edit(URL, f"'{redis.url}/{database}'")
    job.edit(RESET, f"{RESET} 'scan.bounded.mode' = 'latest-offset',")
    job.variables["INTERVAL"] = "1 h"
    job.feed()
    with redis.monitor() as monitor:
        job.start().wait()
        redis.echo("over")
        seen = list(until_echo(monitor))
    in_script = [(each["db"], each["command"]) for each in seen if each["client_type"] == "lua"]
    assert (database, f"HSET {job.key} 0 5 1 5") in in_script
    assert sum(text.startswith("INCRBY") for db, text in in_script if db == 0) == 10
    assert redis.calls("evalsha") == 1 and redis.exists("weir:commits")


def test_the_step_with_the_offsets_follows_the_commits_of_other_sinks(weir, job, redis):
    out = weir.folder / "out"
    job.edit(RESET, f"{RESET} 'scan.bounded.mode' = 'latest-offset',")
    job.edit(
        f"INSERT INTO counts {QUERY};",
        f"""CREATE TABLE pages (page STRING)
            WITH ('connector' = 'filesystem', 'path' = '{out}', 'format' = 'csv');
            EXECUTE STATEMENT SET BEGIN
            INSERT INTO counts {QUERY};
            INSERT INTO pages SELECT page FROM page_views;
            END;""",
    )
    job.variables["INTERVAL"] = "1 h"
    job.feed()
    redis.rpush(next(iter(job.expected)), "no counter")
    assert "WRONGTYPE" in job.start().wait(1).stderr
    assert sum(len(file.read_text().splitlines()) for file in out.glob("part-*")) == 10
    assert job.offsets() == {}


def until_echo(monitor):
    while (seen := monitor.next_command())["command"] != "ECHO over":
        yield seen


def test_a_partition_without_an_offset_is_read_whole(job, redis):
    job.edit(
        RESET, RESET.replace("earliest", "latest") + "'offsets.redis.key' = 'at:<group>/{topic}',"
    )
    job.key = f"at:{job.group}/{job.topic}"
    job.feed()
    redis.hset(job.key, "0", 4)
    job.catch_up().stop()
    assert sum(job.counts().values()) == 1 + 5


def test_a_first_start_at_the_end_is_stored_before_any_checkpoint(weir, job):
    job.edit(RESET, RESET.replace("earliest", "latest"))
    job.feed()
    job.expected.clear()
    job.variables["INTERVAL"] = "1 h"
    job.catch_up().kill()
    shutil.rmtree(weir.state_dir)
    job.feed()
    job.variables["INTERVAL"] = "30 ms"
    job.catch_up().stop()
    assert job.counts() == job.expected


def test_without_offsets_or_a_policy_it_asks(job):
    job.edit(RESET, "")
    message = job.start().wait(1).stderr
    assert f"'{job.key}' has no offsets" in message and "auto.offset.reset" in message


def test_bad_stored_offsets_are_named_and_can_be_moved(job, redis):
    job.edit("reset.strategy", "reset")
    job.feed()
    for stored, cause in [("7x", "not a number"), ("-1", "out of range"), ("6", "out of range")]:
        redis.hset(job.key, "1", stored)
        message = job.start().wait(1).stderr
        assert job.key in message and stored in message and cause in message
    redis.set(job.key, "text")
    assert f"on the key '{job.key}': WRONGTYPE" in job.start().wait(1).stderr

    redis.delete(job.key)
    redis.hset(job.key, mapping={"0": 2, "1": "junk"})
    shown = [json.loads(row) for row in command(job, "offsets", "--output", "json").rows]
    assert [(row["redis"], row["lag"]) for row in shown] == [(2, 3), (None, None)]
    command(job, "offsets", "--reset", "partition:1,offset:4", "--execute")
    assert job.offsets() == {0: 2, 1: 4}
    assert job.counts() == {}


def test_no_offset_moves_while_redis_is_down(weir, kafka, redis_servers):
    job = ViewCounter(weir, kafka, redis_servers.single({"appendonly": "yes"}))
    job.edit("'incrby'", "'incrby', 'timeout' = '500 ms'")
    job.feed()
    running = job.catch_up()
    before = dict(job.ends)
    running.wait_until(lambda: kafka.committed(job.group, job.topic) == before, "a group commit")
    job.redis.server.stop()
    job.feed()
    running.wait_until(lambda: running.stderr.count("trying again") >= 2, "two retries")
    assert kafka.committed(job.group, job.topic) == before
    job.redis.server.start()
    job.catch_up(running).stop()
    assert job.counts() == job.expected


def test_a_password_in_the_url_is_used_and_never_shown(weir, kafka, redis_servers):
    redis = redis_servers.single({"requirepass": "s3c/r@t"}, password="s3c/r@t")
    job = ViewCounter(weir, kafka, redis)
    job.edit("'incrby'", "'incrby', 'password' = 's3c/r@t'")
    job.edit(URL, f"'redis://:s3c%2Fr@t@{redis.server.address}'")
    job.feed()
    said = job.catch_up().stop().stderr + command(job, "explain").stdout
    job.edit("%2F", "wrong")
    refusal = job.start().wait(1).stderr
    assert "refused the password in 'offsets.redis.url': WRONGPASS" in refusal
    stored = b"".join(file.read_bytes() for file in weir.state_dir.rglob("*") if file.is_file())
    assert "s3c" not in said + refusal and b"s3c" not in stored


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (URL, "'127.0.0.1:6379'", "is not the URL of a Redis"),
        (URL, "'redis://127.0.0.1/first'", "is not the URL of a Redis"),
        (URL, "'redis-sentinel://127.0.0.1'", "is not the URL of a Redis"),
        (f"'offsets.redis.url' = {URL},", "", "'redis-offsets' needs 'offsets.redis.url'"),
        ("'${GROUP:-view-counter}'", "''", "needs 'properties.group.id'"),
        ("'${TOPIC:-views}'", "'a;b', 'offsets.redis.key' = 'k'", "must have <topic> in it"),
    ],
)
def test_refused_at_plan_time(weir, old, new, message):
    sql = (ROOT / "examples/resume-from-redis.sql").read_text().replace(old, new)
    assert message in weir.command("check", weir.script(sql), status=1).stderr
