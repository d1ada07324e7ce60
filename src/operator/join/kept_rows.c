#include "operator/join/kept_rows.h"

/* Two identities with one hash matter only within one key, and only to a retraction whose columns
 * equal those of no stored row. */
typedef struct {
    Ref chain;
    uint64_t identity_hash;
} TwinsKey;

static KeptRoot *root_of(const KeptRows *kept) {
    return HEAP_EDIT(KeptRoot, kept->form.heap, kept->root);
}

static Str columns_of(const KeptRows *kept, Ref row) {
    return row_at(&kept->side->stored.codec, row_columns(kept->form, row));
}

static void free_row(const KeptRows *kept, Ref row) {
    heap_free(kept->form.heap, row, kept->form.head_size + columns_of(kept, row).size);
    kept->form.heap->entries--;
}

static void unlink_twin(RowForm form, Chain *twins, Ref previous, Ref row) {
    Ref next = row_head(form, row)->next_twin;
    *(previous ? &row_edit(form, previous)->next_twin : &twins->first) = next;
    if (!next) twins->last = previous;
}

/* The oldest row of a chain is also the oldest of its twins. */
static void drop_oldest(const KeptRows *kept, Chain *chain) {
    RowForm form = kept->form;
    Ref row = chain->first;
    if (kept->side->input->retracts) {
        Ref entry = row_head(form, row)->twins;
        Chain *twins = HEAP_EDIT(Chain, form.heap, entry);
        unlink_twin(form, twins, 0, row);
        if (!twins->first) table_remove(form.heap, &kept->twins, &root_of(kept)->twins, entry);
    }
    chain_unlink(form, chain, row);
    free_row(kept, row);
}

static bool oldest_has_expired(const KeptRows *kept, const Chain *chain) {
    return chain->first && keyed_is_expired(kept->chains, row_head(kept->form, chain->first)->time);
}

static void drop_expired(void *kept, char *chain) {
    while (oldest_has_expired(kept, (Chain *)chain)) drop_oldest(kept, (Chain *)chain);
}

static void drop_all(void *kept, char *chain) {
    while (((Chain *)chain)->first) drop_oldest(kept, (Chain *)chain);
}

void kept_init(KeptRows *kept, Matcher *matcher, size_t side, Ref root) {
    Operator *op = &matcher->base;
    const JoinInput *input = matcher->sides[side].input;
    int64_t ttl_ms = op->context.state_ttl_ms[side];
    size_t head_size = ttl_ms ? TIMED_HEAD : PLAIN_HEAD;
    *kept = (KeptRows){
        .form = row_form(matcher, side, input->retracts ? RETRACTABLE_HEAD : head_size),
        .side = &matcher->sides[side],
        .root = root,
        .frees_rows = input->retracts || ttl_ms,
        .identity = stored_columns(&op->arena, input->row, input->identity, input->identity_count),
        .twins_key = row_codec(&op->arena, (const Type *[]){&BIGINT_TYPE, &BIGINT_TYPE}, 2, false),
        .twins = {.key = &kept->twins_key, .value_size = sizeof(Chain), .removable = true},
    };
    kept->chains = operator_keyed_table(
        op, matcher->heap,
        (KeyedSpec){.type = {.key = &matcher->key, .value_size = sizeof(Chain), .removable = true},
                    .table = root + offsetof(KeptRoot, chains),
                    .ttl_ms = ttl_ms,
                    .release = drop_all,
                    .prune = drop_expired,
                    .owner = kept});
}

const Ref *kept_find(Arena *scratch, KeptRows *kept, const Str *keys, size_t count) {
    Heap *heap = kept->form.heap;
    const Ref *chains = keyed_find(scratch, kept->chains, keys, count);
    for (size_t i = 0; kept->chains->spec.ttl_ms && i < count; i++)
        if (chains[i] && oldest_has_expired(kept, heap_read(heap, chains[i])))
            drop_expired(kept, heap_edit(heap, chains[i], sizeof(Chain)));
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(row_head(kept->form, chain_first(heap, chains[i])));
    return chains;
}

static TableEntries find_twins(const KeptRows *kept, const Intake *intake, const Batch *in) {
    Arena *scratch = intake->scratch;
    const Arrivals *arrivals = intake->arrivals;
    const Str *identities = kept->side->input->identity
                                ? stored_encode(scratch, &kept->identity, in->columns,
                                                (Selection){arrivals->sources, arrivals->count})
                                : arrivals->rows;
    TwinsKey *words = arena_alloc(scratch, arrivals->count * sizeof *words);
    Str *keys = arena_alloc(scratch, arrivals->count * sizeof *keys);
    for (size_t i = 0; i < arrivals->count; i++) {
        words[i] = (TwinsKey){intake->chains.refs[i], hash_bytes(identities[i])};
        keys[i] = (Str){(const char *)&words[i], sizeof *words};
    }
    return table_upsert_in(scratch, kept->form.heap, &kept->twins, &root_of(kept)->twins, keys,
                           arrivals->count);
}

