"""Distributed jobs: results, time, moves, edits and refusals. Faults have their own file."""

import gzip
import json
import random
import re
from collections import Counter, defaultdict

import pytest
from kafka.admin import (
    ACL,
    ACLOperation,
    ACLPermissionType,
    ACLResourcePatternType,
    ConfigResource,
    ResourcePattern,
    ResourceType,
)

from support.distributed_job import QUICK_BROKER, JoinJob, Machines, on_topic, rows_in, settings
from support.kafka_client import Kafka, Message, unique
from support.programs import start_program
from support.redis_servers import redis_table
from support.waiting import wait_until
from toolbox.cache import ROOT
from toolbox.kafka import Broker

BOUNDED = "'scan.bounded.mode' = 'latest-offset'"
NOWHERE = "'properties.bootstrap.servers' = '127.0.0.1:1', 'format' = 'json'"
STORED = ROOT / "tests/stored/topics-1"
CLUSTER_ID = "c3RvcmVkLXRvcGljcy0wMQ"  # That of the stored offsets.


@pytest.fixture(scope="module")
def kafka(tmp_path_factory):
    """A broker that allows short sessions, and honours access rules."""
    rules = {
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "allow.everyone.if.no.acl.found": "true",
    }
    folder = tmp_path_factory.mktemp("kafka")
    with Broker(folder, {**QUICK_BROKER, **rules}, cluster_id=CLUSTER_ID) as broker:
        yield Kafka(broker.address)


def internal_topics(kafka, name):
    start = f"weir-{name}-"
    topics = kafka.admin(lambda a: a.list_topics())
    return sorted(topic.removeprefix(start) for topic in topics if topic.startswith(start))


def table_left_by(lines):
    rows = Counter()
    for line in lines:
        rows[line[2:]] += 1 if line[0] == "+" else -1
    return {row: count for row, count in rows.items() if count}


QUERIES = [
    "SELECT k, COUNT(*), SUM(n), MAX(box.tag), COUNT(DISTINCT xs[1]) FROM t GROUP BY k",
    "SELECT COUNT(*), SUM(n) FROM t",
    "SELECT c, COUNT(*) FROM (SELECT k, COUNT(*) c FROM t GROUP BY k) GROUP BY c",
    "SELECT a.id, a.box, b.xs, b.m FROM t a FULL JOIN t b ON a.id = b.n AND a.k = b.k",
    """SELECT k, id, r FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY n, id) r FROM t)
       WHERE r <= 2""",
    "SELECT id, SUM(n) OVER (PARTITION BY k ORDER BY ts) FROM t",
    """SELECT window_start, COUNT(*)
       FROM TABLE(TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '9' SECOND))
       GROUP BY window_start, window_end""",
    """SELECT s.k, s.total, a.id, b.id FROM (SELECT k, SUM(n) total FROM t GROUP BY k) s
       JOIN t a ON MOD(s.total, 50) = a.id JOIN t b ON a.n = b.id""",
    """SELECT a.id, b.id FROM t a LEFT JOIN t b
       ON a.k = b.k AND b.ts BETWEEN a.ts + INTERVAL '1' SECOND AND a.ts + INTERVAL '9' SECOND""",
    """SELECT k, window_start, COUNT(*)
       FROM TABLE(SESSION(TABLE t PARTITION BY k, DESCRIPTOR(ts), INTERVAL '9' SECOND))
       GROUP BY k, window_start, window_end""",
    """SELECT k, low, high FROM t MATCH_RECOGNIZE (PARTITION BY k ORDER BY ts
       MEASURES a.id AS low, b.id AS high PATTERN (a b) DEFINE b AS b.n > a.n)""",
    "SELECT t.id, v.id FROM t JOIN latest FOR SYSTEM_TIME AS OF t.ts v ON t.n = v.n",
    "SELECT n FROM t WHERE k = 'a' EXCEPT SELECT id FROM t WHERE k = 'b'",
    "SELECT k, n, COUNT(*) FROM t GROUP BY ROLLUP (k, n)",
    "SELECT id FROM t ORDER BY n DESC, id LIMIT 5",
    "SELECT k, label FROM t JOIN (VALUES (3, 'three'), (4, 'four')) v(n, label) ON t.n = v.n",
]


