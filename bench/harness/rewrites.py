"""The workloads in the dialects of the rivals, from bench/rivals/NAME.sql.

Such a file is made of sections. One that opens with `-- inputs: A B` declares the tables of those
inputs, with the file for ${INPUT} and the result's columns for ${COLUMNS}. One that opens with
`-- workloads: A B` has their query. A workload without a section runs as it is. A header may add:

    -- cannot: REASON   The rival is left out.
    -- reads: INPUT     It gets this input in its place, in which times are epoch milliseconds.
    -- key: A,B         The result is updated, by these columns.
"""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from harness import tables
from harness.engines import Weir
from harness.rivals import RIVALS, Rival
from harness.workloads import Workload, files_at, header

Columns = list[tuple[str, str]]  # Names, and types in Flink's SQL.


@cache
def _sections(rival: str) -> dict[tuple[str, str], str]:
    text = (RIVALS / f"{rival}.sql").read_text()
    _, *parts = re.split(r"^-- (inputs|workloads): (.+)\n", text, flags=re.M)
    found = zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    return {(kind, name): body for kind, names, body in found for name in names.split()}


def _is_time(type_name: str) -> bool:
    return type_name.startswith("TIMESTAMP")


@dataclass
class Rewrite(ABC):
    rival: Rival
    weir: Weir
    workload: Workload

    def __post_init__(self) -> None:
        sections = _sections(self.rival.name)
        self.tables = sections.get(("inputs", self.workload.input), "-- cannot: has no such input")
        self.query = sections.get(("workloads", self.workload.name), self.workload.query).strip()
        self.header = header(self.tables) | header(self.query)

    @abstractmethod
    def _statement(self, sink: str) -> str:
        """Runs the query into a sink of that format, at `${OUTPUT}`."""

    @abstractmethod
    def _declared_columns(self) -> str: ...

    @cached_property
    def _columns(self) -> Columns:
        scratch, ddl = self.weir.scratch, self.workload.tables(files_at("unread"))
        describe = f"{ddl}CREATE VIEW answer AS {self.workload.query};\nDESCRIBE answer;"
        lines = tables.output_of([*self.weir.command(), str(scratch.saved("columns", describe))])
        pattern = r"^\+I\[(\w+), (\w+(?:\(.*?\))?)"
        return re.findall(pattern, b"".join(lines).decode(), re.M)

    def script(self, rows: int, sink: str) -> Path:
        scratch = self.rival.scratch
        data = scratch.data(self.header.get("reads", self.workload.input), rows)
        ddl = self.tables.replace("${INPUT}", str(data))
        ddl = ddl.replace("${COLUMNS}", self._declared_columns())
        return scratch.saved(self.workload.name, f"{ddl}\n{self._statement(sink)}")

    def written(self, script: Path, sink: str) -> tables.Table:
        """What the script wrote, as weir prints it: engines spell numbers and times differently."""
        scratch, columns = self.rival.scratch, self._columns
        path = scratch.written_by(script).rename(script.with_name("written"))
        declared, selected = [], []
        for name, type_name in columns:
            millis = _is_time(type_name) and "reads" in self.header
            declared.append(f"`{name}` {'BIGINT' if millis else type_name}")
            as_time = f"CAST(TO_TIMESTAMP_LTZ(`{name}`, 3) AS {type_name})"
            selected.append(as_time if millis else f"`{name}`")
        reader = (
            f"CREATE TABLE written ({', '.join(declared)})"
            f" WITH ({files_at(path)}, 'format' = '{sink}');\n"
            f"SELECT {', '.join(selected)} FROM written;"
        )
        try:
            return self.weir.final_table(scratch.saved("written", reader))
        finally:
            path.unlink()


class DuckDbRewrite(Rewrite):
    def _declared_columns(self) -> str:
        return ", ".join(f"{name}: '{of.replace('(3)', '')}'" for name, of in self._columns)

    def _statement(self, sink: str) -> str:
        if sink == "blackhole":  # This computes every column, and drops the rows.
            return f"EXPLAIN ANALYZE\n{self.query}"
        options = "FORMAT csv, HEADER false" if sink == "csv" else "FORMAT json"
        return f"COPY (\n{self.query}\n) TO '${{OUTPUT}}' ({options})"


class ClinkRewrite(Rewrite):
    def _declared_columns(self) -> str:
        """Its whole numbers are of 64 bits once they are computed."""
        time_type = "BIGINT" if "reads" in self.header else "TEXT"
        types = {"INT": "BIGINT", "TIMESTAMP(3)": time_type}
        return ", ".join(f"{name} {types.get(of, of)}" for name, of in self._columns)

    def _statement(self, sink: str) -> str:
        options = "connector = 'blackhole'"
        if sink != "blackhole":
            options = f"connector = 'file', format = '{sink}', path = '${{OUTPUT}}'"
            if "key" in self.header:
                options += f", mode = 'upsert', primary_key = '{self.header['key']}'"
        return (
            f"CREATE TABLE results ({self._declared_columns()}) WITH ({options});\n"
            f"INSERT INTO results\n{self.query}"
        )


def rewrite(rival: Rival, weir: Weir, workload: Workload) -> Rewrite:
    kinds: dict[str, type[Rewrite]] = {"duckdb": DuckDbRewrite, "clink": ClinkRewrite}
    return kinds[rival.name](rival, weir, workload)
