"""The samples in examples/, saved as people and spreadsheets save them.

Each way gives the clean file's rows, or a message that names the cause.
"""

import csv
import gzip
import io
import json
import re
from datetime import datetime

import pytest

from toolbox.cache import ROOT

ORDERS = """id INT, customer STRING, quantity INT, amount DECIMAL(12, 2), paid BOOLEAN, due DATE,
  placed TIMESTAMP(0)"""
SAMPLES = {
    "sensors.csv": "id STRING, at_s BIGINT, temperature DOUBLE",
    "orders.csv": ORDERS,
    "orders.json": ORDERS,
}
NUMBER = r"-?\d+(\.\d+)?"
DATE = r"\d{4}-\d\d-\d\d"


def text_of(sample):
    return (ROOT / "examples" / sample).read_text(encoding="utf-8")


def read(weir, sample, content, options="", *flags, status=0):
    (weir.folder / sample).write_bytes(content if isinstance(content, bytes) else content.encode())
    sql = f"""CREATE TABLE t ({SAMPLES[sample]}) WITH ('connector' = 'filesystem',
      'path' = '{sample}', 'format' = '{sample.split(".")[1]}' {options and ", " + options});
      SELECT * FROM t"""
    return weir.run(sql, *flags, status=status)


def clean_rows(weir, sample):
    result = read(weir, sample, text_of(sample))
    assert len(result.rows) >= 5
    assert "warning" not in result.stderr
    return result.rows


def saved(sample, *changes, **dialect):
    """The sample with each change made to the text of each value."""

    def changed(value):
        for change in changes:
            value = change(value)
        return value

    if sample.endswith(".json"):
        records = [json.loads(line, parse_float=str) for line in text_of(sample).splitlines()]
        return "".join(
            json.dumps({key: changed(str(value)) for key, value in record.items()}) + "\n"
            for record in records
        )
    out = io.StringIO()
    rows = csv.reader(io.StringIO(text_of(sample)))
    csv.writer(out, lineterminator="\n", **dialect).writerows(map(changed, row) for row in rows)
    return out.getvalue()


def numbers(group="", point=".", negative="-{}"):
    def change(value):
        if not re.fullmatch(NUMBER, value):
            return value
        whole, dot, fraction = value.lstrip("-").partition(".")
        text = f"{int(whole):,}".replace(",", group) + dot.replace(".", point) + fraction
        return negative.format(text) if value.startswith("-") else text

    return change


def dates(pattern):
    return lambda value: re.sub(
        DATE, lambda found: datetime.fromisoformat(found[0]).strftime(pattern), value
    )


def replaced(pattern, text):
    return lambda value: re.sub(f"^({pattern})$", text, value)


def objects(sample):
    return [json.loads(line) for line in text_of(sample).splitlines()]


