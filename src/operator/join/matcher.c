#include "operator/join/matcher.h"

#include "operator/diversion.h"
#include "operator/late.h"

enum { MOST_OUTPUT_PER_STEP = 2 };

static size_t joined_width(const Matcher *matcher) {
    return matcher->sides[RIGHT].first_column + matcher->spec->inputs[RIGHT].row->field_count;
}

static const char *encode_padding(Arena *arena, const RowCodec *codec) {
    Column *nulls = ARENA_ARRAY(arena, Column, codec->field_count);
    for (size_t i = 0; i < codec->field_count; i++)
        nulls[i] = column_nulls(arena, codec->fields[i].type, 1);
    return row_encode(arena, codec, nulls, selection_of_range(arena, 0, 1))->data;
}

static JoinSide side_of(Arena *arena, const JoinSpec *spec, size_t index) {
    const JoinInput *input = &spec->inputs[index];
    const Expr **keys = ARENA_ARRAY(arena, const Expr *, spec->key_count);
    for (size_t i = 0; i < spec->key_count; i++) keys[i] = spec->keys[i].values[index];
    JoinSide side = {
        .input = input,
        .keys = program_compile(arena, keys, spec->key_count),
        .stored =
            stored_columns_in_demand(arena, input->row, input->row->field_count, input->stored),
        .first_column = index == LEFT ? 0 : spec->inputs[LEFT].row->field_count,
        .gives_alone = {join_gives_alone(spec->type, index, false),
                        join_gives_alone(spec->type, index, true)},
    };
    side.padding = encode_padding(arena, &side.stored.codec);
    side.counts_partners = side.gives_alone[false] || side.gives_alone[true];
    return side;
}

static RowCodec key_codec(Arena *arena, const JoinSpec *spec) {
    const Type **types = ARENA_ARRAY(arena, const Type *, spec->key_count);
    bool nullable =
        join_gives_alone(spec->type, LEFT, false) || join_gives_alone(spec->type, RIGHT, false);
    for (size_t i = 0; i < spec->key_count; i++) {
        types[i] = spec->keys[i].values[LEFT]->type;
        nullable |= spec->keys[i].nulls_match;
    }
    return row_codec(arena, types, spec->key_count, nullable);
}

void *matcher_new(const OperatorType *type, size_t size, const JoinSpec *spec,
                  const OperatorContext *context) {
    Matcher *matcher = operator_new(type, size, context);
    Arena *arena = &matcher->base.arena;
    size_t room = context->batch_rows + MOST_OUTPUT_PER_STEP;
    matcher->spec = spec;
    matcher->key = key_codec(arena, spec);
    matcher->gives_pairs = join_gives_pairs(spec->type);
    for (size_t side = 0; side < SIDES; side++) {
        matcher->sides[side] = side_of(arena, spec, side);
        matcher->output.rows[side] = ARENA_ARRAY(arena, const char *, room);
    }
    matcher->output.kinds = ARENA_ARRAY(arena, uint8_t, room);
    matcher->output.matched = ARENA_ARRAY(arena, uint8_t, room);
    matcher->steps = ARENA_ARRAY(arena, Step, context->batch_rows);
    if (spec->condition) {
        matcher->condition = program_compile(arena, &spec->condition, 1);
        matcher->base.needs_every_watermark = spec->condition->traits & EXPR_READS_WATERMARK;
    }
    return matcher;
}

Status matcher_claim_state(Matcher *matcher, const char *form, Error *err) {
    Buffer layout = {0};
    buffer_printf(&layout, "%s; key", form);
    row_codec_write_layout(&layout, &matcher->key);
    for (size_t side = 0; side < SIDES; side++) {
        buffer_add_cstr(&layout, side == LEFT ? "; left" : "; right");
        row_codec_write_layout(&layout, &matcher->sides[side].stored.codec);
    }
    return claim_with_layout(&matcher->base, &layout, &matcher->heap, err);
}

void matcher_close(Operator *op) {
    late_report_total(op);
    arena_free(&((Matcher *)op)->batch);
}

/* NULL if that is all of them. */
static const uint64_t *find_matchable(Arena *arena, const JoinSpec *spec, const Column *keys,
                                      size_t rows) {
    uint64_t *matchable = NULL;
    for (size_t k = 0; k < spec->key_count; k++) {
        if (spec->keys[k].nulls_match || !keys[k].validity) continue;
        if (!matchable) matchable = bitmap_make(arena, rows, true);
        for (size_t i = 0; i < bitmap_words(rows); i++) matchable[i] &= keys[k].validity[i];
    }
    return matchable;
}

