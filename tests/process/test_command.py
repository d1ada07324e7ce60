"""The command line: usage, output forms, variables and the shape of errors."""

import json

import pytest

ROWS = "SELECT * FROM (VALUES (1, '杭州'), (200, CAST(NULL AS STRING))) AS t(n, city)"


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["walk"],
        ["run"],
        ["run", "a.sql", "b.sql"],
        ["run", "-e", "SELECT 1", "a.sql"],
        ["run", "--colour", "a.sql"],
        ["run", "--output", "xml", "a.sql"],
        ["run", "-D", "novalue", "a.sql"],
        ["run", "--reset", "earliest", "a.sql"],
        ["offsets", "--execute", "a.sql"],
        ["run", "--log-format", "xml", "a.sql"],
        ["state", "inspect", "a", "b"],
        ["completions"],
        ["completions", "csh"],
    ],
)
def test_wrong_usage_has_status_2(weir, arguments):
    result = weir.command(*arguments, status=2)
    assert result.stdout == ""
    assert "weir help" in result.stderr


def test_a_flag_of_another_command_is_refused_by_name(weir):
    result = weir.command("check", "--table", "t", "-e", "SELECT 1", status=2)
    assert "--table goes with `weir offsets`" in result.stderr


def test_the_flags_of_a_run_can_stay_while_its_script_is_checked(weir):
    flags = ["--fresh", "--embedded-kafka", "--accept-state-loss", "--memory", "1G"]
    assert weir.command("check", *flags, "-e", "SELECT 1").stderr == ""


def test_a_missing_script_is_named(weir):
    assert "absent.sql: No such file" in weir.command("run", "absent.sql", status=1).stderr


def test_a_script_comes_from_standard_input_or_the_command_line(weir):
    assert weir.command("run", "-", stdin="SELECT 1").rows == ["+I[1]"]
    assert weir.command("run", "-e", "SELECT 2").rows == ["+I[2]"]
    assert weir.command("run", "-", stdin="").rows == []


def test_output_forms(weir):
    assert weir.run(ROWS, output="csv").rows == ["1,杭州", "200,"]
    assert [json.loads(row) for row in weir.run(ROWS, output="json").rows] == [
        {"n": 1, "city": "杭州"},
        {"n": 200, "city": None},
    ]
    assert weir.run(ROWS, output="table").rows == [
        "+-----+--------+",
        "|   n | city   |",
        "+-----+--------+",
        "|   1 | 杭州   |",
        "| 200 | <NULL> |",
        "+-----+--------+",
    ]


def test_a_table_shows_control_characters_as_text(weir):
    result = weir.run("SELECT 'a' || CHR(27) || '[2J' || CHR(10) AS s", output="table")
    assert result.rows[3] == r"| a\x1b[2J\n |"


def test_an_error_points_at_its_place(weir):
    result = weir.command(
        "run", "-e", "SELECT 1;\nSELECT '水', prise FROM (VALUES 1) t(price)", status=1
    )
    place, line, marker, hint = result.stderr.splitlines()
    assert place.startswith("<command line>:2:13: ")
    assert line == "    2 | SELECT '水', prise FROM (VALUES 1) t(price)"
    assert marker == "      |              ^^^^^"
    assert hint.startswith("hint: ")
    assert "price" in hint
    assert result.rows == []


@pytest.mark.parametrize(
    "options",
    [
        "'properties.ssl.key.password' = 'hunter2', 'x' = 'y'",
        "'password'\n = 'hunter2' 'x' = 'y'",
        "'password' 'hunter2'",
        "'x = 'y', 'password' = 'it''s hunter2'",
        "'properties.sasl.jaas.config' = 'Plain required\n password=\"hunter2\";' oops",
        "'url' = 'redis://me:hunter2@host' oops",
        "'url' = 'jdbc:mysql://host/db?password=hunter2' oops",
    ],
)
def test_a_quoted_line_hides_its_secrets(weir, options):
    script = (
        f"CREATE TABLE t (a INT) WITH ('connector' = 'print', {options}); INSERT INTO t VALUES (1)"
    )
    assert "hunter2" not in weir.run(script, status=1).stderr


def test_a_variable_in_quotes_stays_text(weir):
    script = "SELECT '${NAME}', ${N} + 1, '${OTHER:-none}' -- ${COMMENT}"
    result = weir.run(script, variables={"NAME": "it's', 'x", "N": 41})
    assert result.rows == ["+I[it's', 'x, 42, none]"]
    assert result.stderr == ""


def test_a_variable_without_a_value_stays_as_written(weir):
    result = weir.run("SELECT '${price}'")
    assert result.rows == ["+I[${price}]"]
    assert "--var price=" in result.stderr


def test_settings_are_honoured_ignored_or_refused(weir):
    overflow = "SELECT n + 1 FROM (VALUES (2147483647)) AS t(n)"
    assert weir.run(overflow, "-D", "weir.on-overflow=wrap").rows == ["+I[-2147483648]"]
    assert weir.run("SET 'taskmanager.memory.process.size' = '4g'; SELECT 1").rows == ["+I[1]"]
    assert (
        "'table.local-time-zone'" in weir.run("SET 'table.local-timezone' = 'UTC'", status=1).stderr
    )
    assert (
        "Mars/Olympus" in weir.run("SET 'table.local-time-zone' = 'Mars/Olympus'", status=1).stderr
    )
    assert "supports only" in weir.run("SET 'table.sql-dialect' = 'hive'", status=1).stderr


COPY = """
    CREATE TABLE t (n INT) WITH ('connector' = 'filesystem', 'path' = 'out', 'format' = 'csv');
    INSERT INTO t VALUES (1), (2);
    SELECT n FROM t;
"""


def test_check_and_explain_touch_no_data(weir):
    assert weir.command("check", "-e", COPY).stdout == ""
    assert "Scan t" in weir.command("explain", "-e", COPY).stdout
    assert not (weir.folder / "out").exists()


def test_a_mistake_in_the_last_statement_stops_the_first(weir):
    weir.run(COPY + "SELECT m FROM t", status=1)
    assert not (weir.folder / "out").exists()


def test_a_query_waits_for_the_insert_that_fills_its_table(weir):
    assert weir.run(COPY).rows == ["+I[1]", "+I[2]"]


def test_a_failing_job_stops_the_others(weir):
    result = weir.run(
        """
        CREATE TABLE endless (n INT) WITH ('connector' = 'datagen');
        CREATE TABLE hole (n INT) WITH ('connector' = 'blackhole');
        INSERT INTO hole SELECT n FROM endless;
        SELECT 1 / n FROM (VALUES (0)) AS t(n);
        """,
        status=1,
    )
    assert "zero" in result.stderr


def test_output_that_cannot_be_written_fails_the_job(weir):
    with open("/dev/full", "wb") as full:
        assert "No space left" in weir.run("SELECT 1", stdout=full, status=1).stderr
