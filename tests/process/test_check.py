"""`weir check`: all mistakes at once, --connect and --portable; and secrets in what weir shows."""

import json
import re
import socket

import pytest

from support.databases import file_table
from support.kafka_client import unique
from support.kafka_tables import EARLIEST, table
from support.redis_servers import redis_table
from support.secure_broker import PASSWORD, PLAIN_LOGIN, USER
from toolbox.schema_registry import SchemaRegistry

NUMBERS = "CREATE TABLE t (n INT, r ROW<`year` INT>) WITH ('connector' = 'datagen');\n"
PRINTER = "CREATE TABLE p (n INT) WITH ('connector' = 'print');\n"


def check(weir, marked, *flags):
    """The mistakes must be at the marks, and nowhere else. Gives what weir said."""
    places = [
        (number, mark.start() - earlier + 1)
        for number, line in enumerate(marked.split("\n"), 1)
        for earlier, mark in enumerate(re.finditer("‸", line))
    ]
    script = weir.script(marked.replace("‸", ""))
    said = weir.command("check", *flags, script, status=1 if places else 0).stderr
    found = re.findall(r"^\S*job\.sql:(\d+):(\d+): ", said, re.MULTILINE)
    assert [(int(line), int(column)) for line, column in found] == places, said
    return said


@pytest.mark.parametrize(
    "script",
    [
        NUMBERS + "SELECT ‸a FROM t;\nSELECT 1 +‸;\nSET ‸'no' = '1';\nSELECT ‸f(n) FROM t",
        'SELECT ‸"a;b"; SELECT 1 ‸# 2; SELECT 1; SELECT ‸\'open;\nSELECT x',
        "CREATE TABLE t (‸value INT, ‸year INT) WITH ('connector' = 'datagen');\n"
        "SELECT ‸value, `year`, ‸nope FROM t",
        "CREATE TABLE t (n INT) WITH ('connector' = 'filesystem', 'path' = 'x', 'format' = 'csv',\n"
        "‸'a' = '1', 'csv.allow-comments' = ‸'maybe', ‸'csv.b' = '2');\nTABLE t; TABLE t;",
        "CREATE TABLE t (n ‸INTT) WITH ('connector' = 'datagen');\n"
        "CREATE VIEW v AS SELECT n FROM t; INSERT INTO t SELECT n FROM v; DROP VIEW v; TABLE ‸w",
        "‸CRATE TABLE t (n INT); SELECT n FROM t",
        "CREATE FUNCTION f AS ‸'a.B'; SELECT f(1); SELECT ‸g(1)",
        NUMBERS + "ALTER TABLE t ADD m ‸INTT; SELECT m FROM t",
        NUMBERS.replace(";", "") + "‸" + PRINTER + "INSERT INTO p SELECT ‸m FROM t",
        PRINTER + "BEGIN STATEMENT SET; INSERT INTO p SELECT ‸a; INSERT INTO p SELECT ‸b; END;",
        "SELECT 1; QUIT; SELECT nope",
    ],
)
def test_all_mistakes_come_in_order_and_none_follows_from_another(weir, script):
    check(weir, script)


def test_each_mistake_is_an_object_of_the_json_log(weir):
    said = weir.command("check", "--log-format", "json", "-e", "SELECT a;\nSELECT b", status=1)
    assert [json.loads(line)["line"] for line in said.stderr.splitlines()] == [1, 2]


def test_the_check_stops_after_many_mistakes(weir):
    said = weir.command("check", weir.script("SELECT a;\n" * 100_000), status=1).stderr
    assert said.count("does not exist") == 200
    assert "stopped after 200 mistakes" in said


def test_a_table_that_nothing_could_use_is_a_warning(weir):
    said = check(weir, "CREATE TABLE t (n INT) WITH ('connector' = 'print', 'colour' = 'red')")
    assert "nothing uses `t`, and nothing could: 'colour' is not an option" in said


