"""Redis and weir go away, move and come back, and no write is lost.

WEIR_REDIS_CRASHES sets how often the job is killed (10 unless set).
"""

import os
import random
import shutil
import signal
import threading
import time
from contextlib import closing, contextmanager

import pytest

from support.redis_servers import DURABLE, Redis, redis_table
from support.view_counter import ViewCounter
from support.waiting import wait_until
from toolbox.server import HOST, free_port

CRASHES = int(os.environ.get("WEIR_REDIS_CRASHES", "10"))
EXACTLY_ONCE = {"sink.delivery-guarantee": "exactly-once"}


@contextmanager
def steady_views(job):
    """Sends views without a pause, so that every kill meets a checkpoint with rows in it."""
    over = threading.Event()

    def send():
        with closing(job.kafka.producer()) as producer:
            while not over.wait(0.005):
                for view in job.views(4):
                    text = '{"page": "' + view.value["page"] + '"}'
                    producer.send(job.topic, text.encode(), partition=view.partition)
            producer.flush()

    sender = threading.Thread(target=send)
    sender.start()
    try:
        yield
    finally:
        over.set()
        sender.join()


def test_counts_survive_sigkills_and_a_restart_of_redis(weir, kafka, redis_servers, killer):
    job = ViewCounter(weir, kafka, redis_servers.single(DURABLE))
    job.edit("WATERMARK FOR ts AS ts - INTERVAL '5' SECOND", "seen AS PROCTIME()")
    chance = random.Random(1)
    steps = ["after rename", "before redisGetReply", "after redisGetReply"]
    with steady_views(job):
        for crash in range(CRASHES):
            if crash % 2:
                step = f"{steps[crash // 2 % len(steps)]} {chance.randint(2, 24)}"
                job.start(env={**killer, "KILL_AT": step}).wait(-signal.SIGKILL)
                continue
            running = job.start()
            reached = job.offsets()
            running.wait_until(lambda old=reached: job.offsets() != old, "the offsets moved")
            if crash == CRASHES // 4 * 2:
                job.redis.server.kill()
                job.redis.server.start()
            time.sleep(chance.uniform(0, 0.1))
            assert running.running, running.stderr
            running.kill()
            if crash % 8 == 6:
                shutil.rmtree(weir.state_dir)
    job.catch_up().stop()
    assert job.counts() == job.expected


class Numbers:
    """Writes 1, 2, 3 ... at a steady rate: a key each and, with checkpoints, sums and a list."""

    def __init__(self, options, count, checkpoints):
        self.count, self.exactly_once = count, checkpoints != "0"
        self.source = f"""
            SET 'execution.checkpointing.interval' = '{checkpoints}';
            CREATE TABLE numbers (n INT) WITH (
              'connector' = 'datagen', 'rows-per-second' = '1000',
              'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '{count}');"""
        sums_and_list = """
            INSERT INTO total SELECT 'total ' || CAST(n % 10 AS STRING), n FROM numbers;
            INSERT INTO total SELECT '{n}total', n FROM numbers;
            INSERT INTO in_order SELECT '{n}list', n FROM numbers;"""
        self.sql = f"""{self.source}
            {redis_table("each_one", "k STRING, n INT", "set", options)}
            {redis_table("total", "k STRING, n INT", "incrby", options)}
            {redis_table("in_order", "k STRING, n INT", "rpush", options, EXACTLY_ONCE)}
            EXECUTE STATEMENT SET BEGIN
              INSERT INTO each_one SELECT '{{n}}' || CAST(n AS STRING), n FROM numbers;
              {sums_and_list if self.exactly_once else ""}
            END;"""

    def check(self, owner_of):
        numbers, redis = range(1, self.count + 1), owner_of("{n}")
        assert redis.strings("{n}[0-9]*") == {f"{{n}}{n}": str(n) for n in numbers}
        if not self.exactly_once:
            return
        assert redis.lrange("{n}list", 0, -1) == list(map(str, numbers))
        assert int(redis.get("{n}total")) == sum(numbers)
        for digit in range(10):
            key = f"total {digit}"
            assert int(owner_of(key).get(key)) == sum(n for n in numbers if n % 10 == digit)


