"""weir and psql's \\copy, appending the rows of one CSV file to one table of one server."""

import random
import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from toolbox.databases import NAME, Postgres
from toolbox.server import HOST

if TYPE_CHECKING:
    from harness.parts import Bench

GOAL = 0.7
RUNS = 5
TABLE = """CREATE TABLE bids
    (auction bigint, bidder int, price numeric(10, 2), channel text, url text, at timestamp(3))"""
COLUMNS = """auction BIGINT, bidder INT, price DECIMAL(10, 2), channel STRING, url STRING,
    `at` TIMESTAMP(3)"""
SCRIPT = """
CREATE TABLE saved ({columns})
WITH ('connector' = 'filesystem', 'path' = '{path}', 'format' = 'csv');
CREATE TABLE bids ({columns}) WITH ('connector' = 'jdbc', 'url' = '{url}', 'table-name' = 'bids');
INSERT INTO bids SELECT * FROM saved;
"""


def _line(number: int, draw: random.Random) -> str:
    price = f"{draw.randrange(100_000)}.{draw.randrange(100):02}"
    url = f"https://shop.example/item/{draw.getrandbits(48):x}"
    seconds, millis = divmod(number, 1000)
    at = f"{time.strftime('%Y-%m-%d %H:%M:%S', time.gmtime(1_767_225_600 + seconds))}.{millis:03}"
    return f"{number // 16},{draw.randrange(10**6)},{price},channel-{number % 97},{url},{at}\n"


def started_postgres(folder: Path, servers: ExitStack) -> Postgres:
    server = Postgres(folder, {"autovacuum": "off"})
    servers.callback(server.discard)
    server.start()
    return server


def psql(server: Postgres, command: str) -> str:
    login = ["-h", HOST, "-p", str(server.port()), "-U", NAME, NAME]
    return subprocess.check_output(
        [server.program("psql"), "-XAt", "-c", command, *login], text=True
    )


def _timed(server: Postgres, load: Callable[[], object]) -> tuple[float, str]:
    """The seconds that it takes to fill the empty table, and a digest of what that then holds."""
    for command in ("TRUNCATE bids", "CHECKPOINT"):
        psql(server, command)
    start = time.perf_counter()
    load()
    seconds = time.perf_counter() - start
    return seconds, psql(server, "SELECT count(*), sum(hashtext(bids::text)) FROM bids")


def postgres(bench: "Bench") -> None:
    folder, rows = bench.scratch.folder, bench.events // 2
    server = started_postgres(folder / "postgres", bench.servers)
    psql(server, TABLE)
    path, script = folder / "postgres.csv", folder / "postgres.sql"
    draw = random.Random(bench.scratch.seed)
    with path.open("w") as file:
        file.writelines(_line(number, draw) for number in range(rows))
    script.write_text(SCRIPT.format(columns=COLUMNS, path=path, url=server.address))
    loads: list[Callable[[], object]] = [
        lambda: bench.weir.process_cost(script),
        lambda: psql(server, f"\\copy bids FROM '{path}' CSV"),
    ]
    # By turns, so that a busy spell slows both.
    runs = [[_timed(server, load) for load in loads] for _ in range(RUNS)]
    if len({digest for run in runs for _, digest in run}) != 1:
        raise SystemExit("weir and psql left different tables")
    ours, theirs = (rows / min(each)[0] for each in zip(*runs, strict=True))
    print(f"\nAppending {rows:,} rows to PostgreSQL, in M rows a second")
    print(f"weir {ours / 1e6:.2f}, psql \\copy {theirs / 1e6:.2f}: ", end="")
    print(f"{ours / theirs:.0%} (goal: {GOAL:.0%})", flush=True)
