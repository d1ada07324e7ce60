"""Runs a script on an engine that is a Python package.

    driver.py duckdb|clink SCRIPT [CHECKPOINT_FOLDER INTERVAL_MS]

Prints the CPU and wall seconds of the script alone: not of Python's start, the imports or the
opening of the engine. SIGINT ends a clink job that would not end by itself.
"""

import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def timed() -> Iterator[None]:
    cpu_s, wall_s = time.process_time(), time.perf_counter()
    yield
    print(time.process_time() - cpu_s, time.perf_counter() - wall_s, flush=True)


def run_duckdb(script: str) -> None:
    import duckdb

    connection = duckdb.connect(config={"threads": 1, "preserve_insertion_order": False})
    with connection, timed():
        connection.execute(script)


def run_clink(script: str, checkpoints: str | None = None, interval_ms: str = "0") -> None:
    os.environ["CLINK_LOG_LEVEL"] = "error"
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's & has it ignored.
    import pyclink

    engine = pyclink.Engine(checkpoint_dir=checkpoints, checkpoint_interval_ms=int(interval_ms))
    with engine, timed(), suppress(KeyboardInterrupt):
        engine.execute(script)
        engine.await_all()


if __name__ == "__main__":
    name, path, *more = sys.argv[1:]
    {"duckdb": run_duckdb, "clink": run_clink}[name](Path(path).read_text(), *more)
