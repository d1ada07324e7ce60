"""A pseudo-terminal with a model of its screen, for programs that a test runs as a user would."""

import fcntl
import os
import re
import select
import signal
import struct
import subprocess
import termios
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import pyte

from support.process import SANITIZER_REPORT, Argument, Weir
from support.waiting import wait_until

T = TypeVar("T")

CTRL_C, CTRL_Z = "\x03", "\x1a"
COLOUR = re.compile(rb"\x1b\[[\d;]*m")


class _Screen(pyte.Screen):
    """Keeps the lines that scroll off its top."""

    def __init__(self, columns: int, rows: int) -> None:
        super().__init__(columns, rows)
        self.scrolled: list[str] = []

    def line(self, row: int) -> str:
        return "".join(self.buffer[row][x].data for x in range(self.columns)).rstrip()

    def index(self) -> None:
        if self.cursor.y == self.lines - 1:
            self.scrolled.append(self.line(0))
        super().index()


class Terminal:
    """Runs one program, which the terminal controls. Keywords such as stdout go to Popen."""

    def __init__(
        self,
        command: Sequence[Argument],
        cwd: Path,
        env: Mapping[str, str],
        size: tuple[int, int] = (100, 24),
        **popen: Any,
    ) -> None:
        self.written = b""
        self.screen = _Screen(*size)
        self._stream = pyte.ByteStream(self.screen)
        self._master, self._slave = os.openpty()
        self._set_size(*size)
        self.popen = subprocess.Popen(
            # Tests that run in the background would hand on SIGINT and SIGQUIT as ignored.
            ["env", "--default-signal", "setsid", "--ctty", *command],
            cwd=cwd,
            env=env,
            **{"stdin": self._slave, "stdout": self._slave, "stderr": self._slave, **popen},
        )

    def _set_size(self, columns: int, rows: int) -> None:
        fcntl.ioctl(self._master, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    def _read(self, most: int = 64) -> None:
        for _ in range(most):
            if not select.select([self._master], [], [], 0)[0]:
                return
            data = os.read(self._master, 4096)
            self.written += data
            self._stream.feed(data)

    @property
    def lines(self) -> list[str]:
        """What has scrolled away and then what is on the screen, without the blank end."""
        shown = [self.screen.line(row) for row in range(self.screen.lines)]
        return "\n".join(self.screen.scrolled + shown).rstrip().split("\n")

    @property
    def text(self) -> str:
        return "\n".join(self.lines)

    @property
    def echoes(self) -> bool:
        return bool(termios.tcgetattr(self._master)[3] & termios.ECHO)

    @property
    def is_restored(self) -> bool:
        return (
            self.echoes and not self.screen.cursor.hidden and pyte.modes.DECAWM in self.screen.mode
        )

    def type(self, keys: str) -> None:
        os.write(self._master, keys.encode())

    def resize(self, columns: int, rows: int) -> None:
        """Lines are cut, and the top ones stay, as in xterm while the cursor is near the top."""
        self._read()
        for row in range(rows, self.screen.lines):
            self.screen.buffer.pop(row, None)
        self.screen.lines = min(self.screen.lines, rows)
        self.screen.resize(rows, columns)
        self._set_size(columns, rows)

    def wait_until(self, probe: Callable[[], T | None], what: str) -> T:
        def look() -> T | None:
            self._read()
            return probe()

        try:
            return wait_until(look, what)
        except AssertionError as late:
            raise AssertionError(f"{late}; the screen shows:\n{self.text}") from None

    def wait_for(self, pattern: str) -> re.Match[str]:
        return self.wait_until(lambda: re.search(pattern, self.text, re.MULTILINE), repr(pattern))

    def wait(self, status: int = 0) -> list[str]:
        """Waits for the program's end, checks its exit status, and gives the lines."""
        self.wait_until(lambda: self.popen.poll() is not None, "the end")
        self._read()
        assert not SANITIZER_REPORT.search(self.text), self.text
        assert self.popen.returncode == status, f"exit status {self.popen.returncode}:\n{self.text}"
        return self.lines

    def close(self) -> None:
        """A shell passes the hang-up on to its jobs."""
        self.popen.send_signal(signal.SIGHUP)
        os.close(self._master)
        os.close(self._slave)
        self.popen.communicate()


class Terminals:
    """Opens terminals in the folder and the environment of a `weir` fixture."""

    def __init__(self, weir: Weir) -> None:
        self._weir = weir
        self._opened: list[Terminal] = []

    def program(
        self, *command: Argument, env: Mapping[str, str] | None = None, **options: Any
    ) -> Terminal:
        """The command under test is on its PATH."""
        usual = {
            "TERM": "xterm",
            "LC_ALL": "C.UTF-8",
            "NO_COLOR": "",
            "HOME": str(self._weir.folder),
            "PATH": f"{self._weir.binary.parent}:{os.environ['PATH']}",
        }
        environment = {**self._weir.environment, **usual, **(env or {})}
        self._opened.append(Terminal(command, self._weir.folder, environment, **options))
        return self._opened[-1]

    def weir(self, *arguments: Argument, **options: Any) -> Terminal:
        return self.program(self._weir.binary, *arguments, **options)

    def run(self, sql: str, *flags: Argument, **options: Any) -> Terminal:
        """`weir run job.sql`"""
        (self._weir.folder / "job.sql").write_text(sql, encoding="utf-8")
        return self.weir("run", *flags, "job.sql", **options)

    def close(self) -> None:
        for terminal in self._opened:
            terminal.close()