def test_queries_leave_the_tables_that_one_process_does(weir, kafka):
    draw = random.Random(1)
    topic = kafka.topic(3)
    events = [
        {
            "id": i,
            "k": draw.choice([None, "", *"abcdefghijkl"]),
            "n": draw.choice([None, *range(40)]),
            "box": draw.choice([None, {"tag": None, "size": 1.5}, {"tag": f"t{i}", "size": None}]),
            "xs": draw.choice([None, [], [i, None], [1, 2, 3]]),
            "m": draw.choice([None, {}, {"a": "x", "b": None}]),
        }
        for i in range(300)
    ]
    kafka.produce(topic, [Message(event, partition=event["id"] % 3) for event in events])
    script = f"""{settings(unique("job"))}
        CREATE TABLE t (
          id INT, k STRING, n INT, box ROW<tag STRING, size DOUBLE>, xs ARRAY<INT>,
          m MAP<STRING, STRING>, ts AS TO_TIMESTAMP_LTZ(1700000000 + id, 0),
          WATERMARK FOR ts AS ts - INTERVAL '1' SECOND
        ) WITH ({on_topic(kafka, topic)}, {BOUNDED});
        CREATE VIEW latest AS SELECT n, id, ts
        FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY n ORDER BY ts DESC) r
              FROM t WHERE MOD(id, 3) = 0)
        WHERE r = 1;"""
    inserts = ""
    for number, query in enumerate(QUERIES):
        script += f"""CREATE TABLE out{number} (line STRING)
            WITH ('connector' = 'print', 'print-identifier' = 'q{number}');"""
        names = ", ".join(f"c{i}" for i in range(query.split("FROM")[0].count(", ") + 1))
        inserts += f"""INSERT INTO out{number}
            SELECT CAST(ROW({names}) AS STRING) FROM ({query}) AS q({names});"""
    script += f"EXECUTE STATEMENT SET BEGIN {inserts} END;"

    def tables(*results):
        lines = [line.split("> ", 1) for result in results for line in result.rows]
        return [
            table_left_by(row for name, row in lines if name == f"q{number}")
            for number in range(len(QUERIES))
        ]

    expected = tables(weir.run(script))
    assert all(expected)
    shared = weir.run(script, "--distributed")
    assert tables(shared) == expected
    assert "cannot be divided, and runs in shard 0" in shared.stderr
    unbounded = script.replace(f", {BOUNDED}", "")
    again = weir.run(unbounded, "--distributed")
    assert again.rows == []
    assert "every shard has finished" in again.stderr


def test_a_savepoint_of_local_shards_goes_on_with_lookups_between_its_shuffles(weir, kafka, redis):
    topic, name = kafka.topic(3), unique("job")
    redis.mset({f"k{n}": f"team {n % 4}" for n in range(50)})
    script = f"""{settings(name)}
        SET 'execution.checkpointing.interval' = '50 ms';
        CREATE TABLE t (k STRING, n INT, seen AS PROCTIME()) WITH ({on_topic(kafka, topic)});
        {redis_table("teams", "k STRING, team STRING", "get", redis.options)}
        SELECT team, COUNT(*), SUM(n)
        FROM (SELECT * FROM t QUALIFY ROW_NUMBER() OVER (PARTITION BY n ORDER BY seen) = 1) t
        LEFT JOIN teams FOR SYSTEM_TIME AS OF t.seen d ON d.k = t.k GROUP BY team"""

    def read_up_to(end, running, earlier=()):
        events = [Message({"k": f"k{n % 60}", "n": n}, partition=n % 3) for n in range(end)]
        kafka.produce(topic, events)
        teams = defaultdict(list)
        for n in range(end):
            teams[f"team {n % 60 % 4}" if n % 60 < 50 else "null"].append(n)
        expected = {f"[{team}, {len(ns)}, {sum(ns)}]": 1 for team, ns in teams.items()}
        running.wait_until(lambda: table_left_by([*earlier, *running.rows]) == expected, "totals")

    alone = weir.start(script, "-D", "parallelism.default=4", "-D", "weir.shard-from=0")
    read_up_to(200, alone)
    [savepoint] = weir.command("state", "save", name, "saved").rows
    earlier = alone.stop().rows
    assert "shard 4 of 4" in weir.command("state", "inspect", savepoint).stdout
    shared = weir.start(script, "--distributed", "-D", f"execution.state-recovery.path={savepoint}")
    read_up_to(400, shared, earlier)
    assert "has 4 shards and 2 shuffles" in shared.stop().stderr


