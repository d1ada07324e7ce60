"""A tiny input, where starting and stopping are all the cost."""

import statistics
from collections.abc import Callable
from functools import partial

from harness.engines import Cost
from harness.parts import Bench
from harness.rewrites import rewrite
from harness.workloads import BENCH, Workload

ROWS = 7
RUNS = {"weir": 51, "flink": 1}
RIVAL_RUNS = 5


def report_median(label: str, run: Callable[[], Cost], times: int) -> None:
    costs = [run() for _ in range(times)]
    wall_ms = statistics.median(cost.wall_s for cost in costs) * 1e3
    cpu_ms = statistics.median(cost.cpu_s for cost in costs) * 1e3
    print(f"{label:29}{wall_ms:9.1f} ms wall{cpu_ms:9.1f} ms CPU", flush=True)


def startup(bench: Bench) -> None:
    for name, title in (("csv-filter", "CSV"), ("json-convert", "JSON")):
        print(f"\nA file of {ROWS} lines of {title} to another, whole process")
        workload = Workload.load(BENCH / f"workloads/basic/{name}.sql")
        script = bench.scratch.timed_script(workload, ROWS)
        for engine in bench.engines:
            report_median(engine.name, partial(engine.process_cost, script), RUNS[engine.name])
        for rival in bench.rivals:
            query = rewrite(rival, bench.weir, workload)
            if "cannot" in query.header:
                print(f"{rival.name:29}{query.header['cannot']}")
                continue
            script = query.script(ROWS, workload.sink)
            for label, run in (("with Python", rival.process_cost), ("query", rival.script_cost)):
                report_median(f"{rival.name}, {label}", partial(run, script), RIVAL_RUNS)
