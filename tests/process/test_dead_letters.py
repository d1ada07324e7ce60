"""'errors.table': what goes wrong is kept with its bytes, place and reason, and the job goes on."""

import base64
import gzip
import json
import os
import random
import re
import signal

import pytest

from support.kafka_client import Message, unique
from support.kafka_tables import EARLIEST, WHOLE, table
from toolbox.cache import ROOT

CRASHES = int(os.environ.get("WEIR_CRASHES", "4"))
COLUMNS = """source_table STRING, source_name STRING, source_partition INT, source_position BIGINT,
  record BYTES, record_key STRING, record_headers MAP<STRING, STRING>, row_values STRING,
  kind STRING, reason STRING, error_time TIMESTAMP_LTZ(3)"""
REJECTS = f"""CREATE TABLE rejects ({COLUMNS})
  WITH ('connector' = 'filesystem', 'path' = 'rejects', 'format' = 'json');\n"""
DIVERTS = {"errors.table": "rejects"}
BATCHES = [
    ["-D", "weir.batch-size=1"],
    [],
    ["-D", "parallelism.default=3", "-D", "weir.piece-size=64"],
]


def source(weir, content, columns, form="csv", name="t", more=", 'errors.table' = 'rejects'"):
    data = content if isinstance(content, bytes) else content.encode()
    (weir.folder / f"{name}.in").write_bytes(data)
    return f"""CREATE TABLE {name} ({columns})
      WITH ('connector' = 'filesystem', 'path' = '{name}.in', 'format' = '{form}' {more});\n"""


def letters(weir):
    parts = sorted((weir.folder / "rejects").glob("part-*"))
    found = [json.loads(line) for part in parts for line in part.read_bytes().splitlines()]
    for letter in found:
        letter["record"] = letter["record"] and base64.b64decode(letter["record"])
    return sorted(found, key=lambda letter: letter["source_position"] or 0)


def brief(weir):
    return [(each["source_position"], each["kind"], each["record"]) for each in letters(weir)]


FORMS = {
    "csv": ("{},{}", [b'7,"open', b"1,2,3", b"x,y", b"8,\xff", b"9"]),
    "json": ('{{"id":{},"n":{}}}', [b'{"id":7,"n":', b"\xff\x00", b'{"id":"x","n":[]}', b"3"]),
    "debezium-json": (
        '{{"op":"c","after":{{"id":{},"n":{}}}}}',
        [b'{"op":"?"}', b'{"op":"u","before":{"id":1,"n":1},"after":{"id":1,"n":"x"}}', b"{]"],
    ),
}


@pytest.mark.parametrize("flags", BATCHES, ids=["one-row", "default", "threads"])
@pytest.mark.parametrize("form", FORMS)
def test_every_line_is_a_row_or_a_letter(weir, form, flags):
    pattern, broken = FORMS[form]
    chance = random.Random(1)
    lines, rows, expected = [], [], []
    for line in range(1, 1500):
        fate = chance.random() if line > 2 else 1
        n = 0 if fate < 0.1 else chance.randint(1, 9)
        lines.append(chance.choice(broken) if fate < 0.05 else pattern.format(line, n).encode())
        if n:
            rows.append(f"+I[{line}, {100 // n}]")
        else:
            expected.append((line, "undecodable" if fate < 0.05 else "expression", lines[-1]))
    sql = REJECTS + source(weir, b"\n".join(lines), "id INT, n INT", form)
    result = weir.run(sql + "SELECT id, 100 / n FROM t", *flags)
    assert result.rows == rows
    assert brief(weir) == expected
    failed = sum(kind == "expression" for _, kind, _ in expected)
    assert f"{len(expected) - failed} undecodable records, {failed} failed rows" in result.stderr


def test_a_letter_says_where_and_why(weir):
    weir.run(REJECTS + source(weir, "1,x\n2,0\n", "id INT, n INT") + "SELECT id / n FROM t")
    unread, failed = letters(weir)
    assert (unread["source_table"], unread["source_name"]) == ("t", "t.in")
    assert unread["reason"] == "column \"n\": 'x' cannot be read as INT"
    assert (unread["row_values"], failed["row_values"]) == (None, "+I[2, 0]")
    assert "zero" in failed["reason"]
    assert failed["error_time"].endswith("Z")


