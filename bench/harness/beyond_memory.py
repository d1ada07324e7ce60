"""A join and an aggregate with 4 GB of state in 512 MB of memory, beside Flink on RocksDB."""

import subprocess
import sys
import time
from pathlib import Path

from harness.engines import Flink, Weir
from harness.parts import Bench
from toolbox.flink import VERSION

KEYS = 8_000_000
BUDGET_MB = 512
SAMPLED = 100_003
STRIDES = (7_368_787, 2_750_159)
FLINK_PATIENCE = 4  # It is stopped once it has taken this many times as long as weir.

TABLE = """
CREATE TABLE `{name}` (
  n BIGINT, k BIGINT, payload AS REPEAT(CAST(n + 1000000000 AS STRING), {tens})
) WITH ('connector' = 'filesystem', 'path' = '{path}', 'format' = 'csv');
"""
SETTINGS = """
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

    def command(self) -> list[str]:
        """Its files go to the scratch folder, since a Flink that is stopped leaves them."""
        java, *rest = super().command()
        return [java, f"-Djava.io.tmpdir={self.scratch.folder}", *rest]


class WeirInBudget(Weir):
    def command(self) -> list[str]:
        return [*super().command(), "--memory", f"{BUDGET_MB}M"]


def _write_inputs(folder: Path) -> str:
    orders = {"first": STRIDES[:1], "second": STRIDES[1:], "both": STRIDES}
    tables = ""
    for name, strides in orders.items():
        path = folder / f"{name}.csv"
        with path.open("w") as file:
            for turn, stride in enumerate(strides):
                file.writelines(f"{turn * KEYS + n},{n * stride % KEYS}\n" for n in range(KEYS))
        tables += TABLE.format(name=name, path=path, tens=46 if name == "both" else 30)
    return tables


def _right_rows(name: str) -> set[str]:
    to_first = STRIDES[1] * pow(STRIDES[0], -1, KEYS)
    rows = set()
    for second in range(KEYS):
        first = second * to_first % KEYS
        total = first + second + (KEYS if name == "aggregate" else 0)
        if total % SAMPLED:
            continue
        left, right, later = (str(n + 10**9) for n in (first, second, second + KEYS))
        payload = later * 46 if name == "aggregate" else left * 30 + right * 30
        rows.add(f"[{second * STRIDES[1] % KEYS}, {total}, {payload}]")
    return rows


def _check(who: str, lines: str, right: set[str]) -> None:
    if {line[2:] for line in lines.splitlines()} != right:
        sys.exit(f"{who} gave wrong rows")


def _flink_wall_s(
    flink: Flink, script: Path, right: set[str], limit_s: float | None
) -> float | None:
    """None if it was stopped at the limit."""
    command, environment = [*flink.command(), str(script)], flink.fresh_environment()
    start = time.perf_counter()
    try:
        done = subprocess.run(
            command, env=environment, capture_output=True, text=True, timeout=limit_s, check=True
        )
    except subprocess.TimeoutExpired:
        return None
    _check("Flink", done.stdout, right)
    return time.perf_counter() - start


def _has_large_checkpoint(state: Path) -> bool:
    """Any but the one with which a run begins."""
    return len(list(state.glob("*/*.checkpoint"))) > 1


def _rows_across_a_kill(weir: Weir, script: Path) -> str:
    """Kills the job once a checkpoint holds its state beyond the budget, and runs it again."""
    state = weir.scratch.folder / "state"
    environment = weir.fresh_environment()
    often, seldom = (
        [*weir.command(), "-D", f"execution.checkpointing.interval={interval}", str(script)]
        for interval in ("10s", "1h")
    )
    with script.with_suffix(".rows").open("w+") as rows:
        with subprocess.Popen(often, env=environment, stdout=rows, stderr=subprocess.PIPE) as job:
            while job.poll() is None and not _has_large_checkpoint(state):
                time.sleep(0.1)
            job.kill()
        again = subprocess.run(seldom, env=environment, stdout=rows, stderr=subprocess.PIPE)
        if again.returncode or b"resuming from checkpoint" not in again.stderr:
            sys.exit(f"the job did not resume after the kill:\n{again.stderr.decode()}")
        rows.seek(0)
        return rows.read()


def _weir_wall_s(weir: Weir, script: Path, right: set[str]) -> float:
    _check("weir, killed and resumed,", _rows_across_a_kill(weir, script), right)
    with script.with_suffix(".rows").open("w+") as rows:
        cost = weir.process_cost(script, output=rows)
        rows.seek(0)
        _check("weir", rows.read(), right)
    print(
        f"{script.stem:18}weir: {cost.wall_s:.0f} s, {cost.cpu_s:.0f} CPU s, {cost.peak_mb:.0f} MB",
        flush=True,
    )
    return cost.wall_s


def beyond_memory(bench: Bench) -> None:
    scratch, names = bench.scratch, [engine.name for engine in bench.engines]
    tables = _write_inputs(scratch.folder) + SETTINGS.format(budget=BUDGET_MB)
    print(f"\n4 GB of state in {BUDGET_MB} MB (goals: 3x Flink's speed; {BUDGET_MB * 1.15:.0f} MB)")
    for name, query in QUERIES.items():
        script, right = scratch.folder / f"{name}.sql", _right_rows(name)
        script.write_text(f"{tables}{query};\n")
        limit_s = None
        if "weir" in names:
            limit_s = FLINK_PATIENCE * _weir_wall_s(
                WeirInBudget(scratch, bench.weir.binary), script, right
            )
        if "flink" in names:
            wall_s = _flink_wall_s(FlinkOnRocksDb(scratch), script, right, limit_s)
            figure = (
                f"{wall_s:.0f} s" if wall_s else f"not done after {FLINK_PATIENCE}x weir's time"
            )
            print(f"{name:18}flink: {figure}", flush=True)
