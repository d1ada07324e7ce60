"""Names and data reach a terminal as text, and a pipe as they are."""

import json
import re
import socket

import pytest

from support.terminal import COLOUR
from support.waiting import TIME_LIMIT_S

# Sets the title, rings, goes back over the line, clears the screen by its 8-bit form, and reverses.
NASTY = "a\x1b]0;t\x07\r\x08\x9b2J\x7f\u202ez"
SPELT_OUT = r"a\x1b]0;t\x07\r\x08\xc2\x9b2J\x7f\u202ez"
OBEYED = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")
# What weir itself sends, should the machine be slow enough for a status line.
DRAWING = re.compile(rb"\x1b\[\?(25|7)[hl]\r?|\x1b\[K|\r?\x1b\[J\r?|\x1b\[\d+A")

SOURCE = f"""CREATE TABLE `{NASTY}` (n INT) WITH (
    'connector' = 'filesystem', 'path' = 'in', 'format' = 'json'{{}});"""
PRINT = "CREATE TABLE p (s STRING) WITH ('connector' = 'print', {}); INSERT INTO p SELECT '{}'"
TO_STDOUT = f"""CREATE TABLE o (s STRING) WITH (
    'connector' = 'filesystem', 'path' = '/dev/stdout', 'format' = 'raw');
    INSERT INTO o SELECT '{NASTY}'"""
SKIPPING = SOURCE.format(", 'json.ignore-parse-errors' = 'true'") + f"SELECT n FROM `{NASTY}`"

CASES = {
    "table": (0, ["run", "-e", f"SELECT '{NASTY}' AS `{NASTY}`"]),
    "updating table": (0, ["run", "-e", f"SELECT MAX(s) FROM (VALUES '{NASTY}') t(s)"]),
    "changelog": (0, ["run", "--output", "changelog", "-e", f"SELECT '{NASTY}'"]),
    "csv": (0, ["run", "--output", "csv", "-e", f"SELECT '{NASTY}'"]),
    "print": (0, ["run", "-e", PRINT.format(f"'print-identifier' = '{NASTY}'", NASTY)]),
    "print to stderr": (0, ["run", "-e", PRINT.format("'standard-error' = 'true'", NASTY)]),
    "file sink": (0, ["run", "-e", TO_STDOUT]),
    "plan": (0, ["explain", "-e", f"SELECT 1 AS `{NASTY}`"]),
    "listing": (0, ["run", "-e", SOURCE.format("") + "SHOW TABLES"]),
    "script line": (1, ["run", "-e", f"SELECT `{NASTY}`"]),
    "script name": (1, ["run", NASTY]),
    "setting": (1, ["run", "-D", f"table.local-time-zone={NASTY}", "-e", "SELECT 1"]),
    "usage": (2, [NASTY]),
    "file name and record": (1, ["run", "-e", SOURCE.format("") + f"SELECT n FROM `{NASTY}`"]),
    "warning and summary": (0, ["run", "-e", SKIPPING]),
}


@pytest.fixture(autouse=True)
def bad_file(weir):
    (weir.folder / "in").mkdir()
    (weir.folder / "in" / NASTY).write_bytes(NASTY.encode() + b"\xff\n")


def shown(terminal, status):
    terminal.wait(status)
    text = COLOUR.sub(b"", DRAWING.sub(b"", terminal.written)).decode().replace("\r\n", "\n")
    assert not OBEYED.search(text)
    return text


@pytest.mark.parametrize("case", CASES)
def test_a_terminal_obeys_nothing(terminals, case):
    status, arguments = CASES[case]
    assert SPELT_OUT in shown(terminals.weir(*arguments, size=(200, 24)), status)


@pytest.mark.parametrize("case", ["script line", "script name", "usage", "warning and summary"])
@pytest.mark.parametrize("log_format", ["text", "json"])
def test_a_log_holds_nothing_to_obey(weir, case, log_format):
    status, arguments = CASES[case]
    said = weir.command(*arguments, "--log-format", log_format, status=status).stderr
    assert not OBEYED.search(said)
    if log_format == "json":
        assert any(NASTY in json.loads(line)["message"] for line in said.splitlines())


def test_the_status_line_shows_a_script_name_as_text(terminals, weir):
    (weir.folder / "\x1b[2J.sql").write_text(
        "CREATE TABLE t (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '1');"
        "SELECT n FROM t"
    )
    terminals.weir("run", "\x1b[2J.sql").wait_for(r"\\x1b\[2J.sql:1  running")


def test_a_line_end_in_a_name_starts_no_line(weir):
    (weir.folder / "a\nnote: b").write_text("SELECT `c\nnote: d`")
    assert "\nnote: " not in weir.command("run", "a\nnote: b", status=1).stderr


def test_json_rows_on_a_terminal_stay_json(terminals):
    terminal = terminals.weir("run", "--output", "json", "-e", f"SELECT '{NASTY}' AS `{NASTY}`")
    assert json.loads(shown(terminal, 0)) == {NASTY: NASTY}


def test_piped_rows_are_untouched(weir):
    assert weir.command(*CASES["changelog"][1]).stdout == f"+I[{NASTY}]\n"
    assert weir.command(*CASES["print"][1]).stdout == f"{NASTY}> +I[{NASTY}]\n"
    assert weir.command(*CASES["print to stderr"][1]).stderr == f"+I[{NASTY}]\n"


def test_a_servers_error_is_shown_as_text(terminals):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(TIME_LIMIT_S)
        terminal = terminals.run(f"""CREATE TABLE t (k STRING, v STRING) WITH (
            'connector' = 'redis', 'host' = '127.0.0.1', 'port' = '{server.getsockname()[1]}',
            'command' = 'set', 'password' = 'secret'); INSERT INTO t VALUES ('a', 'b')""")
        with server.accept()[0] as client:
            client.recv(1000)
            client.sendall(b"-WRONGPASS \x1b[2J\x07\r\n")
            assert r"\x1b[2J\x07" in shown(terminal, 1)
