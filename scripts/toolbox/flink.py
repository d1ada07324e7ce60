"""A real Apache Flink in one process: the reference for weir's results and speed."""

import hashlib
import subprocess
from collections.abc import Sequence
from pathlib import Path

from toolbox.cache import CACHE, locked
from toolbox.java import class_path

VERSION = "2.2.0"
MODULES = [
    "cep",
    "clients",
    "connector-base",
    "connector-files",
    "csv",
    "json",
    "sql-avro-confluent-registry",
    "table-api-java-bridge",
    "table-planner-loader",
    "table-runtime",
]
ARTIFACTS = [
    *(f"org.apache.flink:flink-{module}:{VERSION}" for module in MODULES),
    "org.apache.flink:flink-sql-connector-kafka:5.0.0-2.2",
    "org.slf4j:slf4j-nop:1.7.36",
]
RUNNER = Path(__file__).with_name("RunSql.java")
OPENED = [
    "io",
    "lang",
    "net",
    "nio",
    "text",
    "time",
    "util",
    "util.concurrent",
    "util.concurrent.atomic",
]


def _compiled_runner(jars: str) -> Path:
    folder = CACHE / "classes" / hashlib.sha256(RUNNER.read_bytes() + jars.encode()).hexdigest()[:8]
    with locked(folder):
        if not (folder / "RunSql.class").exists():
            javac = ["javac", "-proc:none", "-nowarn", "-cp", jars, "-d", str(folder), str(RUNNER)]
            subprocess.run(javac, check=True)
    return folder


def flink_command(jvm_flags: Sequence[str], more_artifacts: Sequence[str] = ()) -> list[str]:
    """To be followed by the arguments that RunSql.java describes."""
    jars = class_path("flink", [*ARTIFACTS, *more_artifacts])
    return [
        "java",
        *(f"--add-opens=java.base/java.{package}=ALL-UNNAMED" for package in OPENED),
        "-Duser.timezone=UTC",
        "-Dfile.encoding=UTF-8",
        *jvm_flags,
        *("-cp", f"{_compiled_runner(jars)}:{jars}", "RunSql"),
    ]