UNPORTABLE = [
    "SET ‸'weir.on-overflow' = 'wrap'",
    "SELECT 1 ‸!= 2",
    PRINTER + "INSERT INTO p SELECT ‸NULL; VALUES (1), (‸NULL)",
    "SELECT 1 + ‸NULL, IF(TRUE, 1, ‸NULL)",
    "SELECT DATE '2024-01-01' + ‸INTERVAL '100' DAY",
    "SELECT ‸99999999999999999999, ‸1.23456789012345678901234",
    "CREATE VIEW v AS SELECT 1; CREATE OR REPLACE VIEW ‸v AS SELECT 2",
    NUMBERS + "SELECT r.‸year FROM t LIMIT 1",
    NUMBERS + "SELECT ‸COUNT(n, n) FROM t",
    NUMBERS + "SELECT n FROM t AS u ‸/*+ OPTIONS('number-of-rows' = '1') */",
    NUMBERS.replace("TABLE", "TEMPORARY TABLE") + "ALTER TABLE ‸t RENAME TO u",
    "CREATE TABLE t (n INT) WITH ('connector' = 'filesystem', 'path' = '.', 'format' = 'csv',"
    " ‸'charset' = 'GBK', ‸'csv.ignore-first-line' = 'true'); SELECT n FROM t",
    redis_table("r", "k STRING, v STRING", "set", {"host": "localhost"}).replace(
        "'redis'", "‸'redis'"
    )
    + "INSERT INTO r VALUES ('a', 'b')",
    table("k", "n INT", "localhost:9092", "k", {"properties.group.id": "g"}).replace(
        "\n);",
        ", ‸'offsets.redis.url' = 'redis://localhost', 'scan.startup.mode' = ‸'redis-offsets');",
    )
    + "SELECT n FROM k",
]


@pytest.mark.parametrize("script", UNPORTABLE)
def test_portable_lists_what_only_weir_runs(weir, script):
    assert "not on Flink" in check(weir, script, "--portable")
    check(weir, script.replace("‸", ""))


def test_portable_passes_what_flink_runs(weir):
    script = """SET 'table.local-time-zone' = 'UTC';
        CREATE OR REPLACE VIEW v AS SELECT 1;
        SELECT DATE '2024-01-01' + INTERVAL '100' DAY(3), -9223372036854775808, 1 <> 2,
          CAST(NULL AS INT), CASE WHEN TRUE THEN NULL ELSE 1 END;"""
    assert check(weir, script, "--portable") == ""


@pytest.fixture
def closed_port():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        yield unheard.getsockname()[1]


def test_connect_tries_files_and_makes_none(weir):
    (weir.folder / "in.csv").write_text("1\n")
    tables = [("a", "in.csv"), ("b", "new/out"), ("c", "absent"), ("d", "in.csv/out")]
    script = "".join(file_table(name, "n INT", path) for name, path in tables)
    script += "INSERT INTO b TABLE a; TABLE b; INSERT INTO d TABLE c"
    check(weir, script)
    marked = script.replace("'absent'", "‸'absent'").replace("'in.csv/out'", "‸'in.csv/out'")
    assert "table `d`: cannot write into" in check(weir, marked, "--connect")
    assert not (weir.folder / "new").exists()


def test_connect_tries_brokers_and_topics_and_changes_nothing(weir, kafka, closed_port):
    present, absent, output, group = kafka.topic(), unique("absent"), unique("out"), unique("group")
    kafka.produce(present, [{"n": 1}])
    creating = {"properties.allow.auto.create.topics": "true"}
    committing = {"properties.group.id": group, "properties.enable.auto.commit": "true"}
    script = (
        table("a", "n INT", kafka.address, present, committing)
        + table("b", "n INT", kafka.address, absent, EARLIEST, creating).replace(
            "'absent", "‸'absent"
        )
        + table("c", "n INT", f"127.0.0.1:{closed_port}", "c", EARLIEST).replace("'127", "‸'127")
        + table("d", "n INT", kafka.address, output, creating)
        + "INSERT INTO d TABLE a UNION ALL TABLE b UNION ALL TABLE c"
    )
    said = check(weir, script, "--connect")
    assert f"topic {absent} does not exist" in said
    assert "cannot reach Kafka" in said
    assert f"warning: table `d`: topic {output} does not exist" in said
    assert not {absent, output} & set(kafka.admin(lambda admin: admin.list_topics()))
    assert kafka.committed(group, present) == {}


def test_connect_fences_no_transaction(weir, kafka):
    topic, prefix = kafka.topic(), unique("prefix")
    once = {"sink.delivery-guarantee": "exactly-once", "sink.transactional-id-prefix": prefix}
    producer = kafka.producer(transactional_id=f"{prefix}-weir")
    producer.init_transactions()
    producer.begin_transaction()
    producer.send(topic, b"1").get()
    script = table("k", "n INT", kafka.address, topic, once) + "INSERT INTO k VALUES (2)"
    assert check(weir, script, "--connect") == ""
    producer.commit_transaction()
    producer.close()
    assert len(kafka.wait_for_records(topic, 1)) == 1


