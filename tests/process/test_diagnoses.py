"""What a job says when it gives no rows, and that it says nothing when all is well."""

import pytest

from support.kafka_tables import EARLIEST, inserted, numbers, select_numbers, table
from support.redis_servers import redis_table
from support.troubles import IMPATIENT, MINUTES, TIMED, WATCHED, assert_says, at, file_table, on

KEYED = f"k STRING, {TIMED}"
INTERVAL_JOIN = """SELECT a.k FROM a LEFT JOIN b
  ON a.k = b.k AND b.ts BETWEEN a.ts AND a.ts + INTERVAL '1' MINUTE"""
WINDOW_JOIN = """SELECT x.k FROM TUMBLE(TABLE a, DESCRIPTOR(ts), INTERVAL '1' MINUTE) x
  JOIN TUMBLE(TABLE b, DESCRIPTOR(ts), INTERVAL '1' MINUTE) y
  ON x.k = y.k AND x.window_start = y.window_start AND x.window_end = y.window_end"""


def said_by(weir, sql, cue):
    job = weir.start(IMPATIENT + sql)
    job.wait_for_message(cue)
    return job.stop().stderr


@pytest.mark.parametrize(
    ("window", "bounds", "closer"),
    [
        (
            "HOP(TABLE t, DESCRIPTOR(ts), INTERVAL '1' MINUTE, INTERVAL '5' MINUTE)",
            "the window [2024-03-01 09:56:00.000, 2024-03-01 10:01:00.000)",
            "10:01:05",
        ),
        (
            "CUMULATE(TABLE t, DESCRIPTOR(ts), INTERVAL '10' MINUTE, INTERVAL '1' HOUR)",
            "the window [2024-03-01 10:00:00.000, 2024-03-01 10:10:00.000)",
            "10:10:05",
        ),
        (
            "SESSION(TABLE t, DESCRIPTOR(ts), INTERVAL '2' MINUTE)",
            "the session that ends at 2024-03-01 10:02:10.000",
            "10:02:15",
        ),
    ],
    ids=["hop", "cumulate", "session"],
)
def test_each_kind_of_window_says_what_will_close_it(weir, window, bounds, closer):
    source = file_table(weir, "t", TIMED, [at("10:00:10")], WATCHED)
    query = f"SELECT COUNT(*) FROM {window} GROUP BY window_start, window_end"
    assert_says(said_by(weir, source + query, "is open"), bounds, f"about 2024-03-01 {closer}")


def test_a_window_on_instants_is_given_in_the_zone_of_the_job(weir):
    columns = "t BIGINT, ts AS TO_TIMESTAMP_LTZ(t, 0), WATERMARK FOR ts AS ts"
    source = file_table(weir, "t", columns, [{"t": 1709330400}], WATCHED)
    sql = (
        "SET 'table.local-time-zone' = 'Asia/Shanghai';" + source + MINUTES.replace("MINUTE", "DAY")
    )
    assert_says(
        said_by(weir, sql, "is open"),
        "[2024-03-02 00:00:00.000, 2024-03-03 00:00:00.000)",
        "is at 2024-03-02 06:00:00.000",
        "about 2024-03-03 00:00:00.000",
    )


@pytest.mark.parametrize(
    "query",
    [
        "SELECT ts FROM t ORDER BY ts",
        "SELECT COUNT(*) OVER (ORDER BY ts ROWS 3 PRECEDING) FROM t",
        """SELECT * FROM t
           MATCH_RECOGNIZE (ORDER BY ts MEASURES A.ts AS x PATTERN (A) DEFINE A AS TRUE)""",
    ],
    ids=["sort", "over", "pattern"],
)
def test_other_steps_wait_for_the_watermark_too(weir, query):
    source = file_table(weir, "t", TIMED, [at("10:00:10")], WATCHED)
    said = said_by(weir, source + query, "cannot let go of its rows")
    assert_says(said, "is at 2024-03-01 10:00:05.000", "a later record")


@pytest.mark.parametrize("query", [INTERVAL_JOIN, WINDOW_JOIN], ids=["interval", "window"])
def test_the_input_of_a_join_that_holds_the_watermark_is_named(weir, query):
    a = file_table(weir, "a", KEYED, [at("10:00:10", k="x"), at("10:30:00", k="x")], WATCHED)
    b = file_table(weir, "b", KEYED, [at("10:00:20", k="x")], WATCHED)
    said = said_by(weir, a + b + query, "holds back")
    assert_says(said, "`b`, the right input of the join", "10:00:15.000", "idle-timeout")
    assert "paired none" not in said


def test_a_partition_whose_times_are_behind_is_named(weir, kafka):
    topic = kafka.topic(2)
    kafka.produce(topic, on(0, "12:00:00") + on(1, "10:00:10"))
    sql = IMPATIENT.replace("300 ms", "1 s") + table("t", TIMED, kafka.address, topic, EARLIEST)
    job = weir.start(sql + MINUTES)
    job.wait_until(
        lambda: kafka.produce(topic, on(1, "10:00:10")) or "holds back" in job.stderr, "a word"
    )
    assert_says(job.stderr, f"topic {topic} partition 1 ", "[2024-03-01 10:00:00.000, ")