def test_a_job_moves_to_many_processes_and_then_to_an_edited_script(weir, kafka):
    job = JoinJob(kafka)
    job.feed()
    machines = Machines(weir, job.sql())
    alone = weir.start(job.sql(), env={"WEIR_STATE_DIR": str(machines.disk(0))})
    alone.wait_until(job.has_caught_up, "the first windows")
    assert "is running as a single process" in machines.start(0).wait(status=1).stderr
    alone.stop()

    first = machines.start(0)
    machines.wait_until(lambda: first.stderr.count("is running") == 4, "every shard")
    assert first.stderr.count("takes its state from") == 4
    machines.start(1)
    job.feed()
    machines.wait_for_balance()
    machines.wait_until(job.has_caught_up, "more windows")
    machines.stop_all()

    misfit = weir.run(job.sql(total="MAX(amount)"), "--distributed", status=1)
    assert re.search(r"does not fit this script: .*SUM\(amount.*MAX\(amount", misfit.stderr)

    disk = {"WEIR_STATE_DIR": str(machines.disk(0))}
    assert "has gone on with --distributed" in weir.run(job.sql(), status=1, env=disk).stderr

    machines.sql = job.sql(where="amount >= 0", total="CAST(SUM(CAST(amount AS BIGINT)) AS INT)")
    machines.start(1)
    job.feed()
    job.close_windows()
    machines.wait_until(job.is_complete, "the last windows")
    machines.stop_all()
    assert job.written() == job.expected()


def test_stored_topics_open_and_newer_or_emptied_ones_are_refused(weir, kafka):
    """The job's rows are in its shuffles, and it is mended as the hint for its overflow said."""

    def start(*flags):
        variables = {"NAME": "stored", "KAFKA": kafka.address, "TOTAL": "SUM(CAST(n AS BIGINT))"}
        return weir.start(STORED / "job.sql", "--distributed", *flags, variables=variables)

    def facts():
        return dict(json.loads(value).values() for value in kafka.values("stored-out") if value)

    kafka.topic(name="stored-in")
    kafka.topic(name="stored-out")
    kafka.topic(2, {"cleanup.policy": "compact"}, "weir-stored-state")
    kafka.topic(2, {"retention.ms": "-1"}, "weir-stored-shuffle")
    kafka.topic(1, {"cleanup.policy": "compact"}, "weir-stored-job")
    stored = json.loads(gzip.decompress((STORED / "records.json.gz").read_bytes()))
    for topic, records in stored.items():
        messages = [Message(bytes.fromhex(v), bytes.fromhex(k), place) for place, k, v in records]
        kafka.produce(topic, messages)
    kafka.produce("stored-in", [{"k": "a", "n": 0, "at_s": 200}])

    process = start()
    each = {"total": str(2**31), "count": "2", "pair": "([], 1.50)([x, NULL], NULL)"}
    expected = {f"{name} {k}": fact for name, fact in each.items() for k in "abcdef"}
    process.wait_until(lambda: facts() == expected, "every fact")
    assert "drops rows" not in process.stop().stderr

    saved = ROOT / "tests/stored/version-1/state"
    other = start("-D", f"execution.state-recovery.path={next(saved.iterdir())}")
    assert "did not come from the savepoint" in other.wait(status=1).stderr

    state = "weir-stored-state"
    kafka.produce(state, [Message((2).to_bytes(8, "little"), bytes(16), partition=1)])
    assert f"topic {state} has format version 2" in start().wait(status=1).stderr

    def set_policy(policy):
        kafka.admin(
            lambda a: a.alter_configs([ConfigResource("TOPIC", state, {"cleanup.policy": policy})])
        )

    set_policy("delete")
    kafka.delete_before(state, kafka.end_offsets(state))
    set_policy("compact")
    assert "record has been deleted" in start().wait(status=1).stderr


