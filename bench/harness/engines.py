"""How each engine is run and timed."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO

from harness import tables
from harness.workloads import Scratch
from toolbox.flink import flink_command

# Makes a script for one run over that many input rows.
Job = Callable[[int], Path]

WEIR_RUNS = 3
FLINK_JVM = ["-XX:+UseParallelGC", "-Xms4g", "-Xmx12g"]
FEW_ROWS = 50


@dataclass
class Cost:
    cpu_s: float
    wall_s: float
    peak_mb: float

    def less(self, fixed: "Cost") -> "Cost":
        return Cost(self.cpu_s - fixed.cpu_s, self.wall_s - fixed.wall_s, self.peak_mb)


class EngineFailed(SystemExit):
    @property
    def last_line(self) -> str:
        return str(self).strip().rpartition("\n")[2]


def cheapest(costs: Iterable[Cost]) -> Cost:
    return min(costs, key=lambda cost: cost.cpu_s)


class Engine(ABC):
    name: str

    def __init__(self, scratch: Scratch) -> None:
        self.scratch = scratch

    @abstractmethod
    def command(self) -> list[str]:
        """Runs the script that is appended to it, and prints rows as a changelog."""

    @abstractmethod
    def cost(self, job: Job, rows: int) -> Cost: ...

    def fresh_environment(self) -> dict[str, str]:
        state = self.scratch.folder / "state"
        for folder in (state, self.scratch.output):
            shutil.rmtree(folder, ignore_errors=True)
        self.scratch.output.mkdir()
        return {**os.environ, "TZ": "UTC", "WEIR_STATE_DIR": str(state)}

    def table_in(self, files: Iterable[Path], form: str) -> tables.Table:
        return tables.checksummed(self.scratch.checksum, form, ["cat", os.devnull, *files], None)

    def written_table(self, script: Path, form: str) -> tables.Table:
        """What the script wrote to its file sink, if it was part of the latest run."""
        return self.table_in(self.scratch.written_by(script).glob("part-*"), form)

    def process_cost(self, *arguments: str | Path, output: IO[str] | None = None) -> Cost:
        """Of one whole process, with all its threads."""
        command: Sequence[str | Path] = [*self.command(), *arguments]
        environment, null = self.fresh_environment(), subprocess.DEVNULL
        with tempfile.TemporaryFile("w+") as messages:
            start = time.perf_counter()
            run = subprocess.Popen(
                command, env=environment, stdin=null, stdout=output or null, stderr=messages
            )
            _, status, usage = os.wait4(run.pid, 0)
            wall_s = time.perf_counter() - start
            if status:
                messages.seek(0)
                failures = [file.read_text() for file in self.scratch.output.glob("*.err")]
                raise EngineFailed("\n".join([f"{self.name} failed:", messages.read(), *failures]))
        return Cost(usage.ru_utime + usage.ru_stime, wall_s, usage.ru_maxrss / 1024)


class Weir(Engine):
    name = "weir"

    def __init__(self, scratch: Scratch, binary: Path, workers: int = 1) -> None:
        super().__init__(scratch)
        self.binary = binary
        self.workers = workers

    def command(self) -> list[str]:
        parallelism = f"parallelism.default={self.workers}"
        return [str(self.binary), "run", "--output", "changelog", "-D", parallelism]

    def cost(self, job: Job, rows: int) -> Cost:
        return cheapest(self.process_cost(job(rows)) for _ in range(WEIR_RUNS))

    def final_table(self, script: Path) -> tables.Table:
        """What is left of the changes that the script prints."""
        command = [*self.command(), "--quiet", str(script)]
        environment = self.fresh_environment()
        return tables.checksummed(self.scratch.checksum, "changelog", command, environment)

    def refusal(self, script: Path) -> str | None:
        """Why weir cannot run the script, if it cannot."""
        done = subprocess.run([self.binary, "check", script], capture_output=True, text=True)
        return done.stderr.partition("\n")[0].partition(": ")[2] if done.returncode == 1 else None


class Flink(Engine):
    name = "flink"
    more_artifacts: Sequence[str] = ()

    @cached_property
    def _java(self) -> list[str]:
        return flink_command(FLINK_JVM, self.more_artifacts)

    def command(self) -> list[str]:
        return [*self._java, "-Dpipeline.object-reuse=true"]

    def run_all(self, scripts: Sequence[Path]) -> dict[Path, Cost]:
        """Runs the scripts one after another in one JVM."""
        peak_mb = self.process_cost("--out", self.scratch.output, *scripts).peak_mb
        costs = {}
        for index, script in enumerate(scripts):
            cpu_s, wall_s = (self.scratch.output / f"{index}.time").read_text().split()
            costs[script] = Cost(float(cpu_s), float(wall_s), peak_mb)
        return costs

    def first_table(self) -> tables.Table:
        """What is left of the changes that the first script of `run_all` printed."""
        return self.table_in([self.scratch.output / "0.out"], "changelog")

    def cost(self, job: Job, rows: int) -> Cost:
        """The job's cost in a warm JVM, less the cost of planning and starting it."""
        scripts = [job(count) for count in (rows, FEW_ROWS, FEW_ROWS, rows, rows)]
        costs = self.run_all(scripts)
        fixed, best = costs[scripts[2]], cheapest(costs[script] for script in scripts[3:])
        if best.cpu_s <= fixed.cpu_s:
            sys.exit("the input is too small to time Flink on: raise --events")
        return best.less(fixed)