Intake kept_begin(Arena *scratch, KeptRows *kept, const Batch *in, const Arrivals *arrivals) {
    Intake intake = {.scratch = scratch, .arrivals = arrivals};
    intake.chains = keyed_upsert(scratch, kept->chains, arrivals->keys, arrivals->count);
    for (size_t i = 0; i < arrivals->count; i++) {
        if (kept->chains->spec.ttl_ms) drop_expired(kept, intake.chains.values[i]);
        __builtin_prefetch(row_head(kept->form, ((const Chain *)intake.chains.values[i])->last));
    }
    if (kept->side->input->retracts) intake.twins = find_twins(kept, &intake, in);
    return intake;
}

Ref kept_add(KeptRows *kept, const Intake *intake, size_t arrival) {
    RowForm form = kept->form;
    Str columns = intake->arrivals->rows[arrival];
    size_t size = form.head_size + columns.size;
    Ref row = kept->frees_rows ? heap_alloc(form.heap, size)
                               : log_append(form.heap, &root_of(kept)->lasting, size);
    JoinRow *head = chain_append(form, (Chain *)intake->chains.values[arrival], row, columns);
    form.heap->entries++;
    if (!kept->frees_rows) return row;
    head->time = kept->chains->now_ms;
    keyed_renew(kept->chains, intake->chains.values[arrival]);
    if (!kept->side->input->retracts) return row;
    Chain *twins = (Chain *)intake->twins.values[arrival];
    head->twins = intake->twins.refs[arrival];
    head->next_twin = 0;
    *(twins->last ? &row_edit(form, twins->last)->next_twin : &twins->first) = row;
    twins->last = row;
    return row;
}

/* Twins differ where a change overtakes another, or a column is computed anew each time. The one
 * that is meant is then the one with the same columns, or else the oldest. */
Ref kept_take(KeptRows *kept, Intake *intake, size_t arrival) {
    RowForm form = kept->form;
    Chain *twins = (Chain *)intake->twins.values[arrival];
    Ref previous = 0, row = twins->first;
    if (!row) return 0;
    while (row && !str_equal(columns_of(kept, row), intake->arrivals->rows[arrival])) {
        previous = row;
        row = row_head(form, row)->next_twin;
    }
    if (!row) {
        previous = 0;
        row = twins->first;
    }
    unlink_twin(form, twins, previous, row);
    chain_unlink(form, (Chain *)intake->chains.values[arrival], row);
    LIST_PUSH(intake->scratch, &intake->taken, row);
    return row;
}

/* Each once, though it may have been found many times. Marks them, so they must be removed. */
static RefList empty_entries(const Intake *intake, TableEntries entries) {
    RefList empty = {0};
    for (size_t i = 0; entries.values && i < intake->arrivals->count; i++) {
        Chain *chain = (Chain *)entries.values[i];
        if (chain->last) continue;
        chain->last = entries.refs[i];
        LIST_PUSH(intake->scratch, &empty, entries.refs[i]);
    }
    return empty;
}

void kept_end(KeptRows *kept, const Intake *intake) {
    for (size_t i = 0; i < intake->taken.count; i++) free_row(kept, intake->taken.items[i]);
    RefList twins = empty_entries(intake, intake->twins);
    for (size_t i = 0; i < twins.count; i++)
        table_remove(kept->form.heap, &kept->twins, &root_of(kept)->twins, twins.items[i]);
    RefList chains = empty_entries(intake, intake->chains);
    for (size_t i = 0; i < chains.count; i++) keyed_remove(kept->chains, chains.items[i]);
}

static bool release_chain(void *owner, Ref entry) {
    KeptRows *kept = owner;
    RowForm form = kept->form;
    if (kept->frees_rows) {
        drop_all(kept, heap_edit(form.heap, entry, sizeof(Chain)));
    } else {
        FOR_EACH_IN_CHAIN(row, form, chain_first(form.heap, entry)) form.heap->entries--;
    }
    return true;
}

/* Rows that share a log cannot be freed one by one, so those that stay move to a new one. */
static void renew_log(KeptRows *kept) {
    RowForm form = kept->form;
    KeptRoot *root = root_of(kept);
    Log old = root->lasting;
    root->lasting = (Log){0};
    Arena arena = {0};
    RefList chains = table_list(&arena, form.heap, &kept->chains->type, &root->chains);
    for (size_t i = 0; i < chains.count; i++) {
        Chain moved = {0};
        FOR_EACH_IN_CHAIN(row, form, chain_first(form.heap, chains.items[i])) {
            Str columns = columns_of(kept, row);
            Ref copy = log_append(form.heap, &root->lasting, form.head_size + columns.size);
            JoinRow *head = chain_append(form, &moved, copy, columns);
            if (form.counts_partners) head->partners = row_head(form, row)->partners;
        }
        *HEAP_EDIT(Chain, form.heap, chains.items[i]) = moved;
    }
    log_clear(form.heap, &old);
    arena_free(&arena);
}

void kept_cut(KeptRows *kept, const KeyCut *cut) {
    cut_table(cut, kept->form.heap, &kept->chains->type, &root_of(kept)->chains, release_chain,
              kept);
    if (!kept->frees_rows) renew_log(kept);
}
