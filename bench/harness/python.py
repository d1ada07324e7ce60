"""The same job as SQL, and through Python with Arrow."""

from harness import tables
from harness.library import RUNS, Program
from harness.parts import Bench
from harness.workloads import BENCH, ROWS_PER_EVENT
from toolbox.cache import ROOT

GOAL = 1.2
FORMS = ("results", "written", "function")
FEW_ROWS = 50


class PythonProgram(Program):
    """bench/programs/sensors.py"""

    def command(self) -> list[str]:
        return [str(ROOT / "build/venv/bin/python"), str(BENCH / "programs/sensors.py")]

    def fresh_environment(self) -> dict[str, str]:
        return super().fresh_environment() | {
            "WEIR_LIBRARY": str(self.binary.with_name("libweir.so")),
            "PYTHONPATH": str(ROOT / "python"),
        }


def python(bench: Bench) -> None:
    print("\nPython with Arrow, against SQL, without the time to start")
    print(f"{'job':18}{'form':9}M rows/CPU s  start s   of SQL's CPU")
    scratch, rows = bench.scratch, bench.events * ROWS_PER_EVENT["sensors"]
    programs = {"sql": Program(scratch, bench.weir.binary)}
    programs |= dict.fromkeys(FORMS, PythonProgram(scratch, bench.weir.binary))

    def cpu_s(form: str, job: str, count: int) -> float:
        data = scratch.data("sensors", count)
        return programs[form].process_cost(form, job, data, scratch.output).cpu_s

    for job in ("rows", "minutes"):
        results = {}
        for form in ("sql", "written", "function"):
            cpu_s(form, job, rows // 50)
            results[form] = programs[form].written()
        tables.require_same(job, results)
        # By turns, so that a busy spell slows all.
        turns = [
            {(form, n): cpu_s(form, job, n) for form in programs for n in (FEW_ROWS, rows)}
            for _ in range(RUNS)
        ]
        best = {run: min(turn[run] for turn in turns) for run in turns[0]}
        work_s = {form: best[form, rows] - best[form, FEW_ROWS] for form in programs}
        for form, seconds in work_s.items():
            ratio = f"{seconds / work_s['sql']:8.2f}x (goal: {GOAL}x or less)" * (form != "sql")
            figures = f"{rows / seconds / 1e6:12.2f}{best[form, FEW_ROWS]:9.2f}"
            print(f"{job:18}{form:9}{figures}{ratio}", flush=True)