def test_a_planned_sentinel_failover_loses_no_write(weir, redis_servers):
    """With checkpoints a job could read its rows again. Without, it must have kept them."""
    master = redis_servers.single()
    replica = redis_servers.replica(master)
    sentinel = redis_servers.sentinel("main", master)
    wait_until(
        lambda: (
            [r["flags"] for r in sentinel.sentinel_slaves("main")] == ["slave"]
            and sentinel.sentinel_slaves("main")[0]["master-link-status"] == "ok"
        ),
        "the Sentinel to know the replica",
    )
    sentinels = f"{HOST}:{free_port()},{sentinel.server.address}"
    options = {"redis-mode": "sentinel", "master.name": "main", "sentinels.info": sentinels}
    jobs = [
        Numbers({**options, "database": database}, 4000, checkpoints)
        for database, checkpoints in enumerate(["50 ms", "0"])
    ]
    running = [weir.start(job.sql) for job in jobs]
    wait_until(lambda: {"db0", "db1"} <= master.info("keyspace").keys(), "the first rows")
    running[0].wait_until(lambda: master.exists("{n}total"), "the first commit")
    sentinel.ask("SENTINEL", "FAILOVER", "main")
    # The promotion drops every client, so this goes through a call that connects again.
    wait_until(lambda: replica.info("replication")["role"] == "master", "the promotion")
    assert all(process.running for process in running)
    for database, (job, process) in enumerate(zip(jobs, running, strict=True)):
        process.wait()
        with closing(Redis(replica.server, db=database)) as promoted:
            job.check(lambda _, promoted=promoted: promoted)


def test_a_slot_that_moves_in_mid_run_loses_no_write(weir, redis_servers):
    cluster = redis_servers.cluster()
    job = Numbers(cluster.options, 3000, "50 ms")
    running = weir.start(job.sql)
    # An exactly-once step waits out the move, so it takes a job without one to follow an ASK.
    piped = weir.start(
        job.source
        + redis_table("t", "k STRING, n INT", "rpush", cluster.options)
        + "INSERT INTO t SELECT '{n}piped ' || CAST(n / 100 AS STRING), n FROM numbers;"
    )
    old = cluster.owner("{n}")
    new = next(node for node in cluster.nodes if node is not old)
    running.wait_until(lambda: old.exists("{n}total"), "the first commit")

    slot = old.ask("CLUSTER", "KEYSLOT", "{n}")
    old_id, new_id = (node.ask("CLUSTER", "MYID") for node in (old, new))
    new.ask("CLUSTER", "SETSLOT", slot, "IMPORTING", old_id)
    old.ask("CLUSTER", "SETSLOT", slot, "MIGRATING", new_id)
    piped.wait_until(lambda: new.calls("asking"), "a write followed an ASK")
    old.ask("MIGRATE", HOST, new.server.port(), "{n}total", 0, 5000)
    running.wait_until(lambda: "errorstat_TRYAGAIN" in old.info("errorstats"), "a split commit")
    while keys := old.ask("CLUSTER", "GETKEYSINSLOT", slot, 100):
        old.ask("MIGRATE", HOST, new.server.port(), "", 0, 5000, "KEYS", *keys)
    for node in (new, *cluster.nodes):
        node.ask("CLUSTER", "SETSLOT", slot, "NODE", new_id)
    running.wait()
    assert cluster.owner("{n}") is new
    job.check(cluster.owner)
    piped.wait()
    pushed = [int(n) for part in range(31) for n in new.lrange(f"{{n}}piped {part}", 0, -1)]
    assert pushed == list(range(1, 3001))


def test_without_checkpoints_a_job_waits_for_redis_and_writes_again(weir, redis):
    job = Numbers({**redis.options, "timeout": "500 ms"}, 2000, "0")
    running = weir.start(job.sql)
    running.wait_until(redis.dbsize, "the first rows")
    redis.server.kill()
    running.wait_for_message("trying again")
    redis.server.start()
    running.wait()
    job.check(lambda _: redis)


def test_a_commit_waits_for_the_replica(weir, redis_servers):
    master = redis_servers.single()
    replica = redis_servers.replica(master)
    table = redis_table("t", "k STRING, n INT", "incrby", master.options, {"timeout": "600 ms"})
    sql = f"{table}INSERT INTO t VALUES ('a', 1);"
    os.kill(replica.server.pid, signal.SIGSTOP)
    running = weir.start(sql)
    running.wait_for_message("only 0 of the 1 replicas")
    os.kill(replica.server.pid, signal.SIGCONT)
    running.wait()
    assert replica.get("a") == "1"

    on_replica = redis_table("t", "k STRING, n INT", "set", replica.options)
    refusal = weir.run(f"{on_replica}INSERT INTO t VALUES ('a', 1);", status=1).stderr
    assert "is a replica, and takes no writes" in refusal


def test_an_older_state_folder_is_refused(weir, redis):
    job = Numbers(redis.options, 100_000, "20 ms")

    def run_a_while():
        running, total = weir.start(job.sql), redis.get("total 1")
        running.wait_until(lambda: redis.get("total 1") != total, "a commit")
        running.stop()

    run_a_while()
    shutil.copytree(weir.state_dir, weir.folder / "backup")
    run_a_while()
    shutil.rmtree(weir.state_dir)
    shutil.copytree(weir.folder / "backup", weir.state_dir)
    assert "would be written twice" in weir.run(job.sql, status=1).stderr
    running, total = weir.start(job.sql, "--accept-state-loss"), redis.get("total 1")
    running.wait_until(lambda: redis.get("total 1") != total, "a commit")


