"""The `avro` format, against Apache's own library: values, schema evolution and container files."""

import io
import json
import random
import zlib
from decimal import Decimal

import fastavro
import pytest

from support.avro_values import (
    RandomShapes,
    container,
    decode,
    encode,
    framed,
    logical,
    long,
    record,
    values_in,
)
from support.kafka_client import Message
from support.kafka_tables import WHOLE, table

SYNC = "SET 'table.dml-sync' = 'true';\n"
IGNORE = {"avro.ignore-parse-errors": "true"}
NUMBERS = record(n="long")


def files(name, columns, options=None):
    pairs = {"connector": "filesystem", "path": name, "format": "avro", **(options or {})}
    listed = ", ".join(f"'{key}' = '{value}'" for key, value in pairs.items())
    return f"CREATE TABLE {name} ({columns}) WITH ({listed});\n"


def given(schema):
    return {"avro.schema": json.dumps(schema)}


def read(weir, content, columns, options=None, *flags, status=0, query="SELECT * FROM t"):
    (weir.folder / "t").write_bytes(content)
    return weir.run(files("t", columns, options) + query, *flags, status=status)


def numbers(*blocks, codec="null"):
    return container(NUMBERS, [[{"n": n} for n in block] for block in blocks], codec)


def rows(*values):
    return [f"+I[{value}]" for value in values]


def raw_container(schema, *blocks, codec="null"):
    """Each block is a count and bytes."""
    sync = bytes(range(100, 116))
    meta = {"avro.schema": json.dumps(schema).encode(), "avro.codec": codec.encode()}
    header = b"Obj\x01" + encode({"type": "map", "values": "bytes"}, meta) + sync
    return header + b"".join(long(count) + encode("bytes", data) + sync for count, data in blocks)


def random_table(seed, count=40):
    shapes = RandomShapes(seed)
    shape = shapes.row(12)
    return shape.schema, shape.sql[len("ROW<") : -1], [shape.make() for _ in range(count)]


@pytest.mark.parametrize("seed", range(12))
def test_random_records_come_back_as_they_went_in(weir, seed):
    schema, columns, values = random_table(seed)
    names = random.Random(seed).sample([field["name"] for field in schema["fields"]], 3)
    some = ", ".join(names)
    (weir.folder / "t").write_bytes(container(schema, [values[:7], values[7:]]))
    weir.run(
        SYNC
        + files("t", columns)
        + files("own", columns, {**given(schema), "avro.codec": "null"})
        + files("derived", columns, {"avro.codec": "deflate"})
        + f"""INSERT INTO own SELECT * FROM t; INSERT INTO derived SELECT * FROM t;
              CREATE TABLE few WITH ('connector' = 'filesystem', 'path' = 'few', 'format' = 'avro',
                'avro.codec' = 'null') AS SELECT {some} FROM t;"""
    )
    assert values_in(weir.folder / "own") == values
    assert values_in(weir.folder / "derived") == values
    assert values_in(weir.folder / "few") == [{k: value[k] for k in names} for value in values]


@pytest.mark.parametrize("seed", [20, 21])
def test_messages_are_apaches_bytes_also_by_way_of_json(weir, kafka, seed):
    schema, columns, values = random_table(seed)
    topics = [kafka.topic() for _ in range(3)]
    kafka.produce(topics[0], [Message(None, "key"), *(encode(schema, value) for value in values)])
    sql = SYNC
    for name, topic, encoding in zip("abc", topics, ["binary", "json", "binary"], strict=True):
        options = {"format": "avro", "avro.encoding": encoding, **given(schema)}
        sql += table(name, columns, kafka.address, topic, WHOLE, options)
    weir.run(sql + "INSERT INTO b SELECT * FROM a; INSERT INTO c SELECT * FROM b;")
    assert [decode(schema, each.value) for each in kafka.records(topics[2])] == values


def test_the_json_encoding_is_flinks(weir, kafka):
    topic = kafka.topic()
    columns = "a INT NOT NULL, d DOUBLE, s STRING, y BYTES, r ROW<x ARRAY<INT>>, m MAP<STRING, INT>"
    sql = table("t", columns, kafka.address, topic, {"format": "avro", "avro.encoding": "json"})
    weir.run(f"""{sql} INSERT INTO t SELECT 1, CAST('NaN' AS DOUBLE), 'é"😀', x'00ff',
                 ROW(ARRAY[2]), CAST(NULL AS MAP<STRING, INT>)""")
    assert kafka.values(topic) == [
        r'{"a":1,"d":{"double":"NaN"},"s":{"string":"é\"\uD83D\uDE00"},"y":{"bytes":"\u0000ÿ"},'
        '"r":{"org.apache.flink.avro.generated.record_r":{"x":{"array":[{"int":2}]}}},"m":null}'
    ]


