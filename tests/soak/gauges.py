"""What a job holds, sampled through the run, and whether that grows."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import quantiles

from soak.workload import TTL_S

# State takes this long to reach its steady size.
WARM_UP_S = 3 * TTL_S
# With fewer samples after that, a fault or two would decide the comparison.
LEAST_SAMPLES = 120
# How much more than in the first third after the warm-up is still flat in the last third.
ALLOWED_GROWTH = {"memory_kb": 1.1, "handles": 1.1, "threads": 1.1, "checkpoints_kb": 1.25}


def _folder_kb(folder: Path) -> int:
    size = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):  # The job has just retired it.
                size += Path(parent, name).stat().st_size
    return size // 1024


def measure(pid: int, state_dir: Path) -> dict[str, int]:
    status = dict(re.findall(r"(\w+):\s+(\d+)", Path(f"/proc/{pid}/status").read_text()))
    return {
        "memory_kb": int(status["VmRSS"]),
        "handles": len(os.listdir(f"/proc/{pid}/fd")),
        "threads": int(status["Threads"]),
        "checkpoints_kb": _folder_kb(state_dir),
    }


@dataclass
class Trend:
    gauge: str
    early: float
    late: float
    peak: int

    @property
    def flat(self) -> bool:
        return self.late <= self.early * ALLOWED_GROWTH[self.gauge]


def _usual_high(samples: list[int]) -> float:
    """All the gauges rise and fall, so their crests are compared, less the odd spike."""
    return quantiles(samples, n=5)[-1]


def trends(samples: list[dict[str, int]]) -> list[Trend]:
    """Of samples from after the warm-up; none if they are too few."""
    if len(samples) < LEAST_SAMPLES:
        return []
    third = len(samples) // 3
    series = {gauge: [sample[gauge] for sample in samples] for gauge in ALLOWED_GROWTH}
    return [
        Trend(gauge, _usual_high(each[:third]), _usual_high(each[-third:]), max(each))
        for gauge, each in series.items()
    ]
