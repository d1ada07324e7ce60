"""What a second worker gains in wall time, and what it costs in CPU time."""

import statistics

from harness.engines import Cost, Weir
from harness.parts import Bench

RUNS = 5
LEAST_SPEED = 1.7
MOST_CPU = 1.15


def threads(bench: Bench) -> None:
    print("\nweir from files with two workers, against one")
    print(f"{'workload':18}{'M rows/s':>9}{'with two':>9}{'speed':>8}{'CPU':>8}{'peak MB':>9}")
    engines = [Weir(bench.scratch, bench.weir.binary, workers) for workers in (1, 2)]
    speeds, cpus = [], []
    for workload in bench.runnable:
        rows = workload.rows(bench.events)
        script = bench.scratch.timed_script(workload, rows)
        runs: list[list[Cost]] = [[], []]
        for _ in range(RUNS):  # By turns, so that a busy spell slows both.
            for engine, costs in zip(engines, runs, strict=True):
                costs.append(engine.process_cost(script))
        one, two = (min(costs, key=lambda cost: cost.wall_s) for costs in runs)
        speeds.append(one.wall_s / two.wall_s)
        cpus.append(two.cpu_s / one.cpu_s)
        print(
            f"{workload.name:18}{rows / one.wall_s / 1e6:9.2f}{rows / two.wall_s / 1e6:9.2f}"
            f"{speeds[-1]:7.2f}x{cpus[-1] - 1:+8.0%}{two.peak_mb:9.0f}",
            flush=True,
        )
    speed, cpu = map(statistics.geometric_mean, (speeds, cpus))
    print(
        f"geometric mean: {speed:.2f}x the rows per second (goal: {LEAST_SPEED}x or more)"
        f" for {cpu - 1:+.0%} CPU per row (goal: {MOST_CPU - 1:+.0%} or less)"
    )
