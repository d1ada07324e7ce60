"""Functions: the example of every registry row, and what conformance cases cannot show."""

import json
import random
import re

import pytest


def cells(line):
    parts = re.split(r"(?<!\\)\|", line)[1:-1]
    return [part.strip().strip("`").replace("\\|", "|") for part in parts]


def select(expression, value="'x'"):
    """The expression over one row, in which `v` is not a constant."""
    return f"SELECT {expression} FROM (VALUES ({value}, 1), ({value}, 2)) AS t(v, n) WHERE n = 1;"


def table_rows(text):
    return [cells(line) for line in text.splitlines() if line.startswith("| `")]


@pytest.fixture
def reference(weir):
    """The parts of the page: scalar functions, aggregates and the functions of OVER."""
    return re.split("## Aggregates|## Functions of OVER", weir.command("help", "functions").stdout)


def test_every_example_gives_its_result(weir, reference):
    rows = table_rows(reference[0])
    assert len(rows) > 150
    # No constant expression can show this one.
    rows = [row for row in rows if not row[0].startswith("CURRENT_WATERMARK")]
    script = "".join(f"SELECT COALESCE(CAST(({row[2]}) AS STRING), 'NULL');\n" for row in rows)
    got = weir.run("SET 'table.local-time-zone' = 'UTC';\n" + script).rows
    assert list(zip([row[2] for row in rows], got, strict=True)) == [
        (row[2], f"+I[{row[3]}]") for row in rows
    ]


@pytest.mark.parametrize(("part", "order"), [(1, ""), (2, "ORDER BY s")], ids=["aggregate", "over"])
def test_every_example_with_a_table_gives_its_result(weir, reference, part, order):
    table = re.search(r"`(\(VALUES .*)`", reference[1])[1]
    rows = table_rows(reference[part])
    assert len(rows) >= 8
    for *_, example, result in rows:
        query = f"SELECT COALESCE(CAST({example} AS STRING), 'NULL') FROM {table} {order};"
        got = weir.run(f"SET 'execution.runtime-mode' = 'batch';\n{query}").rows
        assert ", ".join(row[3:-1] for row in got) == result, example


@pytest.mark.parametrize(
    ("expression", "value", "result"),
    [
        ("v LIKE 'a_b'", "'a' || CHR(10) || 'b'", "true"),
        ("LPAD(v, 3, '😀')", "'😀a'", "😀😀a"),
        ("ASCII(v)", "'中'", "20013"),
        ("REGEXP(v, '')", "'a'", "true"),
        ("REGEXP_INSTR(v, 'a')", "'😀a'", "2"),
        ("v IS JSON", "'{} x'", "false"),
        ("JSON_QUOTE(v)", "'😀'", r'"\ud83d\ude00"'),
        ("JSON_VALUE(v, '$.n' RETURNING BIGINT)", """'{"n": "4294967296"}'""", "4294967296"),
        ("JSON_QUERY(v, '$[?(@.b)]')", """'[{"a": 1}, {"b": 2}]'""", '[{"b":2}]'),
        ("ROUND(v, n)", "12.55", "12.60"),
        ("MAP['a', 1, v, 2]", "'a'", "{a=2}"),
        ("CAST(v AS FLOAT) + 0.25e0", "16777216", "1.677721625E7"),
        ("CAST(v AS DECIMAL(38, 0)) > CAST(0.5 AS DECIMAL(38, 38))", "99", "true"),
    ],
)
def test_answers_that_flink_gets_wrong_or_refuses(weir, expression, value, result):
    assert weir.run(select(expression, value)).rows == [f"+I[{result}]"]


@pytest.mark.parametrize(
    ("expression", "value", "message"),
    [
        ("v * 1000", "1709164800", "1709164800 * 1000 overflows INT"),
        ("ABS(v)", "-2147483648", "ABS(-2147483648) overflows INT"),
        ("ROUND(v, -1)", "2147483647", "ROUND(2147483647, -1) overflows INT"),
        ("CAST(v AS DECIMAL(38, 0)) * 1" + "0" * 37, "10", "overflows DECIMAL(38, 0)"),
        ("1.5 / v", "0", "division by zero"),
        ("REPEAT(v, 2000000000)", "'x'", "longer than 64 MiB"),
        ("LPAD(v, 2000000000, 'y')", "'x'", "longer than 64 MiB"),
        ("REPLACE(REPEAT(v, 99999), v, REPEAT(v, 99999))", "'x'", "longer than 64 MiB"),
        ("REGEXP(REPEAT(v, 60) || '!', '^(a|aa)+$')", "'a'", "backtracks too much"),
        ("FROM_BASE64(v)", "'a!'", '"a!" is not Base64'),
        ("JSON_VALUE(v, '$.a' ERROR ON ERROR)", "'{'", "it is not JSON"),
        ("ELEMENT(ARRAY[v, v])", "1", "at most one element"),
    ],
)
def test_a_bad_value_stops_the_job_only_where_it_counts(weir, expression, value, message):
    assert message in weir.run(select(expression, value), status=1).stderr
    guarded = f"CASE WHEN n = 2 THEN CAST({expression} AS STRING) ELSE 'spared' END"
    assert weir.run(select(guarded, value)).rows == ["+I[spared]"]


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("v = 1", "CAST(v AS INT)"),
        ("LPAD(n, 3, '0')", "CAST(n AS STRING)"),
        ("SUBSTRNG(v, 1)", "did you mean SUBSTRING?"),
        ("ARRAY[v][0]", "the first element is [1]"),
        ("v LIKE 'a!b' ESCAPE '!'", "must be followed by"),
        ("ENCODE(v, 'UTF-9')", "not a known character set"),
        ("REGEXP(v, '(?<=a+)b')", "cannot run the regular expression"),
        ("JSON_QUERY(v, '$.a.sum()')", "a function other than length()"),
    ],
)
def test_a_mistake_is_found_before_any_row(weir, expression, message):
    assert message in weir.command("check", "-e", select(expression), status=1).stderr


