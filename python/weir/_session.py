"""The session: what a program says to the engine."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from ctypes import byref, memmove, sizeof
from pathlib import Path

from weir import _arrow
from weir import _library as c
from weir._engine import Engine
from weir._functions import BatchFunction, Form
from weir._library import encode, lib
from weir._result import Result, Waiter
from weir.metrics import Job, take_jobs

Sql = str | os.PathLike[str]
_FUNCTION_BATCH_ROWS = 32768


def _script(sql: Sql) -> c.Script:
    if isinstance(sql, os.PathLike):
        text = Path(sql).read_bytes()
        return c.Script(os.fsencode(sql), text, len(text))
    return c.Script(None, encode(sql))


def _setting(value: object) -> bytes:
    return encode(str(value).lower() if isinstance(value, bool) else str(value))


def _is_read_once(data: object) -> bool:
    return isinstance(data, Iterator | Result) or hasattr(data, "read_next_batch")


class Session:
    """A catalog, settings and variables. SQL is text, or the path of a script.

    Calls from several threads take turns. The keywords are the flags of `weir run`.
    """

    def __init__(
        self,
        settings: Mapping[str, object] | None = None,
        variables: Mapping[str, object] | None = None,
        *,
        embedded_kafka: bool = False,
        fresh: bool = False,
        accept_state_loss: bool = False,
        distributed: bool = False,
    ) -> None:
        self._engine = Engine(
            embedded_kafka=embedded_kafka,
            fresh=fresh,
            accept_state_loss=accept_state_loss,
            distributed=distributed,
        )
        for key, value in (settings or {}).items():
            self.set(key, value)
        for name, value in (variables or {}).items():
            self.define(name, value)

    def _call(self, function: Callable[..., int], *arguments: object) -> None:
        self._engine.call(lambda handle: self._engine.check(function(handle, *arguments)))

    def _build(self, function: Callable[..., int], *arguments: object) -> None:
        """For the calls that leave their mistake for weir_validate to report."""
        self._call(lambda handle: function(handle, *arguments) and lib.weir_validate(handle))

    def set(self, key: str, value: object) -> None:
        """As the SET statement."""
        self._call(lib.weir_set, encode(key), _setting(value))

    def define(self, name: str, value: object) -> None:
        """Fills ${name} in later scripts. Inside quotes the value stays text, whatever it holds."""
        self._engine.call(lambda handle: lib.weir_define(handle, encode(name), _setting(value)))

    def run(self, sql: Sql) -> None:
        """Returns when every job has ended or stopped. The rows of a SELECT are printed."""
        self._call(lib.weir_run, byref(_script(sql)))

    def check(self, sql: Sql) -> None:
        """Plans a script, which applies its DDL and SET statements, and touches no data."""
        self._call(lib.weir_check, byref(_script(sql)))

    def explain(self, sql: Sql) -> str:
        """As check, and gives the plan of each job."""
        plans: list[str] = []
        callbacks = self._engine.callbacks

        def collect(handle: int) -> int:
            callbacks.texts = plans
            status: int = lib.weir_explain(handle, byref(_script(sql)))
            callbacks.texts = None
            return status

        self._call(collect)
        return "\n".join(plans)

    def query(self, sql: Sql, *, batch_rows: int | None = None) -> Result:
        """Plans a script that has one result. It runs when that is read."""
        if batch_rows is not None and batch_rows < 1:
            raise ValueError("batch_rows must be at least 1")
        stream, waiter = _arrow.Stream(), Waiter()
        reading = c.ArrowReading(batch_rows or 0, waiter.callback)
        self._call(lib.weir_arrow_query, byref(_script(sql)), byref(reading), byref(stream))
        self._engine.callbacks.kept.append(waiter)
        return Result(self._engine, stream, waiter)

    def create_table(
        self,
        name: str,
        data: _arrow.StreamProducer,
        schema: str | None = None,
        *,
        unbounded: bool = False,
    ) -> None:
        """Makes a temporary table of anything that gives an Arrow stream.

        `schema` adds computed columns, a watermark or a key, as in CREATE TABLE. A reader, a
        Result and `unbounded` data serve one job; anything else is read anew by each.
        """
        if not hasattr(data, "__arrow_c_stream__"):
            raise TypeError(
                f"{type(data).__name__} is not Arrow data: give a table, a data frame or a reader"
            )

        def reopen(place: int) -> None:
            capsule = data.__arrow_c_stream__()
            stream = _arrow.inside(capsule, _arrow.Stream)
            memmove(place, byref(stream), sizeof(stream))
            stream.release = type(stream.release)()

        source = c.ArrowSource(unbounded=unbounded)
        if unbounded or _is_read_once(data):
            capsule = data.__arrow_c_stream__()
            source.stream = _arrow.address_in(capsule, _arrow.Stream)
            self._engine.callbacks.kept.append(data)
        else:
            source.open = self._engine.callbacks.wrap(c.OnOpen, reopen, "cannot be opened")
        columns = c.Schema(encode(schema) if schema else None)
        self._build(lib.weir_create_arrow_table, encode(name), byref(source), byref(columns))

    def create_function(
        self,
        name: str,
        function: Callable[..., object],
        arguments: str | Sequence[str],
        returns: str,
        *,
        form: Form = "pyarrow",
        takes_nulls: bool = False,
        volatile: bool = False,
    ) -> None:
        """Registers a scalar function that takes a column for each argument, and gives a column.

        The types are SQL. After an exception it is called again on parts of the batch to find the
        record, unless it is `volatile`. Without `takes_nulls`, a NULL argument gives NULL.
        """
        if not callable(function):
            raise TypeError(f"{type(function).__name__} is not callable")
        types = arguments if isinstance(arguments, str) else ", ".join(arguments)
        if not types.strip():
            raise ValueError("a batch function needs an argument, which tells it the batch's size")
        batch = BatchFunction(function, form, not volatile, self._engine.causes)
        definition = c.Function(
            arguments=encode(types),
            returns=encode(returns),
            batch=self._engine.callbacks.wrap(c.OnBatch, batch, "the callback returned"),
            takes_nulls=takes_nulls,
            is_volatile=volatile,
            batch_rows=_FUNCTION_BATCH_ROWS,
        )
        self._build(lib.weir_register_function, encode(name), byref(definition))

    def metrics(self) -> list[Job]:
        """From any thread: the jobs that are under way, and the last that have ended."""
        with self._engine.handle() as handle:
            return take_jobs(handle)

    def stop(self) -> None:
        """From any thread: makes a `run` that is under way stop cleanly, and return."""
        self._engine.stop()

    def close(self) -> None:
        """Stops every job, and frees the session."""
        self._engine.close()

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
