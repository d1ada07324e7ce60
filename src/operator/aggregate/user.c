#include "operator/aggregate/user.h"

#include "function/user.h"

/* All zeros until the group has its first row. */
typedef struct {
    Ref ref;
    uint32_t size, capacity;
} Block;

typedef struct {
    UserState state;
    Heap *heap;
    Block *block;
} OpenState;

static const UserFunction *function_of(const Keep *keep) {
    return keep->item->call.aggregate->user;
}

/* Room doubles, so that a state that grows by a little each time is seldom copied. */
static void resize_block(UserState *state, size_t size) {
    OpenState *open = (OpenState *)state;
    Block old = *open->block, *block = open->block;
    size_t kept = MIN(size, old.size);
    if (!old.ref || size > old.capacity || MAX(size, HEAP_ALIGNMENT) < old.capacity / 4) {
        block->capacity = (uint32_t)MAX(size, MAX(2 * kept, HEAP_ALIGNMENT));
        block->ref = heap_alloc(open->heap, block->capacity);
    }
    block->size = (uint32_t)(state->size = size);
    state->data = heap_edit(open->heap, block->ref, MAX(size, 1));
    if (old.ref && old.ref != block->ref) {
        memcpy(state->data, heap_read(open->heap, old.ref), kept);
        heap_free(open->heap, old.ref, old.capacity);
    }
    memset((char *)state->data + kept, 0, size - kept);
}

static OpenState open_to_change(const Keep *keep, void *kept) {
    OpenState open = {.state.resize = resize_block, .heap = keep->heap, .block = kept};
    resize_block(&open.state,
                 open.block->ref ? open.block->size : function_of(keep)->aggregate.state_size);
    return open;
}

static UserState open_to_read(const Keep *keep, const void *kept) {
    const Block *block = kept;
    size_t size = block->ref ? block->size : function_of(keep)->aggregate.state_size;
    return (UserState){.data = block->ref ? heap_edit(keep->heap, block->ref, MAX(size, 1))
                                          : arena_zeroed(keep->scratch, size),
                       .size = size};
}

static void free_block(const Keep *keep, const void *kept) {
    const Block *block = kept;
    if (block->ref) heap_free(keep->heap, block->ref, block->capacity);
}

static void end_calls(const Keep *keep, UserCalls *calls, Column *results) {
    Error err;
    if (function_of(keep)->aggregate.kernels->end(calls, results, &err) != OK &&
        keep->item->failure->status == OK)
        *keep->item->failure = err;
}

static void merge_blocks(const Keep *keep, void *into, const void *from) {
    if (!((const Block *)from)->ref) return;
    const UserAggregateKernels *kernels = function_of(keep)->aggregate.kernels;
    UserCalls *calls = kernels->begin(keep->item->call.aggregate, keep->scratch, NULL, 0);
    OpenState open = open_to_change(keep, into);
    UserState other = open_to_read(keep, from);
    kernels->merge(calls, &open.state, &other);
    end_calls(keep, calls, NULL);
}

const Keeper USER_KEEPER = {
    .layout = " in bytes", .size = sizeof(Block), .merge = merge_blocks, .free = free_block};

static void add_result(const Keep *keep, UserCalls *calls, const char *value) {
    UserState state = open_to_read(keep, value + keep->item->offset);
    function_of(keep)->aggregate.kernels->add_result(calls, &state);
}

void user_accumulator_run(const Keep *keep, char *const *values, const Column *arguments,
                          Steps steps, Trace trace, Column *results) {
    const UserAggregateKernels *kernels = function_of(keep)->aggregate.kernels;
    UserCalls *calls =
        kernels->begin(keep->item->call.aggregate, keep->scratch, arguments, arguments->rows);
    for (size_t i = 0; i < steps.rows.count; i++) {
        size_t row = steps.rows.rows[i];
        char *kept = values[row] + keep->item->offset;
        if (trace == TRACE_BEFORE_AND_AFTER) add_result(keep, calls, values[row]);
        if (steps.signs[i]) {
            OpenState open = open_to_change(keep, kept);
            kernels->change(calls, &open.state, row, steps.signs[i] < 0);
        }
        if (trace && (!steps.traced || steps.traced[i])) add_result(keep, calls, values[row]);
        if (!steps.ends || !steps.ends[i]) continue;
        free_block(keep, kept);
        memset(kept, 0, sizeof(Block));
    }
    end_calls(keep, calls, trace ? results : NULL);
}

void user_accumulator_emit(const Keep *keep, const char *const *values, size_t count,
                           Column *results) {
    const UserAggregateKernels *kernels = function_of(keep)->aggregate.kernels;
    UserCalls *calls = kernels->begin(keep->item->call.aggregate, keep->scratch, NULL, 0);
    for (size_t i = 0; i < count; i++) add_result(keep, calls, values[i]);
    end_calls(keep, calls, results);
}