def test_an_edit_is_refused_even_where_shard_0_has_no_state(weir, kafka):
    sql = f"""{settings(unique("job"), shards=2)}
        CREATE TABLE t (k INT, n INT) WITH ({on_topic(kafka, kafka.topic())}, {BOUNDED});
        SELECT k, COUNT(*) FROM t GROUP BY k;"""
    weir.run(sql, "--distributed")
    edited = sql.replace(f", {BOUNDED}", "")
    refusal = weir.run(edited, "--distributed", "-D", "table.exec.state.ttl=1 d", status=1)
    assert "is now stored in another way" in refusal.stderr


def test_a_topic_that_would_forget_rows_is_refused(weir, kafka):
    name = unique("job")
    kafka.topic(2, {"retention.ms": "60000"}, f"weir-{name}-shuffle")
    sql = f"""{settings(name, shards=2)}
        CREATE TABLE t (k INT) WITH ({on_topic(kafka, kafka.topic())}); SELECT COUNT(*) FROM t;"""
    assert "has the retention.ms '60000'" in weir.run(sql, "--distributed", status=1).stderr


class Counting:
    """Counts the rows of each key and second."""

    def __init__(self, kafka, partitions=2, extra=""):
        self.kafka, self.name = kafka, unique("job")
        self.input, self.output = kafka.topic(partitions), kafka.topic()
        self.sql = f"""{settings(self.name, shards=2)} {extra}
            CREATE TABLE t (
              k STRING, at_s BIGINT, ts AS TO_TIMESTAMP_LTZ(at_s, 0), WATERMARK FOR ts AS ts
            ) WITH ({on_topic(kafka, self.input)}, 'properties.group.id' = '{self.name}',
              'scan.topic-partition-discovery.interval' = '100 ms');
            CREATE TABLE counts (k STRING, at_s BIGINT, n BIGINT)
            WITH ({on_topic(kafka, self.output)});
            INSERT INTO counts SELECT k, MIN(at_s), COUNT(*)
            FROM TABLE(TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '1' SECOND))
            GROUP BY k, window_start, window_end;"""

    def send(self, partition, *times, keys="abcd"):
        events = [{"k": k, "at_s": at_s} for at_s in times for k in keys]
        self.kafka.produce(self.input, [Message(e, partition=partition) for e in events])

    def is_read(self):
        return self.kafka.committed(self.name, self.input) == self.kafka.end_offsets(self.input)

    def has_written(self, at_s):
        return sum(row[1] == at_s for row in self.written()) >= 4

    def written(self):
        return rows_in(self.kafka, self.output)


def test_a_shard_that_died_idle_holds_time_back(weir, kafka):
    job = Counting(kafka, extra="SET 'table.exec.source.idle-timeout' = '300 ms';")
    machines = Machines(weir, job.sql)
    machines.start(0).wait_for_message("shard 1 is running")
    doomed = machines.start(1)
    doomed.wait_for_message(" is running")
    silent = int(re.findall(r"starts from .*: partition (\d)", doomed.stderr)[-1])
    job.send(1 - silent, 100, 101)
    machines.wait_until(lambda: job.has_written(100), "time to pass the idle partition")

    machines.destroy(1)
    job.send(silent, 102, 110)
    job.send(1 - silent, 102, 110)
    machines.wait_until(lambda: job.has_written(102), "the window after the death")
    assert [n for _, at_s, n in job.written() if at_s == 102] == [2] * 4


def test_watermarks_that_a_program_assigns_pass_the_other_shards(weir, kafka):
    job = Counting(kafka, partitions=1)
    tables, insert = job.sql.split("INSERT")
    insert = "INSERT" + insert.replace("TABLE t,", "TABLE restamped,")
    process = start_program(weir, "programs/restamp_distributed", tables, insert)
    job.send(0, 100, 101)
    process.wait_until(lambda: job.has_written(100), "the first window")
    process.kill()


def test_new_partitions_are_read_and_a_quiet_job_writes_nothing(weir, kafka):
    job = Counting(kafka, partitions=1)
    process = weir.start(job.sql, "--distributed")
    job.send(0, 100, 101)
    process.wait_until(lambda: job.has_written(100), "time to pass the shard without a partition")
    kafka.admin(lambda a: a.create_partitions({job.input: 2}))
    wait_until(lambda: len(kafka.end_offsets(job.input)) == 2, "the partition")
    job.send(1, 101, 102)
    process.wait_until(job.is_read, "the new partition")
    job.send(0, 102)
    process.wait_until(lambda: job.has_written(101), "its window")
    assert job.written() == sorted((k, *row) for k in "abcd" for row in [(100, 1), (101, 2)])

    ends = []

    def stands_still():
        ends.append(kafka.end_offsets(f"weir-{job.name}-state"))
        return len(ends) > 10 and ends[-10] == ends[-1]

    process.wait_until(stands_still, "the commits to cease")


