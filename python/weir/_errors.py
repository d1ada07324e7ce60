"""The library's errors as exceptions."""

from collections import deque
from contextlib import suppress

from weir._library import ERROR_DATA, ERROR_IO, ERROR_SQL, Failure, decode


class Error(Exception):
    """Its text is the whole report: place, message, the line of the script, and the hint."""

    def __init__(self, report: str) -> None:
        super().__init__(report)
        self.message = report
        self.hint: str | None = None
        self.script: str | None = None
        self.line: int | None = None  # From 1, as is the column.
        self.column: int | None = None


class SqlError(Error):
    """The script is wrong, or asks for what weir cannot do."""


class DataError(Error):
    """A record, a value or a checkpoint is bad, or a function has failed on a record."""


class ExternalError(Error):
    """A file, a server or a stream has failed."""


_KINDS = {ERROR_SQL: SqlError, ERROR_DATA: DataError, ERROR_IO: ExternalError}


class Causes:
    """The exceptions of recent callbacks, until the errors that they lead to come back from C."""

    def __init__(self) -> None:
        self._recent: deque[tuple[str, BaseException]] = deque(maxlen=16)

    def keep(self, exception: BaseException, sign: str) -> None:
        """`sign` is a part of the message that the error will have."""
        self._recent.appendleft((sign, exception))

    def error(self, failure: Failure) -> Error:
        error = _KINDS[failure.status](decode(failure.report).rstrip())
        error.message = decode(failure.message)
        error.hint = decode(failure.hint) or None
        if failure.line:
            error.script = decode(failure.script or b"") or None
            error.line, error.column = failure.line, failure.column
        causes = [cause for cause in list(self._recent) if cause[0] in error.message]
        if causes:
            error.__cause__ = causes[0][1]
        for cause in causes:
            with suppress(ValueError):  # Another thread has pushed it out.
                self._recent.remove(cause)
        return error
