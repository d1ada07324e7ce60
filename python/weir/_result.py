"""The rows of a query."""

import errno
import select
import weakref
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from ctypes import byref
from importlib import import_module
from typing import TYPE_CHECKING, Any

from weir import _arrow, _values
from weir._errors import Error
from weir._library import OnWait, lib

if TYPE_CHECKING:
    from weir._engine import Engine


class Waiter:
    """Waits for a result's rows in Python, so that the GIL is free and signals are handled.

    The callback resumes a generator, since ctypes would swallow a KeyboardInterrupt that came at
    the entry of a function, ahead of its `try`.
    """

    def __init__(self) -> None:
        self.interruption: BaseException | None = None
        waits = self._wait()
        next(waits)
        self.callback = OnWait(waits.send)

    def _wait(self) -> Generator[int, int, None]:
        try:
            while True:
                descriptor = yield 0
                poll = select.poll()
                poll.register(descriptor, select.POLLIN)
                poll.poll()
        except GeneratorExit:
            raise
        except BaseException as interruption:
            self.interruption = interruption
        while True:
            yield errno.EINTR


class Result:
    """Can be read once: as rows, by a `to_` method, or by any library that takes Arrow streams.

    The job starts with the first read, and stops when the reader leaves. If the query updates its
    rows, the first column is "op": "+I", "-U", "+U" or "-D".
    """

    def __init__(self, engine: "Engine", stream: _arrow.Stream, waiter: Waiter) -> None:
        self._engine, self._stream, self._waiter = engine, stream, waiter
        self._is_closed = False
        weakref.finalize(self, stream.close).atexit = False  # A thread may still be reading.
        with stream.schema() as schema:
            self.columns: list[str] = _values.names(schema)

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        stream = self._stream
        with self._reading(), stream.schema() as schema, closing(stream.arrays()) as arrays:
            for array in arrays:
                yield from _values.rows(schema, array)

    def batches(self) -> Iterator[Any]:
        """Gives a pyarrow.RecordBatch as soon as the job has rows for one."""
        with self._reading(), self._reader() as reader:
            yield from reader

    def to_arrow(self) -> Any:
        """A pyarrow.Table."""
        with self._reading(), self._reader() as reader:
            return reader.read_all()

    def to_pandas(self) -> Any:
        """A pandas.DataFrame, by way of pyarrow."""
        return self.to_arrow().to_pandas()

    def to_polars(self) -> Any:
        """A polars.DataFrame."""
        make: Callable[[object], Any] = import_module("polars").DataFrame
        with self._reading():
            return make(self)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        shared = _arrow.Stream()
        lib.weir_arrow_share(byref(self._stream), byref(shared))
        return _arrow.owning_capsule(shared)

    def stop(self) -> None:
        """From any thread: stops the job cleanly. The reader gets the rows so far, then the end."""
        lib.weir_arrow_stop(byref(self._stream))

    def close(self) -> None:
        """Stops the job, drops the rows that are left, and waits until the job is over."""
        self._is_closed = True
        if self._engine.is_calling_back():
            self.stop()  # Waiting here would be waiting for this thread.
        else:
            lib.weir_arrow_finish(byref(self._stream))

    def __enter__(self) -> "Result":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _reader(self) -> Any:
        return import_module("pyarrow").RecordBatchReader.from_stream(self)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """Closes the result afterwards, and raises what lies behind a failure of the stream."""
        self._engine.refuse_callback()
        if self._is_closed:
            raise Error("the result has been read or closed; run the query again")
        try:
            yield
        except Exception as exception:
            failure = lib.weir_arrow_finish(byref(self._stream))
            if self._waiter.interruption:
                raise self._waiter.interruption from None
            if failure:
                error = self._engine.causes.error(failure.contents)
                raise error from error.__cause__
            if isinstance(exception, _arrow.StreamError):
                raise Error(str(exception.strerror)) from None
            raise
        finally:
            self.close()
