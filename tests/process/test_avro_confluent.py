"""`avro-confluent` and `debezium-avro-confluent`, against Confluent's own serialiser."""

import base64
import json
import ssl

import pytest
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.serialization import SerializationContext

from support.avro_values import RandomShapes, decode, encode, framed, long, record
from support.kafka_client import Message
from support.kafka_tables import BOUNDED, EARLIEST, WHOLE, inserted, table, upsert_table
from support.secure_broker import STORE_PASSWORD, Certificates
from toolbox.apicurio import Apicurio
from toolbox.schema_registry import SchemaRegistry

NUMBERS = record(n="int")
IGNORE = {"ignore-parse-errors": "true"}
TOMBSTONE = Message(None, "key")
BY_TOPIC = {"subject.name.strategy.type": "TOPIC"}


@pytest.fixture
def registry():
    with SchemaRegistry() as server:
        yield server


def confluent(url, options=None, form="avro-confluent", scope=""):
    pairs = {"url": url, **(options or {})}
    return {f"{scope}format": form, **{f"{scope}{form}.{k}": v for k, v in pairs.items()}}


@pytest.fixture(scope="module")
def one_number(kafka):
    """Reads a topic with the number 7 under the schema id 1, or writes to it."""
    topic = kafka.topic()
    kafka.produce(topic, [framed(1, long(7))])

    def script(url, options=None, statement="SELECT n FROM t"):
        return table("t", "n INT", kafka.address, topic, WHOLE, confluent(url, options)) + statement

    return script


def test_round_trip_with_confluents_serialiser_and_a_real_registry(weir, kafka, tmp_path):
    shape = RandomShapes(3).row(25)
    columns, values = shape.sql[len("ROW<") : -1], [shape.make() for _ in range(50)]
    source, sink = kafka.topic(), kafka.topic()
    with Apicurio(tmp_path / "apicurio") as real:
        client = SchemaRegistryClient({"url": real.url})
        write = AvroSerializer(client, json.dumps(shape.schema), conf=BY_TOPIC)
        messages = [write(value, SerializationContext(source, "value")) for value in values]
        kafka.produce(source, [*messages, framed(999, b"")])
        result = weir.run(
            table("t", columns, kafka.address, source, WHOLE, confluent(real.url, IGNORE))
            + table("o", columns, kafka.address, sink, confluent(real.url))
            + "INSERT INTO o SELECT * FROM t"
        )
        assert "names the schema 999, but the registry" in result.stderr
        read, context = AvroDeserializer(client, conf=BY_TOPIC), SerializationContext(sink, "value")
        assert [read(each.value, context) for each in kafka.records(sink)] == values
        assert f"{sink}-value" in client.get_subjects()


# Recorded from Flink 2.2.
FLINK_COLUMNS = """a TINYINT NOT NULL, f FLOAT, s STRING, m DECIMAL(10, 2), dt DATE, t TIME,
  ts TIMESTAMP(3), r ROW<x INT NOT NULL, q ROW<z BIGINT>>, ar ARRAY<ROW<u INT>>,
  ms MULTISET<STRING>"""
FLINK_VALUES = """CAST(1 AS TINYINT), CAST(1.5 AS FLOAT), 'é', -1.28, DATE '2020-01-02',
  TIME '01:02:03', TIMESTAMP '1969-12-31 23:59:59.123', ROW(1, ROW(2)), ARRAY[ROW(1), ROW(2)],
  CAST(NULL AS MULTISET<STRING>)"""
