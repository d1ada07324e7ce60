"""Avro values through Apache's own library, and random schemas with the columns that fit them."""

import datetime as dt
import io
import json
import random
import struct
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

import avro.datafile
import avro.io
import avro.schema

Schema = Any
EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)


def record(name: str = "R", /, **fields: Schema) -> Schema:
    """A field that is a tuple has its type first, and then its other attributes."""
    pairs = {key: kind if isinstance(kind, tuple) else (kind, {}) for key, kind in fields.items()}
    listed = [{"name": key, "type": kind, **more} for key, (kind, more) in pairs.items()]
    return {"type": "record", "name": name, "fields": listed}


def logical(kind: str, name: str, **more: Any) -> Schema:
    return {"type": kind, "logicalType": name, **more}


def parsed(schema: Schema) -> avro.schema.Schema:
    return avro.schema.parse(json.dumps(schema))


def encode(schema: Schema, value: Any) -> bytes:
    out = io.BytesIO()
    avro.io.DatumWriter(parsed(schema)).write(value, avro.io.BinaryEncoder(out))
    return out.getvalue()


def decode(schema: Schema, data: bytes) -> Any:
    source = io.BytesIO(data)
    value = avro.io.DatumReader(parsed(schema)).read(avro.io.BinaryDecoder(source))
    assert not source.read()
    return value


def long(number: int) -> bytes:
    return encode("long", number)


def framed(number: int, body: bytes) -> bytes:
    return struct.pack(">BI", 0, number) + body


def container(schema: Schema, blocks: Iterable[Iterable[Any]], codec: str = "null") -> bytes:
    out = io.BytesIO()
    writer = avro.datafile.DataFileWriter(out, avro.io.DatumWriter(), parsed(schema), codec)
    for block in blocks:
        for value in block:
            writer.append(value)
        writer.flush()
    return out.getvalue()


def values_in(folder: Path) -> list[Any]:
    """The records of the files that a sink has finished."""
    found: list[Any] = []
    for part in sorted(folder.rglob("part-*")):
        with avro.datafile.DataFileReader(part.open("rb"), avro.io.DatumReader()) as reader:
            found += reader
    return found


@dataclass
class Shape:
    schema: Schema
    sql: str
    make: Callable[[], Any]


class RandomShapes:
    def __init__(self, seed: int) -> None:
        self.chance = random.Random(seed)
        self._names = 0

    def row(self, width: int, depth: int = 3) -> Shape:
        fields = {f"f{n}": self._shape(depth - 1) for n in range(width)}
        return Shape(
            record(self._name(), **{name: each.schema for name, each in fields.items()}),
            f"ROW<{', '.join(f'{name} {each.sql}' for name, each in fields.items())}>",
            lambda: {name: each.make() for name, each in fields.items()},
        )

    def _name(self) -> str:
        self._names += 1
        return f"space{self._names % 2}.Type{self._names}"

    def _shape(self, depth: int) -> Shape:
        chance = self.chance
        inner = self._nested(depth) if depth and chance.random() < 0.4 else self._scalar()
        if chance.random() < 0.5:
            return inner
        branches = chance.sample(["null", inner.schema], 2)
        return Shape(branches, inner.sql, lambda: inner.make() if chance.random() < 0.8 else None)

    def _nested(self, depth: int) -> Shape:
        kind = self.chance.choice(["record", "array", "map"])
        if kind == "record":
            return self.row(self.chance.randint(1, 4), depth)
        item = self._shape(depth - 1)

        def items() -> list[Any]:
            return [item.make() for _ in range(self.chance.randrange(4))]

        if kind == "array":
            return Shape({"type": kind, "items": item.schema}, f"ARRAY<{item.sql}>", items)
        return Shape(
            {"type": kind, "values": item.schema},
            f"MAP<STRING, {item.sql}>",
            lambda: {self._text(): value for value in items()},
        )

    def _integer(self, bits: int) -> int:
        edge = 1 << self.chance.randrange(bits)
        return self.chance.choice([-edge, edge - 1, self.chance.randrange(-edge, edge)])

    def _text(self) -> str:
        return "".join(self.chance.choices('ab "\\\né名😀', k=self.chance.choice([0, 1, 5, 70])))

    def _decimal(self) -> Shape:
        digits = self.chance.choice([3, 10, 18, 27])
        scale = self.chance.randint(0, 3)
        schema = logical("bytes", "decimal", precision=digits, scale=scale)
        if self.chance.random() < 0.5:
            schema |= {"type": "fixed", "name": self._name(), "size": 17}
        return Shape(
            schema,
            f"DECIMAL({digits}, {scale})",
            lambda: Decimal(self._integer(digits * 3)).scaleb(-scale),
        )

    def _scalar(self) -> Shape:
        chance, whole = self.chance, self._integer
        enum = {"type": "enum", "name": self._name(), "symbols": ["A", "B", "C"]}
        fixed = {"type": "fixed", "name": self._name(), "size": 3}
        shapes = [
            Shape("boolean", "BOOLEAN", lambda: chance.random() < 0.5),
            Shape("int", "TINYINT", lambda: whole(8)),
            Shape("int", "SMALLINT", lambda: whole(16)),
            Shape("int", "INT", lambda: whole(32)),
            Shape("long", "BIGINT", lambda: whole(64)),
            Shape("float", "FLOAT", lambda: whole(20) / 8),
            Shape("double", "DOUBLE", lambda: chance.choice([whole(64) / 7, float("inf")])),
            Shape("string", "STRING", self._text),
            Shape("bytes", "BYTES", lambda: chance.randbytes(chance.randrange(9))),
            Shape(enum, "STRING", lambda: chance.choice("ABC")),
            Shape(fixed, "BYTES", lambda: chance.randbytes(3)),
            self._decimal(),
            Shape(logical("int", "date"), "DATE", lambda: EPOCH.date() + dt.timedelta(whole(18))),
            Shape(logical("int", "time-millis"), "TIME", lambda: dt.time(chance.randrange(24), 5)),
            Shape(
                logical("long", "timestamp-millis"),
                "TIMESTAMP(3)",
                lambda: EPOCH + dt.timedelta(milliseconds=whole(42)),
            ),
            Shape(
                logical("long", "timestamp-micros"),
                "TIMESTAMP_LTZ(6)",
                lambda: EPOCH + dt.timedelta(microseconds=whole(52)),
            ),
        ]
        return chance.choice(shapes)
