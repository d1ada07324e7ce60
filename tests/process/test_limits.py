"""The limits of docs/limits.md: what is at one works, and what is just past it is refused.

WEIR_LIMITS_MB=2000 runs them within so much memory, and adds those that take seconds. It is unset
in CI, since the sanitizers reserve terabytes.
"""

import json
import os
import resource

import pytest

from support.avro_values import encode, long, record

MEMORY_MB = int(os.environ.get("WEIR_LIMITS_MB", "0"))
MIB = 1 << 20
SYNC = bytes(range(100, 116))
OPTION = "'key{0}' = ''"
TABLE = """CREATE TABLE t (x INT, s STRING, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH (
  'connector' = 'datagen', 'number-of-rows' = '1', 'fields.x.min' = '1', 'fields.x.max' = '1');
"""


def each(pattern, count, separator=", "):
    """The pattern so many times, with {0} counting from 0 and {1} from 1."""
    return separator.join(pattern.format(i, i + 1) for i in range(count))


def select(expression):
    return f"SELECT ({expression}) IS NULL FROM t"


def chain(count, step):
    """Queries that each read the one before, which is q{0}."""
    return f"WITH q0 AS (TABLE t), {each(f'q{{1}} AS ({step})', count)} SELECT 1 FROM q{count}"


