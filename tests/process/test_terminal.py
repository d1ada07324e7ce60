"""What a person sees in a terminal: the status line, tables, and its state afterwards."""

import json
import random
import re
import signal
import socket
import subprocess
from collections import Counter

import pytest
from wcwidth import wcswidth

from support.terminal import COLOUR, CTRL_C, CTRL_Z

WORDS = """CREATE TABLE words (word STRING) WITH (
    'connector' = 'filesystem', 'path' = 'in', 'format' = 'json',
    'source.monitor-interval' = '20 ms', 'json.ignore-parse-errors' = 'true');
    SET 'table.exec.state.ttl' = '1 d';
"""
LIST = WORDS + "SELECT word FROM words"
COUNT = WORDS + "SELECT word, COUNT(*) AS n FROM words GROUP BY word"
STATUS = r"^\S job.sql:\d+  running  \d+:\d\d  "


def numbers(options):
    return f"""CREATE TABLE numbers (n INT) WITH ('connector' = 'datagen', {options},
        'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '1000');
        CREATE TABLE hole (n INT) WITH ('connector' = 'blackhole');
    """


@pytest.fixture
def feed(weir):
    """Gives the table `words` one more file."""
    folder = weir.folder / "in"
    folder.mkdir()

    def add(*words, raw=""):
        draft = weir.folder / "draft"
        draft.write_text("".join(json.dumps({"word": word}) + "\n" for word in words) + raw)
        draft.rename(folder / f"{len(list(folder.iterdir())):04}")

    return add


def cells(terminal):
    """Those of each line of a table, the header's too."""
    rows = [line for line in terminal.lines if line.startswith("│")]
    return [[cell.strip() for cell in row[1:-1].split("│")] for row in rows]


def wait_for_cells(terminal, *rows):
    terminal.wait_until(lambda: cells(terminal) == list(rows), f"the rows {rows}")


def test_a_short_query_shows_its_table_and_nothing_else(terminals):
    terminal = terminals.run("SELECT * FROM (VALUES (1, '杭州'), (200, 'é')) AS t(n, city)")
    assert terminal.wait() == [
        "╭─────┬──────╮",
        "│   n │ city │",
        "├─────┼──────┤",
        "│   1 │ 杭州 │",
        "│ 200 │ é    │",
        "╰─────┴──────╯",
    ]


def test_the_status_line_follows_the_job_and_gives_way_to_the_summary(terminals, feed):
    terminal = terminals.run(LIST)
    terminal.wait_for(STATUS + "0 read  0/s  0 out$")
    feed("a", "b", raw="oops\n")
    terminal.wait_for(STATUS + r"3 read  [\d.]+/s  2 out  1 skipped$")
    terminal.type(CTRL_C)
    *_, heading, read, skipped, rest, sent = terminal.wait()
    assert re.match(r"✓ job.sql:5 stopped after [\d.]+ m?s", heading)
    assert [read, skipped, rest, sent] == [
        "  3 records read from words",
        "  1 record skipped as unreadable",
        "  2 rows came from 2 records",
        "  2 rows sent to the result",
    ]
    assert "running" not in terminal.text
    assert terminal.is_restored


def test_bounded_input_has_a_bar_and_the_time_left(terminals):
    terminal = terminals.run(
        numbers("'rows-per-second' = '10'") + "INSERT INTO hole SELECT n FROM numbers"
    )
    bar = r"^\S job.sql:4  ━*╸?─+  ([1-9]\d?)%  (\d):(\d\d) left  \d+ read"
    percent, minutes, seconds = map(int, terminal.wait_for(bar).groups())
    assert 0.3 < (60 * minutes + seconds) / (100 - percent) < 3


def test_the_status_line_names_a_server_that_is_away(terminals):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        terminal = terminals.run(f"""CREATE TABLE t (n INT) WITH (
            'connector' = 'kafka', 'topic' = 't', 'format' = 'json',
            'scan.startup.mode' = 'earliest-offset',
            'properties.bootstrap.servers' = '127.0.0.1:{silent.getsockname()[1]}');
            SELECT n FROM t""")
        terminal.wait_for(r"^\S job.sql:5  (starting|waiting for a server)  0:\d\d")


def test_many_jobs_take_a_third_of_the_screen(terminals):
    inserts = "INSERT INTO hole SELECT n FROM numbers;\n" * 9
    terminal = terminals.run(numbers("'rows-per-second' = '1'") + inserts, size=(40, 13))
    terminal.wait_for("^  and 6 more jobs$")
    assert len(terminal.lines) == 4
    assert all(len(line) < 40 for line in terminal.lines)


def test_rows_and_messages_are_not_torn(terminals, feed):
    terminal = terminals.run(LIST, "--output", "changelog", size=(300, 6))
    terminal.wait_for(STATUS)
    for n in range(12):
        feed(f"w{n}", raw="oops\n" if n % 5 == 0 else "")
        terminal.type("typed\n")
        terminal.wait_for(rf"^\+I\[w{n}\]$")
    terminal.wait_for(STATUS + "15 read")
    terminal.wait_until(lambda: re.match(STATUS, terminal.lines[-1]), "the status line below")
    lasting = [line for line in terminal.lines[:-1] if not re.match("(warning|note): ", line)]
    assert lasting == [f"+I[w{n}]" for n in range(12)]
    assert "warning: " in terminal.text