def test_large_rows_and_state_pass_small_messages(weir, kafka):
    name, source, sink = unique("job"), kafka.topic(2), kafka.topic()
    limit = {"max.message.bytes": "10000"}
    kafka.topic(2, {**limit, "cleanup.policy": "compact"}, f"weir-{name}-state")
    shuffle = kafka.topic(2, {**limit, "retention.ms": "-1"}, f"weir-{name}-shuffle")
    machines = Machines(
        weir,
        f"""{settings(name, shards=2)}
        CREATE TABLE t (k INT, body STRING) WITH ({on_topic(kafka, source)});
        CREATE TABLE greatest (k INT, n BIGINT, size INT, PRIMARY KEY (k) NOT ENFORCED)
        WITH ({on_topic(kafka, sink, "upsert-kafka")});
        INSERT INTO greatest SELECT k, COUNT(*), CHAR_LENGTH(MAX(body)) FROM t GROUP BY k;""",
    )
    draw = random.Random(1)
    kafka.produce(source, [{"k": k, "body": "z" + draw.randbytes(150_000).hex()} for k in range(4)])
    machines.start(0)
    kafka.wait_for_records(sink, 4)
    machines.stop_all()
    assert sum(len(record.value) for record in kafka.records(shuffle)) < 10_000  # It is trimmed.

    # A cache that is right, one that is damaged, and none.
    for round_number, machine in enumerate([0, 0, 1], 2):
        for file in machines.disk(0).glob(".shards/*/*/*") if round_number == 3 else []:
            if int(file.name, 16):
                file.write_bytes(b"\xff" * file.stat().st_size)
        machines.start(machine)
        kafka.produce(source, [{"k": k, "body": "a"} for k in range(4)])
        kafka.wait_for_records(sink, 4 * round_number)
        machines.stop_all()
    assert rows_in(kafka, sink) == [(k, n, 300_001) for k in range(4) for n in range(1, 5)]


def test_a_differing_script_is_refused_and_topics_are_deleted_on_request(weir, kafka):
    name, source, sink = unique("job"), kafka.topic(2), kafka.topic()

    def script(factor, shards=2, client="one"):
        return f"""{settings(name, shards)}
            CREATE TABLE t (n INT)
            WITH ({on_topic(kafka, source)}, 'properties.client.id' = '{client}');
            CREATE TABLE u (n INT) WITH ({on_topic(kafka, sink)});
            INSERT INTO u SELECT n * {factor} FROM t; -- {client}"""

    machines = Machines(weir, script(2))
    machines.start(0)
    machines.sql = script(2, client="two")
    machines.start(1)
    machines.wait_for_balance(2)
    assert internal_topics(kafka, name) == ["job", "state"]

    deleter = weir.spawn("state", "delete", weir.script(script(2)))
    stranger = weir.start(script(3), "--distributed")
    kafka.produce(source, [{"n": n} for n in range(10)])
    assert "this script differs from that of the running job" in stranger.wait(status=1).stderr
    assert "is running, in 2 processes" in deleter.wait(status=1).stderr
    kafka.wait_for_records(sink, 10)
    machines.stop_all()
    assert rows_in(kafka, sink) == [(2 * n,) for n in range(10)]

    resized = weir.run(script(2, shards=4), "--distributed", status=1)
    assert "has 2 shards" in resized.stderr
    kafka.admin(lambda a: a.delete_topics([f"weir-{name}-state"]))
    wait_until(lambda: internal_topics(kafka, name) == ["job"], "the topic to go")
    assert "its state is gone" in weir.run(script(2), "--distributed", status=1).stderr
    weir.command("state", "delete", weir.script(script(2)))
    wait_until(lambda: not internal_topics(kafka, name), "the topics to go")


