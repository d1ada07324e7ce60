"""A Python function as the batch callback of a scalar function."""

from collections.abc import Callable, Sequence
from contextlib import closing
from ctypes import byref, c_char_p, c_void_p, cast
from decimal import Decimal
from importlib import import_module
from typing import Any, Literal

from weir import _arrow, _values
from weir import _library as c
from weir._errors import Causes
from weir._library import lib

Form = Literal["pyarrow", "polars", "list"]
_PLAIN_TYPES = {type(None), bool, int, float, str, bytes, Decimal}
_NO_COLUMNS = (str, bytes, dict, set, frozenset)
_LONGEST_MESSAGE = 150


class _Arguments:
    """One batch, for the length of a call."""

    def __init__(self) -> None:
        self.schema, self.array = _arrow.Schema(), _arrow.Array()

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        return _arrow.borrowing_capsule(self.schema), _arrow.borrowing_capsule(self.array)

    def close(self) -> None:
        self.schema.close()
        self.array.close()


def _column_maker(form: Form) -> Callable[[_Arguments], Sequence[Any]]:
    if form == "list":
        return lambda batch: _values.columns(batch.schema, batch.array)
    if form not in ("pyarrow", "polars"):
        raise ValueError(f"form must be 'pyarrow', 'polars' or 'list', not {form!r}")
    library = import_module(form)
    if form == "polars":
        return lambda batch: list(library.DataFrame(batch).get_columns())
    return lambda batch: list(library.record_batch(batch).columns)


def _put_plain(out: int, value: object) -> None:
    if isinstance(value, bool):
        lib.weir_put_bool(out, 0, value)
    elif isinstance(value, int) and value.bit_length() < 64:
        lib.weir_put_int(out, 0, value)
    elif isinstance(value, float):
        lib.weir_put_double(out, 0, value)
    elif value is not None:
        text = value if isinstance(value, bytes) else str(value).encode()
        lib.weir_put_text(out, 0, c.Text(cast(c_char_p(text), c_void_p), len(text)))


def _put(out: int, values: Any) -> int:
    """Returns how many values there were."""
    if hasattr(values, "__arrow_c_array__"):
        capsules = values.__arrow_c_array__()
        array = _arrow.inside(capsules[1], _arrow.Array)
        lib.weir_out_arrow(out, 0, 0, _arrow.address_in(capsules[0], _arrow.Schema), byref(array))
        return int(array.length)
    if hasattr(values, "__arrow_c_stream__"):
        capsule, count = values.__arrow_c_stream__(), 0
        stream = _arrow.inside(capsule, _arrow.Stream)
        with stream.schema() as schema:
            for array in stream.arrays():
                lib.weir_out_arrow(out, 0, count, byref(schema), byref(array))
                count += array.length
        return count
    if not isinstance(values, list | tuple) or not _PLAIN_TYPES.issuperset(map(type, values)):
        return _put(out, import_module("pyarrow").array(values))
    for row, value in enumerate(values):
        _put_plain(lib.weir_out_at(out, row), value)
    return len(values)


class BatchFunction:
    def __init__(
        self, function: Callable[..., object], form: Form, may_repeat: bool, causes: Causes
    ) -> None:
        self._function, self._may_repeat, self._causes = function, may_repeat, causes
        self._make_columns = _column_maker(form)

    def __call__(self, rows: int, out: int) -> int:
        count = lib.weir_rows_count(rows)
        columns: Sequence[Any] | None = None
        try:
            with closing(_Arguments()) as batch:
                status: int = lib.weir_rows_to_arrow(rows, byref(batch.schema), byref(batch.array))
                if status != c.OK:
                    return status
                columns = self._make_columns(batch)
            values = self._function(*columns)
        except BaseException as exception:
            may_search = count > 1 and isinstance(exception, Exception)
            found = self._find_culprit(columns, count) if columns and may_search else None
            if found:
                return self._fail(out, *found)
            return self._fail(out, 0 if count == 1 else None, exception)
        try:
            if isinstance(values, _NO_COLUMNS) or not hasattr(values, "__len__"):
                raise TypeError(f"it must give a column of values, not {type(values).__name__}")
            if len(values) != count or _put(out, values) != count:
                raise ValueError(f"it was given {count} rows, and gave {len(values)} values")
        except BaseException as exception:
            return self._fail(out, None, exception)
        return c.OK

    def _failure(self, columns: Sequence[Any], start: int, end: int) -> BaseException | None:
        try:
            self._function(*(column[start:end] for column in columns))
        except BaseException as exception:
            return exception
        return None

    def _find_culprit(self, columns: Sequence[Any], count: int) -> tuple[int, BaseException] | None:
        """Calls the function on halves of the batch, to find the first row that fails alone."""
        if not self._may_repeat:
            return None
        start, end = 0, count
        while end - start > 1:
            middle = (start + end) // 2
            start, end = (start, middle) if self._failure(columns, start, middle) else (middle, end)
        exception = self._failure(columns, start, end)
        return (start, exception) if exception else None

    def _fail(self, out: int, row: int | None, exception: BaseException) -> int:
        """Without a row to blame, the error is one that no dead-letter output takes."""
        words = " ".join(f"{type(exception).__name__}: {exception}".split())[:_LONGEST_MESSAGE]
        text = words.encode(errors="replace").replace(b"\0", b" ")
        self._causes.keep(exception, text.decode())
        lib.weir_fail(out if row is None else lib.weir_out_at(out, row), text.replace(b"%", b"%%"))
        return c.ERROR_IO if row is None else c.ERROR_DATA
