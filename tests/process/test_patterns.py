"""MATCH_RECOGNIZE: random patterns against a model, time, limits and refusals."""

import random

import pytest

from support.random_patterns import Query, random_table

RESTORING = ("-D", "weir.rehearse-restore=true", "-D", "weir.batch-size=9")


def random_queries(seed, folder, count):
    rng = random.Random(seed)
    table, rows = random_table(rng, folder / "rows.csv", 60)
    queries = [Query(rng, tag) for tag in range(count)]
    script = table + "\nUNION ALL\n".join(query.sql() for query in queries)
    return script, sorted(row for query in queries for row in query.expected(rows))


@pytest.mark.parametrize(
    "flags",
    [(), ("-D", "weir.batch-size=1"), RESTORING, ("-D", "execution.runtime-mode=batch")],
    ids=["default", "batch-1", "restore", "batch-mode"],
)
@pytest.mark.parametrize("seed", range(3))
def test_random_patterns_match_the_model(weir, tmp_path, seed, flags):
    script, expected = random_queries(seed, tmp_path, 60)
    assert expected
    assert sorted(weir.run(script, *flags).rows) == expected


def test_the_order_of_matches_does_not_depend_on_batches(weir, tmp_path):
    rng = random.Random(7)
    table, _ = random_table(rng, tmp_path / "rows.csv", 200)
    script = table + ";\n".join(Query(rng, tag).sql() for tag in range(30))
    assert weir.run(script).rows == weir.run(script, "-D", "weir.batch-size=1").rows


def counting(rows, clauses, measures="FIRST(n) AS a, LAST(n) AS b"):
    return f"""CREATE TABLE t (n INT, pt AS PROCTIME()) WITH ('connector' = 'datagen',
  'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '{rows}',
  'rows-per-second' = '100000000');
SELECT * FROM t MATCH_RECOGNIZE (ORDER BY pt MEASURES {measures} {clauses})"""


def test_a_long_run_is_one_partial_match(weir):
    clauses = "AFTER MATCH SKIP PAST LAST ROW PATTERN (A+ B) DEFINE A AS n < 200000"
    result = weir.run(counting(200000, clauses, "COUNT(A.*) AS c, B.n AS b"))
    assert result.rows == ["+I[199999, 200000]"]


def test_ambiguous_variables_do_not_multiply(weir):
    anything = " ".join(f"X{i}*?" for i in range(30))
    clauses = f"PATTERN (A {anything} B) DEFINE A AS n = 1, B AS n = 1000"
    assert weir.run(counting(1000, clauses)).rows == ["+I[1, 1000]"]


def test_too_many_partial_matches_stop_the_job(weir):
    anything = " ".join(f"X{i}*?" for i in range(30))
    result = weir.run(counting(1000, f"PATTERN (A {anything} B) DEFINE B AS n < A.n"), status=1)
    assert "more than 20000 partial matches" in result.stderr
    assert "WITHIN" in result.stderr


def test_an_aggregate_that_starts_anew_at_each_test_is_limited(weir):
    clauses = "PATTERN (A X+ B) DEFINE A AS n = 1, X AS COUNT({} X.n) < 5000"
    assert weir.run(counting(6000, clauses.format(""))).rows == ["+I[1, 5001]"]
    result = weir.run(counting(6000, clauses.format("DISTINCT")), status=1)
    assert "at most 1000 rows" in result.stderr


def test_a_huge_count_costs_nothing(weir):
    clauses = "PATTERN (A B{1,2000000000}? C) DEFINE A AS n = 1, C AS n = 5"
    assert weir.run(counting(9, clauses)).rows == ["+I[1, 5]"]


def test_a_condition_fails_only_on_a_row_that_it_is_asked_about(weir):
    clauses = "PATTERN (A B) DEFINE A AS n = {}, B AS 10 / (n - 4) < 0"
    assert weir.run(counting(9, clauses.format(1))).rows == ["+I[1, 2]"]
    assert "by zero" in weir.run(counting(9, clauses.format(3)), status=1).stderr


def test_matches_behind_an_open_partial_match_are_reported(weir):
    clauses = "PATTERN (A X*? B) DEFINE A AS n < 3, B AS A.n = 2 AND n = 4"
    result = weir.run(counting(9, clauses))
    assert result.rows == []
    assert "held back 1 match," in result.stderr


def test_matches_that_would_be_skipped_do_not_wait(weir):
    clauses = "AFTER MATCH SKIP PAST LAST ROW PATTERN (A X*? B) DEFINE B AS A.n > 1 AND n = A.n + 2"
    assert "held back 9 matches," in weir.run(counting(30, clauses)).stderr