def test_a_long_subject_does_not_exhaust_the_stack(weir):
    assert weir.run(select("REGEXP(REPEAT(v, 100000), '^(a|b)*$')", "'ab'")).rows == ["+I[true]"]


def test_a_regular_expression_reads_bad_bytes_as_replacement_characters(weir):
    expression = r"REGEXP_REPLACE(CAST(v AS STRING), '^\S\S', '<')"
    assert weir.run(select(expression, "x'ffc3a941ff'")).rows == ["+I[<A\ufffd]"]


def computed(weir, tmp_path, expressions, columns, rows):
    """The expressions' values for each row, as one JSON array."""
    names = [column.split()[0] for column in columns]
    path = tmp_path / "rows.json"
    path.write_text("".join(json.dumps(dict(zip(names, row, strict=True))) + "\n" for row in rows))
    script = f"""SET 'parallelism.default' = '1';
        CREATE TABLE t ({", ".join(columns)})
        WITH ('connector' = 'filesystem', 'path' = '{path}', 'format' = 'json');
        SELECT JSON_ARRAY({expressions} NULL ON NULL) FROM t;"""
    return [json.loads(row[3:-1]) for row in weir.run(script).rows]


def test_sets_of_characters_that_change_from_row_to_row(weir, tmp_path):
    draw = random.Random(1)
    alphabet = "ab é😀" + "".join(map(chr, range(0x4E00, 0x4E28)))

    def text():
        return "".join(draw.choices(alphabet[: draw.choice([3, 6, 45])], k=draw.randrange(40)))

    def translated(s, old, new):
        return "".join(new[old.index(c) :][:1] if c in old else c for c in s)

    rows = [(text(), text(), text()) for _ in range(300)]
    expressions = "TRANSLATE(s, a, b), BTRIM(s, a), LTRIM(s, a), RTRIM(s, a)"
    assert computed(weir, tmp_path, expressions, ["s STRING", "a STRING", "b STRING"], rows) == [
        [translated(s, a, b), s.strip(a), s.lstrip(a), s.rstrip(a)] for s, a, b in rows
    ]


def test_occurrences_that_overlap_are_counted_from_either_end(weir, tmp_path):
    draw = random.Random(2)
    rows, expected = [], []
    for _ in range(500):
        unit = "".join(draw.choices("abé", k=draw.randint(1, 4)))
        s = "".join(unit * draw.randrange(50) + draw.choice("abé") for _ in range(3))
        needle, nth = (unit * 50)[: draw.randint(1, 50)], draw.randint(1, 30)
        places = [i + 1 for i in range(len(s)) if s.startswith(needle, i)]
        rows.append((s, needle, nth))
        expected.append([places[nth - 1], places[-nth]] if nth <= len(places) else [0, 0])
    expressions = "INSTR(s, a, 1, n), INSTR(s, a, -1, n)"
    assert (
        computed(weir, tmp_path, expressions, ["s STRING", "a STRING", "n INT"], rows) == expected
    )


def test_operands_from_the_root_are_those_of_each_document(weir, tmp_path):
    rows = [(json.dumps({"a": [1, 2, 3], "low": [n], "high": n + 1}),) for n in range(4)]
    path = "$.a[?(@ >= $.low[0] && @ <= $.high && !$.none)]"
    assert computed(weir, tmp_path, f"JSON_QUERY(s, '{path}')", ["s STRING"], rows) == [
        [found] for found in ["[1]", "[1,2]", "[2,3]", "[3]"]
    ]


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("CHAR_LENGTH(TRANSLATE(v, REPEAT('ü', 200000) || 'é', REPEAT('x', 200001)))", "200000"),
        ("BTRIM(v || 'x' || v, REPEAT('ü', 200000) || 'é')", "x"),
        ("INSTR(v, LEFT(v, 100000), 1, 100001)", "100001"),
        ("INSTR(v, LEFT(v, 100000), -1, 100001)", "1"),
        ("INSTR(v, LEFT(v, 100000) || 'x', -1)", "0"),
        (
            "JSON_QUERY('[' || REPLACE(v, 'é', '0,') || '1]', '$[?(@ == $[-1])]')",
            "[1]",
        ),
    ],
)
def test_two_long_arguments(weir, expression, result):
    assert weir.run(select(expression, "REPEAT('é', 200000)")).rows == [f"+I[{result}]"]