FLINK_BYTES = (
    b"\x02\x02\x00\x00\xc0?\x02\x04\xc3\xa9\x02\x02\x80\x02\xae\x9d\x02\x02\xf0\xbb\xc6\x03"
    b"\x02\xd9\r\x02\x02\x02\x02\x04\x02\x04\x02\x02\x02\x02\x02\x04\x00\x00"
)
FLINK_SCHEMA = (
    '{"type":"record","name":"record","namespace":"org.apache.flink.avro.generated","fields":['
    '{"name":"a","type":"int"},{"name":"f","type":["null","float"],"default":null},'
    '{"name":"s","type":["null","string"],"default":null},{"name":"m","type":["null",'
    '{"type":"bytes","logicalType":"decimal","precision":10,"scale":2}],"default":null},'
    '{"name":"dt","type":["null",{"type":"int","logicalType":"date"}],"default":null},'
    '{"name":"t","type":["null",{"type":"int","logicalType":"time-millis"}],"default":null},'
    '{"name":"ts","type":["null",{"type":"long","logicalType":"timestamp-millis"}],"default":null},'
    '{"name":"r","type":["null",{"type":"record","name":"record_r","fields":['
    '{"name":"x","type":"int"},{"name":"q","type":["null",{"type":"record","name":"record_r_q",'
    '"fields":[{"name":"z","type":["null","long"],"default":null}]}],"default":null}]}],'
    '"default":null},{"name":"ar","type":["null",{"type":"array","items":["null",{"type":"record",'
    '"name":"record_ar","fields":[{"name":"u","type":["null","int"],"default":null}]}]}],'
    '"default":null},{"name":"ms","type":["null",{"type":"map","values":["null","int"]}],'
    '"default":null}]}'
)


def test_the_schema_and_the_bytes_are_flinks(weir, kafka, registry):
    topic = kafka.topic()
    sql = table("t", FLINK_COLUMNS, kafka.address, topic, confluent(registry.url))
    weir.run(f"{sql} INSERT INTO t SELECT {FLINK_VALUES}")
    assert registry.latest(f"{topic}-value") == FLINK_SCHEMA
    assert [each.value for each in kafka.records(topic)] == [framed(1, FLINK_BYTES)]


def test_versions_and_references_are_fetched_once(weir, kafka, registry):
    place = record("geo.Place", city="string")
    registry.register("a/b c", place)
    uses_place = [{"name": "geo.Place", "subject": "a/b c", "version": 1}]
    registry.register("trip", record("Trip", to="geo.Place"), references=uses_place)
    both = [*uses_place, {"name": "Trip", "subject": "trip", "version": 1}]
    old = registry.register("s", record(gone="double", n="int"))
    new = registry.register("s", record(trip="Trip", home="geo.Place", n="long"), references=both)
    topic = kafka.topic()
    kafka.produce(
        topic, [framed(old, bytes(8) + long(1)), TOMBSTONE, framed(new, b"\2x\2y\4")] * 500
    )
    columns = "n BIGINT, home ROW<city STRING, zip INT>"
    sql = table("t", columns, kafka.address, topic, WHOLE, confluent(registry.url))
    assert weir.run(sql + "SELECT * FROM t").rows == ["+I[1, null]", "+I[2, +I[y, null]]"] * 500
    assert [request.path for request in registry.requests] == [
        f"/schemas/ids/{old}",
        f"/schemas/ids/{new}",
        "/subjects/a%2Fb%20c/versions/1",
        "/subjects/trip/versions/1",
    ]


def test_upserts_with_keys_and_tombstones(weir, kafka, registry):
    source, sink = kafka.topic(), kafka.topic()
    key, value = registry.register("k", '"string"'), registry.register("v", NUMBERS)
    a, b = (framed(key, encode("string", name)) for name in "ab")
    kafka.produce(source, [Message(framed(value, b"\2"), a), Message(framed(value, b"\4"), b)])
    kafka.produce(source, [Message(None, a)])
    options = {
        **confluent(registry.url, scope="key."),
        **confluent(None, {"schema-registry.url": registry.url}, scope="value."),
        "value.fields-include": "EXCEPT_KEY",
    }
    sql = upsert_table("t", "id STRING, n INT NOT NULL", kafka.address, source, BOUNDED, options)
    sql += upsert_table("o", "id STRING, n INT NOT NULL", kafka.address, sink, options)
    assert weir.run(sql + "SELECT * FROM t").rows == ["+I[a, 1]", "+I[b, 2]", "-D[a, 1]"]
    weir.run(sql + "INSERT INTO o SELECT * FROM t")
    keys, values = (json.loads(registry.latest(f"{sink}-{part}")) for part in ("key", "value"))
    assert keys["fields"] == [{"name": "id", "type": "string"}]
    assert [
        (decode(keys, each.key[5:])["id"], each.value and decode(values, each.value[5:]))
        for each in kafka.records(sink)
    ] == [("a", {"n": 1}), ("b", {"n": 2}), ("a", None)]


