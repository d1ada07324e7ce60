"""The structs and calls of libweir that the package uses. Each call lets go of the GIL."""

import os
from ctypes import (
    CDLL,
    CFUNCTYPE,
    POINTER,
    Structure,
    c_bool,
    c_char_p,
    c_double,
    c_int,
    c_int64,
    c_size_t,
    c_uint,
    c_void_p,
    string_at,
)
from pathlib import Path
from typing import Any

OK, ERROR_SQL, ERROR_DATA, ERROR_IO = range(4)
WARNING = 1
FORM_CHANGELOG = 0
_Room = c_void_p * 8


def fields(**types: Any) -> list[tuple[str, Any]]:
    return list(types.items())


def encode(text: str) -> bytes:
    if not isinstance(text, str):
        raise TypeError(f"expected a str, found {type(text).__name__}")
    if "\0" in text:
        raise ValueError("the text has a zero character")
    return text.encode(errors="surrogateescape")


def decode(text: bytes) -> str:
    return text.decode(errors="replace")


class Failure(Structure):
    _fields_ = fields(
        status=c_int,
        message=c_char_p,
        hint=c_char_p,
        script=c_char_p,
        line=c_size_t,
        column=c_size_t,
        report=c_char_p,
    )


class Text(Structure):
    _fields_ = fields(data=c_void_p, size=c_size_t)

    def __str__(self) -> str:
        return decode(string_at(self.data, self.size))


class Script(Structure):
    _fields_ = fields(name=c_char_p, text=c_char_p, size=c_size_t)


OnRows = CFUNCTYPE(c_int, c_void_p, c_void_p)
OnPrint = CFUNCTYPE(c_int, c_void_p, c_bool, Text)
OnMessage = CFUNCTYPE(None, c_void_p, c_int, c_char_p)
OnBatch = CFUNCTYPE(c_int, c_void_p, c_void_p, c_void_p)
OnOpen = CFUNCTYPE(c_int, c_void_p, c_void_p)
OnWait = CFUNCTYPE(c_int, c_int)  # The context that follows is not needed.


class Options(Structure):
    _fields_ = fields(
        context=c_void_p,
        on_rows=OnRows,
        on_flush=c_void_p,
        on_result_end=c_void_p,
        on_print=OnPrint,
        on_message=OnMessage,
        embedded_kafka=c_bool,
        fresh=c_bool,
        accept_state_loss=c_bool,
        distributed=c_bool,
        reserved=_Room,
    )


class Aggregate(Structure):
    _fields_ = fields(
        size=c_size_t,
        version=c_uint,
        add=c_void_p,
        result=c_void_p,
        retract=c_void_p,
        merge=c_void_p,
        reserved=_Room,
    )


class Function(Structure):
    _fields_ = fields(
        arguments=c_char_p,
        returns=c_char_p,
        columns=c_char_p,
        row=c_void_p,
        batch=OnBatch,
        aggregate=Aggregate,
        context=c_void_p,
        takes_nulls=c_bool,
        is_volatile=c_bool,
        batch_rows=c_size_t,
        reserved=_Room,
    )


class Schema(Structure):
    _fields_ = fields(
        columns=c_char_p,
        added=c_void_p,
        watermark=c_char_p * 2,
        primary_key=c_char_p,
        reserved=_Room,
    )


class ArrowSource(Structure):
    _fields_ = fields(
        stream=c_void_p, open=OnOpen, context=c_void_p, unbounded=c_bool, reserved=_Room
    )


class ArrowReading(Structure):
    _fields_ = fields(batch_rows=c_size_t, wait=OnWait, context=c_void_p, reserved=_Room)


_P = c_void_p
# The result, then the arguments.
_CALLS: dict[str, list[Any]] = {
    "version": [c_char_p],
    "open": [_P, _P],
    "close": [None, _P],
    "last_error": [POINTER(Failure), _P],
    "set": [c_int, _P, c_char_p, c_char_p],
    "define": [None, _P, c_char_p, c_char_p],
    "run": [c_int, _P, _P],
    "check": [c_int, _P, _P],
    "explain": [c_int, _P, _P],
    "validate": [c_int, _P],
    "stop": [None, _P],
    "metrics_take": [_P, _P],
    "metrics_free": [None, _P],
    "register_function": [c_int, _P, c_char_p, _P],
    "rows_count": [c_size_t, _P],
    "rows_is_text": [c_bool, _P],
    "rows_value": [Text, _P, c_size_t, c_size_t],
    "rows_format": [c_bool, _P, c_int, _P],
    "fail": [c_int, _P, c_char_p],
    "out_at": [_P, _P, c_size_t],
    "put_bool": [None, _P, c_size_t, c_bool],
    "put_int": [None, _P, c_size_t, c_int64],
    "put_double": [None, _P, c_size_t, c_double],
    "put_text": [None, _P, c_size_t, Text],
    "rows_to_arrow": [c_int, _P, _P, _P],
    "out_arrow": [None, _P, c_size_t, c_size_t, _P, _P],
    "arrow_query": [c_int, _P, _P, _P, _P],
    "arrow_share": [c_int, _P, _P],
    "arrow_stop": [None, _P],
    "arrow_finish": [POINTER(Failure), _P],
    "create_arrow_table": [c_int, _P, c_char_p, _P, _P],
}


def _load() -> CDLL:
    path = os.environ.get("WEIR_LIBRARY") or Path(__file__).with_name("libweir.so")
    try:
        library = CDLL(str(path), use_errno=True)
    except OSError as error:
        raise ImportError(
            f"{error}\nhint: install weir with pip, or set WEIR_LIBRARY to the path of libweir.so"
        ) from error
    for name, (result, *arguments) in _CALLS.items():
        call = getattr(library, f"weir_{name}")
        call.restype, call.argtypes = result, arguments
    return library


lib = _load()
