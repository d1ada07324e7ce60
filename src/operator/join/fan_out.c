#include "operator/join/fan_out.h"

#include "operator/diversion.h"

#define NO_MATCH UINT32_MAX

/* Output row i is input row inputs[i] with other row matches[i]. The inputs ascend. */
typedef struct {
    uint32_t *inputs, *matches;
    size_t count;
} Pairs;

/* One call of fan_out_emit, and how far it has got. */
typedef struct {
    FanOut *fan_out;
    const Batch *in;
    const Column *others;
    const Range *ranges;
    size_t row, offset; /* The next pair. */
    size_t judged;      /* The rows before this one have been given, with a match or padded. */
    uint64_t *failed;   /* The rows on which the condition did, which are not padded. Or NULL. */
} Walk;

FanOut fan_out_new(Operator *op, const FanOutSpec *spec) {
    FanOut fan_out = {.op = op, .spec = spec};
    if (!spec->condition) return fan_out;
    fan_out.condition = program_compile(&op->arena, &spec->condition, 1);
    op->needs_every_watermark |= (spec->condition->traits & EXPR_READS_WATERMARK) != 0;
    return fan_out;
}

void fan_out_free(FanOut *fan_out) {
    arena_free(&fan_out->batch);
}

static Pairs pairs_new(Arena *arena, size_t capacity) {
    return (Pairs){.inputs = arena_alloc(arena, capacity * sizeof(uint32_t)),
                   .matches = arena_alloc(arena, capacity * sizeof(uint32_t))};
}

static void pairs_add(Pairs *pairs, size_t input, size_t match) {
    pairs->inputs[pairs->count] = (uint32_t)input;
    pairs->matches[pairs->count++] = (uint32_t)match;
}

static Pairs next_pairs(Walk *walk) {
    size_t room = walk->fan_out->op->context.batch_rows;
    Pairs pairs = pairs_new(&walk->fan_out->batch, room);
    for (; walk->row < walk->in->rows; walk->row++, walk->offset = 0) {
        Range range = walk->ranges[walk->row];
        for (; walk->offset < range.count; walk->offset++) {
            if (pairs.count == room) return pairs;
            pairs_add(&pairs, walk->row, range.start + walk->offset);
        }
    }
    return pairs;
}

/* With a NULL for each row that has no match. */
static Column take_padded(Arena *arena, const Column *from, const Type *type, const Demand *demand,
                          Selection matches) {
    if (!demand_needed(demand)) return (Column){0};
    if (!from->rows) return column_nulls(arena, type, matches.count);
    uint32_t *rows = arena_alloc(arena, matches.count * sizeof *rows);
    uint64_t *validity = bitmap_make(arena, matches.count, false);
    for (size_t i = 0; i < matches.count; i++) {
        bool matched = matches.rows[i] != NO_MATCH;
        rows[i] = matched ? matches.rows[i] : 0;
        bitmap_put(validity, i, matched && column_is_valid(from, rows[i]));
    }
    Column taken = column_take(arena, from, demand, (Selection){rows, matches.count});
    taken.type = type;
    taken.validity = validity;
    return taken;
}

static Column number_pairs(const Walk *walk, const Type *type, const Pairs *pairs) {
    Column numbers = column_flat(&walk->fan_out->batch, type, pairs->count);
    numbers.validity = bitmap_make(&walk->fan_out->batch, pairs->count, true);
    for (size_t i = 0; i < pairs->count; i++) {
        uint32_t start = walk->ranges[pairs->inputs[i]].start;
        COLUMN_VALUES(uint32_t, &numbers)[i] = pairs->matches[i] - start + 1;
        if (pairs->matches[i] == NO_MATCH) bitmap_clear(numbers.validity, i);
    }
    return numbers;
}

static Batch combine(const Walk *walk, const Pairs *pairs, const Demand *demand, bool padded) {
    FanOut *fan_out = walk->fan_out;
    Arena *arena = &fan_out->batch;
    const Type *output = fan_out->op->context.output;
    size_t first = walk->in->column_count, end = output->field_count - fan_out->spec->numbered;
    Batch out = batch_take(arena, walk->in, demand, (Selection){pairs->inputs, pairs->count});
    Column *columns = ARENA_ARRAY(arena, Column, output->field_count);
    memcpy(columns, out.columns, first * sizeof *columns);
    Selection matches = {pairs->matches, pairs->count};
    for (size_t i = first; i < end; i++) {
        const Column *from = &walk->others[i - first];
        const Demand *wanted = demand_field(demand, i);
        columns[i] = padded ? take_padded(arena, from, output->fields[i].type, wanted, matches)
                            : column_take(arena, from, wanted, matches);
    }
    if (fan_out->spec->numbered) columns[end] = number_pairs(walk, output->fields[end].type, pairs);
    out.columns = columns;
    out.column_count = output->field_count;
    return out;
}

static COLD void note_failures(Walk *walk, const Pairs *pairs, const uint64_t *sound) {
    if (!walk->failed)
        walk->failed = bitmap_make(&walk->fan_out->op->scratch, walk->in->rows, false);
    for (size_t i = 0; i < pairs->count; i++)
        if (!bitmap_get(sound, i)) bitmap_set(walk->failed, pairs->inputs[i]);
}

static Status keep_meeting_condition(Walk *walk, Pairs *pairs, Error *err) {
    FanOut *fan_out = walk->fan_out;
    Batch joined = combine(walk, pairs, fan_out->spec->joined, false);
    Column met;
    const uint64_t *sound;
    TRY(evaluate_and_mark(fan_out->op, fan_out->condition, &joined, &fan_out->batch, &met, 1,
                          &sound, err));
    if (sound) note_failures(walk, pairs, sound);
    Selection kept = selection_of_true(&fan_out->batch, &met);
    pairs->count = 0;
    for (size_t i = 0; i < kept.count; i++)
        pairs_add(pairs, pairs->inputs[kept.rows[i]], pairs->matches[kept.rows[i]]);
    return OK;
}

static void pad_until(Walk *walk, size_t end, Pairs *all) {
    for (; walk->judged < end; walk->judged++)
        if (!walk->failed || !bitmap_get(walk->failed, walk->judged))
            pairs_add(all, walk->judged, NO_MATCH);
}

/* Puts in the rows that the walk has left behind without a match. */
static Pairs with_unmatched(Walk *walk, const Pairs *pairs) {
    Pairs all = pairs_new(&walk->fan_out->batch, pairs->count + walk->in->rows);
    for (size_t i = 0; i < pairs->count; i++) {
        pad_until(walk, pairs->inputs[i], &all);
        pairs_add(&all, pairs->inputs[i], pairs->matches[i]);
        walk->judged = pairs->inputs[i] + 1;
    }
    pad_until(walk, walk->row, &all);
    return all;
}

Status fan_out_emit(FanOut *fan_out, const Batch *in, const Column *others, const Range *ranges,
                    Error *err) {
    Walk walk = {.fan_out = fan_out, .in = in, .others = others, .ranges = ranges};
    while (walk.row < in->rows) {
        arena_reset(&fan_out->batch);
        Pairs pairs = next_pairs(&walk);
        if (fan_out->condition && pairs.count) TRY(keep_meeting_condition(&walk, &pairs, err));
        size_t matched = pairs.count;
        if (fan_out->spec->keeps_unmatched) pairs = with_unmatched(&walk, &pairs);
        if (!pairs.count) continue;
        Batch out = combine(&walk, &pairs, fan_out->op->context.demand, pairs.count > matched);
        TRY(operator_emit(fan_out->op, &out, err));
    }
    return OK;
}