@pytest.mark.parametrize("is_right", [True, False])
def test_connect_logs_in_to_kafka(weir, secure_broker, is_right):
    password = PASSWORD if is_right else "hunter2"
    entry = f'{PLAIN_LOGIN} required username="{USER}" password="{password}";'
    login = {
        "properties.security.protocol": "SASL_PLAINTEXT",
        "properties.sasl.mechanism": "PLAIN",
        "properties.sasl.jaas.config": entry,
    }
    script = table("k", "n INT", secure_broker.listener("SASL_PLAINTEXT"), "k", login)
    script = weir.script(script + "INSERT INTO k VALUES (1)")
    said = weir.command("check", "--connect", script, status=int(not is_right)).stderr
    assert ("refused the login" in said) != is_right
    assert password not in said


def test_connect_tries_the_registry_and_registers_nothing(weir, kafka):
    with SchemaRegistry() as registry:
        avro = {"format": "avro-confluent", "avro-confluent.url": registry.url}
        script = (
            table("k", "n INT", kafka.address, kafka.topic(), avro) + "INSERT INTO k VALUES (1)"
        )
        marked = script.replace("'http", "‸'http")
        assert check(weir, script, "--connect") == ""
        assert registry.schemas == []
        registry.authorization = "Bearer other"
        assert "status 401" in check(weir, marked, "--connect")
    assert "cannot reach the schema registry" in check(weir, marked, "--connect")


@pytest.mark.parametrize(("password", "status"), [("right", 0), ("wrong", 1), (None, 1)])
def test_connect_logs_in_to_redis(weir, redis_servers, password, status):
    redis = redis_servers.single({"requirepass": "right"}, password="right")
    script = redis_table("r", "k STRING, v STRING", "set", redis.options, {"password": password})
    script += "INSERT INTO r VALUES ('a', 'b')"
    said = weir.command("check", "--connect", weir.script(script), status=status).stderr
    assert ("table `r`: " in said) == bool(status)
    assert redis.strings() == {}


def test_connect_compares_tables_with_the_database(weir, database, closed_port):
    stored = database.create("n INT")
    insert = "INSERT INTO t VALUES (1)"
    assert check(weir, database.declare("t", "n INT", stored) + insert, "--connect") == ""
    assert database.rows(stored) == []
    away = {"url": re.sub(r":\d+/", f":{closed_port}/", database.url)}
    for declared, words in [
        (database.declare("t", "other INT", stored), "other"),
        (database.declare("t", "n INT", "no_such_table"), "no_such_table"),
        (database.declare("t", "n INT", stored, away), "cannot connect"),
    ]:
        said = weir.command("check", "--connect", weir.script(declared + insert), status=1).stderr
        assert words in said.split("\n")[0]


SECRETS = [
    "'password' = 'hun''ter2'",
    "'password' = /* old */ U&'hunter2'",
    "'properties.sasl.jaas.config' = 'Plain required username=\"u\" password=\"hunter2\";'",
    "'login' = 'Plain required password=\"hunter2\";'",
    "'url' = 'jdbc:postgresql://host/db?user=u&password=hun''ter2'",
    "'url' = 'jdbc:sqlserver://host;password=hunter2'",
    "'url' = 'jdbc:sqlserver://host;password={hun;ter2}'",
    "'url' = 'user:hunter2@host'",
    "'url' = 'https://host/blob?sig=hunter2'",
    "'url' = 'https://host/blob?auth=hunter2'",
    "'hosts' = 'one:9092,user:hunter2@two:9092'",
    "'headers.Authorization' = 'Bearer hunter2'",
    "'fs.azure.account.key.store' = 'hunter2'",
    "'url' = 'http://user:hun ter2@host'",
    "'url' = 'jdbc:oracle:thin:user/hunter2@host'",
]


@pytest.mark.parametrize("option", SECRETS)
def test_secrets_are_masked_in_definitions_and_under_errors(weir, option):
    definition = f"CREATE TABLE t (n INT) WITH ({option})"
    shown = weir.run(f"{definition}; SHOW CREATE TABLE t").stdout
    refusal = weir.refusal(f"{definition} ^oops")
    for text in shown, refusal:
        assert "******" in text
        assert "ter2" not in text


def test_a_condition_on_a_column_is_no_secret(weir):
    assert "passengers = 3 AND" in weir.refusal(
        NUMBERS + "SELECT n FROM t WHERE ^passengers = 3 AND TRUE"
    )


def test_a_login_among_the_brokers_is_refused_and_not_shown(weir):
    refusal = weir.run(
        """CREATE TABLE t (n INT) WITH ('connector' = 'kafka', 'topic' = 't', 'format' = 'json',
           'properties.bootstrap.servers' = 'user:hunter2@localhost:1',
           'scan.startup.mode' = 'earliest-offset'); SELECT * FROM t""",
        status=1,
    ).stderr
    assert "'properties.sasl.jaas.config'" in refusal
    assert "hunter2" not in refusal