def test_a_bad_message_says_what_it_looks_like(weir, kafka):
    topic, schema = kafka.topic(), record(a=["null", "int"], b=["null", "string"])
    good = encode(schema, {"a": 1, "b": "x"})
    kafka.produce(topic, [good, '{"a": 1}', framed(7, good), good + b"\x02", good])

    def run(options, status=0):
        sql = table(
            "t", "a INT, b STRING", kafka.address, topic, WHOLE, {"format": "avro"}, options
        )
        return weir.run(sql + "SELECT * FROM t", status=status)

    stopped = run({}, status=1)
    assert stopped.rows == rows("1, x")
    assert "offset 1" in stopped.stderr
    assert "it looks like JSON" in stopped.stderr
    skipped = run(IGNORE)
    assert skipped.rows == rows("1, x", "1, x")
    assert "3 records skipped" in skipped.stderr
    assert "the format 'avro-confluent'" in skipped.stderr
    assert run({**IGNORE, "avro.allow-trailing-bytes": "true"}).rows.count("+I[1, x]") == 3


@pytest.mark.threads
def test_mutated_messages_never_affect_their_neighbours(weir, kafka):
    schema, columns, values = random_table(30)
    schema["fields"].insert(0, {"name": "n", "type": "long"})
    chance, messages = random.Random(1), []
    for n in range(1500):
        whole = (
            encode(schema, {"n": 1, **chance.choice(values)}) if n < 40 else messages[n % 40 * 2]
        )
        broken = bytearray(whole[: chance.choice([None, chance.randint(2, len(whole))])])
        for _ in range(chance.randrange(4)):
            broken[chance.randrange(1, len(broken))] = chance.choice([0, 1, 0x7F, 0xFF, 0xFE, 4])
        messages += [whole, long(2) + bytes(broken[1:])]
    topic = kafka.topic()
    kafka.produce(topic, messages)
    options = {"format": "avro", **given(schema), **IGNORE}
    sql = table("t", f"n INT, {columns}", kafka.address, topic, WHOLE, options)
    result = weir.run(sql + "SELECT * FROM t", output="json")
    sound = [row for row in result.rows if row.startswith('{"n":1,')]
    assert sound == [sound[n % 40] for n in range(1500)]
    assert "records skipped" in result.stderr
    workers = ["-D", "parallelism.default=3", "-D", "weir.piece-size=64"]
    assert weir.run(sql + "SELECT * FROM t", *workers, output="json").rows == result.rows


ENUM = {"type": "enum", "name": "E", "symbols": ["A", "B"]}
MONEY = logical("bytes", "decimal", precision=9, scale=3)
MICROS = {"type": "long", "connect.name": "io.debezium.time.MicroTimestamp"}
CONVERSIONS = [
    ("int", long(-3), "BIGINT", "-3"),
    ("int", long(3), "DOUBLE", "3.0"),
    ("long", long(3), "FLOAT", "3.0"),
    ("long", long(3), "INT", "3"),
    ("float", encode("float", 1.5), "DOUBLE", "1.5"),
    ("bytes", encode("string", "é"), "STRING", "é"),
    ("string", encode("string", "a"), "BYTES", "[97]"),
    (ENUM, long(1), "STRING", "B"),
    (["string", "null", "int", "long"], long(2) + long(5), "BIGINT", "5"),
    (["string", "null", "int", "long"], long(1), "BIGINT", "null"),
    (MONEY, encode(MONEY, Decimal("-1.235")), "DECIMAL(5, 2)", "-1.24"),
    ("bytes", encode("bytes", b"\x7b"), "DECIMAL(5, 2)", "1.23"),
    (logical("long", "timestamp-micros"), long(-1), "TIMESTAMP(3)", "1969-12-31T23:59:59.999"),
    (logical("long", "timestamp-nanos"), long(7), "TIMESTAMP(9)", "1970-01-01T00:00:00.000000007"),
    (logical("long", "timestamp-millis"), long(1500), "BIGINT", "1500"),
    (MICROS, long(1_500_000), "TIMESTAMP(3)", "1970-01-01T00:00:01.500"),
    (logical("long", "time-micros"), long(61_000_000), "TIME", "00:01:01"),
    (logical("string", "uuid"), encode("string", "0-0"), "STRING", "0-0"),
    ({"type": "array", "items": "int"}, b"\x03\x04\x02\x04\x02\x06\x00", "ARRAY<INT>", "[1, 2, 3]"),
    ({"type": "map", "values": "int"}, b"\x04\x02k\x02\x02k\x04\x00", "MAP<STRING, INT>", "{k=2}"),
    ({"type": "map", "values": "int"}, b"\x02\x02k\x04\x00", "MULTISET<STRING>", "{k=2}"),
]


