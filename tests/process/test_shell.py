"""`weir shell`, through a pseudo-terminal and through a pipe."""

import re
import signal
import stat

import pytest

from support.terminal import CTRL_C

UP, CTRL_D, CTRL_U = "\x1b[A", "\x04", "\x15"
TABLES = """
CREATE TABLE orders (order_id INT, `value` INT, buyer ROW<town STRING>, größe INT)
  WITH ('connector' = 'datagen', 'rows-per-second' = '50');
CREATE TABLE outlets (outlet_id INT) WITH ('connector' = 'blackhole');
"""


def wait_for_line(terminal, line):
    terminal.wait_until(lambda: terminal.lines[-1] == line, f"the last line to be {line!r}")


def enter(terminal, text, answer):
    """Types a line, and waits for its answer and the next prompt."""
    before = len(terminal.lines)
    terminal.type(text + "\r")
    terminal.wait_until(lambda: re.search(answer, "\n".join(terminal.lines[before:])), answer)
    wait_for_line(terminal, "weir>")


@pytest.fixture
def open_shell(weir, terminals):
    def open_it(**options):
        (weir.folder / "init.sql").write_text(TABLES, encoding="utf-8")
        terminal = terminals.weir("shell", "-i", "init.sql", **options)
        wait_for_line(terminal, "weir>")
        return terminal

    return open_it


@pytest.fixture
def shell(open_shell):
    return open_shell()


def test_a_statement_takes_lines_until_its_semicolon(shell):
    shell.type("SELECT 'a;' -- not yet;\r")
    wait_for_line(shell, "   ->")
    enter(shell, "|| UPPER('é中');", "a;É中")
    shell.type("quit\r")
    shell.wait()
    assert shell.is_restored


def test_an_error_leaves_the_session_usable_and_drops_the_rest_of_its_line(shell):
    enter(shell, "SELECT nope FROM orders; DROP TABLE orders;", "<shell>:1:8: the column `nope`")
    enter(shell, "SHOW TABLES;", "orders")
    shell.type(CTRL_D)
    shell.wait()


def test_ctrl_c_cancels_the_statement_being_typed(shell):
    shell.type("SELECT 'open\rmore")
    wait_for_line(shell, "   -> more")
    shell.type(CTRL_C)
    wait_for_line(shell, "weir>")
    enter(shell, "SELECT 6 * 7;", "42")


@pytest.mark.parametrize(
    ("statement", "sign"),
    [
        ("SELECT 6 * 7 FROM orders;", "42"),
        ("INSERT INTO outlets SELECT order_id FROM orders;", "`orders` has no end.*\n?.*Ctrl-C"),
    ],
)
def test_ctrl_c_cancels_the_query_and_never_the_shell(shell, statement, sign):
    shell.type(statement + "\r")
    shell.wait_for(sign)
    for _ in range(5):
        shell.popen.send_signal(signal.SIGINT)
    shell.type(CTRL_C)
    wait_for_line(shell, "weir>")
    enter(shell, "SELECT 1000 + 234;", "1234")


def test_sigterm_ends_the_shell_and_restores_the_terminal(shell):
    shell.popen.terminate()
    shell.wait()
    assert shell.is_restored


def test_completion(shell):
    for typed, line in {
        "sel\t": "select",
        "SELECT * FROM ord\t": "SELECT * FROM orders",
        "SELECT order_\t": "SELECT order_id",
        "SELECT `va\t": "SELECT `value`",
        "SELECT grö\t": "SELECT `größe`",
        "SELECT * FROM orders o WHERE o.b\t.t\t": "SELECT * FROM orders o WHERE o.buyer.town",
        "SELECT REGEXP_REP\t": "SELECT REGEXP_REPLACE",
        "SET 'table.local\t": "SET 'table.local-time-zone'",
        "SET 'weir.on-overflow' = 'w\t": "SET 'weir.on-overflow' = 'wrap'",
        "CREATE TABLE t (a INT) WITH ('conn\t = 'kaf\t, 'topic-p\t": (
            "CREATE TABLE t (a INT) WITH ('connector' = 'kafka', 'topic-pattern'"
        ),
        "SELECT 1 -- ord\t.": "SELECT 1 -- ord.",
    }.items():
        shell.type(CTRL_U + typed)
        wait_for_line(shell, f"weir> {line}")
    shell.type(CTRL_U + "DESCRIBE o\t")
    shell.wait_for(r"^orders +outlets$")


def test_pasted_tabs_complete_nothing(shell):
    enter(shell, "\x1b[200~SELECT\t6 * 7 AS\tord\t, 1;\x1b[201~", r"(?s)\bord\b.*42")


def test_history_is_private_has_no_secrets_and_serves_the_next_shell(weir, open_shell):
    history = weir.folder / ".weir_history"
    history.touch(0o644)
    shell = open_shell()
    enter(shell, "CREATE TABLE t (a INT) WITH ('password' =\r'hunter2'); SHOW TABLES;", "outlets")
    enter(shell, "SELECT passengers FROM (VALUES 3)\rAS v(passengers) WHERE passengers = 3;", "3")
    shell.type(CTRL_D)
    shell.wait()
    assert stat.S_IMODE(history.stat().st_mode) == 0o600
    assert "'******'" in history.read_text()
    assert "hunter2" not in history.read_text()
    enter(open_shell(), UP, r"(?s)WHERE passengers = 3;.* 3\b")


def test_a_long_history_is_shortened(weir, open_shell):
    history = weir.folder / "kept"
    history.write_text("".join(f"SELECT {n};\n" for n in range(2500)))
    open_shell(env={"WEIR_HISTORY": str(history)})
    assert history.read_text().splitlines() == [f"SELECT {n};" for n in range(1500, 2500)]


def test_help_and_clear(shell):
    enter(shell, "HELP;", "Ctrl-C cancels")
    shell.type("clear\r")
    shell.wait_until(lambda: "".join(shell.screen.display).strip() == "weir>", "an empty screen")


def test_piped_input_goes_on_after_an_error_and_counts_its_lines(weir):
    text = "SELECT 1;\n\n/* ; */ SELECT\n  nope; SELECT 2;\nSELECT 3"
    result = weir.command("shell", "--output", "changelog", stdin=text, status=1)
    assert result.rows == ["+I[1]", "+I[2]", "+I[3]"]
    assert result.stderr.startswith("<stdin>:4:3: ")


def test_a_statement_set_runs_whole_and_nothing_runs_after_exit(weir):
    text = """CREATE TABLE p (n INT) WITH ('connector' = 'print');
        BEGIN STATEMENT SET;
        INSERT INTO p SELECT CASE WHEN TRUE THEN 1 END;
        INSERT INTO p VALUES (2);
        END;
        exit
        SELECT 3;"""
    assert sorted(weir.command("shell", stdin=text).rows) == ["+I[1]", "+I[2]"]


def test_a_bad_init_script_opens_no_shell(weir):
    result = weir.command("shell", "-i", weir.script("SELECT nope"), stdin="SELECT 1;", status=1)
    assert "job.sql:1:8: " in result.stderr
    assert result.rows == []