ANY_FORMAT = {
    "byte order mark": lambda s: "\ufeff" + text_of(s),
    "CRLF": lambda s: text_of(s).replace("\n", "\r\n"),
    "CR": lambda s: text_of(s).replace("\n", "\r"),
    "no final newline": lambda s: text_of(s).rstrip(),
    "blank lines": lambda s: "\n" + text_of(s).replace("\n", "\n\n  \n"),
    "whole numbers with a point": lambda s: saved(s, replaced(r"\d+", r"\1.0")),
    "decimal commas": lambda s: saved(s, numbers(point=",")),
    "thousands spaces": lambda s: saved(s, numbers("\u00a0", ",")),
    "thousands apostrophes": lambda s: saved(s, numbers("'")),
    "typographic minus": lambda s: saved(s, numbers(negative="\u2212{}")),
    "negatives in brackets": lambda s: saved(s, numbers(negative="({})")),
    "capital booleans": lambda s: saved(s, replaced("[Tt]rue", "TRUE")),
    "dotted dates": lambda s: saved(s, dates("%d.%m.%Y")),
    "year first with slashes": lambda s: saved(s, dates("%Y/%m/%d")),
    "month names": lambda s: saved(s, dates("%b %d, %Y")),
}
CSV_ONLY = {
    "semicolons": lambda s: saved(s, numbers(point=","), delimiter=";"),
    "tabs": lambda s: saved(s, delimiter="\t"),
    "bars": lambda s: saved(s, delimiter="|"),
    "separator line": lambda s: "sep=;\n" + saved(s, delimiter=";"),
    "all quoted": lambda s: saved(s, quoting=csv.QUOTE_ALL),
    "a delimiter after each row": lambda s: text_of(s).replace("\n", ",\n"),
    "thousands commas": lambda s: saved(s, numbers(",")),
    "thousands points": lambda s: saved(s, numbers(".", ","), delimiter=";"),
    "yes and no": lambda s: saved(s, replaced("true", "Yes"), replaced("false", "no")),
}
ONE_SAMPLE = {
    "header": ("sensors.csv", lambda s: "ID,At s,Temperature\n" + text_of(s)),
    "title": ("orders.csv", lambda s: "Orders 2024,,,,,,\n,,,,,,\n" + text_of(s) + ",,,,,,\n"),
    "totals": ("orders.csv", lambda s: text_of(s) + "Total,,1258,1266663.80,,,\n,,,,,,\n"),
    "totals that fit the columns": ("sensors.csv", lambda s: text_of(s) + "Total,,202.2\n"),
    "one array": ("orders.json", lambda s: json.dumps(objects(s))),
    "pretty array": ("orders.json", lambda s: json.dumps(objects(s), indent=2)),
    "pretty objects": (
        "orders.json",
        lambda s: "\n".join(json.dumps(each, indent=2, sort_keys=True) for each in objects(s)),
    ),
}


@pytest.mark.parametrize("sample", SAMPLES)
def test_ways_with_one_reading(weir, sample):
    ways = ANY_FORMAT | (CSV_ONLY if sample.endswith(".csv") else {})
    ways |= {name: save for name, (only, save) in ONE_SAMPLE.items() if only == sample}
    clean = clean_rows(weir, sample)
    for name, save in ways.items():
        result = read(weir, sample, save(sample), status=None)
        assert (result.status, result.rows) == (0, clean), f"{name}: {result.stderr}"


@pytest.mark.parametrize(
    ("sample", "save", "option"),
    [
        (sample, save, option.format(sample.split(".")[1]))
        for sample in ("orders.csv", "orders.json")
        for save, option in [
            (lambda s: saved(s, dates("%d/%m/%Y")), "'{}.date-order' = 'day-first'"),
            (lambda s: saved(s, dates("%m/%d/%Y")), "'{}.date-order' = 'month-first'"),
            (lambda s: text_of(s).encode("utf-16"), "'charset' = 'UTF-16'"),
            (lambda s: text_of(s).encode("utf-16-be"), "'charset' = 'UTF-16BE'"),
            (lambda s: text_of(s).encode("cp1252"), "'charset' = 'WINDOWS-1252'"),
            (lambda s: text_of(s).encode("gb18030"), "'charset' = 'GB18030'"),
        ]
    ]
    + [
        ("orders.json", lambda s: saved(s, numbers(",")), "'json.decimal-separator' = '.'"),
        ("orders.json", lambda s: saved(s, numbers(".", ",")), "'json.decimal-separator' = ','"),
    ],
)
def test_two_readings_name_the_option_that_settles_them(weir, sample, save, option):
    assert option.split()[0] in read(weir, sample, save(sample), status=1).stderr
    assert read(weir, sample, save(sample), option).rows == clean_rows(weir, sample)


@pytest.mark.parametrize(
    ("content", "mark", "last"),
    [
        ('a,1,2\nb,1,"1,234"\n', ".", "1234.0"),
        ("a\t1\t2\nb\t1\t1,234\n", ",", "1.234"),
        ("a;1;1.234\nb;1;35,8\nc;1;1.234\n", ",", "1234.0"),
        ("a;1;35.8\nb;1;1,234\n", ".", "1234.0"),
    ],
)
def test_a_lone_mark_before_three_digits(weir, content, mark, last):
    assert "'csv.decimal-separator'" in read(weir, "sensors.csv", content, status=1).stderr
    result = read(weir, "sensors.csv", content, f"'csv.decimal-separator' = '{mark}'")
    assert result.rows[-1].endswith(f", {last}]")


