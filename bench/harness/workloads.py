"""Workloads, their generated inputs, and the scripts that join the two."""

import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from toolbox.cache import ROOT

BENCH = ROOT / "bench"
ROWS_PER_EVENT = {"auctions": 1, "sensors": 4}


@dataclass
class Workload:
    name: str
    input: str  # Names a .ddl file, and an input of the generator.
    sink: str  # A format, or "blackhole".
    query: str

    @staticmethod
    def load(path: Path) -> "Workload":
        query = path.read_text()
        header = dict(re.findall(r"^-- (input|sink): (\w+)$", query, re.M))
        return Workload(path.stem, header["input"], header["sink"], query)

    def rows(self, events: int) -> int:
        return events * ROWS_PER_EVENT[self.input]


class Scratch:
    """A folder for inputs and scripts. File sinks write to `output`."""

    def __init__(self, folder: Path, seed: int) -> None:
        self.folder = folder
        self.output = folder / "output"
        self.seed = seed
        self._generator = folder / "generate"
        sources = (BENCH / "generate").glob("*.c")
        subprocess.run(["cc", "-O2", "-o", self._generator, *sources], check=True)

    def data(self, kind: str, rows: int) -> Path:
        path = self.folder / f"{kind}-{rows}"
        if not path.exists():
            with path.open("wb") as out:
                command = [str(self._generator), kind, str(rows), str(self.seed)]
                subprocess.run(command, stdout=out, check=True)
        return path

    def script(self, workload: Workload, source: str, sink: str | None) -> Path:
        """`source` and `sink` are connector options. Without a sink the rows are printed."""
        ddl = (BENCH / "workloads" / f"{workload.input}.ddl").read_text()
        into = f"CREATE TABLE results WITH ({sink}) AS\n" if sink else ""
        path = Path(tempfile.mkdtemp(dir=self.folder), f"{workload.name}.sql")
        path.write_text(f"{ddl.replace('${SOURCE}', source)}{into}{workload.query};\n")
        return path

    def printing_script(self, workload: Workload, rows: int, kind: str = "") -> Path:
        return self.script(workload, _files(self.data(kind or workload.input, rows)), None)

    def timed_script(self, workload: Workload, rows: int, kind: str = "") -> Path:
        sink = f"{_files(self.output)}, 'format' = '{workload.sink}'"
        if workload.sink == "blackhole":
            sink = "'connector' = 'blackhole'"
        return self.script(workload, _files(self.data(kind or workload.input, rows)), sink)


def _files(path: Path) -> str:
    return f"'connector' = 'filesystem', 'path' = '{path}'"
