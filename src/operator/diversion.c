#include "operator/diversion.h"

#include "column/value_text.h"
#include "expr/program.h"

/* Once a batch has failed, rows are tried this many at a time, and then one by one. */
enum { SIFT_ROWS = 32 };

static Diversions *diversions_of(Operator *op) {
    if (!op->diversions) op->diversions = ARENA_NEW(&op->arena, Diversions);
    return op->diversions;
}

void divert_to_letterbox(Operator *op, Letterbox *box) {
    Diversions *diversions = diversions_of(op);
    for (size_t i = 0; i < diversions->boxes.count; i++)
        if (diversions->boxes.items[i] == box) return;
    LIST_PUSH(&op->arena, &diversions->boxes, box);
}

void divert_like(Operator *op, const Operator *input) {
    for (size_t i = 0; input->diversions && i < input->diversions->boxes.count; i++)
        divert_to_letterbox(op, input->diversions->boxes.items[i]);
}

void divert_late_rows_to(Operator *op, Operator *reader) {
    LIST_PUSH(&op->arena, &diversions_of(op)->late_readers, reader);
}

Status ignore_rows(Operator *op, size_t input, const Batch *in, Error *err) {
    (void)op, (void)input, (void)in, (void)err;
    return OK;
}

Operator *late_rows_open(const OperatorContext *context) {
    static const OperatorType type = {.push = ignore_rows};
    return operator_new(&type, sizeof(Operator), context);
}

Letterbox *letterbox_of(const Operator *op, const Batch *rows) {
    for (size_t i = 0; op->diversions && i < op->diversions->boxes.count; i++) {
        Letterbox *box = op->diversions->boxes.items[i];
        if (!rows->origin || rows->origin == box->origin) return box;
    }
    return NULL;
}

/* As the print connector shows a row, but only the parts that the query reads. */
static void write_present(Buffer *out, const Column *columns, size_t count, size_t row) {
    const char *separator = "";
    buffer_add_char(out, '[');
    for (const Column *column = columns; column < columns + count; column++) {
        if (column_is_absent(column)) continue;
        buffer_add_cstr(out, separator);
        separator = ", ";
        if (column->type->kind == TYPE_ROW && column_is_valid(column, row)) {
            write_present(out, column->children, column->type->field_count, row);
        } else {
            value_write(out, column, row);
        }
    }
    buffer_add_char(out, ']');
}

void letterbox_put_row(Letterbox *box, LetterKind kind, const Batch *rows, size_t row,
                       const char *reason) {
    Buffer values = {0};
    buffer_add_cstr(&values, change_kind_text(batch_change(rows, row)));
    write_present(&values, rows->columns, rows->column_count, row);
    letterbox_put(box, (Letter){
                           .kind = kind,
                           .origin = rows->origin,
                           .position = rows->origin ? rows->positions[row] : 0,
                           .record = rows->originals ? rows->originals[row] : NULL,
                           .reason = str_of(reason),
                           .values = buffer_view(&values),
                       });
    buffer_free(&values);
}

Status divert_undecodable(Operator *head, const Origin *origin, Rejections rejected, Error *err) {
    if (!head->diversions || !head->diversions->boxes.count) return OK;
    Letterbox *box = head->diversions->boxes.items[0];
    box->origin = origin;
    for (size_t i = 0; i < rejected.count; i++) {
        const Rejection *bad = &rejected.items[i];
        letterbox_put(box, (Letter){LETTER_UNDECODABLE, origin, bad->position, &bad->record,
                                    .reason = bad->reason});
    }
    return letterbox_send(box, err);
}

/* The search for the rows of a batch on which a program fails. */
typedef struct {
    Operator *op;
    Program *program;
    const Batch *rows;
    Letterbox *box;
    Column *results;
    Arena trial;
    uint64_t *sound; /* The rows that have not failed. */
} Sieve;

static bool is_row_error(const Error *err) {
    return err->status == ERR_DATA && err->has_row;
}

static Status run_on(Sieve *sieve, Selection rows, Arena *arena, Batch *part, Error *err) {
    *part = batch_take(arena, sieve->rows, NULL, rows);
    return program_run(sieve->program, part, sieve->op->watermark, arena, sieve->results, err);
}

static void reject(Sieve *sieve, size_t row, const Error *err) {
    bitmap_clear(sieve->sound, row);
    letterbox_put_row(sieve->box, LETTER_EXPRESSION, sieve->rows, row, err->message);
}

/* A kernel stops at its first failure, so to start over after each would take quadratic time. */
static Status sift(Sieve *sieve, size_t start, size_t end, size_t step, Error *err) {
    for (; start < end; start += step) {
        size_t count = MIN(step, end - start);
        arena_reset(&sieve->trial);
        Batch part;
        Selection rows = selection_of_range(&sieve->trial, start, count);
        if (run_on(sieve, rows, &sieve->trial, &part, err) == OK) continue;
        if (!is_row_error(err)) return err->status;
        if (count == 1) {
            reject(sieve, start, err);
        } else {
            TRY(sift(sieve, start, start + count, 1, err));
        }
    }
    return OK;
}

