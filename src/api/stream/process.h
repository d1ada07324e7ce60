/* process.h: a running process function, as the calls on its weir_key see it. */
#pragma once

#include "api/stream/caller.h"
#include "operator/process/cells.h"
#include "operator/process/keys.h"

typedef struct {
    const char *name;
    CellKind kind;
    size_t offset; /* In a key's value. */
} StateSlot;

typedef struct {
    CallSpec call;
    weir_process_function function;
    LIST(StateSlot) slots;
    size_t value_size;
    const Type *key_type;
} ProcessSpec;

struct weir_key {
    Operator base;
    const ProcessSpec *spec;
    Caller caller;
    Keys keys;
    const TableType *map_type;
    uint64_t timers_set;
    Ref entry; /* Of the key that a callback is being called for. */
};

/* The ROW of a stream's key columns. */
const Type *stream_key_type(const Step *step, const weir_stream *stream);