def test_a_start_at_the_end_of_a_topic(weir, kafka):
    topic, empty = kafka.topic(), kafka.topic()
    kafka.produce(topic, numbers(1, 2, 3))
    latest = {"scan.startup.mode": "latest-offset"}
    said = said_by(weir, select_numbers(kafka.address, topic, latest), "has given no records")
    assert_says(said, "'latest-offset'", "the 3 before", "'scan.startup.mode' = 'earliest-offset'")
    said = said_by(weir, select_numbers(kafka.address, empty, EARLIEST), "has given no records")
    assert_says(said, f"nothing is in the topic {empty}")


def test_a_filter_that_passes_nothing(weir):
    records = [{"status": "paid ", "n": 1}] * 3
    query = "SELECT n FROM t WHERE status = 'PAID'"
    facts = ("status = 'PAID'", "none of 3 rows", "`status` is 'paid '")
    endless = file_table(weir, "t", "status STRING, n INT", records, WATCHED)
    assert_says(said_by(weir, endless + query, "the filter"), *facts)
    bounded = file_table(weir, "t", "status STRING, n INT", [])
    assert_says(weir.run(bounded + query).stderr, *facts)
    assert "filter" not in weir.run(f"{bounded}{query} UNION ALL SELECT n FROM t").stderr


@pytest.mark.parametrize(
    ("query", "facts"),
    [
        ("SELECT x FROM t, UNNEST(xs) AS u(x)", "UNNEST has given nothing for 2 rows"),
        (
            """SELECT * FROM (SELECT n, PROCTIME() AS pt FROM t)
               MATCH_RECOGNIZE (ORDER BY pt MEASURES A.n AS m PATTERN (A) DEFINE A AS n > 9)""",
            "no match in 2 rows",
        ),
        ("SELECT t.n FROM t JOIN void ON t.n = void.n", "`void` has ended without a record"),
    ],
    ids=["unnest", "pattern", "empty table"],
)
def test_other_steps_that_give_nothing(weir, query, facts):
    source = file_table(weir, "t", "n INT, xs ARRAY<INT>", [{"n": 1, "xs": []}] * 2, WATCHED)
    job = weir.start(IMPATIENT + source + file_table(weir, "void", "n INT", []) + query)
    job.wait_for_message(facts)


def test_a_filter_may_pass_its_first_row_at_the_end_of_bounded_input(weir):
    result = weir.run(f"""{IMPATIENT}CREATE TABLE t (n INT) WITH ('connector' = 'datagen',
          'rows-per-second' = '50', 'number-of-rows' = '50');
        SELECT COUNT(n) FROM t HAVING COUNT(n) = 50""")
    assert (result.rows, result.stderr) == (["+U[50]"], "")


def test_a_window_whose_watermark_moves_says_when_it_will_close(weir):
    source = """CREATE TABLE t (n INT, ts AS LOCALTIMESTAMP, WATERMARK FOR ts AS ts)
        WITH ('connector' = 'datagen', 'rows-per-second' = '100');"""
    query = MINUTES.replace("'1' MINUTE", "'99' DAY")
    job = weir.start(IMPATIENT.replace("300", "600") + source + query)
    job.wait_for_message("is open")
    assert_says(job.stderr, "and moving", "at this pace comes in about")


def test_a_held_watermark_is_told_once_for_the_steps_in_a_row(weir):
    a = file_table(weir, "a", KEYED, [at("10:00:10", k="x"), at("10:09:00", k="x")], WATCHED)
    b = file_table(weir, "b", KEYED, [at("10:00:20", k="x")], WATCHED)
    joined = INTERVAL_JOIN.replace("a.k FROM a LEFT", "a.ts FROM a")
    said = said_by(weir, f"{a}{b}CREATE VIEW t AS {joined}; {MINUTES}", "holds back")
    assert said.count("holds back") == 1


@pytest.mark.parametrize(
    ("query", "is_told"),
    [
        ("SELECT DATE_FORMAT(TO_TIMESTAMP_LTZ(n, 3), 'yyyy') FROM t", True),
        ("SELECT n FROM t WHERE TO_TIMESTAMP_LTZ(n, 3) < NOW()", True),
        ("SELECT IF(n > 1e11, TO_TIMESTAMP_LTZ(n, 3), TO_TIMESTAMP_LTZ(n, 0)) FROM t", False),
    ],
)
def test_a_time_in_the_wrong_unit_within_an_expression(weir, query, is_told):
    said = weir.run(file_table(weir, "t", "n BIGINT", numbers(1709287200)) + query).stderr
    assert ("looks like seconds" in said) == is_told


