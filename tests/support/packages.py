"""What the tests of the packages share: building a user's program, and the job that it runs."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

from support.kafka_client import Kafka
from support.kafka_tables import WHOLE, table
from support.process import Weir
from toolbox.cache import ROOT

CLIENT = ROOT / "tests/packages/client"
# As the packages were built, so that ccache has every object.
CMAKE_FLAGS = [
    *shlex.split(os.environ.get("CMAKE_FLAGS", "-DWEIR_WERROR=OFF")),
    "-DCMAKE_C_COMPILER_LAUNCHER=ccache",
]


def package(pattern: str) -> Path:
    found = list((ROOT / "build/packages").glob(pattern))
    assert len(found) == 1, f"`make package` leaves one {pattern}, but there are {found}"
    return found[0]


def run(*command: str | Path, **environment: str | Path) -> str:
    settings = {**os.environ, **environment}
    result = subprocess.run(command, env=settings, text=True, capture_output=True)
    assert result.returncode == 0, f"{command} failed:\n{result.stdout}{result.stderr}"
    return result.stdout


def loaded_by(binary: Path) -> dict[str, Path]:
    """Each library by its name, with its file."""
    found = re.findall(r"(\S+) => (.+) \(0x", run("ldd", binary))
    return {name: Path(path).resolve() for name, path in found}


def pkg_config(prefix: Path, *options: str) -> list[str]:
    return shlex.split(
        run("pkg-config", *options, "weir", PKG_CONFIG_PATH=prefix / "lib/pkgconfig")
    )


def build_with_pkg_config(prefix: Path, program: Path) -> Path:
    flags = pkg_config(prefix, "--cflags", "--libs")
    run("cc", CLIENT / "main.c", *flags, f"-Wl,-rpath,{prefix}/lib", "-o", program)
    return program


def build_with_cmake(folder: Path, *flags: str) -> None:
    run("cmake", "-S", CLIENT, "-B", folder, *flags)
    run("cmake", "--build", folder, "--parallel", str(os.cpu_count()), CCACHE_BASEDIR=folder)


def check_main_job(weir: Weir, program: Path, kafka: Kafka) -> None:
    """`program` runs the script that its last argument names."""
    source, sink = kafka.topic(), kafka.topic()
    bids = [(1, 10, 1), (2, 7, 2), (1, 30, 9), (1, 5, 10)]
    kafka.produce(
        source, [{"auction": a, "price": p, "ts": f"2024-01-01 00:00:{s:02}"} for a, p, s in bids]
    )
    columns = "auction INT, price BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts"
    figures = (
        "auction INT, since TIMESTAMP(3), till TIMESTAMP(3), n BIGINT, total BIGINT, top BIGINT"
    )
    weir.binary = program
    weir.run(
        table("bids", columns, kafka.address, source, WHOLE)
        + table("figures", figures, kafka.address, sink)
        + f"INSERT INTO figures\n{(ROOT / 'bench/main-job.sql').read_text()}"
    )
    assert sorted(tuple(json.loads(value).values()) for value in kafka.values(sink)) == [
        (1, "2024-01-01 00:00:00", "2024-01-01 00:00:10", 2, 40, 30),
        (1, "2024-01-01 00:00:10", "2024-01-01 00:00:20", 1, 5, 5),
        (2, "2024-01-01 00:00:00", "2024-01-01 00:00:10", 1, 7, 7),
    ]


def pip_install(requirement: str | Path, folder: Path, *options: str, **environment: str) -> Path:
    """Installs into a new virtual environment, and gives a Python program like client/main.c."""
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    python = folder / "bin/python"
    run(sys.executable, "-m", "pip", "--python", python, "install", *options, requirement,
        **environment)  # fmt: skip
    program = folder / "bin/client"
    program.write_text(f"#!{python}\n{(CLIENT / 'main.py').read_text()}")
    program.chmod(0o755)
    return program
