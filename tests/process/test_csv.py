"""The CSV format, through files."""

import csv
import io
import json
import random

import pytest

CITIES = "city STRING, temp DOUBLE"
CITY_ROWS = ["+I[Oslo, 4.5]", "+I[Rome, -12.0]"]
IGNORE = {"ignore-parse-errors": "true"}
BASELINE = {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2"}


def table(name, columns, path, options=None):
    extra = "".join(f", 'csv.{key}' = '{value}'" for key, value in (options or {}).items())
    return (
        f"CREATE TABLE {name} ({columns}) "
        f"WITH ('connector' = 'filesystem', 'path' = '{path}', 'format' = 'csv'{extra});\n"
    )


def read(weir, data, columns=CITIES, options=None, select="*", flags=(), **run):
    (weir.folder / "in.csv").write_bytes(data if isinstance(data, bytes) else data.encode())
    sql = table("t", columns, "in.csv", options) + f"SELECT {select} FROM t;"
    return weir.run(sql, *flags, **run)


def written(weir):
    return b"".join(path.read_bytes() for path in sorted(weir.folder.glob("out/*"))).decode()


@pytest.mark.parametrize(
    ("data", "note"),
    [
        ("Oslo,4.5\nRome,-12", ""),
        ("Oslo,4.5\r\nRome,-12\r\n", ""),
        ("Oslo,4.5\rRome,-12\r", ""),
        ('\ufeff"Oslo","4.5"\n"Rome" , -12 \n', ""),
        ("\nOslo,4.5\n  \n,,,\nRome,-12\n\n", ""),
        ("Oslo,4.5,\nRome,-12,,\n", ""),
        ("city,temp\nOslo,4.5\nRome,-12\n", "header"),
        ('\ufeff"City", TEMP ,\nOslo,4.5,\n,\nRome,-12,\n', "header"),
        ("Weather,\nMarch, by city\n,\ncity,temp\nOslo,4.5\nRome,-12\n", "title above line 4"),
        ("city;temp\nOslo;4,5\nRome;-12,0\n;\n", "separated by ';'"),
        ("Oslo;4,5\nRome;-12\n", "separated by ';'"),
        ("Oslo\t4.5\nRome\t-12\n", r"separated by '\t'"),
        ("Oslo|4.5\nRome|-12\n", "separated by '|'"),
        ("sep=;\r\nOslo;4,5\r\nRome;-12,0\r\n", "separated by ';'"),
    ],
)
def test_layouts_with_one_reading(weir, data, note):
    result = read(weir, data)
    assert result.rows == CITY_ROWS
    assert note in result.stderr if note else not result.stderr


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"town,degrees\nOslo,4.5\n", ["in.csv line 1", "'csv.ignore-first-line' = 'true'"]),
        (b"temp,city\n4.5,Oslo\n", ["header", "another order"]),
        (b"Weather\nOslo,4.5\n", ["line 1", "1 field"]),
        (b"Oslo;4,5\nRome;-12,0\n", ["two readings", "'csv.field-delimiter'"]),
        (b"Oslo\t4.5\nRome\t3\nLima\t1,234\n", ["line 3", "1,234"]),
        (b'Oslo,4.5\n"Rome,1\nLima,2\n', ["line 2", "never closed"]),
        (b'Oslo,4.5\n"Rome"x,1\n', ["line 2", "closing quote"]),
        (b'"Os\nlo",4.5\r\n\r\nRome,warm\n', ["line 4", "temp", "warm"]),
        (b"Oslo,4.5\nRome,1,2\n", ["line 2", "3 fields"]),
        (b"Oslo,4.5\nRome\n", ["line 2", "1 field"]),
        (b"Oslo,4.5\nK\xf6ln,3\n", ["line 2", "UTF-8", "charset"]),
        ("Oslo,4.5\n".encode("utf-16"), ["UTF-16", "charset"]),
    ],
)
def test_bad_input_names_its_place_and_cause(weir, data, words):
    message = read(weir, data, status=1).stderr
    assert all(word in message for word in words), message