def test_the_clock_ends_a_partial_match_and_frees_the_one_behind(weir, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "a.csv").write_text("1\n2\n3\n")
    job = weir.start("""CREATE TABLE t (n INT, pt AS PROCTIME()) WITH ('connector' = 'filesystem',
  'path' = 'in', 'format' = 'csv', 'source.monitor-interval' = '1 s');
SELECT a, b FROM t MATCH_RECOGNIZE (ORDER BY pt MEASURES A.n AS a, B.n AS b
  PATTERN (A X*? B) WITHIN INTERVAL '0.3' SECOND DEFINE B AS A.n = 2)""")
    assert job.wait_for_rows(1) == ["+I[2, 3]"]
    job.stop()


@pytest.mark.parametrize(
    ("skip", "message"), [("FIRST A", "first row of a match"), ("LAST X", "has no row")]
)
def test_an_impossible_skip_stops_the_job(weir, skip, message):
    clauses = f"AFTER MATCH SKIP TO {skip} PATTERN (A X? B) DEFINE X AS n > 9"
    assert message in weir.run(counting(3, clauses), status=1).stderr


TABLE = """CREATE TABLE t (v INT, ts TIMESTAMP(3), pt AS PROCTIME(), WATERMARK FOR ts AS ts)
WITH ('connector' = 'datagen');
"""
MANY = " ".join(f"X{i}" for i in range(64))

# Clauses with @ where the error points, and what the message must say.
MISTAKES = [
    ("ORDER BY @v MEASURES A.v AS x PATTERN (A) DEFINE A AS v > 0", "time attribute"),
    ("ORDER BY @ts DESC MEASURES A.v AS x PATTERN (A) DEFINE A AS v > 0", "ascending"),
    ("ORDER BY pt MEASURES @MATCH_ROWTIME() AS x PATTERN (A) DEFINE A AS v > 0", "MATCH_PROCTIME"),
    ("ORDER BY ts MEASURES @CLASSIFIER() AS x PATTERN (A) DEFINE A AS v > 0", "not supported"),
    ("ORDER BY ts MEASURES @Upp.v AS x PATTERN (Up) DEFINE Up AS v > 0", "did you mean `Up`?"),
    ("ORDER BY ts MEASURES SUM(A.v + @B.v) AS x PATTERN (A B) DEFINE A AS v > 0", "one pattern"),
    ("ORDER BY ts MEASURES SUM(@LAST(A.v)) AS x PATTERN (A) DEFINE A AS v > 0", "inside SUM"),
    ("ORDER BY ts MEASURES LAST(A.v, @-1) AS x PATTERN (A) DEFINE A AS v > 0", "offset"),
    ("ORDER BY ts MEASURES A.v AS x, v AS @x PATTERN (A) DEFINE A AS v > 0", "named twice"),
    ("ORDER BY ts MEASURES A.v AS x PATTERN (A) DEFINE A AS v > @PREV(v)", "LAST(price, 1)"),
    ("ORDER BY ts MEASURES A.v AS x PATTERN (A) DEFINE A AS @v", "BOOLEAN"),
    ("ORDER BY ts MEASURES A.v AS x PATTERN (A) DEFINE A AS v > 0, @A AS v > 1", "defined twice"),
    ("ORDER BY ts MEASURES A.v AS x PATTERN (A @B+) DEFINE A AS v > 0", "greedy"),
    ("ORDER BY ts MEASURES A.v AS x PATTERN (@A+ B?) DEFINE A AS v > 0", "greedy"),
    ("ORDER BY ts MEASURES A.v AS x PATTERN (@A*?) DEFINE A AS v > 0", "empty match"),
    ("ORDER BY ts MEASURES A.v AS x PATTERN (@A | B) DEFINE A AS v > 0", "alternatives"),
    ("ORDER BY ts MEASURES A.v AS x PATTERN ((@A B){2} C) DEFINE A AS v > 0", "group"),
    ("ORDER BY ts MEASURES A.v AS x PATTERN (A B @A) DEFINE A AS v > 0", "twice"),
    (f"ORDER BY ts MEASURES A.v AS x PATTERN ({MANY} @A) DEFINE A AS v > 0", "at most 64"),
    ("ORDER BY ts MEASURES v AS x AFTER MATCH SKIP TO @Z PATTERN (A) DEFINE A AS v > 0", "`Z`"),
]


@pytest.mark.parametrize(("clauses", "message"), MISTAKES)
def test_a_mistake_is_reported_at_its_place(weir, clauses, message):
    assert message in weir.refusal(f"{TABLE}SELECT * FROM t MATCH_RECOGNIZE ({clauses})", mark="@")
