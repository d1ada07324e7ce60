"""Several workers must give, byte for byte, what one gives: rows, messages and exit status.

WEIR_THREAD_SEED sets the seed of the inputs.
"""

import gzip
import json
import os
import random
import re
import signal
from pathlib import Path

import pytest

from support.kafka_client import Message

pytestmark = pytest.mark.threads

SEED = int(os.environ.get("WEIR_THREAD_SEED", "1"))
ROWS = 12_000
COLUMNS = "id INT, name STRING, amount INT, seconds BIGINT"
TIMED = f"{COLUMNS}, ts AS TO_TIMESTAMP_LTZ(seconds, 0), WATERMARK FOR ts AS ts"
NAMES = ["ana", "ben", "zoë", "x" * 300, "a,b", 'say "hi"', ""]
# Once a line of these is taken for the start of a record, it reads as a good one.
DECOYS = ["two\nlines", "trap\n7,ana,1,1\n8,ben,2,2\nend", "long\n" * 900]
WINDOWS = """SELECT name, window_start, COUNT(*), SUM(amount)
FROM TABLE(TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '1' MINUTE)) WHERE amount > 10
GROUP BY name, window_start, window_end"""


def events(count=ROWS):
    """Every fiftieth row or so is late."""
    chance = random.Random(SEED)
    for number in range(count):
        name = chance.choice(DECOYS if chance.random() < 0.004 else NAMES)
        behind = 200 if chance.random() < 0.02 else 0
        seconds = 1000 + number // 4 - behind
        yield {"id": number, "name": name, "amount": chance.randrange(100), "seconds": seconds}


def csv_lines(delimiter=",", ending="\n"):
    def field(value):
        text = str(value)
        return '"' + text.replace('"', '""') + '"' if re.search('[,"\n]', text) else text

    return [delimiter.join(map(field, event.values())) + ending for event in events()]


def json_lines():
    return [json.dumps(event) + "\n" for event in events()]


def mixed_json():
    chance = random.Random(SEED)
    odd = [
        lambda event: json.dumps(event, indent=0) + "\n",
        lambda event: json.dumps([event, event], indent=0) + "\n",
        lambda event: json.dumps(event) + " ",
        lambda event: json.dumps(event) + "\r\n\n",
    ]
    return [
        chance.choice(odd)(event) if chance.random() < 0.01 else json.dumps(event) + "\n"
        for event in events()
    ]


LAYOUTS = {
    "csv": ("csv", csv_lines),
    "spreadsheet": ("csv", lambda: ["id;name;amount;seconds\r\n", *csv_lines(";", "\r\n")]),
    "json": ("json", json_lines),
    "mixed-json": ("json", mixed_json),
    "pretty-json": ("json", lambda: [json.dumps(event, indent=2) + "\n" for event in events()]),
    "json-array": ("json", lambda: ["[\n", ",\n".join(map(json.dumps, events())), "\n]"]),
}


def table(path, kind, columns=COLUMNS, more="", name="t"):
    return f"""CREATE TABLE {name} ({columns})
        WITH ('connector' = 'filesystem', 'path' = '{path}', 'format' = '{kind}' {more});\n"""


def stored(weir, lines, name="input"):
    path = weir.folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes("".join(lines).encode())
    return path


def settings(workers, piece_size=4096):
    return "-D", f"parallelism.default={workers}", "-D", f"weir.piece-size={piece_size}"


def untimed(messages):
    return re.sub(r"finished in [^;]*", "finished", messages)


def agreed(weir, sql, status=0, piece_size=4096, workers=(2, 7)):
    """The result of one worker, which the others have matched."""
    script = weir.script(sql)
    alone = weir.run(script, *settings(1, piece_size), status=status)
    for count in workers:
        together = weir.run(script, *settings(count, piece_size), status=status)
        assert untimed(together.stderr) == untimed(alone.stderr)
        assert together.rows == alone.rows
    return alone


def helpers(process):
    tasks = Path(f"/proc/{process.popen.pid}/task").iterdir()
    return sum((task / "comm").read_text() == "weir-worker\n" for task in tasks)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_file_keeps_its_order_however_its_records_lie(weir, layout):
    kind, lines = LAYOUTS[layout]
    sql = table(stored(weir, lines()), kind) + "SELECT id, CHAR_LENGTH(name) FROM t"
    rows = agreed(weir, sql, piece_size=random.Random(SEED).randrange(500, 9000)).rows
    expected = [f"+I[{event['id']}, {len(event['name'])}]" for event in events()]
    assert list(dict.fromkeys(rows)) == expected


def test_pieces_of_the_default_size(weir):
    path = stored(weir, json_lines() * 4)
    sql = table(path, "json") + "SELECT id, UPPER(name) FROM t WHERE amount < 5"
    assert agreed(weir, sql, piece_size="128kb").rows


@pytest.mark.parametrize("layout", ["csv", "mixed-json"])
def test_the_same_rows_are_late(weir, layout):
    kind, lines = LAYOUTS[layout]
    sql = table(stored(weir, lines()), kind, TIMED) + WINDOWS
    assert "late" in agreed(weir, sql, workers=[2]).stderr