def test_objects_that_share_a_line_do_not_share_their_fate(weir):
    sql = REJECTS + source(weir, '[{"n":1},{"n":"x"},{"n":0},{"n":2}]', "n INT", "json")
    assert weir.run(sql + "SELECT 2 / n FROM t").rows == ["+I[2]", "+I[1]"]
    assert brief(weir) == [(1, "undecodable", b'{"n":"x"}'), (1, "expression", b'{"n":0}')]


def test_a_broken_object_of_many_lines_is_one_letter(weir):
    objects = [json.dumps({"n": n, "in": {"n": 7}}, indent=2) for n in (1, 2, 3)]
    objects[1] = objects[1].replace("2,", "2 oops,")
    sql = REJECTS + source(weir, "\n".join(objects), "n INT", "json")
    assert weir.run(sql + "SELECT n FROM t").rows == ["+I[1]", "+I[3]"]
    assert [record for _, _, record in brief(weir)] == [objects[1].encode()]


def test_a_broken_element_leaves_the_rest_of_its_array(weir):
    sql = REJECTS + source(weir, '[{"n":1},{"n":2 oops,"s":"}"},7,{"n":3}]', "n INT", "json")
    assert weir.run(sql + "SELECT n FROM t").rows == ["+I[1]", "+I[3]"]
    assert [record for _, _, record in brief(weir)] == [b'{"n":2 oops,"s":"}"}', b"7"]


def test_raw_records(weir):
    sql = REJECTS + source(weir, b"\0\1\nabc\n\0\2\n", "n SMALLINT", "raw")
    assert weir.run(sql + "SELECT n FROM t").rows == ["+I[1]", "+I[2]"]
    assert brief(weir) == [(2, "undecodable", b"abc")]


def test_values_that_are_to_be_null_stay_null(weir):
    options = ", 'errors.table' = 'rejects', 'csv.ignore-parse-errors' = 'true'"
    sql = REJECTS + source(weir, "1,x\n2,2,2\n", "id INT, n INT", more=options)
    assert weir.run(sql + "SELECT * FROM t").rows == ["+I[1, null]"]
    assert brief(weir) == [(2, "undecodable", b"2,2,2")]


FAILS_FOR_2 = "SELECT 1 FROM t b WHERE b.id = a.id AND b.id * 2 / a.n < a.id"


@pytest.mark.parametrize(
    ("query", "rows", "position"),
    [
        ("SELECT id FROM t WHERE 6 / n > 0", ["1", "3"], 2),
        ("SELECT SUM(6 / n) FROM t", ["8"], 2),
        ("SELECT SUM(6 / n) FROM t GROUP BY ROLLUP (id)", ["2", "6", "8"], 2),
        ("SELECT id, x FROM t, UNNEST(ARRAY[6 / n]) AS u(x)", ["1, 6", "3, 2"], 2),
        ("SELECT a.id FROM t a JOIN t b ON 3 / a.n = b.id", ["1", "3"], 2),
        ("SELECT a.id FROM t a JOIN t b ON a.id = b.id AND a.id / b.n > 0", ["1", "3"], None),
        ("SELECT a.id FROM t a LEFT JOIN t b ON 3 / a.n = b.id", ["1", "3"], 2),
        ("SELECT a.id FROM t a LEFT JOIN t b ON a.id = b.id AND a.id / b.n > 0", ["1", "3"], None),
        (
            "SELECT a.id FROM t a JOIN t b ON 3 / a.n IS NOT DISTINCT FROM NULLIF(b.n, 0)",
            ["1", "3"],
            2,
        ),
        ("SELECT id FROM t a WHERE NOT EXISTS (SELECT 1 FROM t WHERE id = 6 / a.n)", ["1"], 2),
        (f"SELECT id FROM t a WHERE EXISTS ({FAILS_FOR_2})", ["3"], None),
        (f"SELECT id FROM t a WHERE NOT EXISTS ({FAILS_FOR_2})", ["1"], None),
        ("SELECT id FROM t LEFT JOIN UNNEST(ARRAY[6 / n]) AS u(x) ON TRUE", ["1", "3"], 2),
        ("SELECT 6 / SUM(n) FROM t GROUP BY id", ["2", "6"], None),
    ],
)
def test_an_expression_may_fail_anywhere(weir, query, rows, position):
    sql = REJECTS + source(weir, "1,1\n2,0\n3,3\n", "id INT, n INT") + query
    result = weir.run(sql, "-D", "execution.runtime-mode=batch")
    assert sorted(result.rows) == [f"+I[{row}]" for row in rows]
    assert brief(weir) == [(position, "expression", position and b"2,0")]