def test_the_earliest_fault_is_reported_after_the_rows_before_it(weir):
    result = read(weir, "1,1\n2,x\ny,3\n4,4,4\n", "a INT, b INT", status=1)
    assert result.rows == ["+I[1, 1]"]
    assert "line 2" in result.stderr


@pytest.mark.parametrize(
    ("data", "options", "rows"),
    [
        ("a,b\n1,2\n", {"ignore-first-line": "false"}, ["+I[a, b]", "+I[1, 2]"]),
        ("b;a\n1;2\n", {"ignore-first-line": "true"}, ["+I[1, 2]"]),
        ("1;2,3\n", {"field-delimiter": ";"}, ["+I[1, 2,3]"]),
        ("1\x012\n", {"field-delimiter": r"\u0001"}, ["+I[1, 2]"]),
        ("中，文\n", {"field-delimiter": "，"}, ["+I[中, 文]"]),
        (' 1 , " 2"\n', {"trim-spaces": "true"}, ["+I[1,  2]"]),
        ("1,2,3\n", {"ignore-trailing-unmappable": "true"}, ["+I[1, 2]"]),
        ("1,2,\n3,4\n", {"allow-trailing-comma": "false", **IGNORE}, ["+I[3, 4]"]),
        ("1\n", {"fail-on-missing-columns": "false"}, ["+I[1, null]"]),
        ("1\n3,4\n", {"fail-on-missing-columns": "true", **IGNORE}, ["+I[3, 4]"]),
        ("1,\n", {"empty-string-as-null": "true"}, ["+I[1, null]"]),
        ('"1,2"\n', {"disable-quote-character": "true"}, ['+I["1, 2"]']),
        ("a,b\n,\n", {"null-literal": ""}, ["+I[null, null]"]),
    ],
)
def test_options(weir, data, options, rows):
    assert read(weir, data, "a STRING, b STRING", options).rows == rows


@pytest.mark.parametrize(
    ("columns", "options", "words"),
    [
        (CITIES, {"field-delimiter": "||"}, "one character"),
        (CITIES, {"quote-character": ","}, "differ"),
        (CITIES, {"quote-character": "#", "disable-quote-character": "true"}, "disabled"),
        (CITIES, {"ignore-parse-error": "true"}, "did you mean 'csv.ignore-parse-errors'"),
        ("m MAP<STRING, INT>", {}, "`m`"),
        ("m ARRAY<ARRAY<INT>>", {}, "`m`"),
    ],
)
def test_refused_tables(weir, columns, options, words):
    assert words in read(weir, "", columns, options, status=1).stderr


def test_a_null_literal_that_is_a_number(weir):
    result = read(weir, "1,-999\n-999,-998\n", "a INT, b DOUBLE", {"null-literal": "-999"})
    assert result.rows == ["+I[1, null]", "+I[null, -998.0]"]


def test_a_blank_line_is_a_row_of_a_table_with_one_column(weir):
    assert read(weir, "1\n\n2\n", "n INT").rows == ["+I[1]", "+I[null]", "+I[2]"]


def test_a_stray_quote_costs_one_line(weir):
    result = read(weir, 'Oslo,4.5\n"Lima,2\nRome,-12\n', options=IGNORE)
    assert result.rows == CITY_ROWS
    assert "1 record skipped" in result.stderr


def test_misfits_in_columns_that_are_not_read_are_reported(weir):
    result = read(weir, "town,degrees\nOslo,4.5\nRome\n", select="city")
    assert result.rows == ["+I[town]", "+I[Oslo]", "+I[Rome]"]
    assert "'csv.ignore-first-line'" in result.stderr
    assert "line 3" in result.stderr


def test_a_title_without_a_header_is_kept_and_reported(weir):
    result = read(weir, "Report,,\na,1,2\n,,\n", "s STRING, a INT, b INT")
    assert result.rows == ["+I[Report, null, null]", "+I[a, 1, 2]", "+I[, null, null]"]
    assert "line 1 looks like a header or a title" in result.stderr
    assert "line 3 has only delimiters" in result.stderr