def test_conversions(weir):
    kinds, values, types, shown = zip(*CONVERSIONS, strict=True)
    schema = record(**{f"c{n}": kind for n, kind in enumerate(kinds)})
    columns = ", ".join(f"c{n} {kind}" for n, kind in enumerate(types))
    result = read(weir, raw_container(schema, (1, b"".join(values))), columns)
    assert result.rows == rows(", ".join(shown))


@pytest.mark.parametrize(
    ("kind", "value", "column", "cause"),
    [
        ("string", b"\x02a", "INT", "`c` is declared INT, but the record holds an Avro string"),
        (logical("int", "date"), b"\x02", "TIMESTAMP(3)", "holds an Avro date"),
        ("int", long(300), "TINYINT", "`c` cannot hold 300, being TINYINT"),
        ("long", long(1 << 40), "INT", "'weir.on-overflow'"),
        (logical("int", "time-millis"), long(-1), "TIME", "cannot hold -1"),
        (MONEY, encode("bytes", b"\x7f" * 20), "DECIMAL(5, 2)", "overflows DECIMAL(5, 2)"),
        ("string", b"\x02\xff", "STRING", "`c` is not valid UTF-8"),
    ],
)
def test_a_value_that_does_not_fit(weir, kind, value, column, cause):
    content = raw_container(record(c=["null", kind], n="int"), (2, b"\0\2\2" + value + b"\4"))
    stopped = read(weir, content, f"c {column}, n INT", status=1)
    assert stopped.rows == rows("null, 1")
    assert "t record 2: " in stopped.stderr
    assert cause in stopped.stderr
    assert read(weir, content, f"c {column}, n INT", IGNORE).rows == rows("null, 1", "null, 2")
    assert read(weir, content, f"c {column}, n INT", query="SELECT n FROM t").rows == rows(1, 2)


def test_each_file_has_its_own_schema(weir):
    versions = [
        (record(gone="string", n="int", old="string"), {"gone": "x", "n": 1, "old": "a"}),
        (record(e=ENUM, new="string", n="long", d="int"), {"e": "B", "new": "b", "n": 2, "d": 5}),
    ]
    (weir.folder / "t").mkdir()
    for number, (schema, value) in enumerate(versions):
        (weir.folder / f"t/{number}").write_bytes(container(schema, [[value]]))
    declared = record(
        n="long",
        new=("string", {"aliases": ["old"]}),
        d=(["int", "null"], {"default": 9}),
        e=({**ENUM, "symbols": ["A", "Z"], "default": "Z"}, {"default": "A"}),
    )

    def run(columns, options=None, status=0):
        return weir.run(files("t", columns, options) + "SELECT * FROM t", status=status)

    columns = "n BIGINT, `new` STRING, d INT, e STRING"
    assert sorted(run(columns).rows) == rows("1, null, null, null", "2, b, 5, B")
    assert sorted(run(columns, given(declared)).rows) == rows("1, a, 9, A", "2, b, 5, Z")
    assert "`d` is NULL, since the Avro record R has no such field" in run(columns).stderr
    assert "has no such field" in run("n INT, d INT NOT NULL", status=1).stderr
    assert "did you mean `gone`?" in run("n INT, Gone STRING").stderr


LINKED = record("Node", n="int", next=["null", "Node"])


def test_a_recursive_schema_is_read_as_deep_as_the_table_goes(weir):
    content = raw_container(LINKED, (1, b"\2\2" * 400 + b"\2\0"))
    assert read(weir, content, "n INT, `next` ROW<n INT>").rows == rows("1, +I[1]")


