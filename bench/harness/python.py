"""The same job as SQL, and through Python with Arrow."""

import tempfile
from pathlib import Path

from harness.library import Program, compare_forms
from harness.parts import Bench
from harness.workloads import BENCH, ROWS_PER_EVENT
from toolbox.cache import ROOT

GOAL = 1.2
FORMS = ("through", "function")


class PythonProgram(Program):
    """bench/programs/sensors.py"""

    def command(self) -> list[str]:
        return [str(ROOT / "build/venv/bin/python"), str(BENCH / "programs/sensors.py")]

    def fresh_environment(self) -> dict[str, str]:
        return super().fresh_environment() | {
            "WEIR_LIBRARY": str(self.binary.with_name("libweir.so")),
            "PYTHONPATH": str(ROOT / "python"),
            "OPENBLAS_NUM_THREADS": "1",  # NumPy's idle threads spin for a while after the import.
        }

    def cpu_s(self, form: str, job: str, data: Path) -> float:
        with tempfile.TemporaryFile("w+") as printed:
            self.process_cost(form, job, data, self.scratch.output, output=printed)
            printed.seek(0)
            return float(printed.read())


def python(bench: Bench) -> None:
    print("\nPython with Arrow, against SQL, without the time to import")
    scratch, rows = bench.scratch, bench.events * ROWS_PER_EVENT["sensors"]
    programs = {"sql": Program(scratch, bench.weir.binary)}
    programs |= dict.fromkeys(FORMS, PythonProgram(scratch, bench.weir.binary))
    compare_forms(scratch, rows, programs, dict.fromkeys(FORMS, GOAL))
