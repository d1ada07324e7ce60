"""The parts of the benchmark. Each prints its own table."""

import statistics
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property, partial

from harness import large_state
from harness.engines import Cost, Engine, Weir, cheapest
from harness.main_job import MainJob
from harness.redis_rates import RedisRates
from harness.tables import require_same
from harness.workloads import BENCH, Scratch, Workload
from toolbox.kafka import Broker
from toolbox.redis import RedisServer

CHECKED_EVENTS = 300_000
STARTUP_ROWS = 7
STARTUP_RUNS = {"weir": 51, "flink": 1}
CHECKPOINT_RUNS = 5
CHECKPOINT_INTERVALS = {"none": "0s", "1 s": "1s"}


def heading(title: str, column: str = "engine") -> None:
    print(
        f"\n{title}\n{'workload':18}{column:9}M rows/CPU s    CPU s   wall s  peak MB", flush=True
    )


def report(workload: Workload, rows: int, costs: dict[str, Cost]) -> None:
    for name, cost in costs.items():
        rate = rows / cost.cpu_s / 1e6
        figures = f"{rate:12.2f}{cost.cpu_s:9.2f}{cost.wall_s:9.2f}{cost.peak_mb:9.0f}"
        print(f"{workload.name:18}{name:9}{figures}", flush=True)


def conclude(workload: Workload, label: str, figure: str) -> None:
    print(f"{workload.name:18}{label:9}{figure:>12}", flush=True)


def report_ratio(workload: Workload, costs: dict[str, Cost]) -> float:
    ratio = costs["flink"].cpu_s / costs["weir"].cpu_s
    conclude(workload, "ratio", f"{ratio:.1f}x")
    return ratio


@dataclass
class Bench:
    scratch: Scratch
    weir: Weir
    engines: Sequence[Engine]
    workloads: list[Workload]
    events: int
    servers: ExitStack

    @property
    def _comparing(self) -> bool:
        return len(self.engines) > 1

    def _checked_rows(self, workload: Workload) -> int:
        return workload.rows(min(self.events, CHECKED_EVENTS))

    @cached_property
    def _runnable(self) -> list[Workload]:
        if self.weir not in self.engines:
            return self.workloads
        runnable = []
        for workload in self.workloads:
            refusal = self.weir.refusal(self.scratch.printing_script(workload, 1))
            if refusal is None:
                runnable.append(workload)
            else:
                print(f"skipped {workload.name}: {refusal}")
        return runnable

    @cached_property
    def _main_job(self) -> MainJob:
        broker = self.servers.enter_context(Broker(self.scratch.folder / "kafka"))
        return MainJob(self.scratch, broker)

    def files(self) -> None:
        workloads, ratios = self._runnable, []
        heading("From files")
        for workload in workloads:
            if self._comparing:
                script = self.scratch.printing_script(workload, self._checked_rows(workload))
                require_same(workload.name, {e.name: e.final_table(script) for e in self.engines})
            job, rows = partial(self.scratch.timed_script, workload), workload.rows(self.events)
            costs = {engine.name: engine.cost(job, rows) for engine in self.engines}
            report(workload, rows, costs)
            if self._comparing:
                ratios.append(report_ratio(workload, costs))
        if ratios:
            mean = statistics.geometric_mean(ratios)
            print(f"against Flink: geometric mean {mean:.1f}x, worst {min(ratios):.1f}x")

    def shuffled(self) -> None:
        workloads = [workload for workload in self._runnable if workload.input == "auctions"]
        heading("weir with the JSON keys in a new order on every line", "keys")
        for workload in workloads:
            rows, results, costs = workload.rows(self.events), {}, {}
            for label, kind in (("in order", "auctions"), ("shuffled", "auctions-shuffled")):
                script = self.scratch.printing_script(workload, self._checked_rows(workload), kind)
                results[label] = self.weir.final_table(script)
                job = partial(self.scratch.timed_script, workload, kind=kind)
                costs[label] = self.weir.cost(job, rows)
            require_same(workload.name, results)
            report(workload, rows, costs)
            conclude(workload, "keeps", f"{costs['in order'].cpu_s / costs['shuffled'].cpu_s:.0%}")

    def startup(self) -> None:
        print(f"\nA file of {STARTUP_ROWS} lines filtered, whole process")
        workload = Workload.load(BENCH / "workloads/basic/csv-filter.sql")
        script = self.scratch.printing_script(workload, STARTUP_ROWS)
        for engine in self.engines:
            runs = [engine.process_cost(script) for _ in range(STARTUP_RUNS[engine.name])]
            wall_ms = statistics.median(run.wall_s for run in runs) * 1e3
            cpu_ms = statistics.median(run.cpu_s for run in runs) * 1e3
            print(f"{engine.name:9}{wall_ms:9.1f} ms wall{cpu_ms:9.1f} ms CPU", flush=True)

    def kafka(self) -> None:
        job, costs, results = self._main_job, {}, {}
        heading("Through Kafka")
        for engine in self.engines:
            costs[engine.name] = engine.cost(job.script, self.events)
            if self._comparing:
                results[engine.name] = job.last_result()
        report(job.workload, self.events, costs)
        if self._comparing:
            require_same(job.workload.name, results)
            report_ratio(job.workload, costs)

    def large_state(self) -> None:
        print("\nweir with a large state, and a checkpoint due every second")
        large_state.report(self.weir.binary, self.scratch.folder / "state" / "large")

    def checkpoints(self) -> None:
        job = self._main_job
        heading("weir through Kafka, with checkpoints", "interval")
        runs: dict[str, list[Cost]] = {label: [] for label in CHECKPOINT_INTERVALS}
        for _ in range(CHECKPOINT_RUNS):  # By turns, so that a busy spell slows both.
            for label, interval in CHECKPOINT_INTERVALS.items():
                setting = f"execution.checkpointing.interval={interval}"
                runs[label].append(self.weir.process_cost("-D", setting, job.script(self.events)))
        report(job.workload, self.events, {label: cheapest(runs[label]) for label in runs})
        cpu_off, cpu_on = (min(run.cpu_s for run in each) for each in runs.values())
        wall_off, wall_on = (min(run.wall_s for run in each) for each in runs.values())
        print(
            f"checkpoints every second cost {1 - cpu_off / cpu_on:.1%} of the rows per CPU second"
            f" and {1 - wall_off / wall_on:.1%} of the rows per second"
        )

    def redis(self) -> None:
        print("\nRedis, against redis-benchmark at its best", flush=True)
        with RedisServer(self.scratch.folder / "redis") as server:
            rates = RedisRates(self.scratch, self.weir, server, self.events)
            for name, verb in (("sink", "SET"), ("lookup join", "GET")):
                ours, theirs, shape = rates.compare(verb)
                print(
                    f"{name:18}{ours / 1e6:5.2f} M {verb}/s against {theirs / 1e6:.2f} M ({shape}):"
                    f" {ours / theirs:.0%}",
                    flush=True,
                )
