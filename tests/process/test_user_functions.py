"""CREATE FUNCTION, with the shared object of examples/functions."""

import statistics
import subprocess

import pytest

from support.kafka_client import unique
from toolbox.cache import ROOT

EXAMPLE = ROOT / "examples/functions"


def build(source, library):
    command = ["cc", "-shared", "-fPIC", "-Wall", "-Werror", f"-I{ROOT}/include", "-xc", "-"]
    subprocess.run([*command, "-o", library], input=source, text=True, check=True)
    return library


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    source = (EXAMPLE / "functions.c").read_text()
    return build(source, tmp_path_factory.mktemp("functions") / "functions.so")


def create(library, symbol, name=None, kind=""):
    return f"CREATE {kind} FUNCTION {name or symbol} AS '{symbol}' LANGUAGE C USING '{library}';"


def test_the_example(weir, library):
    rows = weir.run(EXAMPLE / "use.sql", cwd=library.parent).rows
    assert rows == ["+I[cellar, 41.0]", "+I[north, 45.5]", "+I[roof, 59.0]", "+I[south, 86.0]"]


def test_functions_belong_to_a_database_or_to_the_system(weir, library):
    script = f"""
        CREATE DATABASE other;
        {create(library, "fahrenheit", "other.Warm")}
        {create(library, "fahrenheit", "near", "TEMPORARY")}
        {create(library, "fahrenheit", "log2", "TEMPORARY SYSTEM")}
        {create("missing.so", "none", "IF NOT EXISTS near", "TEMPORARY")}
        SELECT other.warm(0), default_catalog.other.warm(10), NEAR(100), LOG2(5);
        SHOW USER FUNCTIONS;
        SHOW USER FUNCTIONS IN other;
        DROP TEMPORARY SYSTEM FUNCTION log2;
        DROP TEMPORARY FUNCTION near;
        DROP FUNCTION IF EXISTS near;
        SHOW USER FUNCTIONS;
        SELECT LOG2(1);
    """
    listed = ["+I[log2]", "+I[near]", "+I[log2]", "+I[warm]"]
    assert weir.run(script).rows == ["+I[32.0, 50.0, 212.0, 41.0]", *listed, "+I[0.0]"]


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("CREATE FUNCTION f AS ^'com.example.F'", "a Java function (as is any without LANGUAGE)"),
        ("CREATE FUNCTION f AS 'F' ^LANGUAGE JAVA USING JAR 'f.jar'", "weir runs no JVM"),
        ("CREATE TEMPORARY SYSTEM FUNCTION f AS 'F' ^LANGUAGE SCALA", "write it in C"),
        ("CREATE FUNCTION f AS 'm.f' ^LANGUAGE PYTHON", "this is a Python function"),
        ("CREATE FUNCTION f AS 'f' LANGUAGE C^;", "expected USING LIBRARY"),
        ("CREATE ^SYSTEM FUNCTION f AS 'f'", "must be TEMPORARY"),
        ("CREATE FUNCTION f AS 'f' LANGUAGE C USING ^'none.so'", "cannot load ./none.so"),
        ("CREATE FUNCTION f AS ^'qsort' LANGUAGE C USING '{}'", "has no function 'qsort'"),
        (
            "CREATE FUNCTION ^log2 AS 'fahrenheit' LANGUAGE C USING '{}'",
            "log2 is a built-in function",
        ),
        ("CREATE FUNCTION ^WORDS AS 'median' LANGUAGE C USING '{}'", "already exists"),
        ("DROP TEMPORARY FUNCTION ^words", "write DROP FUNCTION"),
        ("DROP FUNCTION words; SELECT * FROM TABLE(^words('a'))", "no table function words"),
        ("SELECT ^default_database.log2(1)", "has no function log2"),
        ("SELECT * FROM ^ML_PREDICT(TABLE t, MODEL m, DESCRIPTOR(a))", "weir has no models"),
        ("SELECT * FROM t, LATERAL TABLE(^ml_predict(TABLE t, MODEL m))", "ML_PREDICT is not"),
        ("CREATE TEMPORARY ^MODEL m WITH ('provider' = 'openai')", "CREATE MODEL is not supported"),
        ("SHOW ^MODELS", "weir has no models"),
        ("DESCRIBE ^MODEL m", "weir has no models"),
    ],
)
def test_refusals(weir, library, script, message):
    assert message in weir.refusal(f"{create(library, 'words')}\n{script.format(library)}")


def test_an_object_of_another_version_or_with_a_bad_definition_is_refused(weir, tmp_path):
    source = """
        #include <weir/function.h>
        WEIR_FUNCTION(empty) = {.returns = "INT"};
        #undef WEIR_FUNCTION_VERSION
        #define WEIR_FUNCTION_VERSION 99
        WEIR_FUNCTION(future) = {.returns = "INT"};
    """
    build(source, tmp_path / "odd.so")
    script = "CREATE FUNCTION f AS ^'{}' LANGUAGE C USING LIBRARY 'odd.so'"
    assert "was built for version 99" in weir.refusal(script.format("future"))
    assert "in WEIR_FUNCTION(empty): the function has no" in weir.refusal(script.format("empty"))