def test_two_files_are_interleaved_alike(weir):
    sql = table(stored(weir, csv_lines(), "a"), "csv", name="a")
    sql += table(stored(weir, json_lines(), "b"), "json", name="b")
    sql += (
        "SELECT id FROM a WHERE amount < 50 UNION ALL SELECT -id FROM b UNION ALL SELECT 0 FROM a"
    )
    assert len(agreed(weir, sql).rows) > 2 * ROWS


def test_each_file_of_a_folder_has_its_own_layout(weir):
    stored(weir, csv_lines(), "in/1.csv")
    stored(weir, LAYOUTS["spreadsheet"][1](), "in/2.csv")
    stored(weir, csv_lines()[:3], "in/3.csv")
    (weir.folder / "in/4.csv.gz").write_bytes(gzip.compress("".join(csv_lines()).encode()))
    columns = f"{COLUMNS}, origin STRING METADATA FROM 'file.name' VIRTUAL"
    sql = table(weir.folder / "in", "csv", columns) + "SELECT origin || '!', id FROM t"
    assert len(agreed(weir, sql).rows) == 3 * ROWS + 3


@pytest.mark.parametrize("layout", ["csv", "json"])
def test_the_first_bad_record_stops_the_job_at_its_line(weir, layout):
    kind, make = LAYOUTS[layout]
    lines = make()
    lines[9000] = lines[9040] = lines[9900] = "what is this\n"
    result = agreed(weir, table(stored(weir, lines), kind) + "SELECT id FROM t", status=1)
    line = "".join(lines[:9000]).count("\n") + 1
    assert f"line {line}:" in result.stderr
    assert len(result.rows) == 9000


@pytest.mark.parametrize("limit", ["", f"LIMIT {ROWS}"])
def test_a_row_that_fails_after_a_filter_is_named_by_its_line(weir, limit):
    sql = table(stored(weir, json_lines()), "json")
    odd = f"SELECT id FROM t WHERE MOD(id, 2) = 1 {limit}"
    sql += f"SELECT 1 / (id - 9001) FROM ({odd})"
    assert "line 9002:" in agreed(weir, sql, status=1).stderr


def spoilt(lines):
    """With broken records, and with words where numbers belong."""
    chance = random.Random(SEED)
    for line in lines:
        draw = chance.random()
        if draw < 0.01:
            yield "{far,too,many,fields,and,no,end\n"
        yield re.sub(r"\d+(}?\n)$", r'"soon"\1', line) if draw > 0.99 else line


@pytest.mark.parametrize("layout", ["csv", "json"])
def test_skipped_records_are_counted_once_and_in_order(weir, layout):
    kind, lines = LAYOUTS[layout]
    more = f", '{kind}.ignore-parse-errors' = 'true'"
    path = stored(weir, spoilt(lines()))
    result = agreed(weir, table(path, kind, more=more) + "SELECT id, seconds FROM t")
    nulls = path.read_text().count("soon")
    assert f" {nulls} values of `seconds` set to NULL" in result.stderr


def test_dead_letters_have_their_true_lines(weir):
    lines = list(spoilt(json_lines()))
    sql = "CREATE TABLE rejects (source_position BIGINT, kind STRING) WITH ('connector' = 'print');"
    sql += table(stored(weir, lines), "json", more=", 'errors.table' = 'rejects'")
    sql += "SELECT seconds / MOD(id, 1000) FROM t WHERE amount > 9"
    rows = agreed(weir, sql).rows
    bad = [n for n, line in enumerate(lines, 1) if "soon" in line or "far,too" in line]
    assert [row for row in rows if "undecodable" in row] == [f"+I[{n}, undecodable]" for n in bad]
    assert any("expression" in row for row in rows)


def test_a_warning_that_is_given_once_names_the_first_case(weir):
    lines = ['{"ok": true}\n'] * 5000 + ['{"ok": "yes"}\n'] * 5000
    result = agreed(weir, table(stored(weir, lines), "json", "ok BOOLEAN") + "SELECT * FROM t")
    assert re.findall(r"line (\d+)", result.stderr) == ["5001"]


def test_functions_with_a_memory_see_the_rows_in_order(weir):
    sql = table(stored(weir, csv_lines()), "csv") + "SELECT RAND(7) FROM t WHERE amount > 20"
    rows = agreed(weir, sql).rows
    assert len(set(rows)) == len(rows)


def test_a_limit_ends_the_job_before_a_bad_record_that_was_read_ahead(weir):
    lines = json_lines()
    lines[6100] = "what is this\n"
    result = agreed(weir, table(stored(weir, lines), "json") + "SELECT id FROM t LIMIT 6000")
    assert (len(result.rows), result.stderr) == (6000, "")


def parts(folder):
    return [path.read_bytes() for path in sorted(folder.glob("part-*"))]


