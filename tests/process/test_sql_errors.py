"""Mistakes in a script are reported at their place, with the fix, before any data is read."""

import pytest

TABLES = """SELECT 'ran';
CREATE TABLE t (k STRING, price INT, ts TIMESTAMP(3), c AS price + 1, WATERMARK FOR ts AS ts)
WITH ('connector' = 'datagen');
CREATE TABLE plain (ts TIMESTAMP(3)) WITH ('connector' = 'datagen');
CREATE TABLE sink (a INT NOT NULL, b STRING) WITH ('connector' = 'print');
CREATE VIEW shifted AS SELECT ts + INTERVAL '1' HOUR AS ts FROM t;
"""
BY_MINUTE = "GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE)"

# A statement with ^ where the error points, and what the message must say.
MISTAKES = [
    ("SELECT ^prise FROM t", "did you mean `price`?"),
    ("SELECT * FROM ^plian", "did you mean `plain`?"),
    ("SELECT ^t.k FROM t AS u", "did you mean `u`?"),
    ("SELECT ^UPER(k) FROM t", "did you mean UPPER?"),
    ("SELECT * FROM t WHERE ^price", "BOOLEAN"),
    ("SELECT * FROM t WHERE ^SUM(price) > 1", "HAVING"),
    ("SELECT ^DATE '2024-02-30'", "not a valid date"),
    ("SELECT k FROM t UNION ALL ^SELECT price FROM t", "column 1 is INT here"),
    (f"SELECT ^k FROM t {BY_MINUTE}", "neither grouped nor aggregated"),
    (f"SELECT ^TUMBLE_END(ts, INTERVAL '2' MINUTE) FROM t {BY_MINUTE}", "same kind and arguments"),
    ("SELECT 1 FROM plain GROUP BY TUMBLE(^ts, INTERVAL '1' DAY)", "add WATERMARK FOR `ts` AS"),
    ("SELECT 1 FROM shifted GROUP BY TUMBLE(^ts, INTERVAL '1' DAY)", "expression at line 6"),
    ("SELECT 1 FROM t GROUP BY TUMBLE(ts, ^INTERVAL '1' MONTH)", "months"),
    ("SELECT * FROM ^HOP(TABLE t, DESCRIPTOR(ts), INTERVAL '1' DAY)", "lacks its argument SIZE"),
    ("INSERT INTO sink ^SELECT price FROM t", "(`a`, `b`)"),
    ("INSERT INTO sink SELECT ^k, k FROM t", "`a` of `sink` is INT"),
    ("INSERT INTO ^sink (b) SELECT k FROM t", "`a` is NOT NULL"),
    ("INSERT INTO ^shifted SELECT ts FROM t", "is a view"),
    ("SELECT * FROM ^sink", "cannot be read"),
    ("SELECT * FROM t /*+ OPTIONS(^'rows-per-secnd' = '1') */", "'rows-per-second'"),
    ("^ALTER TABLE t DROP price", "would break the table's definition"),
    ("ALTER VIEW shifted AS SELECT * FROM ^shifted", "defined by itself"),
    ("CREATE TABLE u (WATERMARK FOR ^ts AS ts) LIKE t", "OVERWRITING WATERMARKS"),
    ("CREATE TABLE u (a INT, b AS a, d AS ^b)", "cannot use the computed column"),
    ("SELECT * FROM t ^ORDER BY k", "add a LIMIT"),
    ("SELECT k FROM t ORDER BY ^2 LIMIT 1", "has 1 column"),
    ("SELECT DISTINCT k FROM t ORDER BY ^price LIMIT 1", "one of the columns selected"),
    ("SELECT k FROM t ORDER BY ^MAP[k, k] LIMIT 1", "have no order"),
    ("SELECT price + 1 AS p FROM t GROUP BY ^p", "alias of the SELECT: write price + 1 there"),
    ("SELECT ^k, COUNT(*) FROM t GROUP BY 1", "not a position: write k there"),
    ("SELECT ^ROW_NUMBER() FROM t", "needs an OVER clause"),
    ("SELECT k FROM t WHERE ^ROW_NUMBER() OVER (ORDER BY ts) = 1", "QUALIFY"),
    ("SELECT ^RANK() OVER (ORDER BY price) FROM t", "a Top-N takes ROW_NUMBER"),
    ("SELECT ^LEAD(k) OVER (ORDER BY ts) FROM t", "LEAD is not supported on a stream"),
    ("SELECT LAG(k, ^price) OVER (ORDER BY ts) FROM t", "constant whole number"),
    ("SELECT SUM(^LAG(c) OVER (ORDER BY ts)) OVER (ORDER BY ts) FROM t", "not allowed in OVER"),
    ("SELECT COUNT(*) OVER (ORDER BY ^ts) FROM plain", "add WATERMARK FOR `ts` AS"),
    ("SELECT COUNT(*) OVER (ORDER BY ts RANGE ^5 PRECEDING) FROM t", "ROWS counts rows"),
    ("SELECT COUNT(*) OVER (ORDER BY ts ROWS ^-1 PRECEDING) FROM t", "cannot be negative"),
    ("SELECT COUNT(*) ^OVER (ORDER BY ts ROWS 1 FOLLOWING) FROM t", "ends before it starts"),
    ("SELECT COUNT(*) OVER ^last FROM t WINDOW past AS (ORDER BY ts)", "did you mean `past`?"),
    ("SELECT COUNT(*) OVER w FROM t WINDOW w AS (^w)", "extends itself"),
    ("ALTER ^FUNCTION f AS 'com.example.F'", "ALTER FUNCTION is not supported"),
]


@pytest.mark.parametrize(("statement", "message"), MISTAKES)
def test_a_mistake_is_reported_at_its_place(weir, statement, message):
    assert message in weir.refusal(TABLES + statement)


def chain_of_queries(length, step):
    steps = "".join(f", q{i + 1} AS ({step.format(f'q{i}')})" for i in range(length))
    return f"WITH q0 (x) AS (VALUES 1){steps} SELECT * FROM q{length} WHERE x > 0"


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        (chain_of_queries(2000, "SELECT x FROM {0} LIMIT 1"), "steps deep"),
        (chain_of_queries(60, "TABLE {0} UNION ALL TABLE {0}"), "too large"),
        ("SELECT 1 FROM (VALUES 1) v(x) GROUP BY CUBE(" + "x, " * 20 + "x)", "grouping sets"),
        (
            "CREATE VIEW v0 AS SELECT 1;"
            + "".join(f"CREATE VIEW v{i + 1} AS TABLE v{i};" for i in range(600)),
            "levels deep",
        ),
    ],
    ids=["depth", "size", "sets", "views"],
)
def test_a_query_past_a_limit_is_refused(weir, sql, message):
    assert message in weir.run(sql, status=1).stderr
