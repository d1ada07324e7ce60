"""What a session's jobs are doing. include/weir/metrics.h explains each field.

The classes have the fields of the C structs in their order, and the layouts are derived from them.
"""

from ctypes import (
    POINTER,
    Structure,
    c_bool,
    c_char_p,
    c_double,
    c_int,
    c_int64,
    c_size_t,
    c_void_p,
)
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, get_args, get_origin

from weir._library import decode, lib

Role = Literal["source", "step", "sink"]
Level = Literal["note", "warning"]
Phase = Literal["starting", "running", "waiting", "restarting", "finished", "stopped", "failed"]


@dataclass(frozen=True)
class Quantiles:
    records: int
    p50_ms: int
    p99_ms: int
    max_ms: int
    sum_ms: float


@dataclass(frozen=True)
class Delay:
    recent: Quantiles
    overall: Quantiles


@dataclass(frozen=True)
class Delays:
    processing: Delay
    delivery: Delay


@dataclass(frozen=True)
class Progress:
    unit: str
    done: int
    total: int


@dataclass(frozen=True)
class Split:
    name: str
    unit: str
    position: int
    lag: int
    rows: int
    watermark: int
    silent_ms: int
    idle: bool
    holds_watermark: bool
    paused: bool
    finished: bool
    delays: Delays


@dataclass(frozen=True)
class Source:
    table: str
    connector: str
    operator_index: int
    records: int
    skipped: int
    tombstones: int
    dead_letters: int
    empty: int
    rows: int
    nulled: int
    diverted_rows: int
    progress: Progress
    lag: int
    delays: Delays
    splits: list[Split]
    splits_left_out: int


@dataclass(frozen=True)
class Operator:
    title: str
    description: str
    table: str
    role: Role
    inputs: list[int]
    rows_in: int
    rows_out: int
    late_rows: int
    busy_ns: int
    blocked_ns: int
    watermark: int
    has_state: bool
    state_entries: int
    state_bytes: int
    is_filter: bool


@dataclass(frozen=True)
class Checkpoint:
    number: int
    began_at_ms: int
    duration_us: int
    pause_us: int
    state_bytes: int
    written_bytes: int
    failed: bool


@dataclass(frozen=True)
class Checkpoints:
    enabled: bool
    interval_ms: int
    completed: int
    failed: int
    duration_us: int
    pause_us: int
    history: list[Checkpoint]


@dataclass(frozen=True)
class Diagnosis:
    kind: str
    level: Level
    text: str
    since_at_ms: int
    updated_at_ms: int


@dataclass(frozen=True)
class Job:
    id: int
    title: str
    phase: Phase
    error: str
    restarts: int
    started_at_ms: int
    elapsed_ms: int
    bounded: bool
    progress: float
    delays: Delays
    operators: list[Operator]
    sources: list[Source]
    checkpoints: Checkpoints
    diagnoses: list[Diagnosis]
    statement: str
    shard_of: str


@dataclass(frozen=True)
class _Snapshot:
    taken_at_ms: int
    jobs: list[Job]


_SCALARS = {int: c_int64, float: c_double, bool: c_bool, str: c_char_p}
_RESERVED_POINTERS = {Split: 8, Source: 8, Operator: 7, Checkpoint: 8, Diagnosis: 8, Job: 6}


@cache
def _layout(kind: Any) -> Any:
    if kind in _SCALARS:
        return _SCALARS[kind]
    if get_origin(kind) is Literal:
        return c_int
    if get_origin(kind) is list:
        members = [("items", POINTER(_layout(*get_args(kind)))), ("count", c_size_t)]
    else:
        members = [(name, _layout(member)) for name, member in kind.__annotations__.items()]
    if kind in _RESERVED_POINTERS:
        members.append(("reserved", c_void_p * _RESERVED_POINTERS[kind]))
    return type("Layout", (Structure,), {"_fields_": members})


def _read(kind: Any, value: Any) -> Any:
    if kind in _SCALARS:
        return decode(value) if kind is str else value
    if get_origin(kind) is Literal:
        return get_args(kind)[value]
    if get_origin(kind) is list:
        return [_read(get_args(kind)[0], value.items[i]) for i in range(value.count)]
    return kind(*(_read(member, getattr(value, n)) for n, member in kind.__annotations__.items()))


def take_jobs(session: int) -> list[Job]:
    address = lib.weir_metrics_take(session)
    try:
        snapshot: _Snapshot = _read(_Snapshot, _layout(_Snapshot).from_address(address))
    finally:
        lib.weir_metrics_free(address)
    return snapshot.jobs
