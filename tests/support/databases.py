"""Clients of PostgreSQL (pg8000) and MariaDB (PyMySQL), which share no code with weir's."""

import uuid
from contextlib import closing

import pg8000.dbapi
import pymysql

from toolbox.databases import NAME, MariaDb, Postgres
from toolbox.server import HOST

SERVERS = {"postgres": Postgres, "mysql": MariaDb}


class Database:
    """`url` is a JDBC URL. Each statement has a connection of its own, so restarts do no harm."""

    def __init__(self, url: str) -> None:
        self.url = url
        self.is_postgres = url.startswith("jdbc:postgresql:")
        self.port = int(url.split("/")[2].rpartition(":")[2])

    def connect(self):
        driver = pg8000.dbapi if self.is_postgres else pymysql
        plain = {"ssl_context": False} if self.is_postgres else {"ssl_disabled": True}
        return driver.connect(host=HOST, port=self.port, user=NAME, database=NAME, **plain)

    def run(self, sql: str, *values: object) -> list[tuple]:
        with closing(self.connect()) as connection:
            connection.autocommit = True  # PyMySQL commits below.
            cursor = connection.cursor()
            cursor.execute(sql, *([values] if values else []))
            rows = [tuple(row) for row in cursor.fetchall()] if cursor.description else []
            connection.commit()
            return rows

    def create(self, columns: str, *rows: tuple) -> str:
        """A new table with these rows. Returns its name."""
        name = unique_name()
        self.run(f"CREATE TABLE {name} ({columns})")
        if rows:
            marks = ", ".join(f"({', '.join(['%s'] * len(row))})" for row in rows)
            self.run(f"INSERT INTO {name} VALUES {marks}", *(v for row in rows for v in row))
        return name

    def fill(self, table: str, count: int, values: str) -> None:
        """Inserts a row of `values` for each number `seq` from 1 to `count`."""
        numbers = f"generate_series(1, {count}) AS seq" if self.is_postgres else f"seq_1_to_{count}"
        self.run(f"INSERT INTO {table} SELECT {values} FROM {numbers}")

    def rows(self, table: str) -> list[tuple]:
        return self.run(f"SELECT * FROM {table} ORDER BY 1")

    def add_user(self, password: str, privileges: str, table: str) -> str:
        name = unique_name()
        if self.is_postgres:
            self.run(f"CREATE USER {name} PASSWORD '{password}'")
        else:
            self.run(f"CREATE USER {name} IDENTIFIED BY '{password}'")
        self.run(f"GRANT {privileges} ON {table} TO {name}")
        return name

    def declare(self, name: str, columns: str, table: str, options=None, parameters="") -> str:
        """CREATE TABLE for a script. `parameters` are added to the URL."""
        url = f"{self.url}&{parameters}" if parameters else self.url
        return jdbc_table(name, columns, {"url": url, "table-name": table, **(options or {})})


def unique_name() -> str:
    return f"t_{uuid.uuid4().hex[:12]}"


def sql_text(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def jdbc_table(name: str, columns: str, options) -> str:
    pairs = {"connector": "jdbc", **options}.items()
    listed = ",\n".join(f"  '{key}' = {sql_text(value)}" for key, value in pairs)
    return f"CREATE TABLE {name} ({columns}) WITH (\n{listed}\n);\n"


def file_table(name: str, columns: str, path: object, format: str = "csv") -> str:
    options = f"'connector' = 'filesystem', 'path' = '{path}', 'format' = '{format}'"
    return f"CREATE TABLE {name} ({columns}) WITH ({options});\n"