static Status run_on_sound_rows(Sieve *sieve, Arena *arena, Batch *part, Selection *kept,
                                Error *err) {
    TRY(sift(sieve, 0, sieve->rows->rows, SIFT_ROWS, err));
    for (;;) {
        *kept = selection_of_bits(arena, sieve->sound, sieve->rows->rows);
        if (run_on(sieve, *kept, arena, part, err) == OK) return OK;
        if (!is_row_error(err)) return err->status;
        reject(sieve, kept->rows[err->row], err); /* Only by chance, as with RAND(). */
    }
}

/* `err` holds the program's failure on all the rows. */
static COLD Status recover(Operator *op, Program *program, Batch *rows, Arena *arena, Column *out,
                           Selection *kept, Error *err) {
    Letterbox *box = letterbox_of(op, rows);
    if (!box || !is_row_error(err)) return batch_locate_error(rows, err);
    const Batch all = *rows;
    Sieve sieve = {op, program, &all, box, out, .sound = bitmap_make(arena, all.rows, true)};
    Status status = run_on_sound_rows(&sieve, arena, rows, kept, err);
    arena_free(&sieve.trial);
    return status == OK ? letterbox_send(box, err) : status;
}

Status evaluate_or_drop(Operator *op, Program *program, Batch *rows, Arena *arena, Column *out,
                        Error *err) {
    if (LIKELY(program_run(program, rows, op->watermark, arena, out, err) == OK)) return OK;
    Selection kept;
    return recover(op, program, rows, arena, out, &kept, err);
}

/* A column of `rows` rows, in which those selected have the values of `from`. */
static Column spread(Arena *arena, const Column *from, Selection kept, size_t rows) {
    if (!kept.count) return column_nulls(arena, from->type, rows);
    uint32_t *sources = ARENA_ARRAY(arena, uint32_t, rows);
    uint64_t *validity = bitmap_make(arena, rows, false);
    for (uint32_t i = 0; i < kept.count; i++) {
        sources[kept.rows[i]] = i;
        bitmap_put(validity, kept.rows[i], column_is_valid(from, i));
    }
    Column column = column_take(arena, from, NULL, (Selection){sources, rows});
    column.validity = validity;
    return column;
}

Status evaluate_and_mark(Operator *op, Program *program, const Batch *rows, Arena *arena,
                         Column *out, size_t count, const uint64_t **sound, Error *err) {
    *sound = NULL;
    if (LIKELY(program_run(program, rows, op->watermark, arena, out, err) == OK)) return OK;
    Batch rest = *rows;
    Selection kept = {0};
    TRY(recover(op, program, &rest, arena, out, &kept, err));
    for (size_t i = 0; i < count; i++)
        if (!column_is_absent(&out[i])) out[i] = spread(arena, &out[i], kept, rows->rows);
    uint64_t *marks = bitmap_make(arena, rows->rows, false);
    for (size_t i = 0; i < kept.count; i++) bitmap_set(marks, kept.rows[i]);
    *sound = marks;
    return OK;
}

Status evaluate_or_null(Operator *op, Program *program, const Batch *rows, Arena *arena,
                        Column *out, size_t count, Error *err) {
    const uint64_t *sound;
    return evaluate_and_mark(op, program, rows, arena, out, count, &sound, err);
}

Status divert_nulls(Letterbox *box, Batch *rows, size_t column, const char *reason, Arena *arena,
                    Error *err) {
    const uint64_t *validity = rows->columns[column].validity;
    if (bitmap_all(validity, rows->rows)) return OK;
    for (size_t row = 0; row < rows->rows; row++)
        if (!bitmap_get(validity, row))
            letterbox_put_row(box, LETTER_EXPRESSION, rows, row, reason);
    *rows = batch_take(arena, rows, NULL, selection_of_bits(arena, validity, rows->rows));
    return letterbox_send(box, err);
}

bool divert_late_row(Operator *op, const Batch *in, size_t row, const char *reason) {
    Diversions *diversions = op->diversions;
    if (diversions->late_readers.count) LIST_PUSH(&op->arena, &diversions->late, (uint32_t)row);
    Letterbox *box = letterbox_of(op, in);
    bool is_letter = box && box->route.takes_late_rows;
    if (is_letter) letterbox_put_row(box, LETTER_LATE, in, row, reason);
    return is_letter || diversions->late_readers.count;
}

Status divert_after_push(Operator *op, const Batch *in, Error *err) {
    Diversions *diversions = op->diversions;
    Letterbox *box = letterbox_of(op, in);
    if (box) TRY(letterbox_send(box, err));
    if (!diversions->late.count) return OK;
    Selection rows = {diversions->late.items, diversions->late.count};
    Batch late = batch_take(&op->scratch, in, NULL, rows);
    diversions->late.count = 0;
    for (size_t i = 0; i < diversions->late_readers.count; i++)
        TRY(operator_emit(diversions->late_readers.items[i], &late, err));
    return OK;
}
