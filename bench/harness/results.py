"""What the part `files` measured, kept as a line of JSON for each workload."""

import json
import statistics
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from harness.engines import Cost

MINI_BATCH = "mini-batch"
BEST_FLINK = "best flink"


@dataclass
class Timing:
    rows: int
    cost: Cost

    @property
    def rate(self) -> float:
        """Millions of input rows per CPU second."""
        return self.rows / self.cost.cpu_s / 1e6


@dataclass
class Result:
    workload: str
    group: str
    seed: int
    checkpoints: str  # Their interval, or empty.
    timings: dict[str, Timing] = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)  # Why an engine has no timing.
    rows_out: int = 0
    checksum: int = 0

    def ratio(self, engine: str) -> float | None:
        """weir's rate over that of an engine, or over that of BEST_FLINK."""
        names = ("flink", MINI_BATCH) if engine == BEST_FLINK else (engine,)
        rates = [self.timings[name].rate for name in names if name in self.timings]
        return self.timings["weir"].rate / max(rates) if rates and "weir" in self.timings else None


@dataclass
class Summary:
    count: int
    mean: float  # Geometric.
    worst: float
    worst_workload: str


def summary(results: Sequence[Result], engine: str) -> Summary | None:
    ratios = [(ratio, each.workload) for each in results if (ratio := each.ratio(engine))]
    if not ratios:
        return None
    mean = statistics.geometric_mean(ratio for ratio, _ in ratios)
    return Summary(len(ratios), mean, *min(ratios))


def append(path: Path, result: Result) -> None:
    with path.open("a") as file:
        print(json.dumps(asdict(result)), file=file)


def load(path: Path) -> list[Result]:
    results = []
    for line in path.read_text().splitlines():
        fields = json.loads(line)
        timings = {
            engine: Timing(timing["rows"], Cost(**timing["cost"]))
            for engine, timing in fields.pop("timings").items()
        }
        results.append(Result(**fields, timings=timings))
    return results
