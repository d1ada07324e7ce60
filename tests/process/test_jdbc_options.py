"""Options, URLs and names, and what is said when they do not match the database."""

import pytest

from support.databases import jdbc_table, unique_name
from toolbox.server import HOST

POSTGRES, MYSQL = f"jdbc:postgresql://{HOST}/db", f"jdbc:mysql://{HOST}/db"
SECRET = "hunter2"


def checked(weir, options, columns="n INT", query="SELECT * FROM t;", status=1):
    declared = jdbc_table("t", columns, {"url": POSTGRES, "table-name": "t", **options})
    return weir.command("check", weir.script(declared + query), status=status).stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"url": f"jdbc:oracle:thin:me/{SECRET}@db"}, "weir has no driver for jdbc:oracle"),
        ({"url": f"jdbc:sqlserver://db;password={SECRET}"}, "no driver for jdbc:sqlserver"),
        ({"url": "postgresql://db/x"}, "the URL must start with jdbc:"),
        ({"url": f"jdbc:mysql://me:{SECRET}/x@db/x"}, "has a port that is no number"),
        ({"url": f"{MYSQL}?password=a&{SECRET}"}, "has a parameter without a value"),
        ({"url": f"{MYSQL};password={SECRET}"}, "has a malformed database name"),
        ({"url": f"{MYSQL}?password={SECRET}&sessionVariables=a=1"}, "'sessionVariables' is not"),
        ({"url": f"{MYSQL}?sslMode=sometimes"}, "'sslMode' must be 'DISABLED', "),
        ({"url": f"{MYSQL}?serverTimezone=Mars"}, "an unknown time zone, 'Mars'"),
        ({"url": f"{POSTGRES}?sslmod=require"}, "did you mean 'sslmode'?"),
        ({"url": f"{POSTGRES}?useSSL=true"}, "'useSSL' is not"),
        ({"url": f"{POSTGRES}?sslfactory=my.Factory"}, "cannot load the Java class"),
        ({"table-name": "(SELECT 1) x"}, "must name a table or a view"),
        ({"scan.partition.column": "n"}, "must be set together"),
        ({"sink.buffer-flush.maxrows": 1}, "did you mean 'sink.buffer-flush.max-rows'?"),
    ],
)
def test_refusals(weir, options, message):
    said = checked(weir, options)
    assert message in said
    assert SECRET not in said


def test_what_a_table_cannot_hold_is_refused(weir):
    assert "PostgreSQL has no type for column `m`" in checked(weir, {}, "m MAP<INT, INT>")
    assert "MySQL has no type for column `a`" in checked(weir, {"url": MYSQL}, "a ARRAY<INT>")
    counting = "INSERT INTO t SELECT COUNT(*) FROM t;"
    assert "PRIMARY KEY" in checked(weir, {}, "n BIGINT", counting)
    assert "OVERWRITE" in checked(weir, {}, query="INSERT OVERWRITE t VALUES (1);")


def test_a_script_for_flink_1_10(weir, mysql):
    table = mysql.create("n int")
    parameters = "useSSL=false&useUnicode=true&characterEncoding=utf8&serverTimezone=GMT+8"
    weir.run(f"""CREATE TABLE t (n INT) WITH (
        'connector.type' = 'jdbc', 'connector.url' = '{mysql.url}&{parameters}',
        'connector.table' = '{table}', 'connector.driver' = 'com.mysql.jdbc.Driver',
        'connector.username' = 'weir', 'connector.password' = '',
        'connector.write.flush.max-rows' = '1', 'connector.lookup.cache.ttl' = '10min');
        INSERT INTO t VALUES (1);""")
    assert mysql.rows(table) == [(1,)]


def test_names_are_quoted(weir, database):
    quote = '"' if database.is_postgres else "`"
    schema, table, column = unique_name(), "My'T\"a`b.le; --", 'se"l`ect\\'

    def quoted(name, mark=quote):
        return mark + name.replace(mark, 2 * mark) + mark

    whole = f"{schema}.{quoted(table)}"
    database.run(f"CREATE SCHEMA {schema}")
    database.run(f"CREATE TABLE {whole} ({quoted(column)} int PRIMARY KEY, userid int)")
    columns = f"{quoted(column, '`')} INT PRIMARY KEY NOT ENFORCED, userId INT"
    declared = database.declare("t", columns, whole)
    weir.run(declared + "INSERT INTO t VALUES (1, 2);")
    assert weir.run(declared + "SELECT * FROM t;").rows == ["+I[1, 2]"]


def test_postgres_folds_names_and_searches_the_current_schema(weir, postgres):
    schema = unique_name()
    postgres.run(f"CREATE SCHEMA {schema}")
    for name, value in [("plain", 1), ('"Mixed"', 2)]:
        postgres.run(f"CREATE TABLE {schema}.{name} AS SELECT {value} AS n")
    for name, value in [("PLAIN", 1), ("Mixed", 2), (f"weir.{schema}.plain", 1)]:
        declared = postgres.declare("t", "n INT", name, parameters=f"currentSchema={schema}")
        assert weir.run(declared + "SELECT * FROM t;").rows == [f"+I[{value}]"]


@pytest.mark.parametrize("query", ["SELECT * FROM t;", "INSERT INTO t VALUES (1);"])
def test_a_table_that_does_not_match_is_refused_at_the_start(weir, database, query):
    table = database.create("amount int, day date")

    def failure(columns, name=table):
        return weir.run(database.declare("t", columns, name) + query, status=1).stderr

    assert "has no table 'x; DROP TABLE y'" in failure("amount INT", "x; DROP TABLE y")
    assert "did you mean `amount`?" in failure("amout INT")
    assert "column `day` of `t` is INT, but in " in failure("`day` INT")


@pytest.mark.parametrize("place", ["option", "parameter", "authority"])
def test_passwords_work_and_are_never_shown(weir, database, place):
    table = database.create("n int", (1,))
    user = database.add_user(f"{SECRET}&", "SELECT", table)
    url = database.url.partition("?")[0]

    def script(password):
        escaped = password.replace("&", "%26")
        login = {
            "option": {"url": url, "username": user, "password": password},
            "parameter": {"url": f"{url}?user={user}&password={escaped}"},
            "authority": {"url": url.replace("//", f"//{user}:{escaped}@")},
        }
        declared = jdbc_table("t", "n INT", {"table-name": table, **login[place]})
        return declared + "SHOW CREATE TABLE t; EXPLAIN SELECT * FROM t; SELECT * FROM t;"

    right = weir.run(script(f"{SECRET}&"), "-D", "execution.checkpointing.interval=1s")
    wrong = weir.run(script(f"{SECRET}!"), status=1)
    assert right.rows[-1] == "+I[1]"
    assert "cannot connect to" in wrong.stderr
    assert "password" in wrong.stderr.partition("\n")[0]
    stored = [file.read_bytes() for file in weir.state_dir.rglob("*") if file.is_file()]
    assert SECRET not in f"{right}{wrong}{stored}"
