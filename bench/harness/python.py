"""The same job as SQL, and through Python with Arrow."""

import tempfile

from harness.library import Program, Readings, compare_forms
from harness.parts import Bench
from harness.workloads import BENCH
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

    def cpu_s(self, form: str, job: str, readings: Readings) -> float:
        with tempfile.TemporaryFile("w+") as printed:
            self.process_cost(*self.arguments(form, job, readings), output=printed)
            printed.seek(0)
            return float(printed.read())


def python(bench: Bench) -> None:
    print("\nPython with Arrow, against SQL, without the time to import")
    scratch = bench.scratch
    programs = {"sql": Program(scratch, bench.weir.binary)}
    programs |= dict.fromkeys(FORMS, PythonProgram(scratch, bench.weir.binary))
    compare_forms(bench, programs, dict.fromkeys(FORMS, GOAL))
