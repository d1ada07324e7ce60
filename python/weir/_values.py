"""The Arrow arrays that weir gives, as lists of Python values. They have no offsets."""

from collections.abc import Callable
from ctypes import string_at
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from itertools import pairwise
from struct import calcsize, unpack
from typing import Any

from weir._arrow import Array, Schema

_EPOCH = datetime(1970, 1, 1)
_NUMBERS = {"c": "b", "s": "h", "i": "i", "l": "q", "f": "f", "g": "d"}
_TIMES: dict[str, tuple[str, Callable[[int], date | time | timedelta]]] = {
    "tdD": ("i", lambda days: _EPOCH.date() + timedelta(days)),
    "ttm": ("i", lambda millis: (_EPOCH + timedelta(milliseconds=millis)).time()),
    "tDm": ("q", lambda millis: timedelta(milliseconds=millis)),
}
_NANOS_PER_UNIT = {"m": 1_000_000, "u": 1000, "n": 1}


def _numbers(array: Array, code: str, count: int) -> list[Any]:
    return list(unpack(f"{count}{code}", string_at(array.buffers[1], count * calcsize(code))))


def _bits(address: int, count: int) -> list[bool]:
    number = int.from_bytes(string_at(address, (count + 7) // 8), "little")
    return [bit == "1" for bit in f"{number:0{count}b}"[::-1][:count]]


def _pieces(array: Array, whole: Callable[[int], Any]) -> list[Any]:
    offsets = _numbers(array, "i", array.length + 1)
    items = whole(offsets[-1])
    return [items[start:end] for start, end in pairwise(offsets)]


def _mapping(entries: list[tuple[Any, Any]]) -> Any:
    nested_keys = entries and isinstance(entries[0][0], list | dict)
    return entries if nested_keys else dict(entries)


def _decimals(array: Array, scale: str) -> list[Decimal]:
    halves = _numbers(array, "q", 2 * array.length)
    pairs = zip(halves[::2], halves[1::2], strict=True)
    return [Decimal(f"{high << 64 | low % 2**64}e-{scale}") for low, high in pairs]


def _timestamps(array: Array, kind: str) -> list[datetime]:
    epoch = _EPOCH.replace(tzinfo=timezone.utc if kind.endswith("UTC") else None)
    unit = _NANOS_PER_UNIT[kind[2]]
    return [epoch + timedelta(0, 0, n * unit // 1000) for n in _numbers(array, "q", array.length)]


def _slots(schema: Schema, array: Array) -> list[Any]:
    """A NULL's slot is zero or empty."""
    kind, count = schema.format.decode(), array.length
    if kind in _NUMBERS:
        return _numbers(array, _NUMBERS[kind], count)
    if kind in _TIMES:
        code, convert = _TIMES[kind]
        return list(map(convert, _numbers(array, code, count)))
    if kind in ("u", "z"):
        texts = _pieces(array, lambda size: string_at(array.buffers[2], size))
        return list(map(bytes.decode, texts)) if kind == "u" else texts
    if kind == "b":
        return _bits(array.buffers[1], count)
    if kind == "tin":
        return _numbers(array, "i", 4 * count)[::4]
    if kind.startswith("d:"):
        return _decimals(array, kind.split(",")[1])
    if kind.startswith("ts"):
        return _timestamps(array, kind)
    if kind == "+s":
        keys = names(schema)
        return [dict(zip(keys, row, strict=True)) for row in rows(schema, array)]
    if kind == "+l":
        return _pieces(array, lambda _: columns(schema, array)[0])
    entries = rows(schema.children[0].contents, array.children[0].contents)
    return list(map(_mapping, _pieces(array, lambda _: entries)))


def _values(schema: Schema, array: Array) -> list[Any]:
    if array.null_count == array.length:
        return [None] * int(array.length)
    try:
        slots = _slots(schema, array)
    except OverflowError as error:
        raise OverflowError(
            f"`{schema.name.decode()}` has a value that Python's datetime cannot hold; "
            "read it as Arrow, or CAST it to STRING"
        ) from error
    if not array.null_count:
        return slots
    valid = _bits(array.buffers[0], array.length)
    return [value if is_valid else None for value, is_valid in zip(slots, valid, strict=True)]


def names(schema: Schema) -> list[str]:
    return [child.contents.name.decode() for child in schema.children[: schema.n_children]]


def columns(schema: Schema, array: Array) -> list[list[Any]]:
    return [
        _values(schema.children[i].contents, array.children[i].contents)
        for i in range(schema.n_children)
    ]


def rows(schema: Schema, array: Array) -> list[tuple[Any, ...]]:
    if not schema.n_children:
        return [()] * int(array.length)
    return list(zip(*columns(schema, array), strict=True))