@pytest.mark.parametrize("condition", ["l.id = 3 / t.n", "l.id = t.id AND l.id / t.n >= 0"])
def test_an_outer_lookup_does_not_pad_a_row_that_fails(weir, postgres, condition):
    sql = REJECTS + source(weir, "1,1\n2,0\n4,4\n", "id INT, n INT, pt AS PROCTIME()")
    sql += postgres.declare("l", "id INT", postgres.create("id int", (1,), (2,), (3,)))
    sql += f"SELECT t.id, l.id > 0 FROM t LEFT JOIN l FOR SYSTEM_TIME AS OF t.pt ON {condition}"
    assert weir.run(sql).rows == ["+I[1, true]", "+I[4, null]"]
    assert brief(weir) == [(2, "expression", b"2,0")]


def test_a_row_whose_pattern_condition_fails_does_not_meet_it(weir):
    columns = "id INT, n INT, ts AS TO_TIMESTAMP_LTZ(id, 0), WATERMARK FOR ts AS ts"
    sql = REJECTS + source(weir, "1,1\n2,0\n3,3\n", columns)
    sql += """SELECT * FROM t MATCH_RECOGNIZE (ORDER BY ts MEASURES A.id AS id
      PATTERN (A) DEFINE A AS 6 / A.n > 0)"""
    assert weir.run(sql).rows == ["+I[1]", "+I[3]"]
    assert [each["kind"] for each in letters(weir)] == ["expression"]


def test_a_quote_that_a_later_row_closes_costs_only_its_line(weir):
    content = '1,"a\n2,b,2\n3,",c",3\n4,"d\ne",4\n'
    sql = REJECTS + source(weir, content, "id INT, s STRING, n INT")
    assert weir.run(sql + "SELECT id FROM t").rows == ["+I[2]", "+I[3]", "+I[4]"]
    assert brief(weir) == [(1, "undecodable", b'1,"a')]


def test_text_after_an_object_is_kept(weir):
    sql = REJECTS + source(weir, '{"n":1} x {"n":2}\n{"n":3}\n', "n INT", "json")
    assert weir.run(sql + "SELECT n FROM t").rows == ["+I[1]", "+I[3]"]
    assert brief(weir) == [(1, "undecodable", b'x {"n":2}')]


@pytest.mark.parametrize(
    ("form", "before", "after"),
    [
        ("csv", b"1\n", b"\n3\n"),
        ("json", b'{"s":1}\n{"s":"', b'"}\n{"s":3}'),
    ],
    ids=["csv", "json"],
)
def test_a_line_past_the_limit_is_one_letter(weir, form, before, after):
    megabyte = gzip.compress(b"x" * 2**20)
    (weir.folder / "t.gz").write_bytes(
        gzip.compress(before) + megabyte * 258 + gzip.compress(after)
    )
    sql = REJECTS + source(weir, "", "s STRING", form).replace("t.in", "t.gz")
    assert weir.run(sql + "SELECT s FROM t").rows == ["+I[1]", "+I[3]"]
    (letter,) = letters(weir)
    assert (letter["source_position"], len(letter["record"])) == (2, 4096)


def test_a_database_takes_letters_that_are_no_text(weir, database):
    rejects = database.create("record text, row_values text")
    sql = database.declare("rejects", "record STRING, row_values STRING", rejects)
    sql += source(weir, b"a,1\nb\xff,\xc3\xa9\nc\0,0\n", "s STRING, n INT")
    assert weir.run(sql + "SELECT s, 1 / n FROM t").rows == ["+I[a, 1]"]
    assert database.rows(rejects) == [(r"b\xff,é", None), (r"c\x00,0", r"+I[c\x00, 0]")]


def test_all_rows_of_one_large_batch_fail(weir):
    sql = REJECTS + source(weir, "0\n" * 50_000, "n INT") + "SELECT 1 / n FROM t"
    result = weir.run(sql, "-D", "weir.batch-size=50000")
    assert result.rows == []
    assert "50000 failed rows" in result.stderr


@pytest.mark.parametrize("late", [False, True])
def test_rows_without_a_time_and_late_rows(weir, late):
    columns = (
        "s STRING, ts AS TO_TIMESTAMP_LTZ(CAST(NULLIF(s, '?') AS INT), 0), WATERMARK FOR ts AS ts"
    )
    options = f", 'errors.table' = 'rejects', 'errors.late-rows' = '{late}'"
    sql = REJECTS + source(weir, "1\nx\n70\n?\n2\n71\n", columns, more=options)
    result = weir.run(
        sql + "SELECT COUNT(*) FROM TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '1' MINUTE) "
        "GROUP BY window_start, window_end"
    )
    assert result.rows == ["+I[1]", "+I[2]"]
    failed = [(2, "expression", b"x"), (4, "expression", b"?")]
    assert brief(weir) == failed + [(5, "late", b"2")] * late


