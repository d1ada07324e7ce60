"""The json and raw formats on files: layouts, bad input, and what is said about it."""

import json
import random

import pytest

IGNORE = ", 'json.ignore-parse-errors' = 'true'"
EVENTS = [{"id": n, "s": f"水 {n}"} for n in range(3000)]


def table(columns, options="", name="t", path="in.json", form="json"):
    return (
        f"CREATE TABLE {name} ({columns}) WITH "
        f"('connector' = 'filesystem', 'path' = '{path}', 'format' = '{form}'{options});"
    )


def read(weir, content, columns, options="", select="*", form="json", status=0):
    data = content if isinstance(content, bytes) else content.encode()
    (weir.folder / "in.json").write_bytes(data)
    return weir.run(f"{table(columns, options, form=form)} SELECT {select} FROM t;", status=status)


def write(weir, columns, query, options="", form="json", status=0):
    sink = table(columns, options, name="o", path="out", form=form)
    return weir.run(f"{sink} INSERT INTO o {query};", status=status)


def written(weir):
    return b"".join(part.read_bytes() for part in sorted((weir.folder / "out").glob("part-*")))


@pytest.mark.parametrize(
    "content",
    [
        pytest.param("\ufeff" + "\r\n\r\n".join(map(json.dumps, EVENTS)), id="windows"),
        pytest.param(json.dumps(EVENTS), id="array"),
        pytest.param(json.dumps(EVENTS, indent=16, ensure_ascii=False), id="pretty-array"),
        pytest.param("\n".join(json.dumps(e, indent="\t") for e in EVENTS), id="pretty-objects"),
        pytest.param("".join(map(json.dumps, EVENTS)), id="one-line"),
    ],
)
@pytest.mark.parametrize("options", ["", IGNORE], ids=["strict", "lenient"])
def test_every_layout_gives_the_same_rows(weir, content, options):
    result = read(weir, content, "id INT, s STRING", options)
    assert result.rows == [f"+I[{e['id']}, {e['s']}]" for e in EVENTS]
    assert "warning" not in result.stderr


def test_a_wide_table_reads_keys_in_any_order(weir):
    names = [f"sensor_{n}_reading" for n in range(200)]
    shuffle = random.Random(1)
    rows = [
        {name: shuffle.randrange(10**6) for name in shuffle.sample(names, 190)} for _ in range(50)
    ]
    result = read(weir, "\n".join(map(json.dumps, rows)), ", ".join(f"{n} INT" for n in names))
    assert result.rows == [
        f"+I[{', '.join(str(row.get(n, 'null')) for n in names)}]" for row in rows
    ]


@pytest.mark.parametrize(
    "line", ["hello", '{"id":2', '{"id":2,"unread":[1,]}', '{"unread":"\\x","id":2}', "null"]
)
def test_a_broken_record_stops_the_job(weir, line):
    result = read(weir, f'{{"id":1}}\n{line}\n{{"id":3}}\n', "id INT", status=1)
    assert "in.json line 2: invalid JSON" in result.stderr
    assert "json.ignore-parse-errors" in result.stderr
    assert "+I[3]" not in result.rows


@pytest.mark.parametrize(
    ("content", "column", "words"),
    [
        (b'{"v":3000000000}', "INT", "as BIGINT"),
        (b'{"v":3e10}', "INT", "overflows"),
        (b'{"v":1709287200000}', "TIMESTAMP(3)", "TO_TIMESTAMP_LTZ"),
        (b'{"v":"caf\xe9"}', "STRING", "not valid UTF-8"),
        (b'{"v":{"a":[1]}}', "ROW<a ROW<b INT>>", '"v.a"'),
        ('{"v":1}\n'.encode("utf-16"), "INT", "UTF-16"),
    ],
)
def test_a_bad_value_names_its_cause(weir, content, column, words):
    assert words in read(weir, content, f"v {column}", status=1).stderr


def test_values_that_are_not_read_are_not_converted(weir):
    result = read(weir, '{"r":{"a":1,"b":"x"},"c":[]}', "r ROW<a INT, b INT>, c INT", select="r.a")
    assert result.rows == ["+I[1]"]


def test_the_last_duplicate_key_wins(weir):
    line = '{"a":1,"r":{"x":1},"m":{"k":1,"j":2,"k":3},"a":2,"r":{"y":2}}'
    result = read(weir, line, "a INT, r ROW<x INT, y INT>, m MAP<STRING, INT>")
    assert result.rows == ["+I[2, +I[null, 2], {j=2, k=3}]"]


def test_a_container_read_as_text_stays_json(weir):
    result = read(weir, '{"v": [ 1e999, 1.50, -0, {"\\u0061": "\\/"} ]}', "v STRING")
    assert result.rows == ['+I[[1e999,1.5,0,{"a":"/"}]]']


def test_a_missing_field_can_be_an_error(weir):
    options = ", 'json.fail-on-missing-field' = 'true'"
    result = read(weir, '{"a":1,"b":null}\n{"a":1}', "a INT, b INT", options, status=1)
    assert "line 2: the field `b` is missing" in result.stderr


def test_map_keys_must_be_text(weir):
    assert "JSON keys are strings" in read(weir, "", "m MAP<INT, INT>", status=1).stderr


def test_a_null_map_key_fails_or_is_dropped(weir):
    query = "VALUES (MAP[CAST(NULL AS STRING), 1, 'a', 2])"
    assert "map-null-key.mode" in write(weir, "m MAP<STRING, INT>", query, status=1).stderr
    write(weir, "m MAP<STRING, INT>", query, ", 'json.map-null-key.mode' = 'DROP'")
    assert written(weir) == b'{"m":{"a":2}}\n'


def test_raw_lines_lose_their_ends_and_byte_order_mark(weir):
    result = read(weir, "\ufeffa\r\n\nb", "v STRING", select="'<' || v || '>'", form="raw")
    assert result.rows == ["+I[<a>]", "+I[<>]", "+I[<b>]"]


def test_raw_text_that_is_not_utf8_is_reported(weir):
    assert "raw.charset" in read(weir, b"caf\xe9\n", "v STRING", form="raw").stderr


def test_raw_refuses_a_character_that_the_charset_lacks(weir):
    options = ", 'raw.charset' = 'ISO-8859-1'"
    result = write(weir, "v STRING", "VALUES ('中')", options, form="raw", status=1)
    assert "ISO-8859-1 lacks" in result.stderr