/* -0.0 equals 0.0, but is not encoded alike. Adding zero makes it so. */
static Column without_negative_zero(Arena *arena, const Column *numbers) {
    Column sums = column_flat(arena, numbers->type, numbers->rows);
    sums.validity = numbers->validity;
    if (numbers->type->kind == TYPE_FLOAT) {
        FOR_EACH_VALID (i, numbers)
            COLUMN_VALUES(float, &sums)[i] = COLUMN_VALUES(float, numbers)[i] + 0.0F;
    } else {
        FOR_EACH_VALID (i, numbers)
            COLUMN_VALUES(double, &sums)[i] = COLUMN_VALUES(double, numbers)[i] + 0.0;
    }
    return sums;
}

/* An input that is shared brings fields of a ROW that only its other readers need. */
static Column *without_unneeded(Arena *arena, const Column *columns, size_t count,
                                const Demand *demand) {
    Column *kept = ARENA_ARRAY(arena, Column, count);
    for (size_t i = 0; i < count; i++) {
        const Demand *parts = demand_field(demand, i);
        if (!demand_needed(parts)) continue;
        kept[i] = columns[i];
        if (parts && parts->fields)
            kept[i].children =
                without_unneeded(arena, kept[i].children, kept[i].type->field_count, parts);
    }
    return kept;
}

Status matcher_read(Matcher *matcher, size_t side, const Batch *in, Arrivals *out, Error *err) {
    Arena *scratch = &matcher->base.scratch;
    const JoinSide *own = &matcher->sides[side];
    Column *keys = ARENA_ARRAY(scratch, Column, matcher->spec->key_count);
    const uint64_t *sound;
    TRY(evaluate_and_mark(&matcher->base, own->keys, in, scratch, keys, matcher->spec->key_count,
                          &sound, err));
    operator_note_key(&matcher->base, side, keys, matcher->spec->key_count);
    for (size_t k = 0; k < matcher->spec->key_count; k++)
        if (type_is_floating(keys[k].type)) keys[k] = without_negative_zero(scratch, &keys[k]);
    const uint64_t *matchable = find_matchable(scratch, matcher->spec, keys, in->rows);
    /* A row that failed is NULL in every key, so it is not among the matchable. */
    const uint64_t *wanted = matchable && !own->gives_alone[false] ? matchable : sound;
    Selection rows = wanted ? selection_of_bits(scratch, wanted, in->rows)
                            : selection_of_range(scratch, 0, in->rows);
    const Column *columns =
        without_unneeded(scratch, in->columns, in->column_count, own->input->stored);
    *out = (Arrivals){
        .count = rows.count,
        .sources = rows.rows,
        .keys = row_encode(scratch, &matcher->key, keys, rows),
        .rows = stored_encode(scratch, &own->stored, columns, rows),
        .matchable = matchable,
    };
    return OK;
}

static void decode_side(Matcher *matcher, size_t side, const char *const *rows, size_t count,
                        Column *columns) {
    const JoinSide *own = &matcher->sides[side];
    stored_decode(&matcher->batch, &own->stored, rows, count, columns + own->first_column);
}

static Status emit_output(Matcher *matcher, Error *err) {
    JoinOutput *output = &matcher->output;
    const Type *type = matcher->base.context.output;
    if (!output->count) return OK;
    arena_reset(&matcher->batch);
    Column *columns = ARENA_ARRAY(&matcher->batch, Column, type->field_count);
    decode_side(matcher, LEFT, output->rows[LEFT], output->count, columns);
    if (matcher->gives_pairs) {
        decode_side(matcher, RIGHT, output->rows[RIGHT], output->count, columns);
    } else {
        columns[type->field_count - 1] =
            (Column){.type = &BOOLEAN_TYPE, .rows = output->count, .values = output->matched};
    }
    for (size_t i = 0; i < type->field_count; i++)
        if (!column_is_absent(&columns[i])) columns[i].type = type->fields[i].type;
    Batch out = {.rows = output->count,
                 .column_count = type->field_count,
                 .columns = columns,
                 .changes = batch_changes_of(output->kinds, output->count)};
    output->count = 0;
    return operator_emit(&matcher->base, &out, err);
}

static ALWAYS_INLINE void give(Matcher *matcher, size_t side, const char *own, const char *other,
                               ChangeKind kind, bool matched) {
    JoinOutput *output = &matcher->output;
    size_t at = output->count++;
    output->rows[side][at] = own;
    output->rows[!side][at] = other;
    output->kinds[at] = (uint8_t)kind;
    output->matched[at] = matched;
}