def test_a_bad_value_after_a_shuffle_names_its_record(weir, kafka):
    topic = kafka.topic()
    kafka.produce(topic, [json.dumps({"k": 1, "n": n}) for n in (1, 0)])
    sql = f"""{settings(unique("job"), shards=2)}
        CREATE TABLE t (k INT, n BIGINT) WITH ({on_topic(kafka, topic)});
        SELECT k / n FROM (SELECT * FROM t LIMIT 5);"""
    assert f"topic {topic} partition 0 offset 1" in weir.run(sql, "--distributed", status=1).stderr


TOPIC = f"""CREATE TABLE t (k STRING, n INT, p AS PROCTIME())
    WITH ('connector' = 'kafka', 'topic' = 't', {NOWHERE},
    'scan.startup.mode' = 'earliest-offset');"""
FILES = "WITH ('connector' = 'filesystem', 'path' = 'rows', 'format' = 'csv')"


@pytest.mark.parametrize(
    ("sql", "flags", "reason"),
    [
        (f"CREATE TABLE f (n INT) {FILES}; SELECT * FROM f", [], "`f` is a 'filesystem' table"),
        ("SELECT 1", [], "it has no Kafka table"),
        (
            f"{TOPIC} CREATE TABLE f (n INT) {FILES}; INSERT INTO f SELECT n FROM t",
            [],
            "could write rows there a second time",
        ),
        (
            f"""{TOPIC} CREATE TABLE r (k STRING, n INT, PRIMARY KEY (k) NOT ENFORCED)
            WITH ('connector' = 'redis', 'host' = '127.0.0.1', 'port' = '1', 'command' = 'set');
            INSERT INTO r SELECT k, SUM(n) FROM t GROUP BY k""",
            [],
            "could overwrite newer rows there with older ones",
        ),
        (f"{TOPIC} SELECT * FROM t; SELECT k FROM t", [], "would share its internal topics"),
        (f"{TOPIC} SELECT * FROM t", ["--fresh"], "cannot take --fresh"),
        (f"{TOPIC} SELECT * FROM t", ["-D", "weir.distributed.shards=6"], "a power of two"),
    ],
)
def test_what_cannot_be_distributed_is_refused(weir, sql, flags, reason):
    for command in ("run", "check"):
        result = weir.command(command, "--distributed", *flags, "-e", sql, status=1)
        assert reason in result.stderr


def test_dead_letters_come_from_both_sides_of_a_shuffle(weir, kafka):
    source, sink, rejects = kafka.topic(2), kafka.topic(), kafka.topic()
    kafka.produce(source, ["{", *({"k": k} for k in (1, 2, 2, 3))])
    weir.run(
        f"""{settings(unique("job"), shards=2)}
        CREATE TABLE rejects (kind STRING) WITH ({on_topic(kafka, rejects)});
        CREATE TABLE t (k INT)
        WITH ({on_topic(kafka, source)}, {BOUNDED}, 'errors.table' = 'rejects');
        CREATE TABLE u (k INT, q BIGINT) WITH ({on_topic(kafka, sink)});
        SET 'execution.runtime-mode' = 'batch';
        INSERT INTO u SELECT k, 6 / (2 - COUNT(*)) FROM t GROUP BY k;""",
        "--distributed",
        "-D",
        "weir.rehearse-restore=true",
    )
    assert rows_in(kafka, sink) == [(1, 6), (3, 6)]
    assert rows_in(kafka, rejects) == [("expression",), ("undecodable",)]


