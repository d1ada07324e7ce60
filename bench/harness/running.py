"""Jobs that do not end by themselves."""

import os
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness.engines import Engine, EngineFailed

QUIET_SHARE = 0.2  # An idle clink spends a tenth of a core on its checkpoints.
QUIET_S = 3


def cpu_s_of(pid: int | None) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


@dataclass
class Running:
    name: str
    process: subprocess.Popen[str]

    def memory_mb(self, field: str) -> float:
        """VmRSS is the present figure, and VmHWM the peak."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition(f"{field}:")[2].split()[0]) / 1024

    def cpu_share(self, seconds: float) -> float:
        """Of one core, over the time to come."""
        before = cpu_s_of(self.process.pid)
        time.sleep(seconds)
        if self.process.poll() is not None:
            raise EngineFailed(f"{self.name} failed")
        return (cpu_s_of(self.process.pid) - before) / seconds

    def await_quiet(self) -> float:
        """Returns the CPU seconds that it spent while quiet."""
        while (share := self.cpu_share(QUIET_S)) > QUIET_SHARE:
            pass
        return share * QUIET_S

    def interrupt(self) -> str:
        """Returns what it printed."""
        self.process.send_signal(signal.SIGINT)
        return self.process.communicate()[0]


@contextmanager
def running(engine: Engine, *arguments: str | Path) -> Iterator[Running]:
    with subprocess.Popen(
        [*engine.command(), *arguments],
        env=engine.fresh_environment(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield Running(engine.name, process)
        finally:
            process.kill()
