#include "operator/aggregate/accumulator.h"

#include "function/user.h"
#include "operator/aggregate/user.h"
#include "state/bag.h"
#include "state/row_list.h"

static size_t kept_size(const Accumulator *item) {
    return item->fold ? item->fold->size : item->keeper->size;
}

static void choose_keeping(Arena *arena, Accumulator *item) {
    const Aggregate *aggregate = item->call.aggregate;
    if (aggregate->fold && (aggregate->keeping == KEEP_FOLD || !item->call.retracts)) {
        item->fold = aggregate->fold;
        return;
    }
    if (aggregate->user) {
        item->keeper = &USER_KEEPER;
        item->failure = ARENA_NEW(arena, Error);
        return;
    }
    item->keeper = keeper_for(aggregate->keeping, item->call.retracts);
    item->codec = row_codec(arena, aggregate->arguments,
                            aggregate->keeping == KEEP_RANKS ? 1 : aggregate->argument_count,
                            aggregate->counts_nulls);
    item->order = row_order(&item->codec);
}

Accumulators accumulators_make(Arena *arena, const AggregateCall *calls, size_t count,
                               const Demand *demand, size_t first_field) {
    Accumulator *items = ARENA_ARRAY(arena, Accumulator, count);
    Accumulators all = {.items = items};
    for (size_t i = 0; i < count; i++) {
        if (!demand_needed(demand_field(demand, first_field + i))) continue;
        const AggregateCall *call = &calls[i];
        const Aggregate *aggregate = call->aggregate;
        Accumulator *item = &items[all.count++];
        *item = (Accumulator){
            .call = *call,
            .field = first_field + i,
            .offset = all.value_size,
            .seen_codec = row_codec(arena, aggregate->arguments, aggregate->argument_count,
                                    aggregate->counts_nulls),
            .seen = {&item->seen_codec, call->retracts ? sizeof(int64_t) : 0, call->retracts},
        };
        choose_keeping(arena, item);
        item->seen_as_words = item->fold && !call->retracts && !item->seen_codec.varying_count &&
                              row_padded(item->seen_codec.head_size) == ROW_WORD;
        item->seen_offset = item->offset + kept_size(item);
        all.value_size = item->seen_offset + distinct_size(item);
        all.own_blocks |= call->distinct || item->keeper;
        all.give_lists |= aggregate->keeping == KEEP_ALL || aggregate->keeping == KEEP_COUNTS;
        all.count_rows |= !call->argument_count && !call->filtered;
    }
    return all;
}

void accumulators_write_layout(Buffer *out, const Accumulators *accumulators) {
    for (size_t i = 0; i < accumulators->count; i++) {
        const Accumulator *item = &accumulators->items[i];
        const Aggregate *aggregate = item->call.aggregate;
        const char *distinct = item->call.retracts   ? "counted distinct "
                               : item->seen_as_words ? "distinct words, "
                                                     : "distinct ";
        buffer_printf(out, "; column %zu: %s%s%s", item->field + 1,
                      item->call.distinct ? distinct : "",
                      item->fold ? item->fold->layout : aggregate_name(aggregate),
                      item->fold ? "" : item->keeper->layout);
        if (aggregate->user)
            buffer_printf(out, " (%zu, version %u)", aggregate->user->aggregate.state_size,
                          aggregate->user->aggregate.version);
        if (aggregate->counts_nulls) buffer_add_cstr(out, " with NULLs");
        if (item->call.distinct || !item->fold) {
            row_codec_write_layout(out, &item->seen_codec);
        } else if (aggregate->result->kind == TYPE_DECIMAL) {
            buffer_printf(out, " of scale %d", aggregate->arguments[0]->scale);
        }
    }
}

Status accumulators_check(const Accumulators *accumulators, Error *err) {
    for (size_t i = 0; i < accumulators->count; i++) {
        const Error *failure = accumulators->items[i].failure;
        if (failure && failure->status != OK) return (*err = *failure).status;
    }
    return OK;
}

Column *accumulator_arguments(const Keep *keep, const Column *columns) {
    const AggregateCall *call = &keep->item->call;
    Column *arguments = ARENA_ARRAY(keep->scratch, Column, MAX(call->argument_count, 1));
    for (size_t i = 0; i < call->argument_count; i++) arguments[i] = columns[call->arguments[i]];
    return arguments;
}

static const uint64_t *also_valid(Arena *arena, const uint64_t *bits, const Column *column) {
    if (bitmap_all(column->validity, column->rows)) return bits;
    if (!bits) return column->validity;
    uint64_t *both = bitmap_make(arena, column->rows, false);
    for (size_t i = 0; i < bitmap_words(column->rows); i++) both[i] = bits[i] & column->validity[i];
    return both;
}

static const uint64_t *true_bits(Arena *arena, const Column *condition) {
    uint64_t *bits = bitmap_make(arena, condition->rows, false);
    const uint8_t *values = condition->values;
    for (size_t base = 0; base < condition->rows; base += 64) {
        uint64_t word = 0;
        for (size_t row = MIN(base + 64, condition->rows); row-- > base;)
            word = word << 1 | (values[row] & 1);
        bits[base / 64] = word;
    }
    return also_valid(arena, bits, condition);
}

