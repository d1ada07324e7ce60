"""The structs of Arrow's C interfaces, and the capsules that carry them between libraries."""

import sys
import threading
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from ctypes import (
    CFUNCTYPE,
    POINTER,
    PYFUNCTYPE,
    Structure,
    addressof,
    byref,
    c_char_p,
    c_int,
    c_int64,
    c_void_p,
    py_object,
    pythonapi,
)
from typing import ClassVar, Protocol, TypeVar

from weir._library import decode, fields

_Release = CFUNCTYPE(None, c_void_p)
_Get = CFUNCTYPE(c_int, c_void_p, c_void_p)
_new_capsule = PYFUNCTYPE(py_object, c_void_p, c_char_p, c_void_p)(("PyCapsule_New", pythonapi))
_capsule_pointer = PYFUNCTYPE(c_void_p, py_object, c_char_p)(("PyCapsule_GetPointer", pythonapi))


class StreamProducer(Protocol):
    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...


class Released(Structure):
    """A struct with a `release` callback."""

    capsule_name: ClassVar[bytes]

    def close(self) -> None:
        if self.release:
            self.release(byref(self))


class Schema(Released):
    capsule_name = b"arrow_schema"


class Array(Released):
    capsule_name = b"arrow_array"


Schema._fields_ = fields(
    format=c_char_p,
    name=c_char_p,
    metadata=c_void_p,
    flags=c_int64,
    n_children=c_int64,
    children=POINTER(POINTER(Schema)),
    dictionary=c_void_p,
    release=_Release,
    private_data=c_void_p,
)
Array._fields_ = fields(
    length=c_int64,
    null_count=c_int64,
    offset=c_int64,
    n_buffers=c_int64,
    n_children=c_int64,
    buffers=POINTER(c_void_p),
    children=POINTER(POINTER(Array)),
    dictionary=c_void_p,
    release=_Release,
    private_data=c_void_p,
)


class StreamError(OSError):
    """A call of an Arrow stream has failed."""


class Stream(Released):
    capsule_name = b"arrow_array_stream"
    _fields_ = fields(
        get_schema=_Get,
        get_next=_Get,
        get_last_error=CFUNCTYPE(c_char_p, c_void_p),
        release=_Release,
        private_data=c_void_p,
    )

    def _check(self, code: int) -> None:
        if code:
            raise StreamError(code, decode(self.get_last_error(byref(self)) or b""))

    @contextmanager
    def schema(self) -> Iterator[Schema]:
        schema = Schema()
        try:
            self._check(self.get_schema(byref(self), byref(schema)))
            yield schema
        finally:
            schema.close()

    def arrays(self) -> Generator[Array, None, None]:
        """Each is released when the next is asked for."""
        while True:
            array = Array()
            try:
                self._check(self.get_next(byref(self), byref(array)))
                if not array.release:
                    return
                yield array
            finally:
                array.close()


T = TypeVar("T", bound=Released)


def address_in(capsule: object, kind: type[Released]) -> int:
    return int(_capsule_pointer(capsule, kind.capsule_name))


def inside(capsule: object, kind: type[T]) -> T:
    """The struct, for as long as the capsule lives."""
    return kind.from_address(address_in(capsule, kind))


def borrowing_capsule(struct: Released) -> object:
    """The caller keeps the struct alive for as long as the capsule is used, and then closes it."""
    return _new_capsule(addressof(struct), struct.capsule_name, None)


# A capsule's destructor may run while an exception is on its way, which a ctypes callback would
# destroy. So capsules have none, and a struct is let go once only this list refers to its capsule.
_lent: list[tuple[object, Released]] = []
_lent_lock = threading.Lock()


def owning_capsule(struct: Released) -> object:
    capsule = borrowing_capsule(struct)
    with _lent_lock:
        unreferenced = (object(), struct)
        floor = sys.getrefcount(unreferenced[0])
        for entry in [entry for entry in _lent if sys.getrefcount(entry[0]) <= floor]:
            _lent.remove(entry)
            entry[1].close()
        _lent.append((capsule, struct))
    return capsule
