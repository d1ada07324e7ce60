"""The same job as SQL, with callbacks in the batch form, and with callbacks in the row form."""

from pathlib import Path

from harness import tables
from harness.engines import Weir
from harness.parts import Bench
from harness.workloads import ROWS_PER_EVENT, Scratch

RUNS = 5
GOALS = {"batch": 1.1, "row": 2.0}


class Program(Weir):
    """bench/programs/sensors.c"""

    def command(self) -> list[str]:
        return [str(self.binary.parent / "bench/sensors")]

    def cpu_s(self, form: str, job: str, data: Path) -> float:
        return self.process_cost(form, job, data, self.scratch.output).cpu_s

    def written(self) -> tables.Table:
        files = sorted(self.scratch.output.glob("part-*"))
        return tables.of_lines(line for file in files for line in file.read_bytes().splitlines())


def compare_forms(
    scratch: Scratch, rows: int, programs: dict[str, Program], goals: dict[str, float]
) -> None:
    """Each form must write what the form "sql" writes."""
    print(f"{'job':18}{'form':9}M rows/CPU s   of SQL's CPU")
    for job in ("rows", "minutes"):
        results = {}
        for form, program in programs.items():
            program.cpu_s(form, job, scratch.data("sensors", rows // 50))
            results[form] = program.written()
        tables.require_same(job, results)
        data = scratch.data("sensors", rows)
        turns = [  # By turns, so that a busy spell slows all.
            {form: program.cpu_s(form, job, data) for form, program in programs.items()}
            for _ in range(RUNS)
        ]
        cpu_s = {form: min(turn[form] for turn in turns) for form in programs}
        for form, seconds in cpu_s.items():
            goal = goals.get(form)
            ratio = f"{seconds / cpu_s['sql']:8.2f}x (goal: {goal}x or less)" if goal else ""
            print(f"{job:18}{form:9}{rows / seconds / 1e6:12.2f}{ratio}", flush=True)


def library(bench: Bench) -> None:
    print("\nThe library in C, against SQL")
    programs = dict.fromkeys(["sql", *GOALS], Program(bench.scratch, bench.weir.binary))
    compare_forms(bench.scratch, bench.events * ROWS_PER_EVENT["sensors"], programs, GOALS)
