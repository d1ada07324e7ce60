"""Fingerprints of results. Holding the rows instead would raise every child's peak memory, which
Linux starts from the parent's."""

import hashlib
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

Environment = Mapping[str, str] | None


class Disagreement(SystemExit):
    pass


@dataclass
class Table:
    """Equal for the same rows in any order."""

    rows: int = 0
    digest: int = 0

    def add(self, row: bytes, times: int = 1) -> None:
        self.rows += times
        self.digest += times * int.from_bytes(hashlib.blake2b(row, digest_size=16).digest(), "big")


def of_lines(lines: Iterable[bytes]) -> Table:
    table = Table()
    for line in lines:
        table.add(line)
    return table


def checksummed(tool: Path, form: str, command: Sequence[str | Path], env: Environment) -> Table:
    """The rows that a command prints, by bench/checksum.c, for results too large for Python."""
    with subprocess.Popen(
        command, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
    ) as run:
        printed = subprocess.check_output([tool, form], stdin=run.stdout)
    if run.returncode:
        raise Disagreement(f"cannot read a result: {' '.join(map(str, command))} failed")
    return Table(*map(int, printed.split()))


def output_of(command: Sequence[str], env: Environment = None) -> Iterable[bytes]:
    with subprocess.Popen(
        command, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
    ) as run:
        yield from run.stdout or ()
    if run.returncode:
        raise subprocess.CalledProcessError(run.returncode, command)


def require_same(name: str, tables: Mapping[str, Table]) -> None:
    first, *others = tables.values()
    if not first.rows or any(table != first for table in others):
        sizes = ", ".join(f"{who} {table.rows} rows" for who, table in tables.items())
        raise Disagreement(f"{name}: the results differ or are empty ({sizes})")