def test_missing_rights_are_named(weir, kafka):
    source = kafka.topic()
    kafka.produce(source, [{"k": 1}])

    def rule(kind, name, operation, permission):
        pattern = ResourcePattern(kind, name, ACLResourcePatternType.PREFIXED)
        return ACL("User:ANONYMOUS", "*", operation, permission, pattern)

    denials = {
        "a": (ResourceType.TOPIC, ACLOperation.CREATE, "CREATE on weir-a-state"),
        "b": (
            ResourceType.TOPIC,
            ACLOperation.DESCRIBE_CONFIGS,
            "DESCRIBE_CONFIGS on weir-b-state",
        ),
        "c": (ResourceType.TOPIC, ACLOperation.WRITE, "WRITE.* on the topics weir-c-"),
        "d": (ResourceType.TOPIC, ACLOperation.READ, "READ.* on the topics weir-d-"),
        "e": (ResourceType.GROUP, ACLOperation.READ, "READ on the group weir-e"),
        "f": (ResourceType.TRANSACTIONAL_ID, ACLOperation.WRITE, "transactional ids weir-f-"),
        "g": (ResourceType.TOPIC, ACLOperation.DELETE, "keeps growing.*DELETE on weir-g-shuffle"),
    }
    cluster = ResourcePattern(ResourceType.CLUSTER, "kafka-cluster", ACLResourcePatternType.LITERAL)
    rules = [
        ACL("User:ANONYMOUS", "*", ACLOperation.ALL, ACLPermissionType.ALLOW, cluster),
        ACL("User:ANONYMOUS", "*", ACLOperation.CREATE, ACLPermissionType.DENY, cluster),
    ]
    for name, (kind, operation, _) in denials.items():
        rules.append(rule(kind, f"weir-{name}", ACLOperation.ALL, ACLPermissionType.ALLOW))
        rules.append(rule(kind, f"weir-{name}", operation, ACLPermissionType.DENY))
    kafka.admin(lambda a: a.create_acls(rules))

    query = f"""CREATE TABLE t (k INT) WITH ({on_topic(kafka, source)}, {BOUNDED});
        SELECT COUNT(*) FROM t;"""
    runs = {name: weir.start(settings(name, shards=2) + query, "--distributed") for name in denials}
    for name, (_, operation, words) in denials.items():
        result = runs[name].wait(status=0 if operation == ACLOperation.DELETE else 1)
        assert re.search(words, result.stderr), result.stderr


SUMS = "(SELECT k, SUM(n) n FROM t GROUP BY k)"
BY_CLOCK = "TABLE(TUMBLE(TABLE t, DESCRIPTOR(p), INTERVAL '1' SECOND))"


@pytest.mark.parametrize(
    ("query", "shuffles", "undivided"),
    [
        ("SELECT k FROM t WHERE n > 1", 0, []),
        (f"SELECT s.n, t.n FROM {SUMS} s JOIN t ON s.k = t.k", 2, []),
        (f"SELECT s.k, COUNT(*) FROM {SUMS} s LEFT JOIN t ON s.k = t.k GROUP BY s.k", 2, []),
        (f"SELECT s.k, COUNT(*) FROM {SUMS} s FULL JOIN t ON s.k = t.k GROUP BY s.k", 3, []),
        (f"SELECT MAX(n) FROM {SUMS}", 2, ["aggregate"]),
        (f"SELECT k, COUNT(*) FROM {BY_CLOCK} GROUP BY k, window_start, window_end", 1, []),
        (
            f"""SELECT k, COUNT(*) FROM {BY_CLOCK} WHERE HOUR(window_start) > 1
            GROUP BY k, window_start, window_end""",
            1,
            ["window", "window aggregate"],
        ),
        (
            f"""SELECT s.k, s.n FROM {SUMS} s JOIN (SELECT n FROM t GROUP BY n) a ON s.n = a.n
            JOIN t ON s.k = t.k""",
            6,
            ["join"],
        ),
    ],
)
def test_rows_are_shuffled_only_where_they_must_be(weir, query, shuffles, undivided):
    notes = weir.command("check", "--distributed", "-e", TOPIC + query).stderr
    assert f"has 8 shards and {shuffles} shuffle" in notes
    assert re.findall(r"the ([a-z ]+) into .* cannot be divided", notes) == undivided


def test_redis_takes_rows_that_may_be_written_twice(weir, kafka, redis):
    topic = kafka.topic(2)
    kafka.produce(topic, [{"k": f"k{n % 5}"} for n in range(20)])
    result = weir.run(
        f"""{settings(unique("job"), shards=2)}
        CREATE TABLE t (k STRING) WITH ({on_topic(kafka, topic)}, {BOUNDED});
        CREATE TABLE counts (k STRING, n BIGINT, PRIMARY KEY (k) NOT ENFORCED)
        WITH ('connector' = 'redis', 'host' = '127.0.0.1', 'command' = 'set',
          'port' = '{redis.get_connection_kwargs()["port"]}');
        SET 'execution.runtime-mode' = 'batch';
        INSERT INTO counts SELECT k, COUNT(*) FROM t GROUP BY k;""",
        "--distributed",
    )
    assert [int(redis.get(f"k{n}")) for n in range(5)] == [4] * 5
    assert "`counts` is outside the job's transactions" in result.stderr