static void give_alone(Matcher *matcher, size_t side, const char *row, ChangeKind kind,
                       bool matched) {
    if (matcher->sides[side].gives_alone[matched])
        give(matcher, side, row, matcher->sides[!side].padding, kind, matched);
}

static void revise(Matcher *matcher, size_t side, const char *row, bool matched) {
    if (!matcher->revises) return;
    give_alone(matcher, side, row, CHANGE_DELETE, !matched);
    give_alone(matcher, side, row, CHANGE_INSERT, matched);
}

/* What is taken back goes out before what replaces it. */
static ALWAYS_INLINE void apply_pair(Matcher *matcher, const Step *step) {
    bool leaves = change_retracts(step->kind);
    uint64_t *partners = step->other.partners;
    if (step->own.partners) ++*step->own.partners;
    if (!leaves && partners && ++*partners == 1)
        revise(matcher, !step->side, step->other.row, true);
    if (matcher->gives_pairs && !step->has_failed)
        give(matcher, step->side, step->own.row, step->other.row, step->kind, true);
    if (leaves && partners && *partners && --*partners == 0)
        revise(matcher, !step->side, step->other.row, false);
}

static ALWAYS_INLINE Status apply(Matcher *matcher, const Step *step, Error *err) {
    if (step->other.row) {
        apply_pair(matcher, step);
    } else {
        give_alone(matcher, step->side, step->own.row, step->kind,
                   step->own.partners && *step->own.partners);
    }
    return matcher->output.count < matcher->base.context.batch_rows ? OK
                                                                    : emit_output(matcher, err);
}

/* A mark join gives each row a verdict, and none would be true of a row whose condition fails. */
static Status test_pairs(Matcher *matcher, const Batch *pairs, Column *met, const uint64_t **sound,
                         Error *err) {
    Operator *op = &matcher->base;
    if (matcher->spec->type == MARK_JOIN)
        return program_run(matcher->condition, pairs, op->watermark, &matcher->batch, met, err);
    return evaluate_and_mark(op, matcher->condition, pairs, &matcher->batch, met, 1, sound, err);
}

/* Drops the waiting pairs that do not meet the condition. */
static Status test_candidates(Matcher *matcher, Error *err) {
    Arena *arena = &matcher->batch;
    arena_reset(arena);
    const char **rows[SIDES] = {arena_alloc(arena, matcher->step_count * sizeof(char *)),
                                arena_alloc(arena, matcher->step_count * sizeof(char *))};
    Batch pairs = {.column_count = joined_width(matcher)};
    for (size_t i = 0; i < matcher->step_count; i++) {
        const Step *step = &matcher->steps[i];
        rows[step->side][pairs.rows] = step->own.row;
        rows[!step->side][pairs.rows] = step->other.row;
        pairs.rows += step->other.row != NULL;
    }
    if (!pairs.rows) return OK;
    Column *columns = ARENA_ARRAY(arena, Column, pairs.column_count);
    for (size_t side = 0; side < SIDES; side++)
        decode_side(matcher, side, rows[side], pairs.rows, columns);
    pairs.columns = columns;
    Column met;
    const uint64_t *sound = NULL;
    TRY(test_pairs(matcher, &pairs, &met, &sound, err));
    bool keeps_failed = sound && matcher->spec->type != SEMI_JOIN;
    size_t kept = 0;
    for (size_t i = 0, pair = 0; i < matcher->step_count; i++) {
        bool is_pair = matcher->steps[i].other.row;
        bool has_failed = keeps_failed && is_pair && !bitmap_get(sound, pair);
        matcher->steps[kept] = matcher->steps[i];
        matcher->steps[kept].has_failed = has_failed;
        kept += !is_pair || has_failed ||
                (column_is_valid(&met, pair) && COLUMN_VALUES(int8_t, &met)[pair]);
        pair += is_pair;
    }
    matcher->step_count = kept;
    return OK;
}

Status matcher_apply_steps(Matcher *matcher, Error *err) {
    if (matcher->condition) TRY(test_candidates(matcher, err));
    for (size_t i = 0; i < matcher->step_count && !matcher->base.pairing.found; i++)
        matcher->base.pairing.found = matcher->steps[i].other.row;
    for (size_t i = 0; i < matcher->step_count; i++) TRY(apply(matcher, &matcher->steps[i], err));
    matcher->step_count = 0;
    return OK;
}

Status matcher_flush(Matcher *matcher, Error *err) {
    TRY(matcher_apply_steps(matcher, err));
    return emit_output(matcher, err);
}