def test_a_table_is_closed_before_a_message_and_when_it_widens(terminals, feed):
    terminal = terminals.run(LIST, size=(300, 24))
    for words, raw in [(["a"], ""), (["b"], ""), (["much wider"], ""), ([], "oops\n"), (["c"], "")]:
        feed(*words, raw=raw)
        terminal.wait_for(f"│ {words[0]} " if words else "^warning: ")
    terminal.type(CTRL_C)
    starts = "".join(line[0] for line in terminal.wait())
    assert starts.startswith("╭│├││╰╭│├│╰w╭│├│╰")


def test_an_updating_result_changes_in_place(terminals, feed):
    terminal = terminals.run(COUNT)
    feed("b", "水", "a")
    wait_for_cells(terminal, ["word", "n"], ["b", "1"], ["水", "1"], ["a", "1"])
    feed("水", "b", "水", "杭州西湖")
    final = [["word", "n"], ["b", "2"], ["水", "3"], ["a", "1"], ["杭州西湖", "1"]]
    wait_for_cells(terminal, *final)
    terminal.type(CTRL_C)
    lines = terminal.wait()
    assert cells(terminal) == final
    assert {wcswidth(line) for line in lines if line[0] in "╭│├╰"} == {16}


def test_a_leaderboard_stays_in_order(terminals, feed):
    terminal = terminals.run(COUNT.rstrip("; \n") + " ORDER BY n DESC, word LIMIT 3")
    feed("d", "c", "b", "a")
    wait_for_cells(terminal, ["word", "n"], ["a", "1"], ["b", "1"], ["c", "1"])
    feed(*"c" * 9, "d")
    final = [["word", "n"], ["c", "10"], ["d", "2"], ["a", "1"]]
    wait_for_cells(terminal, *final)
    terminal.type(CTRL_C)
    terminal.wait()
    assert cells(terminal) == final


def test_a_table_leaves_what_its_changelog_does(terminals, weir):
    chance = random.Random(8)
    words = [f"w{chance.randrange(60)}" for _ in range(600)]
    (weir.folder / "words.csv").write_text("\n".join(words))
    terminal = terminals.run("""CREATE TABLE words (word STRING) WITH (
        'connector' = 'filesystem', 'path' = 'words.csv', 'format' = 'csv');
        SELECT MOD(n, 4) AS m FROM (SELECT COUNT(*) AS n FROM words GROUP BY word) WHERE n <> 9""")
    terminal.wait()
    expected = [[str(n % 4)] for n in Counter(words).values() if n != 9]
    assert sorted(cells(terminal)[1:]) == sorted(expected)


def test_a_live_table_fits_the_screen_and_the_last_one_is_whole(terminals, feed):
    words = [f"{n:02}" + "水" * 30 for n in range(30)]
    terminal = terminals.run(COUNT, size=(80, 16))
    feed(*words)

    def shows(rows, hidden, width):
        lines = terminal.lines
        framed = {wcswidth(line) for line in lines[:-1]}
        gap = f" {hidden} more rows " in terminal.text
        return gap and len(lines) == rows and framed == {width} and re.match(STATUS, lines[-1])

    terminal.wait_until(lambda: shows(15, 21, 70), "a table of the screen's height")
    assert [row[0] for row in cells(terminal)[1:]] == words[:5] + words[-4:]
    terminal.resize(40, 10)
    terminal.wait_until(lambda: shows(9, 27, 39), "a smaller table")
    assert cells(terminal)[1] == ["00" + "水" * 14 + "…", "1"]
    terminal.resize(60, 20)
    terminal.wait_until(lambda: shows(19, 17, 59), "a larger table")
    terminal.type(CTRL_C)
    terminal.wait()
    assert "".join(row[0] for row in cells(terminal)[1:]) == "".join(words)
    assert "more rows" not in terminal.text


@pytest.mark.parametrize("size", [(1, 1), (3, 3), (12, 7)])
def test_a_tiny_terminal_does_no_harm(terminals, feed, size):
    terminal = terminals.run(COUNT, size=size)
    feed("a", "b", "c")
    terminal.wait_until(lambda: terminal.screen.cursor.hidden, "a drawing")
    terminal.type(CTRL_C)
    terminal.wait()
    assert terminal.is_restored


def test_a_result_too_large_to_keep_goes_on_as_changes(terminals):
    terminal = terminals.run(
        numbers("'rows-per-second' = '1000000'")
        + "SELECT REPEAT('x', 100000) || CAST(n AS STRING) AS s, COUNT(*) FROM numbers GROUP BY n"
    )
    terminal.wait_for(r"^│ op │ s .*\n.*\n│ \+I │ x+ │")


@pytest.mark.parametrize("how", [signal.SIGHUP, signal.SIGQUIT, signal.SIGPIPE])
def test_a_signal_that_ends_weir_restores_the_terminal(terminals, feed, how):
    terminal = terminals.run(COUNT)
    feed("a")
    terminal.wait_for(STATUS)
    assert not terminal.is_restored
    terminal.popen.send_signal(how)
    assert terminal.wait(-how) == [""]
    assert terminal.is_restored


