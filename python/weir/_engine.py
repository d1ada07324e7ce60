"""A weir_session: its lifetime, its callbacks, and calls that Ctrl-C can stop."""

import atexit
import errno
import logging
import os
import sys
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import byref, get_errno
from typing import Any, TypeVar

from weir import _library as c
from weir._errors import Causes, Error
from weir._library import lib

T = TypeVar("T")
logger = logging.getLogger("weir")


class Callbacks:
    """What the library calls. It runs them one at a time, on the threads of its jobs."""

    def __init__(self) -> None:
        self.causes = Causes()
        self.kept: list[object] = []  # Whatever the library points to.
        self.threads: set[int] = set()  # Those that are inside a callback.
        self.texts: list[str] | None = None  # If set, takes the results that are text.

    def wrap(self, kind: Any, function: Callable[..., int | None], sign: str) -> Any:
        """Makes a C callback, which leaves out its context. `sign` is as in Causes.keep."""

        def callback(_context: int, *arguments: object) -> int | None:
            thread = threading.get_ident()
            self.threads.add(thread)
            try:
                return function(*arguments) or 0
            except BaseException as exception:
                self.causes.keep(exception, sign)
                return errno.EIO
            finally:
                self.threads.discard(thread)

        pointer = kind(callback)
        self.kept.append(pointer)
        return pointer

    def show(self, rows: int) -> None:
        if not lib.weir_rows_is_text(rows):
            lines = c.Text()
            if lib.weir_rows_format(rows, c.FORM_CHANGELOG, byref(lines)):
                _print(False, lines)
        elif self.texts is None:
            print(lib.weir_rows_value(rows, 0, 0), flush=True)
        else:
            self.texts.append(str(lib.weir_rows_value(rows, 0, 0)))


def _print(to_stderr: bool, lines: c.Text) -> None:
    print(lines, end="", file=sys.stderr if to_stderr else sys.stdout, flush=True)


def _log(level: int, message: bytes) -> None:
    logger.log(logging.WARNING if level == c.WARNING else logging.INFO, "%s", c.decode(message))


def _close(handle: int, callbacks: Callbacks, process: int) -> None:
    if os.getpid() != process:
        return  # A fork has none of the threads that closing waits for.
    if threading.get_ident() in callbacks.threads:  # The collector runs on any thread.
        threading.Thread(target=_close, args=(handle, callbacks, process)).start()
        return
    lib.weir_close(handle)
    callbacks.kept.clear()


class Engine:
    def __init__(self, **flags: bool) -> None:
        self.callbacks = callbacks = Callbacks()
        self.causes = callbacks.causes
        options = c.Options(
            on_rows=callbacks.wrap(c.OnRows, callbacks.show, "cannot write the output"),
            on_print=callbacks.wrap(c.OnPrint, _print, "cannot write the output"),
            on_message=callbacks.wrap(c.OnMessage, _log, "\0"),
            **flags,
        )
        self._handle: int = lib.weir_open(byref(options))
        if not self._handle:
            raise OSError(get_errno(), os.strerror(get_errno()))
        self._process = os.getpid()
        self._closer = weakref.finalize(self, _close, self._handle, callbacks, self._process)
        self._closer.atexit = False
        self._turn = threading.Lock()  # One call at a time.
        self._state = threading.RLock()  # For the flags below; a signal handler may want it too.
        self._is_busy = self._is_stopping = self._is_closed = False
        _open_engines.add(self)

    def is_calling_back(self) -> bool:
        return threading.get_ident() in self.callbacks.threads

    def refuse_callback(self) -> None:
        if self.is_calling_back():
            raise Error("a session cannot be used from its own functions or log handlers")

    @contextmanager
    def handle(self) -> Iterator[int]:
        """For the calls that are safe in any thread."""
        with self._state:
            if self._is_closed:
                raise Error("the session is closed")
            yield self._handle

    def check(self, status: int) -> None:
        if status != c.OK:
            raise self.causes.error(lib.weir_last_error(self._handle).contents)

    def call(self, function: Callable[[int], T]) -> T:
        """Runs it on another thread, since only one that waits in Python can handle signals."""
        self.refuse_callback()
        outcome: dict[str, Any] = {}
        over = threading.Event()

        def work() -> None:
            try:
                with self._turn:
                    outcome["value"] = self._take_turn(function, outcome)
            except BaseException as exception:
                outcome["error"] = exception
            over.set()

        thread = threading.Thread(target=work, name="weir", daemon=True)
        try:
            thread.start()
            over.wait()
        except BaseException as interruption:
            with self._state:
                outcome["cancelled"] = True
                if "started" not in outcome:
                    raise
                if "ended" not in outcome:
                    self.stop()
            over.wait()
            raise interruption from outcome.pop("error", None)
        if "error" in outcome:
            raise outcome.pop("error")
        value: T = outcome["value"]
        return value

    def _take_turn(self, function: Callable[[int], T], outcome: dict[str, Any]) -> T | None:
        with self.handle() as handle:
            if "cancelled" in outcome:
                return None
            outcome["started"] = self._is_busy = True
        try:
            return function(handle)
        finally:
            with self._state:
                outcome["ended"] = True
                if self._is_stopping:
                    lib.weir_validate(handle)  # Uses up a stop that came after the call's end.
                self._is_busy = self._is_stopping = False

    def stop(self) -> None:
        with self._state:
            if self._is_busy:
                self._is_stopping = True
                lib.weir_stop(self._handle)

    def close(self) -> None:
        self.refuse_callback()
        with self._state:
            self._is_closed = True
            self.stop()
        with self._turn:
            if self._closer.detach():  # Calling it would do nothing at exit.
                _close(self._handle, self.callbacks, self._process)


_open_engines: weakref.WeakSet[Engine] = weakref.WeakSet()


@atexit.register
def _close_all() -> None:
    """No job may call back into an interpreter that is gone."""
    for engine in list(_open_engines):
        engine.close()
