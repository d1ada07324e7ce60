"""Lookup joins on Redis, and the cache that any lookup may have."""

import pytest

from support.redis_servers import redis_table
from toolbox.cache import ROOT
from toolbox.server import HOST

KV = "k STRING, v INT"
ONE_BY_ONE = ("-D", "weir.batch-size=1")
PARTIAL = {"lookup.cache": "PARTIAL", "lookup.partial-cache.max-rows": 100}
CACHES = [{}, PARTIAL, {**PARTIAL, "lookup.partial-cache.max-rows": 1}]


@pytest.fixture
def join(weir, redis):
    """Joins rows (n, k) to the table `d`. A key "-" is NULL."""

    def run(keys, *options, on="d.k = s.k", kind="", select="s.n, d.v", **more):
        source = weir.folder / "keys.csv"
        source.write_text("".join(f"{n},{key}\n" for n, key in enumerate(keys.split(), 1)))
        columns, command = more.pop("columns", KV), more.pop("command", "get")
        result = weir.run(
            f"""CREATE TABLE s (n INT, k STRING, t AS PROCTIME()) WITH ('connector' = 'filesystem',
                'path' = '{source}', 'format' = 'csv', 'csv.null-literal' = '-');
                {redis_table("d", columns, command, redis.options, *options)}
                SELECT {select} FROM s {kind} JOIN d FOR SYSTEM_TIME AS OF s.t ON {on};""",
            *more.pop("flags", ()),
            **more,
        )
        return result.stderr if result.status else [row[3:-1] for row in result.rows]

    return run


@pytest.mark.parametrize("flags", [(), ONE_BY_ONE], ids=["batch", "one by one"])
@pytest.mark.parametrize("cache", CACHES, ids=["no cache", "cache", "tiny cache"])
def test_inner_and_left(redis, join, cache, flags):
    redis.mset({"a": 10, "b": 20})
    keys = "a missing - b a"
    assert join(keys, cache, flags=flags) == ["1, 10", "4, 20", "5, 10"]
    assert join(keys, cache, flags=flags, kind="LEFT", select="s.n, d.k, d.v") == [
        *("1, a, 10", "2, null, null", "3, null, null", "4, b, 20", "5, a, 10")
    ]
    narrowed = join(keys, cache, flags=flags, kind="LEFT", on="d.k = s.k AND d.v > s.n * 3")
    assert narrowed == ["1, 10", "2, null", "3, null", "4, 20", "5, null"]
    assert join(keys, cache, flags=flags, select="s.n") == ["1", "4", "5"]
    assert join("missing -", cache, flags=flags, kind="LEFT") == ["1, null", "2, null"]


def test_an_equality_on_the_value_is_a_condition(redis, join):
    redis.mset({"a": 1, "b": 1})
    assert join("a b", on="d.k = s.k AND d.v = s.n") == ["1, 1"]


def test_fields_scores_and_rows(redis, join):
    redis.hset("h", mapping={"a": 1, "b": 2})
    hashes = {"columns": "k STRING, f STRING, v INT", "command": "hget"}
    assert join("b c a", on="d.f = s.k AND d.k = 'h'", **hashes) == ["1, 2", "3, 1"]
    assert "needs a value for `f`, which is its Redis field" in join("h", status=1, **hashes)

    redis.zadd("z", {"a": 1.5, "b": float("-inf")})
    scores = {"columns": "k STRING, v DOUBLE, m STRING", "command": "zadd"}
    assert join("a b c", on="d.k = 'z' AND d.m = s.k", **scores) == ["1, 1.5", "2, -Infinity"]

    redis.set("2", "\x01".join(["2", "AP8=", "10", "1500", "null", "true"]))
    columns = "k INT, y BYTES, dt DATE, ts TIMESTAMP(3), v STRING, b BOOLEAN"
    row = {"value.data.structure": "row"}
    for cache in CACHES:
        found = join("x y", row, cache, on="d.k = s.n", select="d.*", columns=columns)
        assert found == ["2, [0, -1], 1970-01-11, 1970-01-01T00:00:01.500, null, true"]


def test_a_batch_is_one_round_trip(redis, join):
    redis.set("a", 1)
    before = redis.info("stats")["total_reads_processed"]
    assert len(join("a " * 500)) == redis.calls("get") == 500
    assert redis.info("stats")["total_reads_processed"] - before < 10