def test_debezium_events(weir, kafka, registry):
    envelope = record(
        "Envelope",
        before=["null", record("Value", n="int", s="string")],
        after=["null", "Value"],
        source=record("Source", db="string"),
        op="string",
    )
    number = registry.register("s", envelope)

    def event(op, before, after):
        rows = {k: n and {"n": n, "s": "x"} for k, n in (("before", before), ("after", after))}
        return framed(number, encode(envelope, {**rows, "source": {"db": "d"}, "op": op}))

    source, sink = kafka.topic(), kafka.topic()
    good = [
        event("r", None, 1),
        event("u", 1, 2),
        TOMBSTONE,
        event("d", 2, None),
        event("c", None, 3),
    ]
    bad = [event("u", None, 4), event("t", None, None), event("?", 5, 5)]
    kafka.produce(source, [*good[:2], *bad, *good[2:]])
    options = confluent(registry.url, IGNORE, "debezium-avro-confluent")
    sql = table("t", "n INT, s STRING", kafka.address, source, WHOLE, options)
    sql += table("o", "n INT, s STRING", kafka.address, sink, WHOLE, options)
    result = weir.run(sql + "SELECT n FROM t")
    assert result.rows == ["+I[1]", "-U[1]", "+U[2]", "-D[2]", "+I[3]"]
    assert "3 records skipped" in result.stderr
    assert 'has no "before"' in result.stderr
    weir.run(sql + "INSERT INTO o SELECT * FROM t")
    assert kafka.records(sink)[0].value == framed(2, b"\2\0\2\2\2\2\2x\2\2c")
    assert weir.run(sql + "SELECT n FROM o").rows == ["+I[1]", "-D[1]", "+I[2]", "-D[2]", "+I[3]"]


def test_bad_records_say_what_they_look_like(weir, kafka, registry):
    good = framed(registry.register("s", NUMBERS), long(1))
    proto = registry.register("p", "syntax = 'proto3';", schemaType="PROTOBUF")
    broken = registry.register("b", record(n="Nothing"))
    text = registry.register("t", '"string"')
    causes = {
        b'{"n": 1}': "it looks like JSON",
        b"\x02\x02": "it looks like plain Avro",
        b"\x00\x02\x06abc": "it looks like plain Avro",
        b"": "is empty",
        b"\0\0": "ends before its schema's id does",
        framed(77, b"\2"): "names the schema 77, but the registry at http://127.0.0.1",
        framed(proto, b"\2"): "it is PROTOBUF, not Avro",
        framed(broken, b"\2"): 'there is no type "Nothing"',
        framed(text, b"\2a"): "is an Avro string, not a record",
        good[:-1]: "end in the middle of a value",
        good + b"\0": "go on for 1 more",
    }
    topic = kafka.topic()
    kafka.produce(topic, [message for bad in causes for message in (bad, good)])
    result = weir.run(
        "CREATE TABLE rejects (reason STRING) WITH ('connector' = 'print', "
        "'standard-error' = 'true', 'print-identifier' = 'rejected');"
        + table(
            "t",
            "n INT, m INT",
            *(kafka.address, topic, WHOLE, confluent(registry.url), {"errors.table": "rejects"}),
        )
        + "SELECT n FROM t"
    )
    assert result.rows == inserted(1) * len(causes)
    reasons = [line for line in result.stderr.splitlines() if line.startswith("rejected>")]
    for reason, cause in zip(reasons, causes.values(), strict=True):
        assert cause in reason


