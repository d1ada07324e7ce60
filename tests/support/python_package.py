"""The Python package, over the libweir.so that is built beside the weir command."""

import importlib
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support.process import BINARY, Weir
from toolbox.cache import ROOT

LIBRARY = BINARY.with_name("libweir.so")
_LINKED = subprocess.run(["ldd", LIBRARY], capture_output=True, text=True).stdout
SANITIZED = bool(re.search(r"lib[at]san", _LINKED))
ENVIRONMENT = {
    "WEIR": str(BINARY),
    "WEIR_LIBRARY": str(LIBRARY),
    "PYTHONPATH": str(ROOT / "python"),
}
if SANITIZED:
    # The sanitizer must be loaded first, and libstdc++ before it looks for __cxa_throw.
    ENVIRONMENT["LD_PRELOAD"] = " ".join(
        re.findall(r"/\S+/lib(?:[at]san|stdc\+\+)\.so\S*", _LINKED)
    )
    ENVIRONMENT["ASAN_OPTIONS"] = "detect_leaks=0"  # Python does not free everything.


def import_weir():
    if SANITIZED and "LD_PRELOAD" not in os.environ:
        reason = "a sanitized library needs LD_PRELOAD: test_python_programs.py runs these so"
        pytest.skip(reason, allow_module_level=True)
    os.environ["WEIR_LIBRARY"] = ENVIRONMENT["WEIR_LIBRARY"]
    sys.path.append(ENVIRONMENT["PYTHONPATH"])
    return importlib.import_module("weir")


def python_in(folder: Path) -> Weir:
    """Runs Python, with the package, as Weir runs the command."""
    python = Weir(folder, Path(sys.executable))
    python.environment |= ENVIRONMENT
    return python
