"""Each workload from a file on every engine, with the proof that they all did the same work."""

import sys
from dataclasses import dataclass, field
from functools import partial

from harness import lookup_table, results, tables
from harness.engines import FEW_ROWS, EngineFailed, Flink, cheapest
from harness.parts import Bench, conclude, heading, report
from harness.results import BEST_FLINK, MINI_BATCH, Result, Timing
from harness.rewrites import rewrite
from harness.rivals import Rival
from harness.workloads import Workload

GOALS = {"flink": 20, BEST_FLINK: 20, "duckdb": 2, "clink": 2}
MINI_BATCH_SETTINGS = {
    "table.exec.mini-batch.enabled": "true",
    "table.exec.mini-batch.allow-latency": "2 s",
    "table.exec.mini-batch.size": 50_000,
}
SMALL = 8  # A slow rival gets this fraction of the input. It also warms mini-batch up.
SLOW_RIVALS = {"clink"}


@dataclass
class Trial:
    """One workload on all engines."""

    bench: Bench
    workload: Workload
    result: Result
    outputs: dict[str, tables.Table] = field(default_factory=dict)
    _printed_by_weir: dict[int, tables.Table] = field(default_factory=dict)

    @property
    def _rows(self) -> int:
        return self.workload.rows(self.bench.events)

    @property
    def _writes_files(self) -> bool:
        return self.workload.sink != "blackhole"

    def _expected(self, rows: int) -> tables.Table:
        if rows not in self._printed_by_weir:
            script = self.bench.scratch.printing_script(self.workload, rows)
            self._printed_by_weir[rows] = self.bench.weir.final_table(script)
        return self._printed_by_weir[rows]

    def run_weir(self) -> None:
        weir, script = self.bench.weir, self.bench.scratch.timed_script(self.workload, self._rows)
        self.result.timings["weir"] = Timing(self._rows, weir.cost(lambda _: script, self._rows))
        if self._writes_files:
            self.outputs["weir"] = weir.written_table(script, self.workload.sink)
        else:
            self.outputs["weir"] = self._expected(self._rows)

    def run_flink(self) -> None:
        """In one JVM. Without files to check, the run that warms it prints its rows."""
        scratch, workload, rows = self.bench.scratch, self.workload, self._rows
        flink = Flink(scratch)
        if workload.lookup:
            flink.more_artifacts = lookup_table.FLINK_ARTIFACTS
        timed = partial(scratch.timed_script, workload)
        warming = timed(rows) if self._writes_files else scratch.printing_script(workload, rows)
        few = [timed(FEW_ROWS), timed(FEW_ROWS)]
        runs = {"flink": [timed(rows) for _ in range(self.bench.flink_runs)]}
        scripts = [warming, *few, *runs["flink"]]
        if workload.mini_batch:
            batched = partial(scratch.timed_script, workload.with_settings(MINI_BATCH_SETTINGS))
            runs[MINI_BATCH] = [batched(rows) for _ in range(self.bench.flink_runs)]
            scripts += [batched(rows // SMALL), *runs[MINI_BATCH]]
        costs = flink.run_all(scripts)
        for name, each in runs.items():
            best = cheapest(costs[script] for script in each)
            if best.cpu_s > costs[few[-1]].cpu_s:
                self.result.timings[name] = Timing(rows, best.less(costs[few[-1]]))
            else:
                self.result.notes[name] = "needs a larger input to be timed"
        if self._writes_files:
            self.outputs["flink"] = flink.written_table(runs["flink"][-1], workload.sink)
        else:
            self.outputs["flink"] = flink.first_table()

    def run_rival(self, rival: Rival) -> None:
        """It gets a timing only if it writes what weir does."""
        query = rewrite(rival, self.bench.weir, self.workload)
        if "cannot" in query.header:
            self.result.notes[rival.name] = query.header["cannot"]
            return
        rows = self._rows // SMALL if rival.name in SLOW_RIVALS else self._rows
        sink = self.workload.sink if self._writes_files else "json"
        try:
            writing = query.script(rows, sink)
            cost = rival.script_cost(writing)
            theirs = query.written(writing, sink)
            cost = cheapest([cost, rival.script_cost(query.script(rows, self.workload.sink))])
        except EngineFailed as failure:
            self.result.notes[rival.name] = f"fails: {failure.last_line}"
            return
        if theirs == (ours := self._expected(rows)):
            self.result.timings[rival.name] = Timing(rows, cost)
        else:
            self.result.notes[rival.name] = f"gives other rows ({theirs.rows} for {ours.rows})"


def _measure(bench: Bench, workload: Workload) -> Result:
    result = Result(workload.name, workload.group, bench.scratch.seed, bench.checkpoint_interval)
    if bench.checkpoint_interval:
        folder = (bench.scratch.folder / "state/checkpoints").as_uri()
        settings = {"interval": bench.checkpoint_interval, "dir": folder}
        workload = workload.with_settings(
            {f"execution.checkpointing.{key}": value for key, value in settings.items()}
        )
    trial = Trial(bench, workload, result)
    for engine in bench.engines:
        {"flink": trial.run_flink, "weir": trial.run_weir}[engine.name]()
    tables.require_same(workload.name, trial.outputs)
    output = next(iter(trial.outputs.values()))
    result.rows_out, result.checksum = output.rows, output.digest
    for rival in [] if bench.checkpoint_interval else bench.rivals:
        trial.run_rival(rival)
    return result


def _report(workload: Workload, result: Result) -> None:
    for name, timing in result.timings.items():
        report(workload, timing.rows, {name: timing.cost})
    for name, note in result.notes.items():
        conclude(workload, name, note)
    ratios = [(name, result.ratio(name)) for name in result.timings if name != "weir"]
    if said := ", ".join(f"{ratio:.1f}x {name}" for name, ratio in ratios if ratio):
        conclude(workload, "ratio", said)


def files(bench: Bench) -> None:
    """Goes on after a workload that fails, and fails at the end."""
    path, interval = bench.results, bench.checkpoint_interval
    earlier = results.load(path) if path and path.exists() else []
    done = {each.workload: each for each in earlier if each.checkpoints == interval}
    heading(f"From files, with a checkpoint every {interval}" if interval else "From files")
    measured, failed = [], []
    for workload in bench.runnable:
        try:
            result = done.get(workload.name) or _measure(bench, workload)
        except (EngineFailed, tables.Disagreement) as failure:
            print(failure, file=sys.stderr, flush=True)
            failed.append(workload.name)
            continue
        if path and workload.name not in done:
            results.append(path, result)
        _report(workload, result)
        measured.append(result)
    for engine, goal in GOALS.items():
        if all_of := results.summary(measured, engine):
            print(
                f"against {engine}: geometric mean {all_of.mean:.1f}x (goal: {goal}x)"
                f" of {all_of.count}, worst {all_of.worst:.1f}x ({all_of.worst_workload})"
            )
    if failed:
        sys.exit(f"failed: {' '.join(failed)}")