def test_each_source_answers_for_its_own_rows(weir):
    sql = REJECTS + source(weir, "0\n1\n", "n INT") + source(weir, "2\n0\n", "n INT", name="u")
    query = "SELECT 2 / n FROM (SELECT n FROM t UNION ALL SELECT n FROM {})"
    assert sorted(weir.run(sql + query.format("u")).rows) == ["+I[1]", "+I[2]"]
    assert [each["source_table"] for each in letters(weir)] == ["t", "u"]
    assert weir.run(sql + "EXPLAIN " + query.format("u")).stdout.count("Dead letters") == 1

    sql += source(weir, "0\n", "n INT", name="strict", more="")
    assert "strict.in line 1" in weir.run(sql + query.format("strict"), status=1).stderr


def test_a_limit_still_ends_the_job(weir):
    sql = "CREATE TABLE t (n INT) WITH ('connector' = 'datagen', 'errors.table' = 'rejects');"
    assert len(weir.run(REJECTS + sql + "SELECT n FROM t LIMIT 2").rows) == 2


def test_the_table_that_a_refusal_offers_works(weir):
    sql = source(weir, "x\n", "n INT") + "SELECT * FROM t"
    unfit = "CREATE TABLE rejects (^message STRING) WITH ('connector' = 'print');\n"
    for refusal in (weir.refusal(unfit + sql), weir.run(sql, status=1).stderr):
        offered = re.search(r"hint: .*(CREATE TABLE .*)", refusal)[1]
        assert "undecodable" in weir.run(f"{offered};\n{sql}").stdout


@pytest.mark.parametrize(
    ("columns", "options", "words"),
    [
        ("^reason INT", "'errors.table' = 'rejects'", "does not fit INT"),
        ("reason STRING", "'errors.table' = ^'t'", "its own"),
        ("reason STRING", "'errors.table' = ^''", "name of a table"),
        ("reason STRING", "'errors.late-rows' = ^'true'", "needs an 'errors.table'"),
    ],
)
def test_refusals(weir, columns, options, words):
    sql = f"CREATE TABLE rejects ({columns}) WITH ('connector' = 'print');\n"
    sql += source(weir, "", "n INT", more=f", {options}")
    assert words in weir.refusal(sql + "SELECT * FROM t")


def test_a_kafka_record_is_kept_whole(weir, kafka):
    topic = kafka.topic()
    good = '{"n":1}'
    kafka.produce(
        topic,
        [
            Message(good, '{"k":1}'),
            Message('[{"n":1},{"n":"x"}]', '{"k":2}', headers=[("a", b"1"), ("a", b"2")]),
            Message(good, "no key"),
            Message('{"n":0}', '{"k":4}'),
            Message(good, '{"k":5}'),
        ],
    )
    keyed = {"key.format": "json", "key.fields": "k", "value.fields-include": "EXCEPT_KEY"}
    sql = REJECTS + table("t", "k INT, n INT", kafka.address, topic, WHOLE, keyed, DIVERTS)
    assert weir.run(sql + "SELECT k / n FROM t").rows == ["+I[1]", "+I[5]"]
    assert brief(weir) == [
        (1, "undecodable", b'[{"n":1},{"n":"x"}]'),
        (2, "undecodable", good.encode()),
        (3, "expression", b'{"n":0}'),
    ]
    first, second, third = letters(weir)
    assert (first["source_name"], first["source_partition"]) == (topic, 0)
    assert (first["record_headers"], third["record_key"]) == ({"a": "2"}, '{"k":4}')
    assert second["reason"].startswith("cannot read the key")


