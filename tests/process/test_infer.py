"""`weir infer`. Most tests run the definition that it prints."""

import csv
import gzip
import io
import json
import random
import re
from datetime import datetime, timedelta, timezone

import fastavro
import pytest

from support.avro_values import long
from support.kafka_client import Message, unique
from toolbox.schema_registry import SchemaRegistry

NAMES = ["id", "value", "user", "a b", "größe", "x`y", "it's", "a.b", "2nd", "${x:-y}", "--", "Id"]
WORDS = ["plain", "a,b", "c;d", 'say "hi"', "two\nlines", "中文", "x|y", "'); DROP TABLE t; --"]
START = datetime(2024, 3, 1)
SCALARS = [
    lambda r: r.randint(-(10**18), 10**18),
    lambda r: r.randint(-(10**30), 10**30),
    lambda r: r.randint(-(10**6), 10**6) / 8,
    lambda r: r.random() < 0.5,
    lambda r: r.choice(WORDS),
    lambda r: f"00{r.randint(0, 999)}",
    lambda r: str(START.date() + timedelta(days=r.randint(0, 999))),
    lambda r: str(START + timedelta(seconds=r.randint(0, 10**6))),
]


def infer(weir, source, *options):
    return weir.command("infer", "--name", "t", source, *options).stdout


def read(weir, definition, query="SELECT * FROM t", *flags):
    bounded = "/*+ OPTIONS('scan.bounded.mode' = 'latest-offset') */" * ("'kafka'" in definition)
    result = weir.run(f"{definition}{query} {bounded}", *flags, output="json")
    return [json.loads(row, parse_float=number_of) for row in result.rows]


def number_of(text):
    """A DECIMAL that ends in zeros is written with an exponent."""
    digits, _, exponent = text.partition("E+")
    whole, _, fraction = digits.partition(".")
    return (
        int(whole + fraction) * 10 ** (int(exponent) - len(fraction)) if exponent else float(text)
    )


def write(weir, name, text):
    path = weir.folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    data = text if isinstance(text, bytes) else text.encode()
    path.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    return name


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def random_maker(r, depth):
    """Gives a function that makes values of one random type."""
    kind = r.choice(["scalar"] * 3 + ["row", "array"] * (depth > 0))
    if kind == "row":
        return random_row_maker(r, depth - 1)
    if kind == "array":
        element = random_maker(r, depth - 1)
        return lambda r: [element(r) for _ in range(r.randint(0, 3))]
    return r.choice(SCALARS)


def random_row_maker(r, depth):
    fields = {name: random_maker(r, depth) for name in r.sample(NAMES, r.randint(2, 6))}
    return lambda r: {name: make(r) if r.random() < 0.9 else None for name, make in fields.items()}


@pytest.mark.parametrize("seed", range(15))
def test_random_json_reads_back(weir, seed):
    r = random.Random(seed)
    make = random_row_maker(r, 3)
    records = [make(r) for _ in range(40)]
    text = r.choice([lines(records), json.dumps(records, indent=2)])
    definition = infer(weir, write(weir, r.choice(["data", "data.json.gz"]), text))
    assert "ignore-parse-errors" not in definition
    assert read(weir, definition) == records


@pytest.mark.parametrize("seed", range(15))
def test_random_csv_reads_back(weir, seed):
    r = random.Random(seed)
    makers = [SCALARS[0], *r.choices(SCALARS, k=r.randint(1, 6))]
    rows = [[make(r) for make in makers] for _ in range(40)]
    header = r.sample(NAMES, len(makers)) if seed % 2 else None
    text = io.StringIO()
    csv.writer(text, delimiter=",;\t|\x01~"[seed % 6]).writerows(
        [header, *rows] if header else rows
    )
    got = read(weir, infer(weir, write(weir, r.choice(["a.txt", "a.gz"]), text.getvalue())))
    assert [list(row.values()) for row in got] == rows
    assert list(got[0]) == (header or [f"c{n + 1}" for n in range(len(makers))])


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("1,5;2,5\n3,5;1.234,5\n", [{"c1": 1.5, "c2": 2.5}, {"c1": 3.5, "c2": 1234.5}]),
        ("\ufeffsep=;\na;b\n1;x\n", [{"a": 1, "b": "x"}]),
        ("Sales\n\nday,n\n01/02/2024,n/a\n25/02/2024,2\n",
         [{"day": "2024-02-01", "n": None}, {"day": "2024-02-25", "n": 2}]),
        ("name,city\nann,york\n", [{"name": "ann", "city": "york"}]),
        ("ann,york\nbob,bath\n", [{"c1": "ann", "c2": "york"}, {"c1": "bob", "c2": "bath"}]),
        (",a,a\n0,1,2\n", [{"c1": 0, "a": 1, "a_3": 2}]),
        ("10:00:01\n10:00:02\n10:00:03\n", [{"c1": f"10:00:0{n}"} for n in (1, 2, 3)]),
        ('{"a": 1}\n{"a": "x", "b": {}}\n', [{"a": "1", "b": None}, {"a": "x", "b": {}}]),
        ('{"a": 1}\n{"a": \n{"a": 2}\n', [{"a": 1}, {"a": 2}]),
        ('{"a\\u001b[2J": 1, "": 2, "b": 3}\n', [{"b": 3}]),
    ],
)  # fmt: skip
def test_awkward_samples(weir, text, rows):
    assert read(weir, infer(weir, write(weir, "data", text))) == rows


