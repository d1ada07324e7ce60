"""What the main job costs once it is distributed: in weir, in the broker and on its disk."""

import os
import subprocess
from pathlib import Path

from harness import tables
from harness.engines import Cost, cheapest
from harness.main_job import MainJob
from harness.parts import Bench
from toolbox.kafka import Broker, tool_command

RUNS = 3
SHARDS = (1, 4, 16, 64)
# What is trimmed stays on the disk to be counted, and nothing is compacted meanwhile.
KEEPS_ALL = {"log.cleaner.backoff.ms": "3600000", "log.segment.delete.delay.ms": "3600000"}


class _CommittedJob(MainJob):
    def last_result(self) -> tables.Table:
        """Transactions take up offsets too, so the end is known only by silence."""
        whole = ["--from-beginning", "--isolation-level=read_committed", "--timeout-ms=5000"]
        consumer = tool_command("console-consumer", *self._about(self._output), *whole)
        read = subprocess.run(consumer, capture_output=True, check=True)
        return tables.of_lines(read.stdout.splitlines(keepends=True))


def _cpu_s(broker: Broker) -> float:
    fields = Path(f"/proc/{broker.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def _bytes_in(broker: Broker, topic: str) -> int:
    segments = (broker.folder / "data").glob(f"weir-*-{topic}-*/*.log*")
    return sum(segment.stat().st_size for segment in segments)


def distributed(bench: Bench) -> None:
    print("\nThe main job through Kafka, as one process and in shards (bytes are per input row)")
    heads = ("M rows/CPU s", "wall s", "peak MB", "broker CPU s", "shuffle bytes", "state bytes")
    print(f"{'shards':8}" + "".join(f"{head:>14}" for head in heads), flush=True)
    with Broker(bench.scratch.folder / "distributed", KEEPS_ALL) as broker:
        job, rows, results = _CommittedJob(bench.scratch, broker), bench.events, {}
        for shards in (None, *SHARDS):
            flags = ["--distributed", "-D", f"weir.distributed.shards={shards}"] if shards else []
            before = [_bytes_in(broker, topic) for topic in ("shuffle", "state")]
            costs: list[Cost] = []
            in_broker = []
            for _ in range(RUNS):
                script, began_s = job.script(rows), _cpu_s(broker)
                costs.append(bench.weir.process_cost(*flags, script))
                in_broker.append(_cpu_s(broker) - began_s)
            after = [_bytes_in(broker, topic) for topic in ("shuffle", "state")]
            written = [(new - old) / RUNS / rows for old, new in zip(before, after, strict=True)]
            best = cheapest(costs)
            figures = (rows / best.cpu_s / 1e6, best.wall_s, best.peak_mb, min(in_broker), *written)
            label = str(shards or "alone")
            print(f"{label:8}" + "".join(f"{figure:14.2f}" for figure in figures), flush=True)
            results[label] = job.last_result()
        tables.require_same(job.workload.name, results)