def test_a_registry_that_is_down_is_waited_for(weir, registry, one_number):
    registry.register("s", NUMBERS)
    registry.stop()
    job = weir.start(one_number(registry.url, IGNORE))
    job.wait_for_message("waiting for it")
    registry.forced = 503, b"<html>"
    registry.start()
    job.wait_until(lambda: len(registry.requests) > 1, "more requests")
    registry.forced = None
    result = job.wait()
    assert result.rows == inserted(7)
    assert "skipped" not in result.stderr


@pytest.mark.parametrize("statement", ["SELECT n FROM t", "INSERT INTO t VALUES (1)"])
def test_the_wait_can_be_stopped(weir, registry, one_number, statement):
    registry.forced = 500, {"error_code": 50001, "message": "Error in the backend data store"}
    job = weir.start(one_number(registry.url, IGNORE, statement))
    job.wait_for_message("HTTP status 500; waiting for it")
    assert "stopped while waiting" in job.stop(status=1).stderr


def test_nothing_is_lost_by_a_stop_during_the_wait(weir, kafka, registry):
    first, second = registry.register("s", NUMBERS), registry.register("s", record(n="long"))
    source, sink = kafka.topic(), kafka.topic()
    sql = table("t", "n INT", kafka.address, source, EARLIEST, confluent(registry.url, IGNORE))
    sql += table("o", "n INT", kafka.address, sink) + "INSERT INTO o SELECT n FROM t"
    kafka.produce(source, [framed(first, long(1))])
    job = weir.start(sql)
    kafka.wait_for_records(sink, 1)
    registry.stop()
    kafka.produce(source, [framed(second, long(2))])
    job.wait_for_message("waiting for it")
    assert "the next start resumes" in job.stop().stderr
    registry.start()
    job = weir.start(sql)
    job.wait_until(lambda: '{"n":2}' in kafka.values(sink), "the second row")
    job.stop()


def test_the_next_url_is_tried(weir, registry, one_number):
    registry.register("s", NUMBERS)
    with SchemaRegistry(forced=(502, b"")) as failing:
        assert weir.run(one_number(f"{failing.url}/, {registry.url}")).rows == inserted(7)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((404, {"error_code": 404, "message": "HTTP 404 Not Found"}), "check the URL"),
        ((200, b"<html>"), "check the URL"),
        ((302, b""), "HTTP status 302"),
        ((403, {"error_code": 40301}), "basic-auth.user-info"),
        ((200, bytes(17 << 20)), "16 MB"),
    ],
    ids=range(5),
)
def test_a_wrong_server_is_no_bad_record(weir, registry, one_number, answer, cause):
    registry.forced = answer
    assert cause in weir.run(one_number(registry.url, IGNORE), status=1).stderr


def test_registering(weir, kafka, registry):
    topic = kafka.topic()

    def write(options, status=0):
        sql = table("t", "n INT", kafka.address, topic, confluent(registry.url, options))
        return weir.run(sql + "INSERT INTO t VALUES (1)", status=status).stderr

    schema = record(extra=("string", {"default": "x"}), n=["long", "null"])
    options = {"subject": "../a?b", "schema": json.dumps(schema)}
    looking = {**options, "properties.auto.register.schemas": "false"}
    assert "cannot find the table's schema under the subject '../a?b'" in write(looking, status=1)
    write(options)
    assert registry.requests[-1].path == "/subjects/..%2Fa%3Fb/versions"
    write(looking)
    assert [each.value for each in kafka.records(topic)] == [framed(1, b"\2x\0\2")] * 2
    registry.forced = 409, {"error_code": 409, "message": "Schema is incompatible"}
    assert "409: Schema is incompatible" in write({}, status=1)


SECRET = "h1dden"
BASIC = "Basic " + base64.b64encode(f"me:{SECRET}".encode()).decode()
USER_INFO = {"basic-auth.credentials-source": "USER_INFO", "basic-auth.user-info": f"me:{SECRET}"}