@pytest.mark.parametrize(
    ("options", "reads"),
    [
        ({}, 8),
        (PARTIAL, 3),
        ({**PARTIAL, "lookup.partial-cache.cache-missing-key": "false"}, 4),
        ({**PARTIAL, "lookup.partial-cache.max-rows": 2}, 5),
        ({"lookup.cache.max-rows": 100}, 8),
        ({"lookup.cache.max-rows": 100, "lookup.cache.ttl": 600}, 4),
        ({"lookup.cache.max-rows": 9, "lookup.cache.ttl": 600, "lookup.cache.load-all": "true"}, 3),
    ],
)
def test_what_the_cache_saves(redis, join, options, reads):
    redis.mset({"a": 1, "b": 2})
    assert len(join("a b a missing a missing b a", options, flags=ONE_BY_ONE)) == 6
    assert redis.calls("get") == reads


def test_a_cache_larger_than_its_first_table(redis, join):
    redis.mset({f"k{n}": n for n in range(3000)})
    keys = " ".join(f"k{n % 3000}" for n in range(9000))
    rows = join(keys, {**PARTIAL, "lookup.partial-cache.max-rows": 3000})
    assert rows == [f"{n + 1}, {n % 3000}" for n in range(9000)]
    assert redis.calls("get") == 3000


def follow(weir, redis, *options):
    """Looks one key up fifty times a second."""
    return weir.start(
        f"""CREATE TABLE s (n INT, t AS PROCTIME()) WITH ('connector' = 'datagen',
              'rows-per-second' = '50', 'fields.n.min' = '1', 'fields.n.max' = '1');
            {redis_table("d", "k INT, v STRING", "get", redis.options, *options)}
            SELECT v FROM s JOIN d FOR SYSTEM_TIME AS OF s.t ON d.k = s.n;"""
    )


@pytest.mark.parametrize(("expiry", "after"), [("write", "200 ms"), ("access", "1 ms")])
def test_cached_answers_expire(weir, redis, expiry, after):
    redis.set("1", "old")
    cache = {"lookup.cache": "PARTIAL", f"lookup.partial-cache.expire-after-{expiry}": after}
    running = follow(weir, redis, cache)
    assert running.wait_for_rows(1)[0] == "+I[old]"
    redis.set("1", "new")
    running.wait_until(lambda: "+I[new]" in running.rows, "the new value")
    running.stop()


def test_a_lookup_waits_for_redis(weir, redis):
    redis.set("1", "old")
    running = follow(weir, redis, {"timeout": "500 ms"})
    running.wait_for_rows(1)
    redis.server.kill()
    running.wait_for_message("trying again")
    redis.server.start()
    redis.set("1", "new")
    running.wait_until(lambda: "+I[new]" in running.rows, "the new value")
    running.stop()


@pytest.mark.parametrize("cache", CACHES[:2], ids=["no cache", "cache"])
def test_bad_values_name_their_key_and_row(redis, join, cache):
    redis.mset({"good": 1, "text": "ten"})
    redis.rpush("list", 1)
    message = join("good - text", cache, status=1)
    assert "keys.csv line 3: Redis key 'text'" in message and "ten" in message
    message = join("- list", cache, status=1)
    assert "keys.csv line 2" in message and "refused GET on the key 'list': WRONGTYPE" in message
    short = join("good", cache, {"value.data.structure": "row"}, status=1)
    assert "Redis key 'good': the value has 1 column, but `d` has 2" in short


def test_refusals(join):
    assert "cannot serve a lookup" in join("a", command="rpush", status=1)
    assert "gives a lookup key, value" in join("a", columns=f"{KV}, more INT", status=1)
    assert "needs a value for `k`" in join("a", on="d.v = s.n", status=1)
    assert "needs a limit" in join("a", {"lookup.cache": "PARTIAL"}, status=1)
    assert "cannot be loaded whole" in join("a", {"lookup.cache": "FULL"}, status=1)


def test_a_query_that_hides_the_table_is_not_passed_over(weir, redis):
    said = weir.refusal(
        f"""CREATE TABLE s (k STRING, t AS PROCTIME())
            WITH ('connector' = 'datagen', 'number-of-rows' = '1');
            {redis_table("d", KV, "get", redis.options)}
            WITH d AS (SELECT 'a' AS k, 6 AS v)
            SELECT d.v FROM s JOIN ^d FOR SYSTEM_TIME AS OF s.t ON d.k = s.k"""
    )
    assert "a lookup join takes a table, and this is a query" in said


def test_the_example(weir, redis):
    redis.hset("rooms", mapping={"sensor_1": "kitchen", "sensor_6": "cellar"})
    variables = {"REDIS_HOST": HOST, "REDIS_PORT": redis.server.port()}
    rows = weir.run(ROOT / "examples/enrich-from-redis.sql", variables=variables, cwd=ROOT).rows
    assert len(rows) == 7
    assert rows[:3] == [
        "+I[sensor_1, 35.8, kitchen]",
        "+I[sensor_6, 15.4, cellar]",
        "+I[sensor_7, 6.7, unknown]",
    ]
