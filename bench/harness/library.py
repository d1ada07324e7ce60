"""The same job as SQL, with callbacks in the batch form, and with callbacks in the row form."""

from harness import tables
from harness.engines import Cost, Weir
from harness.parts import Bench
from harness.workloads import ROWS_PER_EVENT

RUNS = 5
GOALS = {"sql": None, "batch": 1.1, "row": 2.0}


class Program(Weir):
    """bench/programs/sensors.c"""

    def command(self) -> list[str]:
        return [str(self.binary.parent / "bench/sensors")]

    def written(self) -> tables.Table:
        files = sorted(self.scratch.output.glob("part-*"))
        return tables.of_lines(line for file in files for line in file.read_bytes().splitlines())


def library(bench: Bench) -> None:
    print(f"\nThe library in C, against SQL\n{'job':18}{'form':9}M rows/CPU s   of SQL's CPU")
    scratch, rows = bench.scratch, bench.events * ROWS_PER_EVENT["sensors"]
    program = Program(scratch, bench.weir.binary)
    for job in ("rows", "minutes"):
        results = {}
        for form in GOALS:
            program.process_cost(form, job, scratch.data("sensors", rows // 50), scratch.output)
            results[form] = program.written()
        tables.require_same(job, results)
        runs: dict[str, list[Cost]] = {form: [] for form in GOALS}
        for _ in range(RUNS):  # By turns, so that a busy spell slows all.
            for form, costs in runs.items():
                data = scratch.data("sensors", rows)
                costs.append(program.process_cost(form, job, data, scratch.output))
        cpu_s = {form: min(cost.cpu_s for cost in costs) for form, costs in runs.items()}
        for form, goal in GOALS.items():
            ratio = f"{cpu_s[form] / cpu_s['sql']:8.2f}x (goal: {goal}x or less)" if goal else ""
            print(f"{job:18}{form:9}{rows / cpu_s[form] / 1e6:12.2f}{ratio}", flush=True)
