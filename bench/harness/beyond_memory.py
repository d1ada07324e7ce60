"""A join and an aggregate with 4 GB of state in 512 MB of memory, beside Flink on RocksDB."""

import subprocess
import sys
import time
from pathlib import Path

from harness.engines import Cost, Engine, Flink, Weir
from harness.parts import Bench
from toolbox.flink import VERSION

KEYS = 8_000_000
BUDGET_MB = 512
SAMPLED = 100_003

TABLE = """
CREATE TABLE `{name}` (
  n BIGINT, k BIGINT, payload AS REPEAT(CAST(n + 1000000000 AS STRING), {tens})
) WITH ('connector' = 'filesystem', 'path' = '{path}', 'format' = 'csv');
"""
SETTINGS = """
SET 'execution.checkpointing.interval' = '10 s';
SET 'execution.checkpointing.incremental' = 'true';
SET 'execution.checkpointing.dir' = 'file://{folder}';
SET 'state.backend.type' = 'rocksdb';
SET 'taskmanager.memory.managed.size' = '{budget} mb';
CREATE TABLE picked (k BIGINT, n BIGINT, payload STRING) WITH ('connector' = 'print');
INSERT INTO picked
"""
# Each key comes twice, in two unrelated orders. Only a sample of the results is written.
QUERIES = {
    "aggregate": f"""
        SELECT k, SUM(n), MAX(payload) FROM `both` GROUP BY k
        HAVING COUNT(*) = 2 AND MOD(SUM(n), {SAMPLED}) = 0""",
    "join": f"""
        SELECT l.k, l.n + r.n, l.payload || r.payload FROM `first` l JOIN `second` r
        ON l.k = r.k AND MOD(l.n + r.n, {SAMPLED}) = 0""",
}


class FlinkOnRocksDb(Flink):
    more_artifacts = (f"org.apache.flink:flink-statebackend-rocksdb:{VERSION}",)


class WeirInBudget(Weir):
    def command(self) -> list[str]:
        return [*super().command(), "--memory", f"{BUDGET_MB}M"]


def _write_inputs(folder: Path) -> str:
    orders = {"first": [7_368_787], "second": [2_750_159], "both": [7_368_787, 2_750_159]}
    tables = ""
    for name, strides in orders.items():
        path = folder / f"{name}.csv"
        with path.open("w") as file:
            for turn, stride in enumerate(strides):
                file.writelines(f"{turn * KEYS + n},{n * stride % KEYS}\n" for n in range(KEYS))
        tables += TABLE.format(name=name, path=path, tens=46 if name == "both" else 30)
    return tables


def _cost_and_rows(engine: Engine, script: Path) -> tuple[Cost, set[str]]:
    rows = script.with_suffix(".rows")
    with rows.open("w") as output:
        cost = engine.process_cost(script, output=output)
    return cost, set(rows.read_text().splitlines())


def _rows_across_a_kill(weir: Weir, script: Path) -> set[str]:
    """Kills the job once a checkpoint holds its state beyond the budget, and runs it again."""
    state = weir.scratch.folder / "state"
    environment, command = weir.fresh_environment(), [*weir.command(), str(script)]
    with script.with_suffix(".rows").open("w+") as rows:
        with subprocess.Popen(command, env=environment, stdout=rows, stderr=subprocess.PIPE) as job:
            while job.poll() is None and len(list(state.glob("*/*.checkpoint"))) < 2:
                time.sleep(0.1)
            job.kill()
        again = subprocess.run(command, env=environment, stdout=rows, stderr=subprocess.PIPE)
        if again.returncode or b"resuming from checkpoint" not in again.stderr:
            sys.exit(f"the job did not resume after the kill:\n{again.stderr.decode()}")
        rows.seek(0)
        return set(rows.read().splitlines())


def beyond_memory(bench: Bench) -> None:
    scratch = bench.scratch
    weir = WeirInBudget(scratch, bench.weir.binary)
    engines = [weir if e.name == "weir" else FlinkOnRocksDb(scratch) for e in bench.engines]
    tables = _write_inputs(scratch.folder)
    tables += SETTINGS.format(folder=scratch.folder / "state", budget=BUDGET_MB)
    print(f"\n4 GB of state in {BUDGET_MB} MB (goals: 3x Flink's speed; {BUDGET_MB * 1.15:.0f} MB)")
    print(f"{'workload':18}{'engine':9}{'CPU s':>9}{'wall s':>9}{'peak MB':>9}")
    for name, query in QUERIES.items():
        script = scratch.folder / f"beyond-memory-{name}.sql"
        script.write_text(f"{tables}{query};\n")
        costs, results = [], [_rows_across_a_kill(weir, script)] if weir in engines else []
        for engine in engines:
            cost, rows = _cost_and_rows(engine, script)
            print(f"{name:18}{engine.name:9}{cost.cpu_s:9.1f}{cost.wall_s:9.1f}{cost.peak_mb:9.0f}")
            costs.append(cost)
            results.append(rows)
        if not results[0] or any(rows != results[0] for rows in results):
            sys.exit(f"{name}: the results differ")
        if len(costs) == 2:
            ours, theirs = costs
            ratios = f"{theirs.cpu_s / ours.cpu_s:8.1f}x{theirs.wall_s / ours.wall_s:8.1f}x"
            print(f"{name:18}{'ratio':9}{ratios}", flush=True)