def test_an_object_keyed_by_data_is_a_map(weir):
    records = [{"by": {f"user{n}": n}} for n in range(100)]
    definition = infer(weir, write(weir, "data", lines(records)))
    assert "`by` MAP<STRING, BIGINT>" in definition
    assert read(weir, definition) == records


def test_a_folder_gives_the_fields_of_all_files_and_its_partitions(weir):
    write(weir, "logs/day=1/a", lines([{"a": 1}]))
    write(weir, "logs/day=2/b", lines([{"b": 2}]))
    rows = sorted(read(weir, infer(weir, "logs")), key=lambda row: row["day"])
    assert rows == [{"a": 1, "b": None, "day": "1"}, {"a": None, "b": 2, "day": "2"}]


def test_a_file_longer_than_the_sample(weir):
    definition = infer(weir, write(weir, "big.csv", "n,text\n" + f"1,{'é' * 501}\n" * 10_000))
    assert "ignore-parse-errors" not in definition
    assert read(weir, definition, "SELECT COUNT(text) AS n FROM t")[-1]["n"] == 10_000


@pytest.mark.parametrize(
    "spell",
    [
        lambda seconds: seconds,
        lambda seconds: seconds + 0.25,
        lambda seconds: seconds * 1000,
        lambda seconds: seconds * 10**6,
        lambda seconds: f"{datetime.fromtimestamp(seconds, timezone.utc):%FT%T}.000001Z",
    ],
)
def test_the_watermark_covers_the_disorder(weir, spell):
    times = [1_700_000_000 + n - 8 * (n % 10 == 9) for n in range(100)]
    records = [
        {"id": 1_700_000_000 + n, "born": f"19{99 - n}-01-01 00:00:00", "at": {"ts": spell(time)}}
        for n, time in enumerate(times)
    ]
    definition = infer(weir, write(weir, "data", lines(records)))
    assert "WATERMARK FOR event_time AS event_time - INTERVAL '10' SECOND" in definition
    query = """SELECT window_start, COUNT(*) AS n
        FROM TUMBLE(TABLE t, DESCRIPTOR(event_time), INTERVAL '1' SECOND)
        GROUP BY window_start, window_end"""
    windows = read(weir, definition, query)
    assert windows[0]["window_start"] == "2023-11-14 22:13:20"
    assert sum(window["n"] for window in windows) == len(times)


def test_debezium_events_give_the_table_that_they_change(weir):
    events = [{"before": None, "after": {"n": 1}, "op": "c"}, {"before": {"n": 1}, "op": "d"}]
    definition = infer(weir, write(weir, "data", lines({"payload": event} for event in events)))
    assert read(weir, definition) == [{"op": "+I", "n": 1}, {"op": "-D", "n": 1}]


AVRO_SCHEMA = {
    "type": "record",
    "name": "Order",
    "fields": [
        {"name": "order", "type": ["null", "long"]},
        {"name": "tags", "type": {"type": "map", "values": {"type": "array", "items": "string"}}},
        {"name": "day", "type": {"type": "int", "logicalType": "date"}},
        {"name": "next", "type": ["null", "Order"]},
    ],
}
AVRO_RECORD = {"order": 7, "tags": {"a": ["b"]}, "day": 1, "next": None}
AVRO_ROW = {"order": 7, "tags": {"a": ["b"]}, "day": "1970-01-02"}


