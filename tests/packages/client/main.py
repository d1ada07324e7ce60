"""A user's program, which runs the script that its last argument names."""

import ssl  # noqa: F401 (with it, the system's OpenSSL is in the process before weir's)
import sys
from pathlib import Path

import weir

with weir.Session() as session:
    session.run(Path(sys.argv[-1]))