def doubling(depth):
    """2 ** depth nulls, which are also its default."""
    if not depth:
        return record("D0", a=("null", {"default": None}))
    default = {"default": {}}
    return record(f"D{depth}", a=(doubling(depth - 1), default), b=(f"D{depth - 1}", default))


@pytest.mark.parametrize(
    ("kind", "value", "column", "cause"),
    [
        ("string", long(1 << 60), "STRING", "end in the middle of a value"),
        ("string", long(-1), "STRING", "a negative length"),
        ("long", b"\xff" * 11, "BIGINT", "more than 64 bits"),
        ("boolean", b"\x02", "BOOLEAN", "a boolean above 1"),
        (ENUM, long(2), "STRING", "a symbol that their enum lacks"),
        (["null", "int"], long(2), "INT", "a branch that their union lacks"),
        ({"type": "array", "items": "int"}, long(1 << 40), "ARRAY<INT>", "end in the middle"),
        ({"type": "array", "items": "null"}, long(1 << 40), "ARRAY<INT>", "take no space"),
        (LINKED, b"\2\2" * 100_000, "ROW<n INT>", "nested more than 500 deep"),
        (record("Loop", next="Loop"), b"\0", "ROW<n INT>", "nested more than 500 deep"),
        (record("Many", all=doubling(80), n="int"), b"\x80", "ROW<n INT>", "end in the middle"),
    ],
    ids=range(11),
)
def test_bytes_that_are_no_record(weir, kind, value, column, cause):
    content = raw_container(record(c=kind), (1, value))
    assert cause in read(weir, content, f"c {column}", status=1).stderr


@pytest.mark.parametrize("codec", ["null", "deflate", "snappy", "bzip2", "xz", "zstandard"])
def test_codecs(weir, codec):
    values = [{"n": n * n} for n in range(40_000)]
    with (weir.folder / "t").open("wb") as out:
        fastavro.writer(out, NUMBERS, values, codec=codec, sync_interval=100_000)
    chosen = {} if codec == "snappy" else {"avro.codec": codec}
    sink = files("o", "n BIGINT", {**chosen, "sink.rolling-policy.file-size": "50kb"})
    weir.run(files("t", "n BIGINT") + sink + "INSERT INTO o SELECT * FROM t")
    found = []
    for part in sorted((weir.folder / "o").glob("part-*")):
        with part.open("rb") as source:
            reader = fastavro.reader(source)
            assert reader.codec == codec
            found += reader
    assert found == values

    content = bytearray((weir.folder / "t").read_bytes())
    chance = random.Random(codec)
    for _ in range(3):
        content[chance.randrange(200, len(content) // 2)] ^= 0xFF
    assert read(weir, content, "n BIGINT", IGNORE).rows[-1] == f"+I[{39_999**2}]"


def test_damage_costs_one_block(weir):
    blocks = numbers([1, 2], [3, 4], [5, 6])
    size = 2 + 2 + 16
    header = len(blocks) - 3 * size
    wrong_size = blocks[: header + size + 1] + b"\x7e" + blocks[header + size + 2 :]
    stopped = read(weir, wrong_size, "n INT", status=1)
    assert stopped.rows == rows(1, 2)
    assert "t record 3: a block is damaged" in stopped.stderr
    assert read(weir, wrong_size, "n INT", IGNORE).rows == rows(1, 2, 5, 6)
    cut = read(weir, blocks[:-5], "n INT", status=1)
    assert cut.rows == rows(1, 2, 3, 4)
    assert "the file ends in the middle of a block" in cut.stderr


def test_a_damaged_block_makes_up_no_rows(weir):
    """A flipped bit splits 200 into two numbers, which shows only at the block's end."""
    content = numbers([1], [2, 200, 3], [4])
    assert content.count(b"\x04\x90\x03\x06") == 1
    damaged = content.replace(b"\x04\x90\x03\x06", b"\x04\x10\x03\x06")
    result = read(weir, damaged, "n INT", IGNORE)
    assert result.rows == rows(1, 4)
    assert "a block of 3 records cannot be read" in result.stderr


def test_a_block_may_hold_its_own_marker_and_arrive_in_parts(weir):
    content = io.BytesIO()
    zeros = [{"n": 0}] * 300_000
    fastavro.writer(content, NUMBERS, zeros, sync_marker=bytes(16), sync_interval=1 << 22)
    assert len(read(weir, content.getvalue(), "n INT").rows) == len(zeros)


def test_a_block_may_not_grow_without_bound(weir):
    packer = zlib.compressobj(1, wbits=-15)
    megabyte = packer.compress(bytes(1 << 20)) + packer.flush(zlib.Z_FULL_FLUSH)
    bomb = megabyte * 257 + packer.flush()
    content = raw_container(NUMBERS, (1, bomb), codec="deflate")
    assert "larger than 256 MB" in read(weir, content, "n INT", status=1).stderr


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"n": 1}\n', "looks like JSON"),
        (numbers([1])[:30], "its header is cut short"),
        (raw_container(NUMBERS, codec="lz4"), "its codec 'lz4' is unknown"),
        (raw_container(record(n="Nothing")), 'there is no type "Nothing"'),
    ],
    ids=range(4),
)
def test_a_file_that_is_no_container(weir, content, cause):
    stderr = read(weir, content, "n INT", IGNORE, status=1).stderr
    assert "cannot read t as an Avro file" in stderr
    assert cause in stderr


