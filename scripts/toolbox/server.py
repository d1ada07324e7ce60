"""A server process on loopback, known by its folder, so that another process can stop it."""

import json
import os
import random
import shutil
import signal
import socket
import subprocess
import time
from abc import ABC, abstractmethod
from pathlib import Path
from types import TracebackType
from typing import TypeVar

HOST = "127.0.0.1"
# Below the ports of outgoing connections, one of which could else take a stopped server's place.
PORTS = range(20_000, 32_000)
START_LIMIT_S = 180
STOP_LIMIT_S = 60

AnyServer = TypeVar("AnyServer", bound="Server")


def free_port() -> int:
    while True:
        port = random.SystemRandom().choice(PORTS)
        with socket.socket() as probe:
            try:
                probe.bind((HOST, port))
            except OSError:
                continue
        return port


def _start_time(pid: int) -> str | None:
    """What tells a live process from a later one with the same id; None once it has ended."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except (FileNotFoundError, ProcessLookupError):
        return None
    state, threads, start_time = fields[0], fields[17], fields[19]
    return None if state == "Z" and threads == "1" else start_time


class Server(ABC):
    """The folder holds the data, the log, the ports and the process id."""

    ready_message: str  # What the server logs once it serves clients.
    stop_signal = signal.SIGTERM
    kill_signal = signal.SIGKILL

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.log = folder / "server.log"
        self._child: subprocess.Popen[bytes] | None = None

    @abstractmethod
    def prepare(self) -> list[str]:
        """Installs and writes what the server needs, and returns the command that runs it."""

    @property
    def address(self) -> str:
        return f"{HOST}:{self.port()}"

    def port(self, name: str = "main") -> int:
        """A free port when first asked for, and the same one ever after."""
        file = self.folder / "ports.json"
        ports: dict[str, int] = json.loads(file.read_text()) if file.exists() else {}
        while name not in ports:
            if (port := free_port()) not in ports.values():
                ports[name] = port
                self.folder.mkdir(parents=True, exist_ok=True)
                file.write_text(json.dumps(ports))
        return ports[name]

    @property
    def pid(self) -> int | None:
        """None unless the server is running."""
        try:
            pid, start_time = (self.folder / "pid").read_text().split()
        except FileNotFoundError:
            return None
        return int(pid) if _start_time(int(pid)) == start_time else None

    def start(self) -> None:
        """Returns once clients are served. After a stop, the data and the ports are as before."""
        if self.pid:
            return
        self.folder.mkdir(parents=True, exist_ok=True)
        command = self.prepare()
        with self.log.open("wb") as log:
            self._child = subprocess.Popen(
                command,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        (self.folder / "pid").write_text(f"{self._child.pid} {_start_time(self._child.pid)}")
        try:
            self._await_ready()
        except BaseException:
            self.kill()
            raise

    def _await_ready(self) -> None:
        deadline = time.monotonic() + START_LIMIT_S
        while self.ready_message not in (log := self.log.read_text(errors="replace")):
            if not self.pid or time.monotonic() > deadline:
                raise RuntimeError(f"the server did not start; {self.log} ends:\n{log[-3000:]}")
            time.sleep(0.1)

    def stop(self) -> None:
        """Shuts the server down in good order."""
        self._end(self.stop_signal)
        self.kill()

    def kill(self) -> None:
        self._end(self.kill_signal)

    def discard(self) -> None:
        """Kills the server and deletes its data."""
        self.kill()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _end(self, how: signal.Signals) -> None:
        if pid := self.pid:
            os.kill(pid, how)
        deadline = time.monotonic() + STOP_LIMIT_S
        while self.pid and time.monotonic() < deadline:
            time.sleep(0.05)
        if self._child:
            self._child.poll()

    def __enter__(self: AnyServer) -> AnyServer:
        self.start()
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.kill()