def test_bare_json_numbers_keep_their_point(weir):
    result = read(weir, "orders.json", '{"amount":1.234}', "'json.decimal-separator' = ','")
    assert "1.23," in result.stdout


@pytest.mark.parametrize(
    ("sample", "save", "status", "words"),
    [
        ("orders.csv", lambda s: text_of(s) + "Total,1258\n", 1, "row of totals"),
        ("sensors.csv", lambda s: text_of(s) + "Total,7,202.2\n", 0, "line 8 looks like a row of"),
        ("sensors.csv", lambda s: "Readings,,\n" + text_of(s), 0, "looks like a header or a title"),
        ("sensors.csv", lambda s: "Id,Time,Degrees\n" + text_of(s), 1, "if this line is a header"),
        ("orders.csv", lambda s: text_of(s).replace(",", ", "), None, "'csv.trim-spaces'"),
        ("orders.csv", lambda s: saved(s, replaced("15", "n/a")), 1, "'csv.null-literal' = 'n/a'"),
        ("orders.csv", lambda s: saved(s, replaced("15", "#REF!")), 1, "missing value"),
        ("orders.json", lambda s: saved(s, replaced("15", "N/A")), 1, "missing value"),
        ("orders.csv", lambda s: saved(s, replaced("15", "15 kg")), 1, "no unit"),
        ("orders.csv", lambda s: saved(s, replaced(DATE, "45366")), 1, "serial number"),
        ("orders.json", lambda s: saved(s, replaced("True", "yes")), 0, "is read as FALSE"),
    ],
)
def test_the_rest_is_named(weir, sample, save, status, words):
    assert words in read(weir, sample, save(sample), status=status).stderr


@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["-D", "weir.batch-size=1", "-D", "weir.rehearse-restore=true"],
        ["-D", "parallelism.default=3", "-D", "weir.piece-size=64"],
    ],
)
def test_only_the_last_row_is_taken_for_totals(weir, flags):
    content = "a,1,1\nTotal,,1\n" * 20
    result = read(weir, "sensors.csv", content, "", *flags)
    assert len(result.rows) == 39
    assert "line 40 is skipped as a row of totals" in result.stderr


@pytest.mark.parametrize(
    ("content", "option", "rows"),
    [
        ("a,1,1\nTotal,1,1\n", "true", 1),
        ("a,1,1\nTotal,,1\n", "false", 2),
        ("a,,1\nTotal,,1\n", None, 2),
        ("Total,,1\n", None, 1),
    ],
)
def test_totals_that_may_be_data_go_by_the_option(weir, content, option, rows):
    options = f"'csv.ignore-total-row' = '{option}'" if option else ""
    assert len(read(weir, "sensors.csv", content, options).rows) == rows


@pytest.mark.parametrize("top", ["Readings\n", "Readings,,\n,,\n", "Sensor,Time,Degrees\n"])
def test_a_title_or_a_strange_header_is_never_counted(weir, top):
    (weir.folder / "a.csv").write_text(top + text_of("sensors.csv"))
    sql = f"""CREATE TABLE t ({SAMPLES["sensors.csv"]})
      WITH ('connector' = 'filesystem', 'path' = 'a.csv', 'format' = 'csv' {{}});
      SELECT COUNT(*) FROM t"""
    assert "'csv.ignore-first-line'" in weir.run(sql.format(""), status=1).stderr
    assert weir.run(sql.format(", 'csv.ignore-first-line' = 'true'")).rows[-1] == "+U[7]"