def test_an_upsert_without_a_key_is_a_letter(weir, kafka):
    topic = kafka.topic()
    sent = [('{"n":1}', None), ('{"n":2}', '{"k":2}'), (None, "no key"), (None, " ")]
    kafka.produce(topic, [Message(*each) for each in sent])
    sql = f"""CREATE TABLE t (k INT PRIMARY KEY NOT ENFORCED, n INT) WITH (
      'connector' = 'upsert-kafka', 'topic' = '{topic}', 'scan.bounded.mode' = 'latest-offset',
      'properties.bootstrap.servers' = '{kafka.address}', 'errors.table' = 'rejects',
      'key.format' = 'json', 'value.format' = 'json', 'value.fields-include' = 'EXCEPT_KEY');"""
    result = weir.run(REJECTS + sql + "SELECT * FROM t")
    assert result.rows == ["+I[2, 2]"]
    assert [position for position, _, _ in brief(weir)] == [0, 2, 3]
    assert "skipped" not in result.stderr


def test_letters_reach_files_exactly_once_across_kills(weir, killer):
    lines = [f"{n},{n % 5}" if n % 7 else "x,y" for n in range(1, 3000)]
    sql = "SET 'weir.batch-size' = '4'; SET 'execution.checkpointing.interval' = '1 ms';"
    sql += REJECTS.replace("'json'", "'json', 'sink.rolling-policy.file-size' = '8kb'")
    sql += source(weir, "\n".join(lines), "id INT, n INT")
    sql += "CREATE TABLE o (n INT) WITH ('connector' = 'blackhole');"
    sql += "INSERT INTO o SELECT id / n FROM t"
    for _ in range(2):
        weir.start(sql, env={**killer, "KILL_AT": "after rename 3"}).wait(status=-signal.SIGKILL)
    weir.run(sql)
    bad = [n for n in range(1, 3000) if not (n % 7 and n % 5)]
    assert [position for position, _, _ in brief(weir)] == bad


def kafka_job(kafka, topics, *source_options):
    once = {"sink.delivery-guarantee": "exactly-once", "sink.transactional-id-prefix": topics[0]}
    return (
        "SET 'execution.checkpointing.interval' = '20 ms';"
        + table("t", "n INT", kafka.address, topics[0], EARLIEST, *source_options)
        + table("good", "n INT", kafka.address, topics[1], once, {"format": "csv"})
        + table("rejects", "record BYTES", kafka.address, topics[2], once, {"format": "raw"})
        + "INSERT INTO good SELECT n FROM t WHERE 1 / (n % 5) >= 0"
    )


def test_letters_are_written_exactly_once_across_crashes(weir, kafka, killer):
    topics = [kafka.topic() for _ in range(3)]
    sql = kafka_job(kafka, topics, DIVERTS, {"properties.group.id": unique("group")})
    good, bad = [], []
    for crash in range(CRASHES):
        numbers = range(crash * 100, crash * 100 + 100)
        sent = {n: f'{{"n":{n}}}' if n % 7 else f"broken {n}" for n in numbers}
        good += [str(n) for n in numbers if n % 7 and n % 5]
        bad += [sent[n] for n in numbers if not (n % 7 and n % 5)]
        kafka.produce(topics[0], sent.values())
        step = f"{('before', 'after')[crash % 2]} rd_kafka_commit_transaction 1"
        weir.start(sql, env={**killer, "KILL_AT": step}).wait(status=-signal.SIGKILL)
    job = weir.start(sql)
    kafka.wait_for_records(topics[1], len(good))
    job.stop()
    assert kafka.values(topics[1]) == good
    assert sorted(kafka.values(topics[2])) == sorted(bad)


def test_a_stopped_job_resumes_once_it_has_an_errors_table(weir, kafka):
    topics = [kafka.topic() for _ in range(3)]
    kafka.produce(topics[0], [{"n": 1}])
    job = weir.start(kafka_job(kafka, topics))
    kafka.wait_for_records(topics[1], 1)
    kafka.produce(topics[0], ["broken", {"n": 2}])
    assert "'errors.table'" in job.wait(status=1).stderr

    job = weir.start(kafka_job(kafka, topics, DIVERTS))
    kafka.wait_for_records(topics[2], 1)
    kafka.wait_for_records(topics[1], 2)
    job.stop()
    assert (kafka.values(topics[1]), kafka.values(topics[2])) == (["1", "2"], ["broken"])


def test_the_example_is_a_filter_in_a_pipe(weir):
    orders = '{"id":1,"quantity":4,"amount":10}\n{"id":2,"quantity":0,"amount":1}\n{"id":\n'
    result = weir.run(ROOT / "examples/dead-letters.sql", stdin=orders)
    assert result.stdout == "1,2.50\n"
    found = [json.loads(line) for line in result.stderr.splitlines() if line.startswith("{")]
    assert sorted(each["record"] for each in found) == sorted(orders.splitlines()[1:])
