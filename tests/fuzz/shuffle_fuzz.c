/* Packed batches, as shards send them to each other. What unpacks must pack to the same rows. */
#include "column/packed.h"
#include "tables.h"

/* A batch without a column in demand takes no bytes for its rows. */
enum { MOST_ROWS = 1 << 16 };

static PackedForm form_of(Arena *arena, size_t table, uint8_t unwanted) {
    static const uint64_t tags[] = {1, 2, 3, 3, 4, 5, 5, 5};
    const Type *row = sample_type(table);
    EXPECT(row->field_count <= COUNT_OF(tags));
    return (PackedForm){row, demand_without(arena, row, unwanted), tags};
}

static Str pack(Arena *arena, const Batch *batch, const PackedForm *form) {
    Buffer bytes = {0};
    batch_pack(arena, batch, form, selection_of_range(arena, 0, batch->rows), &bytes);
    return keep_buffer(arena, &bytes);
}

static Str rows_text(Arena *arena, const Batch *batch) {
    Buffer text = {0};
    for (size_t row = 0; row < batch->rows; row++) {
        buffer_add_cstr(&text, batch_place(batch, row).text);
        batch_row_write(&text, batch, row);
    }
    return keep_buffer(arena, &text);
}

static void run(Arena *arena, Str input) {
    size_t table = take_choice(&input, SAMPLE_TABLES);
    PackedForm form = form_of(arena, table, (uint8_t)take_choice(&input, 256));
    Batch batch, again;
    if (batch_unpack(arena, input, &form, &batch) != UNPACKED || batch.rows > MOST_ROWS) return;
    EXPECT(batch_unpack(arena, pack(arena, &batch, &form), &form, &again) == UNPACKED);
    expect_same("packed again", rows_text(arena, &again), rows_text(arena, &batch));
}

static void fill(Corpus *corpus) {
    Arena *arena = corpus->arena;
    add_words(corpus, "\xff\xff\xff\xff \xff\xff\xff\x7f");
    for (size_t table = 0; table < SAMPLE_TABLES; table++) {
        Batch batch = sample_batch(arena, table);
        PackedForm all = form_of(arena, table, 0), some = form_of(arena, table, 10);
        ADD_SEED(corpus, CHOICES(table, 0), pack(arena, &batch, &all));
        batch.origin = NULL;
        batch.changes = (const uint8_t[]){CHANGE_INSERT, CHANGE_DELETE, CHANGE_UPDATE_AFTER, 0};
        ADD_SEED(corpus, CHOICES(table, 10), pack(arena, &batch, &some));
    }
}

const FuzzTarget fuzz_target = {run, fill, 100000};