@pytest.mark.parametrize("charset", ["GBK", "UTF-16", "UTF-16BE", "ISO-2022-JP"])
def test_files_are_written_in_their_charset(weir, charset):
    sql = f"""CREATE TABLE t (s STRING) WITH ('connector' = 'filesystem', 'path' = 'out',
      'format' = 'csv', 'charset' = '{charset}', 'sink.rolling-policy.file-size' = '30b');
      INSERT INTO t VALUES {", ".join(["('温度')"] * 20)}"""
    weir.run(sql, "-D", "weir.batch-size=2")
    parts = [part.read_bytes().decode(charset) for part in (weir.folder / "out").iterdir()]
    assert len(parts) > 1
    assert "".join(parts).replace('"', "") == "温度\n" * 20


def test_a_character_that_the_charset_lacks_names_its_row(weir):
    (weir.folder / "a.txt").write_text("Zoë\n温度\n", encoding="utf-8")
    sql = """CREATE TABLE t (s STRING)
      WITH ('connector' = 'filesystem', 'path' = 'a.txt', 'format' = 'raw');
      CREATE TABLE u WITH ('connector' = 'filesystem', 'path' = 'out', 'format' = 'json',
      'charset' = 'LATIN1') AS SELECT s FROM t"""
    assert "line 2: the row has a character that LATIN1 lacks" in weir.run(sql, status=1).stderr


@pytest.mark.parametrize("charset", ["GBK", "UTF-16"])
@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz"])
def test_a_converted_file_resumes_in_its_middle(weir, charset, name):
    lines = [f"{n},传感器{'温' * (n % 40)}" for n in range(4000)]
    data = "\n".join(lines).encode(charset)
    (weir.folder / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    sql = f"""CREATE TABLE t (n INT, s STRING) WITH ('connector' = 'filesystem', 'path' = '{name}',
      'format' = 'csv', 'charset' = '{charset}'); SELECT * FROM t"""
    result = weir.run(sql, "-D", "weir.rehearse-restore=true")
    assert result.rows == [f"+I[{line.replace(',', ', ')}]" for line in lines]


@pytest.mark.parametrize(("charset", "junk"), [("GBK", b"\x81"), ("UTF-16LE", b"\x00\xd8")])
def test_what_is_no_character_spoils_only_its_own_value(weir, charset, junk):
    parts = [part.encode(charset) for part in ("温,1,1\nb", ",2,2\n度,3,3\nd,4,")]
    options = f"'charset' = '{charset}', 'csv.ignore-parse-errors' = 'true'"
    result = read(weir, "sensors.csv", junk.join(parts) + junk, options)
    assert result.rows == ["+I[温, 1, 1.0]", "+I[null, 2, 2.0]", "+I[度, 3, 3.0]", "+I[d, 4, null]"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("'path' = 'x', 'charset' = ^'KLINGON'", "iconv -l"),
        ("'path' = 'x', 'charset' = ^'GBK//IGNORE'", "iconv -l"),
        ("'path' = '-', 'charset' = ^'GBK'", "through iconv"),
        ("'path' = 'x', 'csv.decimal-separator' = ^','", "writes a point"),
    ],
)
def test_refusals(weir, options, words):
    sql = f"CREATE TABLE t (n INT) WITH ('connector' = 'filesystem', 'format' = 'csv', {options});"
    assert words in weir.refusal(sql + "INSERT INTO t VALUES (1)")


@pytest.mark.parametrize(
    ("jar", "words"),
    [
        ("/opt/lib/flink-sql-connector-kafka-4.0.0-2.0.jar", "kafka support is built in"),
        ("postgresql-42.7.3.jar", "postgresql support is built in"),
        ("/kafka/flink-sql-connector-mysql-cdc-3.1.jar", "is not loaded"),
        ("https://u:secret@localhost/drawing.jar?key=secret", "drawing.jar is not loaded"),
    ],
)
def test_add_jar_says_what_is_built_in(weir, jar, words):
    result = weir.run(f"ADD JAR '{jar}'; SELECT 1")
    assert result.rows == ["+I[1]"]
    assert words in result.stderr
    assert "secret" not in result.stderr