@pytest.mark.parametrize("kind", ["csv", "json"])
def test_files_are_written_alike(weir, kind):
    written = []
    for workers in (1, 2, 7):
        out = weir.folder / f"out-{workers}"
        sql = table(stored(weir, csv_lines()), "csv")
        sql += table(out, kind, more=", 'sink.rolling-policy.file-size' = '100kb'", name="o")
        sql += "INSERT INTO o SELECT id, name || '!', amount * 2, seconds FROM t WHERE amount > 9"
        weir.run(sql, *settings(workers))
        written.append(parts(out))
    assert len(written[0]) > 3
    assert written[1] == written[0] == written[2]


@pytest.mark.parametrize("layout", ["spreadsheet", "mixed-json"])
def test_a_killed_job_resumes_with_another_number_of_workers(weir, killer, layout):
    kind, lines = LAYOUTS[layout]
    source = table(stored(weir, lines() + lines()[1:] * 9), kind)

    def job(out):
        sink = table(weir.folder / out, "json", "id INT, total BIGINT", name="o")
        return f"{source}{sink}INSERT INTO o SELECT id, amount + seconds FROM t WHERE amount > 9"

    weir.run(job("undisturbed"), *settings(1))
    often = ("-D", "execution.checkpointing.interval=1ms", "-D", "weir.batch-size=2")
    chance = random.Random(SEED)
    for workers in (7, 1, 2):
        at = {**killer, "KILL_AT": f"after rename {chance.randint(3, 5)}"}
        weir.run(job("disturbed"), *often, *settings(workers, 512), env=at, status=-signal.SIGKILL)
    seldom = ("-D", "execution.checkpointing.interval=1h")
    assert "resuming from checkpoint" in weir.run(job("disturbed"), *seldom, *settings(3)).stderr
    disturbed, undisturbed = (parts(weir.folder / out) for out in ("disturbed", "undisturbed"))
    assert b"".join(disturbed) == b"".join(undisturbed)


@pytest.mark.parametrize(
    ("flags", "copies", "expected"),
    [
        (["parallelism.default=3"], 4, range(1, 3)),
        (["execution.parallelism=2"], 4, [1]),
        (["parallelism.default=1", "table.exec.resource.default-parallelism=2"], 4, [1]),
        (["parallelism.default=1"], 4, [0]),
        (["parallelism.default=-1"], 4, [0]),
        (["parallelism.default=3"], 0, [0]),
    ],
)
def test_how_many_threads_a_job_on_one_core_starts(weir, flags, copies, expected):
    stored(weir, [*json_lines() * copies, '{"id": -1}\n'], "in/1.json")
    sql = table(weir.folder / "in", "json", more=", 'source.monitor-interval' = '1 h'")
    core = min(os.sched_getaffinity(0))
    running = weir.start(
        sql + "SELECT id FROM t WHERE id < 0",
        *[part for flag in flags for part in ("-D", flag)],
        preexec_fn=lambda: os.sched_setaffinity(0, {core}),
    )
    running.wait_for_rows(1)
    assert helpers(running) in expected
    running.stop()


def topic_table(kafka, topic, columns, more=""):
    place = "part INT METADATA FROM 'partition', `offset` BIGINT METADATA"
    return f"""CREATE TABLE t ({columns}, {place})
        WITH ('connector' = 'kafka', 'topic' = '{topic}', 'format' = 'json',
          'properties.bootstrap.servers' = '{kafka.address}',
          'scan.startup.mode' = 'earliest-offset', 'scan.bounded.mode' = 'latest-offset' {more});"""


def test_each_partition_keeps_its_order(weir, kafka):
    topic = kafka.topic(partitions=3)
    values = [json.dumps(event) for event in events()]
    values[5000], values[7000], values[7003] = None, "{broken", "{broken"
    kafka.produce(topic, [Message(value, "key", n % 3) for n, value in enumerate(values)])
    sql = topic_table(kafka, topic, COLUMNS, ", 'json.ignore-parse-errors' = 'true'")
    sql += "SELECT part, `offset`, id FROM t WHERE amount > 9"
    expected = [
        f"+I[{n % 3}, {n // 3}, {n}]"
        for n, event in enumerate(events())
        if event["amount"] > 9 and n not in (5000, 7000, 7003)
    ]
    for workers in (1, 2, 7):
        result = weir.run(sql, *settings(workers), "-D", "weir.batch-size=100")
        assert sorted(result.rows, key=partition_of) == sorted(expected, key=partition_of)
        assert "2 records skipped" in result.stderr
        assert "skipped 1 tombstone" in result.stderr


def partition_of(row):
    return row.partition(",")[0]


def test_a_bad_message_stops_the_job_after_the_rows_before_it(weir, kafka):
    topic = kafka.topic(partitions=1)
    values = [json.dumps(event) for event in events(5000)]
    values[4050] = values[4500] = "{broken"
    kafka.produce(topic, values)
    sql = "SET 'weir.batch-size' = '100';" + topic_table(kafka, topic, COLUMNS) + "SELECT id FROM t"
    result = agreed(weir, sql, status=1)
    assert "offset 4050:" in result.stderr
    assert len(result.rows) == 4050