@pytest.mark.parametrize("shape", ["single", "cluster"])
def test_a_savepoint_that_the_counts_have_passed_is_refused(weir, redis_servers, shape):
    servers = redis_servers.single() if shape == "single" else redis_servers.cluster(1)
    redis = servers if shape == "single" else servers.nodes[0]
    sql = f"""SET 'pipeline.name' = 'counter'; SET 'execution.checkpointing.interval' = '20 ms';
        CREATE TABLE words (word STRING) WITH ('connector' = 'filesystem', 'path' = 'in',
          'format' = 'csv', 'source.monitor-interval' = '10 ms');
        {redis_table("counts", "k STRING, n INT", "incrby", servers.options)}
        INSERT INTO counts SELECT word, 1 FROM words"""
    (weir.folder / "in").mkdir()

    def count_up_to(running, total):
        (weir.folder / "draft").write_text("a\n")
        (weir.folder / "draft").rename(weir.folder / "in" / str(total))
        running.wait_until(lambda: redis.get("a") == str(total), f"a count of {total}")

    def save():
        [path] = weir.command("state", "save", "counter", "saved").rows
        return ["-D", f"execution.state-recovery.path={path}"]

    running = weir.start(sql)
    count_up_to(running, 1)
    older = save()
    count_up_to(running, 2)
    newest = save()
    running.stop()
    assert "would be written twice" in weir.run(sql, *older, status=1).stderr

    running = weir.start(sql, *newest)
    count_up_to(running, 3)
    running.stop()
    shutil.rmtree(weir.state_dir)
    assert "would be written twice" in weir.run(sql, *newest, status=1).stderr
    assert redis.get("a") == "3"

    redis.set("a", 1)
    count_up_to(weir.start(sql, *older, "--accept-state-loss"), 4)


def test_a_failed_jobs_folder_as_a_savepoint_makes_its_commit_once(weir, redis_servers):
    redis = redis_servers.single()
    sql = f"""SET 'pipeline.name' = 'counter'; SET 'execution.checkpointing.interval' = '20 ms';
        CREATE TABLE words (word STRING) WITH ('connector' = 'filesystem', 'path' = 'in',
          'format' = 'csv');
        {redis_table("counts", "k STRING, n INT", "incrby", redis.options)}
        INSERT INTO counts SELECT word, 1 FROM words"""
    (weir.folder / "in").write_text("a\na\n")
    redis.set("a", "no number")
    assert "Redis refused INCRBY" in weir.run(sql, status=1).stderr
    redis.set("a", 0)
    copy = shutil.copytree(weir.state_dir / "counter", weir.folder / "copy")
    for _ in range(2):
        weir.run(sql, "-D", f"execution.state-recovery.path={copy}", "--fresh")
        assert redis.get("a") == "2"


def test_a_run_from_an_old_copy_leaves_the_marker_of_the_job_that_went_on(weir, redis_servers):
    redis = redis_servers.single()
    sql = f"""SET 'pipeline.name' = 'counter'; SET 'execution.checkpointing.interval' = '1 h';
        CREATE TABLE words (word STRING) WITH ('connector' = 'filesystem', 'path' = 'in',
          'format' = 'csv', 'source.monitor-interval' = '10 ms');
        CREATE TABLE seen (word STRING) WITH ('connector' = 'print', 'standard-error' = 'true');
        {redis_table("counts", "k STRING, n INT", "incrby", redis.options)}
        EXECUTE STATEMENT SET BEGIN
          INSERT INTO counts SELECT word, 1 FROM words; INSERT INTO seen SELECT * FROM words;
        END"""
    (weir.folder / "in").mkdir()

    def start_with(word, sql, *flags):
        (weir.folder / "in" / word).write_text(word)
        running = weir.start(sql, *flags)
        running.wait_for_message(f"+I[{word}]")
        return running

    start_with("a", sql).stop()
    copy = shutil.copytree(weir.state_dir / "counter", weir.folder / "copy")
    start_with("b", sql).stop()
    other = sql.replace("'counter'", "'other'")
    start_with("c", other, "-D", f"execution.state-recovery.path={copy}", "--fresh").kill()
    start_with("d", sql).stop()
    assert [redis.get(word) for word in "abcd"] == ["1"] * 4


def test_a_server_that_is_not_there_at_the_start(weir):
    port = free_port()
    table = redis_table("t", "k STRING, n INT", "set", {"host": HOST, "port": port})
    message = weir.run(f"{table}INSERT INTO t VALUES ('a', 1);", status=1).stderr
    assert f"cannot connect to Redis at {HOST}:{port}: Connection refused" in message