const uint64_t *accumulator_counted_rows(const Keep *keep, const Column *columns) {
    const AggregateCall *call = &keep->item->call;
    const uint64_t *bits = call->filtered ? true_bits(keep->scratch, &columns[call->filter]) : NULL;
    for (size_t i = 0; !call->aggregate->counts_nulls && i < call->argument_count; i++)
        bits = also_valid(keep->scratch, bits, &columns[call->arguments[i]]);
    return bits;
}

void accumulators_merge(Arena *scratch, Heap *heap, const Accumulators *accumulators,
                        char *const *into, const char *const *from, size_t count) {
    for (size_t k = 0; k < accumulators->count; k++) {
        const Accumulator *item = &accumulators->items[k];
        Keep keep = {scratch, heap, item};
        if (item->call.distinct) {
            distinct_merge(&keep, into, from, count);
            if (item->failure) item->failure->has_row = false; /* It was none of the input's. */
        } else if (item->fold) {
            item->fold->merge(into, from, item->offset, count);
        } else {
            for (size_t i = 0; i < count; i++)
                item->keeper->merge(&keep, into[i] + item->offset, from[i] + item->offset);
        }
    }
}

static void swap_bytes(char *a, char *b, size_t size) {
    for (size_t i = 0; i < size; i++) {
        char byte = a[i];
        a[i] = b[i];
        b[i] = byte;
    }
}

/* Whether a call that has no regard for order would do better to merge the other way round. */
static bool absorbs_larger(const Heap *heap, const Accumulator *item, const char *into,
                           const char *from) {
    if (item->call.distinct)
        return item->fold && distinct_count(item, into) < distinct_count(item, from);
    return item->keeper == keeper_for(KEEP_COUNTS, false) &&
           bag_total(heap, *(const Bag *)(into + item->offset)) <
               bag_total(heap, *(const Bag *)(from + item->offset));
}

void accumulators_absorb(Arena *scratch, Heap *heap, const Accumulators *accumulators, char *into,
                         char *from) {
    for (size_t i = 0; i < accumulators->count; i++) {
        const Accumulator *item = &accumulators->items[i];
        char *kept = into + item->offset, *other = from + item->offset;
        if (absorbs_larger(heap, item, into, from)) {
            swap_bytes(kept, other, kept_size(item) + distinct_size(item));
        } else if (!item->call.distinct && item->keeper == keeper_for(KEEP_ALL, false)) {
            row_list_splice(heap, (RowList *)kept, (RowList *)other);
        }
    }
    accumulators_merge(scratch, heap, accumulators, &into, (const char *[]){from}, 1);
    accumulators_clear(heap, accumulators, from);
}

void accumulator_list(const Keep *keep, const char *value, KeptRows *out) {
    size_t start = out->rows.count;
    keep->item->keeper->list(keep, value + keep->item->offset, out);
    LIST_PUSH(keep->scratch, &out->groups, (Range){start, out->rows.count - start});
}

static Status without_idle_validity(Status status, Column *column) {
    if (status == OK && bitmap_all(column->validity, column->rows)) column->validity = NULL;
    return status;
}

Status accumulator_emit_folds(const Keep *keep, const char *const *values, size_t offset,
                              size_t count, Column *out, Error *err) {
    const Aggregate *aggregate = keep->item->call.aggregate;
    *out = column_flat(keep->scratch, aggregate->result, count);
    out->validity = bitmap_make(keep->scratch, count, true);
    return without_idle_validity(keep->item->fold->emit(aggregate, values, offset, out, err), out);
}

Status accumulator_emit_kept(const Keep *keep, const KeptRows *kept, Column *out, Error *err) {
    const Aggregate *aggregate = keep->item->call.aggregate;
    KeptGroups groups = {
        row_decode(keep->scratch, &keep->item->codec, kept->rows.items, kept->rows.count),
        kept->weights.items, kept->groups.items, kept->groups.count};
    return without_idle_validity(aggregate->finish(keep->scratch, aggregate, groups, out, err),
                                 out);
}

Status accumulators_emit(Arena *scratch, const Heap *heap, const Accumulators *accumulators,
                         const char *const *values, size_t count, Column *output, Error *err) {
    for (size_t i = 0; i < accumulators->count; i++) {
        const Accumulator *item = &accumulators->items[i];
        Keep keep = {scratch, (Heap *)heap, item};
        if (item->fold) {
            TRY(accumulator_emit_folds(&keep, values, item->offset, count, &output[item->field],
                                       err));
            continue;
        }
        if (item->failure) {
            user_accumulator_emit(&keep, values, count, &output[item->field]);
            item->failure->has_row = false;
            TRY(accumulators_check(accumulators, err));
            continue;
        }
        KeptRows kept = {0};
        for (size_t k = 0; k < count; k++) accumulator_list(&keep, values[k], &kept);
        TRY(accumulator_emit_kept(&keep, &kept, &output[item->field], err));
    }
    return OK;
}

void accumulators_clear(Heap *heap, const Accumulators *accumulators, const char *value) {
    for (size_t i = 0; i < accumulators->count; i++) {
        const Accumulator *item = &accumulators->items[i];
        Keep keep = {.heap = heap, .item = item};
        if (item->call.distinct) distinct_free(&keep, value);
        if (item->keeper) item->keeper->free(&keep, value + item->offset);
    }
}
