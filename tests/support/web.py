"""A job that runs with --http, and the tools that read it."""

import http.client
import json
import re
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support.process import Process, Weir
from support.waiting import TIME_LIMIT_S
from toolbox.cache import CACHE, locked

ANNOUNCEMENT = re.compile(r"the dashboard is at http://(\S+):(\d+)/")
SAMPLE = re.compile(r"(\w+)\{(.*)\} (\S+)")
LABEL = re.compile(r'(\w+)=("(?:[^"\\]|\\.)*")')

# Markup, quotes of each kind, a terminal's escape, and a mark that reverses text.
HOSTILE = "<img src=x onerror=alert(1)></script>\"'\\{}\x1b[31m\u202e"
HOSTILE_SHOWN = "<img src=x onerror=alert(1)></script>\"'\\{}\\x1b[31m\\u202e"

TICKS = """
CREATE TABLE ticks (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '100');
CREATE TABLE nowhere (n INT) WITH ('connector' = 'blackhole');
"""
ENDLESS = TICKS + "INSERT INTO nowhere SELECT n FROM ticks;"


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    text: str


class Site:
    """Starts the script, and waits until it has said where it listens."""

    def __init__(self, weir: Weir, sql: str, *flags: str, at: str = "0", **options: Any) -> None:
        self.process: Process = weir.start(sql, "--http", at, *flags, **options)
        self.process.wait_until(lambda: ANNOUNCEMENT.search(self.process.stderr), "the address")
        host, port = ANNOUNCEMENT.findall(self.process.stderr)[0]
        self.address = host.strip("[]"), int(port)
        self.url = f"http://{host}:{port}/"

    def get(self, path: str, method: str = "GET", headers: Mapping[str, str] = {}) -> Answer:
        with closing(http.client.HTTPConnection(*self.address, TIME_LIMIT_S)) as connection:
            connection.request(method, path, headers=headers)
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read().decode())

    def job(self) -> dict[str, Any]:
        """As the page gets it; empty before it starts."""
        return json.loads(self.get("/api/status").text)["job"] or {}

    def wait_until_ready(self) -> None:
        self.process.wait_until(lambda: self.get("/readyz").status == 200, "readiness")

    def values(self, name: str, **wanted: str) -> list[float]:
        """Those of a metric's series that have the labels."""
        found = []
        for each, labels, value in SAMPLE.findall(self.get("/metrics").text):
            if each == name and wanted.items() <= _labels(labels).items():
                found.append(float(value))
        return found


def _labels(text: str) -> dict[str, str]:
    return {name: json.loads(quoted) for name, quoted in LABEL.findall(text)}


def promtool() -> Path:
    """Unpacked from Debian's package and not installed, since that would start a Prometheus."""
    program = CACHE / "promtool"
    with locked(program), tempfile.TemporaryDirectory() as scratch:
        if not program.exists():
            apart = subprocess.run(["apt-cache", "show", "promtool"], capture_output=True).stdout
            package = "promtool" if apart else "prometheus"
            subprocess.run(["apt-get", "-qq", "download", package], cwd=scratch, check=True)
            subprocess.run(["dpkg-deb", "-x", *Path(scratch).glob("*.deb"), scratch], check=True)
            shutil.move(Path(scratch, "usr/bin/promtool"), program)
    return program