@pytest.mark.parametrize(
    ("header", "login", "options"),
    [
        (BASIC, "", USER_INFO),
        (BASIC, f"me:{SECRET}@", {}),
        (BASIC, "", {"properties.basic.auth.user.info": f"me:{SECRET}"}),
        (BASIC, "", {"properties": f"max.retries:3,basic.auth.user.info:''me:{SECRET}''"}),
        (f"Bearer {SECRET}", "", {"bearer-auth.token": SECRET}),
        (SECRET, "", {"properties.request.header.Authorization": SECRET}),
    ],
)
def test_logins_work_and_stay_secret(weir, registry, one_number, header, login, options):
    registry.register("s", NUMBERS)
    url = registry.url.replace("//", f"//{login}")
    registry.authorization = header
    assert weir.run(one_number(url, options)).rows == inserted(7)
    registry.authorization = "another"
    refused = weir.run(one_number(url, options, "SHOW CREATE TABLE t; SELECT n FROM t"), status=1)
    assert "HTTP status 401" in refused.stderr
    assert "avro-confluent.url" in refused.stdout
    assert SECRET not in refused.stdout + refused.stderr


def test_tls(weir, one_number, tmp_path):
    files = Certificates(tmp_path / "certificates")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=files / "ca.pem")
    # A later version refuses a client after the handshake, and a reset may overtake its alert.
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    context.load_cert_chain(files / "broker.pem", files / "broker.key")
    trust = {
        "ssl.truststore.location": files / "truststore.p12",
        "ssl.truststore.password": STORE_PASSWORD,
    }
    key = {"ssl.keystore.location": files / "client.p12", "ssl.keystore.password": STORE_PASSWORD}
    with SchemaRegistry(tls=context) as registry:
        registry.register("s", NUMBERS)
        in_pem = {"ssl.truststore.location": files / "ca.pem"}
        assert weir.run(one_number(registry.url, in_pem)).rows == inserted(7)
        assert "certificate" in weir.run(one_number(registry.url, IGNORE), status=1).stderr
        context.verify_mode = ssl.CERT_REQUIRED
        assert weir.run(one_number(registry.url, trust | key)).rows == inserted(7)
        assert "ssl.keystore.location" in weir.run(one_number(registry.url, trust), status=1).stderr
        context.load_cert_chain(files / "ca.pem", files / "ca.key")  # Trusted, but of no host.
        assert "host name" in weir.run(one_number(registry.url, trust | key), status=1).stderr


@pytest.mark.parametrize(
    ("url", "options", "cause"),
    [
        (None, {}, "'avro-confluent.url' is required"),
        ("file:///schemas", {}, "must be an http:// or https:// URL"),
        ("127.0.0.1:1", {}, "must be an http:// or https:// URL"),
        ("http://127.0.0.1:1", {"bearer-auth.token": "a\r\nX: y"}, "line break"),
        ("http://127.0.0.1:1", {"basic-auth.credentials-source": "USER_INFO"}, "needs the option"),
        ("http://127.0.0.1:1", {"bearer-auth.credentials-source": "OAUTHBEARER"}, "STATIC_TOKEN"),
        ("http://127.0.0.1:1", {"properties.use.latest.version": "true"}, "cannot be 'true'"),
        ("http://127.0.0.1:1", {"properties.proxy.hots": "x"}, "did you mean 'proxy.host'?"),
        ("http://127.0.0.1:1", {"properties": "basic.auth.user.info:a:b,c"}, "with quotes around"),
        ("http://127.0.0.1:1", {"schema": json.dumps(record(m="int"))}, "no field for `n`"),
    ],
)
def test_refusals(weir, url, options, cause):
    sql = table("t", "n INT", "127.0.0.1:1", "topic", WHOLE, confluent(url, options))
    assert cause in weir.command("check", weir.script(sql + "SELECT n FROM t"), status=1).stderr