def test_a_second_ctrl_c_ends_a_job_that_is_stuck(terminals):
    wide = "SELECT REPEAT('x', 200000) FROM numbers"
    sql = numbers("'rows-per-second' = '1000'") + wide
    terminal = terminals.run(sql, stdout=subprocess.PIPE)
    assert terminal.popen.stdout.read(4) == b"+I[x"
    terminal.wait_until(lambda: terminal.type(CTRL_C) or terminal.popen.poll(), "the end")
    terminal.wait(-signal.SIGINT)
    assert terminal.is_restored


def test_an_error_leaves_the_rows_and_a_restored_terminal(terminals, feed):
    terminal = terminals.run(WORDS + "SELECT SUM(CAST(word AS INT)) AS total FROM words")
    feed("1", "2")
    wait_for_cells(terminal, ["total"], ["3"])
    feed("three")
    terminal.wait(status=1)
    assert cells(terminal) == [["total"], ["3"]]
    assert "'three'" in terminal.text
    assert terminal.is_restored


def test_ctrl_z_and_the_background_leave_the_terminal_to_the_shell(terminals, weir, feed):
    (weir.folder / "job.sql").write_text(LIST)
    shell = terminals.program("sh", "-i", env={"PS1": "$ "})
    shell.wait_for(r"^\$$")
    shell.type("weir run --output changelog job.sql\n")
    shell.wait_for(STATUS)
    shell.type(CTRL_Z)
    shell.wait_for(r"Stopped.*\n\$$")
    assert shell.is_restored
    shell.type("bg\n")
    feed("behind")
    shell.wait_for(r"\+I\[behind\]")
    assert shell.is_restored
    assert "running" not in shell.text
    shell.type("fg\n")
    shell.wait_for(STATUS + "1 read")
    shell.type(CTRL_C)
    shell.wait_for(r"sent to the result\n\$$")
    assert shell.is_restored


def test_the_status_line_ends_with_the_first_row_into_a_pipe(terminals, feed):
    terminal = terminals.run(LIST, stdout=subprocess.PIPE)
    terminal.wait_for(STATUS)
    assert terminal.echoes
    feed("\x1b[2J")
    assert terminal.popen.stdout.readline() == b"+I[\x1b[2J]\n"
    terminal.wait_until(lambda: terminal.lines == [""] and terminal.is_restored, "an empty screen")


def test_rows_that_are_typed_in_can_be_seen(terminals):
    terminal = terminals.run(
        numbers("'rows-per-second' = '5'")
        + """CREATE TABLE typed (n INT) WITH (
            'connector' = 'filesystem', 'path' = '/dev/stdin', 'format' = 'json');
        CREATE TABLE shown (n INT) WITH ('connector' = 'print');
        INSERT INTO shown SELECT n FROM typed; INSERT INTO shown SELECT n FROM numbers"""
    )
    terminal.wait_for(r"^\+I\[5\]$")
    terminal.type('{"n": -7}\n')
    terminal.wait_for(r'(?s)\{"n": -7\}.*\+I\[-7\]')
    assert b"running" not in terminal.written


def test_rows_into_a_file_keep_the_status_line(terminals, weir, feed):
    with (weir.folder / "rows").open("w+") as rows:
        terminal = terminals.run(COUNT, stdout=rows)
        feed("a", "a")
        terminal.wait_for(STATUS + "2 read")
    assert (weir.folder / "rows").read_text() == "+I[a, 1]\n-U[a, 1]\n+U[a, 2]\n"


def test_quiet_shows_only_rows_and_warnings(terminals, feed):
    terminal = terminals.run(COUNT, "--quiet")
    feed("a", "a")
    wait_for_cells(terminal, ["word", "n"], ["a", "2"])
    terminal.type(CTRL_C)
    assert "".join(line[0] for line in terminal.wait()) == "w╭│├│╰"
    assert b"running" not in terminal.written


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_no_color(terminals, feed, no_color, coloured):
    terminal = terminals.run(COUNT, env={"NO_COLOR": no_color})
    feed("a", raw="oops\n")
    terminal.wait_for(STATUS + "2 read")
    terminal.type(CTRL_C)
    terminal.wait()
    assert bool(COLOUR.search(terminal.written)) == coloured


def test_a_dumb_terminal_gets_plain_lines(terminals, feed):
    terminal = terminals.run(COUNT, env={"TERM": "dumb"})
    feed("a", "a")
    terminal.wait_for(r"^\| \+U \| a    \| 2 \|$")
    terminal.type(CTRL_C)
    terminal.wait()
    assert b"\x1b" not in terminal.written


def test_another_locale_gets_ascii(terminals, feed):
    terminal = terminals.run(COUNT, env={"LC_ALL": "C"})
    feed("a")
    terminal.wait_for(STATUS + "1 read")
    terminal.type(CTRL_C)
    assert "| a    | 1 |" in terminal.wait()
    assert terminal.written.isascii()