def test_each_file_has_its_own_layout(weir):
    (weir.folder / "in").mkdir()
    (weir.folder / "in/1.csv").write_text("city;temp\nOslo;4,5\n")
    (weir.folder / "in/2.csv").write_text("city,temp\nRome,-12\n")
    result = weir.run(table("t", CITIES, "in") + "SELECT * FROM t;")
    assert result.rows == CITY_ROWS
    assert result.stderr.count("header") == 1


def test_a_record_longer_than_the_read_buffer(weir):
    data = 'a,1\n"' + "line\n" * 1_000_000 + '",2\nb,x\n'
    result = read(weir, data, select="CHAR_LENGTH(city), temp", status=1)
    assert result.rows == ["+I[1, 1.0]", "+I[5000000, 2.0]"]
    assert "line 1000003" in result.stderr


def random_rows(seed, count):
    pick = random.Random(seed)
    pieces = ["a", "bc", "0", " ", "水", "x" * 30] * 4 + [",", '"', "\n", "\r\n", ";", "\\"]

    def text():
        return "".join(pick.choices(pieces, k=pick.randrange(5)))

    return [[text(), pick.randrange(-(10**18), 10**18) >> n % 64, text()] for n in range(count)]


@pytest.mark.parametrize(
    ("quoting", "line_end", "batch", "env"),
    [
        (csv.QUOTE_MINIMAL, "\n", 1024, {}),
        (csv.QUOTE_MINIMAL, "\r\n", 7, BASELINE),
        (csv.QUOTE_ALL, "\r\n", 1024, {}),
        (csv.QUOTE_NONNUMERIC, "\n", 1024, BASELINE),
    ],
)
def test_reads_what_python_writes(weir, quoting, line_end, batch, env):
    rows = random_rows(quoting, 8000)
    data = io.StringIO()
    csv.writer(data, quoting=quoting, lineterminator=line_end).writerows(rows)
    flags = ("-D", f"weir.batch-size={batch}")
    columns = "a STRING, n BIGINT, b STRING"
    result = read(weir, data.getvalue(), columns, flags=flags, output="json", env=env)
    assert [list(json.loads(row).values()) for row in result.rows] == rows


def test_python_reads_what_it_writes(weir):
    rows = random_rows(9, 8000)
    with (weir.folder / "in.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    columns = "a STRING, n BIGINT, b STRING"
    tables = table("t", columns, "in.csv") + table("sink", columns, "out")
    weir.run(tables + "INSERT INTO sink SELECT * FROM t;")
    found = csv.reader(io.StringIO(written(weir), newline=""))
    assert [[a, int(n), b] for a, n, b in found] == rows


def test_a_row_of_nulls_reads_back(weir):
    result = weir.run(
        "SET 'table.dml-sync' = 'true';"
        + table("t", "a INT, b DATE", "out")
        + "INSERT INTO t VALUES (CAST(NULL AS INT), CAST(NULL AS DATE)); SELECT * FROM t;"
    )
    assert result.rows == ["+I[null, null]"]


@pytest.mark.parametrize(
    ("columns", "options", "values", "hint"),
    [
        ("a STRING, b INT", {"disable-quote-character": "true"}, "'x,y', 1", "escape-character"),
        ("a ARRAY<STRING>", {}, "ARRAY['x;y']", "array-element-delimiter"),
    ],
)
def test_text_that_would_not_read_back_is_refused(weir, columns, options, values, hint):
    sql = table("t", columns, "out", options) + f"INSERT INTO t SELECT {values};"
    assert hint in weir.run(sql, status=1).stderr
    assert written(weir) == ""


def test_decimals_without_exponents(weir):
    options = {"write-bigdecimal-in-scientific-notation": "false"}
    weir.run(table("t", "x DECIMAL(5, 2)", "out", options) + "INSERT INTO t VALUES (100);")
    assert written(weir) == "100.00\n"
