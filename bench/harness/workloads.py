"""Workloads, their generated inputs, and the scripts that join the two."""

import re
import subprocess
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from toolbox.cache import ROOT

BENCH = ROOT / "bench"
FULL_EVENTS = 4_000_000
ROWS_PER_EVENT = {"auctions": 1, "sensors": 4}


def header(text: str) -> dict[str, str]:
    """What the lines of the form `-- key: value` say."""
    return dict(re.findall(r"^-- ([a-z-]+): (.+)$", text, re.M))


@dataclass
class Workload:
    """A query. docs/performance.md describes the header of its file."""

    name: str
    input: str  # An input of the generator. Up to a dash, it also names a .ddl file.
    sink: str  # A format, or "blackhole".
    query: str
    group: str = ""
    full_rows: int = FULL_EVENTS
    mini_batch: bool = False
    lookup: bool = False
    preamble: str = ""  # Statements that come before the tables.

    @staticmethod
    def load(path: Path) -> "Workload":
        query = path.read_text()
        said = header(query)
        rows = int(said.get("rows") or FULL_EVENTS * ROWS_PER_EVENT.get(said["input"], 1))
        return Workload(
            path.stem,
            said["input"],
            said["sink"],
            query,
            group=path.resolve().parent.name,
            full_rows=rows,
            mini_batch="mini-batch" in said,
            lookup="lookup" in said,
        )

    def rows(self, events: int) -> int:
        return max(1, self.full_rows * events // FULL_EVENTS)

    def with_settings(self, settings: Mapping[str, object]) -> "Workload":
        statements = "".join(f"SET '{key}' = '{value}';\n" for key, value in settings.items())
        return replace(self, preamble=self.preamble + statements)

    def tables(self, source: str) -> str:
        """The statements that the query needs. `source` is connector options."""
        table, _, variant = self.input.partition("-")
        ddl = (BENCH / "workloads" / f"{table}.ddl").read_text()
        return self.preamble + ddl.replace("${SOURCE}", source).replace("${VARIANT}", variant)


class Scratch:
    """A folder for tools, inputs and scripts. File sinks write under `output`."""

    def __init__(self, folder: Path, seed: int) -> None:
        self.folder = folder
        self.output = folder / "output"
        self.seed = seed
        self._generator = self._compiled("generate", (BENCH / "generate").glob("*.c"))
        self.checksum = self._compiled("checksum", [BENCH / "checksum.c"])

    def _compiled(self, name: str, sources: Iterable[Path]) -> Path:
        subprocess.run(["cc", "-O2", "-o", self.folder / name, *sources], check=True)
        return self.folder / name

    def data(self, kind: str, rows: int) -> Path:
        path = self.folder / f"{kind}-{rows}"
        if not path.exists():
            with path.open("wb") as out:
                command = [str(self._generator), kind, str(rows), str(self.seed)]
                subprocess.run(command, stdout=out, check=True)
        return path

    def saved(self, name: str, text: str) -> Path:
        """A new script. `${OUTPUT}` in it becomes the path that `written_by` gives."""
        path = Path(tempfile.mkdtemp(dir=self.folder), f"{name}.sql")
        path.write_text(text.replace("${OUTPUT}", str(self.written_by(path))))
        return path

    def written_by(self, script: Path) -> Path:
        return self.output / script.parent.name

    def script(self, workload: Workload, source: str, sink: str | None) -> Path:
        """`source` and `sink` are connector options. Without a sink the rows are printed."""
        into = f"CREATE TABLE results WITH ({sink}) AS\n" if sink else ""
        return self.saved(workload.name, f"{workload.tables(source)}{into}{workload.query};\n")

    def file_script(self, workload: Workload, rows: int, sink: str | None) -> Path:
        return self.script(workload, files_at(self.data(workload.input, rows)), sink)

    def printing_script(self, workload: Workload, rows: int) -> Path:
        return self.file_script(workload, rows, "'connector' = 'print'")

    def timed_script(self, workload: Workload, rows: int) -> Path:
        sink = f"{files_at('${OUTPUT}')}, 'format' = '{workload.sink}'"
        if workload.sink == "blackhole":
            sink = "'connector' = 'blackhole'"
        return self.file_script(workload, rows, sink)


def files_at(path: Path | str) -> str:
    return f"'connector' = 'filesystem', 'path' = '{path}'"