def test_bad_records_of_a_file_go_to_the_errors_table(weir):
    rejects = """CREATE TABLE rejects (source_position BIGINT, record BYTES)
                 WITH ('connector' = 'print', 'print-identifier' = 'rejected');"""
    query = rejects + "SELECT 6 / n FROM t"
    options = {"errors.table": "rejects"}
    result = read(weir, numbers([1, 200, 0], [3]), "n TINYINT", options, query=query)
    letters = ["rejected> +I[2, [-112, 3]]", "rejected> +I[3, [0]]"]
    assert sorted(result.rows) == rows(2, 6) + letters


def test_a_job_resumes_in_the_middle_of_a_file(weir):
    """The first run fails at a record that the second takes, after many checkpoints."""
    count = 3000
    (weir.folder / "t").write_bytes(numbers(*([n] for n in range(count)), [1 << 40]))
    sql = "SET 'execution.checkpointing.interval' = '1 ms'; SET 'weir.batch-size' = '1';"
    sink = files("o", "n BIGINT", {"avro.codec": "deflate"}) + "INSERT INTO o SELECT * FROM t"
    weir.run(sql + files("t", "n INT") + sink, status=1)
    assert "resum" in weir.run(sql + files("t", "n BIGINT") + sink).stderr
    assert [value["n"] for value in values_in(weir.folder / "o")] == [*range(count), 1 << 40]


@pytest.mark.parametrize(
    ("columns", "options", "cause"),
    [
        ("m MAP<INT, INT>", {}, "declare the keys as STRING"),
        ("`a b` INT", {}, 'Avro does not allow the name "a b"'),
        ("n INT", {"avro.codec": "lz4"}, "'avro.codec' must be"),
        ("n INT", {"avro.schema": "{"}, "cannot use 'avro.schema': it is not JSON"),
        ("m INT", given(NUMBERS), "has no field for `m`"),
        ("n STRING", given(NUMBERS), "which an Avro long cannot hold"),
        ("n INT", given(record(n="int", m="int")), "the field m has no column and no default"),
        ("n INT", given(record(n="int", m=(doubling(80), {"default": {}}))), "than 100000 values"),
        ("n INT", {"format": "avro-confluent", "avro-confluent.url": "http://x"}, "not files"),
    ],
)
def test_refusals(weir, columns, options, cause):
    source = f"CREATE TABLE t ({columns}) WITH ('connector' = 'datagen', 'number-of-rows' = '1');"
    sql = source + files("o", columns, options) + "INSERT INTO o SELECT * FROM t"
    assert cause in weir.command("check", weir.script(sql), status=1).stderr


@pytest.mark.parametrize(
    ("kind", "column", "value", "cause"),
    [
        ("int", "INT", "CAST(NULL AS INT)", "`c` has a NULL"),
        ("int", "BIGINT", "3000000000", "out of range"),
        (ENUM, "STRING", "'C'", "'C', which the Avro enum E lacks"),
        ({"type": "fixed", "name": "F", "size": 2}, "BYTES", "x'00'", "of another size"),
    ],
)
def test_a_value_that_the_given_schema_cannot_hold(weir, kind, column, value, cause):
    sql = files("o", f"c {column}", given(record(c=kind))) + f"INSERT INTO o SELECT {value}"
    assert cause in weir.run(sql, status=1).stderr