def test_check_and_explain_load_an_object_but_call_no_function(weir, tmp_path):
    source = """
        #include <stdio.h>
        #include <weir/function.h>
        __attribute__((constructor)) static void greet(void) { fputs("loaded\\n", stderr); }
        static weir_status one(void *context, weir_row arguments, weir_out *out) {
            fputs("called\\n", stderr);
            weir_put_int(out, 0, 1);
            return WEIR_OK;
        }
        WEIR_FUNCTION(loud) = {.arguments = "INT", .returns = "INT", .row = one};
    """
    script = create(build(source, tmp_path / "loud.so"), "loud") + "SELECT loud(1)"
    for command in ("check", "explain", "run"):
        said = weir.command(command, "-e", script).stderr.splitlines()
        assert "loaded" in said
        assert ("called" in said) == (command == "run")


def temperatures(kafka, topic, group):
    return f"""
        SET 'execution.checkpointing.interval' = '100 ms';
        CREATE TABLE readings (celsius DOUBLE) WITH (
          'connector' = 'kafka', 'topic' = '{topic}', 'format' = 'csv',
          'properties.bootstrap.servers' = '{kafka.address}', 'properties.group.id' = '{group}',
          'scan.startup.mode' = 'earliest-offset');
    """


def test_a_failure_names_its_record_and_no_offset_passes_it(weir, library, kafka):
    topic, group = kafka.topic(), unique("group")
    kafka.produce(topic, ["1", "2"])
    script = temperatures(kafka, topic, group) + create(library, "fahrenheit")
    job = weir.start(script + "SELECT fahrenheit(celsius) FROM readings WHERE celsius <> -999")
    job.wait_until(lambda: kafka.committed(group, topic) == {0: 2}, "the first commit")
    kafka.produce(topic, ["-999", "-300", "3"])
    message = "partition 0 offset 3: the function fahrenheit: -300 is below absolute zero"
    assert message in job.wait(status=1).stderr
    assert kafka.committed(group, topic)[0] <= 3


def test_the_state_of_an_aggregate_survives_a_kill(weir, library, kafka):
    topic, group = kafka.topic(), unique("group")
    values = [float(n * n % 1009) for n in range(1500)]
    kafka.produce(topic, map(str, values[:1400]))
    script = temperatures(kafka, topic, group) + create(library, "median")
    script += "SELECT COUNT(*), median(celsius) FROM readings"
    job = weir.start(script)
    job.wait_until(lambda: kafka.committed(group, topic) == {0: 1400}, "a checkpoint")
    job.kill()
    kafka.produce(topic, map(str, values[1400:]))
    rows = weir.start(script).wait_for_rows(200)
    assert rows[0] == f"-U[1400, {statistics.median(values[:1400])}]"
    assert rows[-1] == f"+U[1500, {statistics.median(values)}]"


def test_state_of_another_version_is_refused(weir, library, tmp_path):
    source = (EXAMPLE / "functions.c").read_text()
    newer = build(source.replace(".add = add", ".version = 2, .add = add"), tmp_path / "newer.so")
    query = """
        SET 'execution.checkpointing.interval' = '1 h';
        CREATE TABLE endless (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '100');
        SELECT median(n) FROM endless
    """
    job = weir.start(create(library, "median") + query)
    job.wait_for_rows(1)
    job.stop()
    assert "version 2" in weir.run(create(newer, "median") + query, status=1).stderr


def test_a_failing_aggregate_names_its_record(weir, tmp_path):
    source = """
        #include <weir/function.h>
        static weir_status add(void *_, weir_accumulator *state, weir_row row, weir_out *out) {
            return weir_get_int(row, 0) == 7 ? weir_fail(out, "unlucky") : WEIR_OK;
        }
        static weir_status result(void *_, weir_accumulator *state, weir_out *out) {
            return WEIR_OK;
        }
        WEIR_FUNCTION(picky) = {"INT", "INT", .aggregate = {.add = add, .result = result}};
    """
    (tmp_path / "in.csv").write_text("1\n2\n7\n3\n")
    script = create(build(source, tmp_path / "picky.so"), "picky")
    script += """
        CREATE TABLE t (n INT, ts AS TO_TIMESTAMP_LTZ(n, 0), WATERMARK FOR ts AS ts)
        WITH ('connector' = 'filesystem', 'path' = 'in.csv', 'format' = 'csv');
        SELECT picky(n) FROM t WHERE n > 1 GROUP BY
    """
    for keys in ("n", "TUMBLE(ts, INTERVAL '1' MINUTE)"):
        assert (
            "in.csv line 3: the function picky: unlucky" in weir.run(script + keys, status=1).stderr
        )
