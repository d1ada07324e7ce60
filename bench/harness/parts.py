"""The parts of the benchmark. Each prints its own table."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from harness import large_state, lookup_table
from harness.engines import Cost, Engine, Weir, cheapest
from harness.main_job import MainJob
from harness.redis_rates import RedisRates
from harness.rivals import Rival
from harness.tables import require_same
from harness.workloads import Scratch, Workload
from toolbox.kafka import Broker
from toolbox.redis import RedisServer

CHECKPOINT_RUNS = 5
CHECKPOINT_INTERVALS = {"none": "0s", "1 s": "1s"}


def heading(title: str, column: str = "engine") -> None:
    print(
        f"\n{title}\n{'workload':18}{column:11}M rows/CPU s    CPU s   wall s  peak MB", flush=True
    )


def report(workload: Workload, rows: int, costs: dict[str, Cost]) -> None:
    for name, cost in costs.items():
        rate = rows / cost.cpu_s / 1e6
        figures = f"{rate:12.2f}{cost.cpu_s:9.2f}{cost.wall_s:9.2f}{cost.peak_mb:9.0f}"
        print(f"{workload.name:18}{name:11}{figures}", flush=True)


def conclude(workload: Workload, label: str, figure: str) -> None:
    print(f"{workload.name:18}{label:11}{figure:>12}", flush=True)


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
    rivals: Sequence[Rival]
    flink_runs: int
    checkpoint_interval: str  # For the part `files`. Empty for none.
    results: Path | None

    @cached_property
    def _lookup_table(self) -> str:
        return lookup_table.serve(self.scratch.folder, self.servers)

    @cached_property
    def runnable(self) -> list[Workload]:
        """The workloads that weir accepts, with the servers that they need."""
        runnable = []
        for workload in self.workloads:
            if workload.lookup:
                workload = replace(workload, preamble=self._lookup_table)
            script = self.scratch.printing_script(workload, 1)
            if self.weir in self.engines and (refusal := self.weir.refusal(script)):
                print(f"skipped {workload.name}: {refusal}")
            else:
                runnable.append(workload)
        return runnable

    @cached_property
    def _main_job(self) -> MainJob:
        broker = self.servers.enter_context(Broker(self.scratch.folder / "kafka"))
        return MainJob(self.scratch, broker)

    def shuffled(self) -> None:
        workloads = [workload for workload in self.runnable if workload.input == "auctions"]
        heading("weir with the JSON keys in a new order on every line", "keys")
        for workload in workloads:
            rows, results, costs = workload.rows(self.events), {}, {}
            shuffled = replace(workload, input="auctions-shuffled")
            for label, each in (("in order", workload), ("shuffled", shuffled)):
                results[label] = self.weir.final_table(self.scratch.printing_script(each, rows))
                costs[label] = self.weir.cost(partial(self.scratch.timed_script, each), rows)
            require_same(workload.name, results)
            report(workload, rows, costs)
            conclude(workload, "keeps", f"{costs['in order'].cpu_s / costs['shuffled'].cpu_s:.0%}")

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