@pytest.mark.parametrize(
    ("other", "amounts"),
    [("01.02.2024", "1,5 1,234"), ("10.0.0.1", "1,5 1,234"), ("3,5 stars", "1.5 1.234")],
)
def test_only_numbers_show_the_decimal_mark(weir, other, amounts):
    text = "other;amount\n" + "".join(f"{other};{amount}\n" for amount in amounts.split())
    definition = infer(weir, write(weir, "t.csv", text))
    assert [row["amount"] for row in read(weir, definition)] == [1.5, 1.234]


def test_an_avro_file_gives_its_schema(weir):
    data = io.BytesIO()
    fastavro.writer(data, AVRO_SCHEMA, [AVRO_RECORD])
    result = weir.command("infer", write(weir, "t.avro", data.getvalue()))
    assert "the field 'next' has no column" in result.stderr
    assert read(weir, result.stdout) == [AVRO_ROW]


def test_an_invalid_avro_schema_gives_valid_columns(weir):
    decimal = {"type": "bytes", "logicalType": "decimal"}
    kinds = [("a", decimal | {"precision": 0}), ("b", decimal | {"precision": 1, "scale": 2})]
    fields = [{"name": name, "type": kind} for name, kind in [*kinds, ("a", "int")]]
    schema = json.dumps({"type": "record", "name": "r", "fields": fields}).encode()
    header = b"Obj\1\2\x16avro.schema" + long(len(schema)) + schema + b"\0" + bytes(16)
    result = weir.command("infer", write(weir, "t.avro", header))
    assert "  a BYTES,\n  b BYTES\n)" in result.stdout


def test_a_registry_gives_the_schema_and_its_login_is_not_printed(weir, kafka):
    with SchemaRegistry(authorization="Bearer hunter2") as registry:
        message = io.BytesIO()
        message.write(b"\0" + registry.register("orders", AVRO_SCHEMA).to_bytes(4, "big"))
        fastavro.schemaless_writer(message, AVRO_SCHEMA, AVRO_RECORD)
        topic = kafka.topic()
        kafka.produce(topic, [message.getvalue()])
        source = f"kafka://{kafka.address}/{topic}"
        assert "add avro-confluent.url=" in weir.command("infer", source, status=1).stderr
        login = [f"avro-confluent.url={registry.url}", "avro-confluent.bearer-auth.token=hunter2"]
        definition = infer(weir, source, *login)
        assert "hunter2" not in definition
        variable = "AVRO_CONFLUENT_BEARER_AUTH_TOKEN=hunter2"
        query = "SELECT `order`, tags, `day` FROM t"
        assert read(weir, definition, query, "--var", variable) == [AVRO_ROW]


def test_a_topic_is_sampled_by_partition_and_nothing_is_committed(weir, kafka):
    topic, group = kafka.topic(2), unique("group")
    times = {0: [9_000_000, 8_997_000], 1: [1000, 2000]}
    messages = [Message({"n": t}, partition=p, timestamp_ms=t) for p in times for t in times[p]]
    kafka.produce(topic, [*messages, Message(None, key="gone")])
    committing = [f"properties.group.id={group}", "properties.enable.auto.commit=true"]
    definition = infer(weir, f"kafka://{kafka.address}/{topic}", *committing)
    assert kafka.committed(group, topic) == {}
    assert re.search(r"METADATA FROM 'timestamp'.*INTERVAL '5' SECOND", definition, re.DOTALL)
    assert sorted(row["n"] for row in read(weir, definition)) == sorted(times[0] + times[1])


def test_a_topic_that_is_empty_or_absent(weir, kafka):
    for topic, words in [(kafka.topic(), "has no records"), (unique("absent"), "does not exist")]:
        assert words in weir.command("infer", f"kafka://{kafka.address}/{topic}", status=1).stderr


@pytest.mark.parametrize(
    ("data", "options", "words"),
    [
        (b"", [], "has no records"),
        (b"{}\n", [], "no json record with a field"),
        (b"PAR1\0\0\1", [], "not JSON, CSV or Avro"),
        (b"caf\xe9,1\n", [], "charset=WINDOWS-1252"),
        (b"a,1\n", ["csv.feld-delimiter=;"], "did you mean 'csv.field-delimiter'"),
        (b"a,1\n", ["format=orc"], "cannot infer"),
    ],
)
def test_refusals(weir, data, options, words):
    result = weir.command("infer", write(weir, "data", data), *options, status=1)
    assert words in result.stderr
    assert result.stdout == ""