@pytest.mark.parametrize("join", ["JOIN", "LEFT JOIN"])
def test_join_keys_that_never_match(weir, join):
    a = file_table(weir, "a", "k STRING", [{"k": "U7"}, {"k": "U8"}], WATCHED)
    b = file_table(weir, "b", "k STRING", [{"k": "u7"}], WATCHED)
    said = said_by(weir, f"{a}{b}SELECT a.k FROM a {join} b ON a.k = b.k", "paired none")
    assert_says(said, "2 rows on the left", "1 on the right", "'U7' and 'u7'")


def test_lookup_keys_that_never_match(weir, redis):
    redis.set("user:7", "Ada")
    source = file_table(weir, "t", "k STRING, pt AS PROCTIME()", [{"k": "7"}], WATCHED)
    users = redis_table("users", "k STRING, name STRING", "get", redis.options)
    query = "SELECT name FROM t LEFT JOIN users FOR SYSTEM_TIME AS OF t.pt u ON t.k = u.k"
    assert_says(said_by(weir, source + users + query, "found nothing"), "the first key was '7'")


def test_a_column_that_no_record_has(weir):
    source = file_table(weir, "t", "id INT, buyer STRING", [{"id": 1, "customer": "a"}] * 300)
    assert_says(weir.run(source + "SELECT * FROM t").stderr, "`buyer` is NULL", "`customer`")


def test_records_in_an_envelope(weir):
    source = file_table(weir, "t", "id INT, n INT", [{"payload": {"id": 1, "n": 2}}])
    assert_says(weir.run(source + "SELECT * FROM t").stderr, "`id` is NULL", "`payload`")


def test_numbered_keys_are_no_misspellings(weir):
    source = file_table(weir, "t", "id INT, line2 STRING", [{"id": 1, "line1": "a"}])
    assert not weir.run(source + "SELECT * FROM t").stderr


def test_one_record_from_the_future_is_blamed_for_the_late_rows(weir):
    stray = {"ts": "2042-03-01 10:00:11"}
    source = file_table(weir, "t", TIMED, [at("10:00:10"), stray, at("10:00:12")])
    said = weir.run(source + MINUTES).stderr
    assert_says(said, "late because t/1 line 2 has `ts` = 2042-03-01 10:00:11.000", "LEAST")


def test_a_gap_in_the_data_is_not_blamed(weir):
    records = [at("10:00:10"), at("18:00:10"), at("18:02:00"), at("18:00:20")]
    said = weir.run(file_table(weir, "t", TIMED, records) + MINUTES).stderr
    assert "dropped a late row" in said
    assert "late because" not in said


def test_a_partition_that_wakes_behind_the_watermark_is_blamed(weir, kafka):
    topic = kafka.topic(2)
    kafka.produce(topic, on(0, "10:00:05", "10:01:30"))
    idle = {"scan.watermark.idle-timeout": "200 ms"}
    job = weir.start(table("t", TIMED, kafka.address, topic, EARLIEST, idle) + MINUTES)
    job.wait_for_rows(1)
    kafka.produce(topic, on(1, "10:00:06"))
    job.wait_for_message("partition 1 counted as idle")


def test_state_that_keeps_growing(weir):
    sql = """CREATE TABLE s (k STRING) WITH ('connector' = 'datagen', 'rows-per-second' = '100000',
          'fields.k.length' = '1000');
        CREATE TABLE sink (k STRING, n BIGINT) WITH ('connector' = 'blackhole');
        INSERT INTO sink SELECT k, COUNT(*) FROM s GROUP BY k"""
    said = said_by(weir, sql, "keeps growing")
    assert said.count("keeps growing") == 1
    assert_says(said.split("keeps growing")[1], "entries in", " MB", "table.exec.state.ttl")


@pytest.mark.parametrize(
    "query",
    [
        "SELECT a.n FROM a JOIN b ON a.n = b.n WHERE a.n > 1",
        "SELECT n FROM a WHERE n > 1 UNION ALL SELECT n FROM b WHERE n > 9",
        "SELECT n FROM b WHERE n NOT IN (SELECT n + 5 FROM a)",
        "SELECT n FROM b WHERE NOT EXISTS (SELECT 1 FROM a WHERE a.n + 5 = b.n)",
    ],
    ids=["join", "union", "not in", "not exists"],
)
def test_a_job_that_works_says_nothing(weir, query):
    a = file_table(weir, "a", "n INT", numbers(1, 2), WATCHED)
    b = file_table(weir, "b", "n INT", numbers(2), WATCHED)
    quiet = file_table(weir, "c", "n INT", [], WATCHED)
    job = weir.start(f"""{IMPATIENT}SET 'table.exec.state.ttl' = '1 d'; {a}{b}{quiet}
        {query} UNION ALL SELECT n FROM c""")
    assert job.wait_for_rows(1) == inserted(2)
    job.wait_for_message("`c` has given no records")
    assert len(job.stderr.splitlines()) == 1
