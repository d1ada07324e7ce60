"""The native engines that weir is timed beside. They are installed on first use."""

import hashlib
import subprocess
import sys
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

from harness.engines import Cost, Engine, Job
from harness.workloads import BENCH
from toolbox.cache import CACHE, locked, say

RIVALS = BENCH / "rivals"


@cache
def _python() -> Path:
    requirements = RIVALS / "requirements.txt"
    folder = CACHE / f"rivals-{hashlib.sha256(requirements.read_bytes()).hexdigest()[:8]}"
    with locked(folder):
        if not (folder / "installed").exists():
            say(f"Installing {' '.join(requirements.read_text().split())} into {folder}")
            subprocess.run([sys.executable, "-m", "venv", folder], check=True)
            subprocess.run([folder / "bin/pip", "install", "-q", "-r", requirements], check=True)
            (folder / "installed").touch()
    return folder / "bin/python"


class Rival(Engine):
    """Its scripts are in its own dialect."""

    def command(self) -> list[str]:
        return [str(_python()), str(RIVALS / "driver.py"), self.name]

    def fresh_environment(self) -> dict[str, str]:
        # NumPy's idle threads spin for a while after the import.
        return super().fresh_environment() | {"OPENBLAS_NUM_THREADS": "1"}

    def script_cost(self, *arguments: str | Path) -> Cost:
        """Of the script alone, without the start of Python."""
        with tempfile.TemporaryFile("w+") as printed:
            whole = self.process_cost(*arguments, output=printed)
            printed.seek(0)
            cpu_s, wall_s = map(float, printed.read().split())
        return replace(whole, cpu_s=cpu_s, wall_s=wall_s)

    def cost(self, job: Job, rows: int) -> Cost:
        return self.script_cost(job(rows))


class DuckDb(Rival):
    name = "duckdb"


class Clink(Rival):
    name = "clink"