def wrapped(levels):
    """A value of so many levels, of which one statement can write 200."""
    tens = each("q{1} AS (SELECT " + "ARRAY[" * 10 + "x" + "]" * 10 + " x FROM q{0})", levels // 10)
    last = "ARRAY[" * (levels % 10) + "x" + "]" * (levels % 10)
    return f"WITH q0 AS (TABLE t), {tens} SELECT CAST({last} AS STRING) FROM q{levels // 10}"


def hop(seconds):
    return f"""SELECT COUNT(*) FROM HOP(TABLE t, DESCRIPTOR(ts), INTERVAL '1' SECOND,
      INTERVAL '{seconds}' SECOND(7)) GROUP BY window_start, window_end HAVING COUNT(*) > 1"""


def pattern(variables):
    return f"""SELECT * FROM t MATCH_RECOGNIZE (ORDER BY ts MEASURES V0.x AS x
      PATTERN ({each("V{0}", variables, " ")}) DEFINE V0 AS x > 0)"""


def wide_steps(count):
    branches = each("(TABLE w LIMIT 1)", count, " UNION ALL ")
    return f"WITH w AS (SELECT {each('x AS c{0}', 9999)} FROM t) SELECT 1 FROM ({branches})"


def forking_path(levels):
    return select(f"JSON_EXISTS('{'[' * levels}1{']' * levels}', '${'[0,0]' * levels}')")


def generated(column, options=""):
    return f"""CREATE TABLE g ({column})
      WITH ('connector' = 'datagen', 'number-of-rows' = '1'{options}); SELECT 1 FROM g"""


def run_of(rows, clauses):
    """Rows numbered from 1."""
    return f"""CREATE TABLE g (n INT, pt AS PROCTIME()) WITH ('connector' = 'datagen',
      'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '{rows}',
      'rows-per-second' = '100000000');
      SELECT * FROM g MATCH_RECOGNIZE (ORDER BY pt MEASURES A.n AS n {clauses})"""


def explained_sink(**options):
    """Plans a job and runs none, so nothing is connected to."""
    pairs = ", ".join(f"'{key}' = '{value}'" for key, value in options.items())
    return f"CREATE TABLE o (x INT) WITH ({pairs}); EXPLAIN INSERT INTO o SELECT x FROM t"


def kafka_sink(topic="o", prefix="p"):
    options = {
        "properties.bootstrap.servers": "127.0.0.1:9092",
        "sink.delivery-guarantee": "exactly-once",
        "sink.transactional-id-prefix": prefix,
    }
    return "SET 'execution.checkpointing.interval' = '1 s';" + explained_sink(
        connector="kafka", format="json", topic=topic, **options
    )


def database_sink(size):
    url = "jdbc:postgresql://127.0.0.1/".ljust(size, "a")
    return explained_sink(connector="jdbc", url=url, **{"table-name": "o"})


def large(*case):
    return pytest.param(*case, marks=pytest.mark.skipif(not MEMORY_MB, reason="WEIR_LIMITS_MB"))


def cases(**by_name):
    return [
        pytest.param(*getattr(case, "values", case), marks=getattr(case, "marks", ()), id=name)
        for name, case in by_name.items()
    ]


# The limit, a script of that size, and the words of the refusal.
OF_SCRIPTS = cases(
    script=(4 * MIB, lambda n: "SELECT 1".ljust(n - len(TABLE)), "at most 4 MB"),
    brackets=(198, lambda n: f"SELECT {'(' * n}1{')' * n}", "more than 200 levels"),
    joins=(
        198,
        lambda n: "SELECT 1 FROM t t0 " + each("JOIN t t{1} ON t{0}.x = t{1}.x", n, " "),
        "more than 200 levels",
    ),
    operators=(999, lambda n: f"SELECT x{' + x' * n} FROM t", "more than 1000 operators"),
    views=large(
        498,
        lambda n: "CREATE VIEW v0 AS TABLE t;" + each("CREATE VIEW v{1} AS TABLE v{0};", n, ""),
        "more than 500 levels",
    ),
    common_tables=(
        10_000,
        lambda n: f"WITH {each('q{0} AS (VALUES 1)', n)} TABLE q0",
        "at most 10000 queries",
    ),
    steps=(499, lambda n: chain(n, "SELECT x FROM q{0}, UNNEST(ARRAY[1])"), "more than 1000 steps"),
    table_columns=(10_000, lambda n: generated(each("c{0} INT", n)), "at most 10000 columns"),
    query_columns=(10_000, lambda n: f"SELECT {each('x', n)} FROM t", "at most 10000 columns"),
    fields=(10_000, lambda n: generated(f"r ROW<{each('c{0} INT', n)}>"), "at most 10000 fields"),
    type_levels=(1000, wrapped, "more than 1000 levels"),
    type_fields=(18, lambda n: chain(n, "SELECT ROW(x, x) x FROM q{0}"), "1000000 fields"),
    keys=large(10_000, lambda n: f"SELECT 1 FROM t GROUP BY {each('x + {0}', n)}", "10000 keys"),
    aggregates=large(
        10_000,
        lambda n: f"SELECT 1 FROM t HAVING {each('SUM(x + {0}) > 0', n, ' AND ')}",
        "at most 10000 aggregates",
    ),
    grouping_sets=(
        4096,
        lambda n: f"SELECT 1 FROM t GROUP BY GROUPING SETS ({each('(x)', n)})",
        "at most 4096 grouping sets",
    ),
    keys_of_sets=(
        64,
        lambda n: f"SELECT 1 FROM t GROUP BY ROLLUP({each('x + {0}', n)})",
        "64 keys",
    ),
    over_calls=(
        1000,
        lambda n: f"SELECT {each('COUNT(x + {0}) OVER (ORDER BY ts)', n)} FROM t",
        "at most 1000 calls",
    ),
    named_windows=(
        1000,
        lambda n: f"SELECT x FROM t WINDOW {each('w{0} AS (ORDER BY ts)', n)}",
        "at most 1000 windows",
    ),
    variables=(64, pattern, "at most 64 variables"),
    windows_of_a_row=large(1_000_000, hop, "the limit is 1000000"),
    digits=(38, lambda n: f"SELECT {'9' * n}", "more than 38 digits"),
    string=(64 * MIB, lambda n: select(f"REPEAT('a', x * {n})"), "longer than 64 MiB"),
    json_path=(499, lambda n: select(f"JSON_VALUE(s, '${'.a' * n}')"), "more than 500 steps"),
    json_visits=large(22, forking_path, "visits to values"),
    options=large(
        10_000,
        lambda n: f"CREATE TABLE o (x INT) WITH ({each(OPTION, n)})",
        "at most 10000 options",
    ),
    window_years=(
        3_660_000,
        lambda n: f"SELECT 1 FROM TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '{n}' DAY(7))",
        "10,000 years",
    ),
    job_columns=large(97, wide_steps, "1000000 columns in all"),
    workers=(32_768, lambda n: f"SET 'parallelism.default' = '{n}'; TABLE t", "at most 32768"),
    date_pattern=(255, lambda n: select(f"DATE_FORMAT(ts, '{'-' * n}')"), "longer than 255 bytes"),
    generated_entries=(
        10_000,
        lambda n: generated("m MAP<INT, INT>", f", 'fields.m.length' = '{n}'"),
        "at most 10000",
    ),
    batch_rows=(MIB, lambda n: f"SET 'weir.batch-size' = '{n}'; TABLE t", "at most 1048576"),
    settings=large(1000, lambda n: each("SET 'metrics.m{0}' = '';", n, ""), "at most 1000 keys"),
    shards=(1024, lambda n: f"SET 'weir.distributed.shards' = '{n}'; TABLE t", "at most 1024"),
    regex_steps=large(
        18,
        lambda n: select(f"REGEXP(REPEAT('a', x * {2 * n}) || '!', '^(a|aa)+$')"),
        "match limit exceeded",
    ),
    regex_stack=large(
        19,
        lambda n: select(f"REGEXP(REPEAT('ab', x * {2**n}), '^(a|b)*$')"),
        "stack limit reached",
    ),
    frequencies=(2**62 - 1, lambda n: f"SELECT PERCENTILE(x, 0.5, {n}) FROM t", "2^62 or more"),
    partial_matches=large(
        20_000,
        lambda n: run_of(n, "PATTERN (A X*? B) DEFINE B AS n < A.n"),
        "more than 20000 partial matches",
    ),
    reread_rows=(
        1001,
        lambda n: run_of(n, "PATTERN (A X+ B) DEFINE A AS n = 1, X AS COUNT(DISTINCT X.n) > 0"),
        "at most 1000 rows",
    ),
    generated_row=large(
        64 * MIB - 17,
        lambda n: generated("s STRING", f", 'fields.s.length' = '{n}'"),
        "64 MB",
    ),
    topic=(249, lambda n: kafka_sink(topic="a" * n), "up to 249 letters"),
    transaction_prefix=(32_000, lambda n: kafka_sink(prefix="a" * n), "32000"),
    url=(16 << 10, database_sink, "longer than 16 KB"),
)


def nested_json(levels):
    return '{"a":' * levels + "1" + "}" * levels


def long_json(size):
    return '{"s":"' + "a" * (size - len('{"s":""}')) + '"}'


# The format, the limit, a record of that size, and the words of the refusal.
OF_RECORDS = cases(
    json_levels=("json", 1000, nested_json, "deeper than 1000 levels"),
    json_bytes=large("json", 256 * MIB, long_json, "longer than 256 MB"),
    csv_bytes=large("csv", 256 * MIB, lambda n: "a" * n, "longer than 256 MB"),
    raw_bytes=large("raw", 256 * MIB, lambda n: "a" * n, "longer than 256 MB"),
)


def avro_file(kind, value, count=1, padding=0):
    meta = {"avro.schema": json.dumps(kind).encode(), "padding": bytes(padding)}
    header = b"Obj\x01" + encode({"type": "map", "values": "bytes"}, meta) + SYNC
    return header + long(count) + encode("bytes", value) + SYNC


def avro_list(levels):
    return avro_file(record("Node", next=["null", "Node"]), b"\2" * (levels - 1) + b"\0")


def avro_nulls(count):
    return avro_file(record(a={"type": "array", "items": "null"}), long(count) + long(0))


def avro_header(size):
    def padded(padding):
        return avro_file(record(a="int"), long(1), padding=padding)

    beside_padding = padded(size).index(SYNC) + len(SYNC) - size
    return padded(size - beside_padding)


def avro_block(size):
    return avro_file(record(a="bytes"), encode("bytes", bytes(size - len(long(size)))))


# The limit, a file of that size, and the words of the refusal.
OF_AVRO = cases(
    levels=(501, avro_list, "nested more than 500 deep"),
    empty_items=(4096, avro_nulls, "take no space"),
    empty_records=(4096, lambda n: avro_file(record(a="null"), b"", n), "4097 records"),
    header=(16 * MIB, avro_header, "longer than 16 MB"),
    block=large(256 * MIB, avro_block, "256 MB"),
)

# What has no limit of its own, and the rows that it gives.
LONG = cases(
    rows_in_a_list=(f"SELECT x FROM t WHERE (x, 0) IN ({each('({0}, 0)', 5000)})", ["+I[1]"]),
    case_arms=(f"SELECT CASE x {each('WHEN {0} THEN {1}', 10_000, ' ')} END FROM t", ["+I[2]"]),
    views=(
        each("CREATE VIEW v{0} AS VALUES {0};", 5000, "")
        + each("DROP VIEW v{0};", 4998, "")
        + "CREATE VIEW v0 AS TABLE v4998; TABLE v0; TABLE v4999",
        ["+I[4998]", "+I[4999]"],
    ),
    namesakes=(
        f"""WITH w AS (SELECT {each("x + {0} AS c{0}", 1000)} FROM t)
        SELECT a.c998, b.c999 FROM w a, w b""",
        ["+I[999, 1000]"],
    ),
)


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_MB * MIB,) * 2)


def run(weir, sql, status=0):
    return weir.run(TABLE + sql, status=status, preexec_fn=cap_memory if MEMORY_MB else None)


@pytest.mark.parametrize(("limit", "script", "words"), OF_SCRIPTS)
def test_a_limit_of_scripts(weir, limit, script, words):
    run(weir, script(limit))
    assert words in run(weir, script(limit + 1), status=1).stderr


@pytest.mark.parametrize(("form", "limit", "line", "words"), OF_RECORDS)
def test_a_limit_of_records(weir, form, limit, line, words):
    """A line that happens to end within the last read is let through, hence the margin."""
    sql = f"""CREATE TABLE r (s STRING) WITH ('connector' = 'filesystem', 'path' = 'r',
      'format' = '{form}'); SELECT COUNT(*) FROM r"""
    (weir.folder / "r").write_text(line(limit) + "\n")
    assert run(weir, sql).rows == ["+I[1]"]
    (weir.folder / "r").write_text(line(limit + 1 + limit // 1024) + "\n")
    assert words in run(weir, sql, status=1).stderr


@pytest.mark.parametrize(("limit", "content", "words"), OF_AVRO)
def test_a_limit_of_avro(weir, limit, content, words):
    sql = """CREATE TABLE r (a STRING) WITH ('connector' = 'filesystem', 'path' = 'r',
      'format' = 'avro'); SELECT COUNT(*) FROM r"""
    (weir.folder / "r").write_bytes(content(limit))
    assert run(weir, sql).rows
    (weir.folder / "r").write_bytes(content(limit + 1))
    assert words in run(weir, sql, status=1).stderr


@pytest.mark.parametrize("form", ["csv", "json"])
@pytest.mark.parametrize("workers", [1, 3])
def test_wide_records_of_changing_length_are_all_read(weir, form, workers):
    """Later reads hold far more records than the first, for which the columns were sized."""
    names = [f"c{i}" for i in range(300)]
    with (weir.folder / "r").open("w") as file:
        for n in range(1500):
            values = [str(n).zfill(40 if n < 100 else 1)] * len(names)
            as_json = json.dumps(dict(zip(names, values, strict=True)))
            print(as_json if form == "json" else ",".join(values), file=file)
    sql = f"""SET 'parallelism.default' = '{workers}'; SET 'weir.piece-size' = '16 kb';
      CREATE TABLE r ({each("c{0} STRING", len(names))})
      WITH ('connector' = 'filesystem', 'path' = 'r', 'format' = '{form}');
      SELECT CAST(c0 AS INT) FROM r WHERE {each("c{0} = c{1}", len(names) - 1, " AND ")}"""
    assert run(weir, sql).rows == [f"+I[{n}]" for n in range(1500)]


@pytest.mark.parametrize(("sql", "rows"), LONG)
def test_what_has_no_limit_may_be_long(weir, sql, rows):
    assert run(weir, sql).rows == rows
