#include "runtime/shards/shards.h"

#include "base/clock.h"
#include "plan/spread.h"
#include "runtime/shards/round.h"
#include "runtime/shards/shard_states.h"
#include "state/state.h"

enum {
    /* Waking the workers costs little beside a round of this size, which comes at least this soon.
     */
    ROUND_ROWS = 32768,
    ROUND_BYTES = 8 << 20,
    ROUND_WAIT_MS = 5,
    /* With two workers, decoding keeps the second busy. */
    FEWEST_WORKERS = 3,
    /* Each shard begins as a copy of the whole state. Together they take at most this, and a
     * quarter of the memory budget. */
    MOST_COPIED_BYTES = 256 << 20,
};

typedef struct {
    Operator base;
    const PlanNode *node;
    KeyShard share;
    size_t depth, wanted_depth; /* Beyond that of the share. */
    size_t cut_bytes;
    bool needs_one_order; /* Then it has shards only if an edited query has inherited them. */
    Instance *instances[1 << SHARDS_MAX_LOCAL_DEPTH];
    Dealer *dealers; /* One per input. */
    bool *ended;     /* Likewise: the instances have been told, or will be in the next round. */

    Arena round;
    Events events;
    size_t waiting_rows;
    int64_t round_due_ms;
} Shards;

static size_t count_of(const Shards *shards) {
    return (size_t)1 << shards->depth;
}

static KeyShard shard_of(const Shards *shards, size_t depth, size_t place) {
    return shard_at_depth(shards->share, shards->share.depth + depth, place);
}

static const char *name_of(Shards *shards, KeyShard shard) {
    return shard_state_name(&shards->base.arena, shards->node->state_name, shard);
}

/* Rows that leave by a side way go from the shard's own thread, so that must be the job's. */
static bool may_use_crew(const Shards *shards) {
    return shards->base.context.outside->workers > 1 && !shards->needs_one_order &&
           !shards->base.diversions && !shards->base.needs_every_watermark;
}

static Status open_instance(Shards *shards, KeyShard shard, size_t place, Error *err) {
    OperatorContext context = shards->base.context;
    context.state_name = name_of(shards, shard);
    Operator *op;
    TRY(shards->node->kind->open(shards->node, &context, &op, err));
    Instance *instance = shards->instances[place] = ARENA_NEW(&shards->base.arena, Instance);
    instance->place = place;
    instance->op = op;
    instance->outlet = outlet_open(&shards->base);
    operator_connect(op, &instance->outlet->base, 0);
    return OK;
}

static void cut_instance(Shards *shards, size_t depth, size_t place) {
    KeyCut cut = {shard_of(shards, depth, place), shards->dealers[0].key_count};
    operator_cut(shards->instances[place]->op, &cut);
}

/* Brings a new instance to where the others are. */
static Status catch_up(Shards *shards, Operator *op, const Operator *model, Error *err) {
    for (size_t input = 0; input < op->context.input_count; input++) {
        TRY(operator_watermark(op, input, model->watermark, err));
        if (shards->ended[input]) TRY(operator_end(op, input, err));
    }
    return OK;
}

static Status halve(Shards *shards, Error *err) {
    StateStore *store = shards->base.context.state;
    size_t depth = shards->depth + 1;
    for (size_t place = count_of(shards); place-- > 0;) {
        Instance *first = shards->instances[place];
        shards->instances[place] = NULL;
        shards->instances[first->place = 2 * place] = first;
        const char *whole = first->op->context.state_name;
        first->op->context.state_name = name_of(shards, shard_of(shards, depth, 2 * place));
        KeyShard second = shard_of(shards, depth, 2 * place + 1);
        state_copy(store, whole, name_of(shards, second));
        state_rename(store, whole, first->op->context.state_name);
        TRY(open_instance(shards, second, 2 * place + 1, err));
        cut_instance(shards, depth, 2 * place);
        cut_instance(shards, depth, 2 * place + 1);
        TRY(catch_up(shards, shards->instances[2 * place + 1]->op, first->op, err));
    }
    shards->depth = depth;
    return OK;
}

static void set_alarm(Shards *shards) {
    Operator *op = &shards->base;
    op->alarm_ms = shards->events.count ? shards->round_due_ms : NO_ALARM;
    for (size_t i = 0; i < count_of(shards); i++)
        op->alarm_ms = MIN(op->alarm_ms, operator_next_tick_ms(shards->instances[i]->op));
}

static bool works_in_rounds(const Shards *shards) {
    return shards->depth && may_use_crew(shards);
}

static Status run_round(Shards *shards, Error *err) {
    Operator *op = &shards->base;
    for (size_t i = 0; i < count_of(shards); i++)
        shards->instances[i]->op->diversions = op->diversions;
    bool is_worth_waking = works_in_rounds(shards) && shards->events.count;
    Status status = round_run(is_worth_waking ? op->context.outside->crew : NULL, shards->instances,
                              count_of(shards), &shards->events, err);
    arena_reset(&shards->round);
    shards->events = (Events){0};
    shards->waiting_rows = 0;
    TRY(status);
    set_alarm(shards);
    int64_t watermark = shards->instances[0]->outlet->base.watermark;
    return watermark == WATERMARK_END ? OK : operator_send_watermark(op, watermark, err);
}

static Status cut_if_grown(Shards *shards, Error *err) {
    const StateStore *store = shards->base.context.state;
    if (shards->depth >= shards->wanted_depth || !may_use_crew(shards) ||
        state_store_is_frozen(store))
        return OK;
    OperatorFigures figures = {0};
    operator_measure(&shards->base, &figures);
    if (figures.state_bytes < shards->cut_bytes) return OK;
    size_t room = MIN((size_t)MOST_COPIED_BYTES, state_store_limit_bytes(store) / 4);
    while (shards->wanted_depth > shards->depth &&
           figures.state_bytes << (shards->wanted_depth - shards->depth) > room)
        shards->wanted_depth--;
    TRY(run_round(shards, err));
    while (shards->depth < shards->wanted_depth) TRY(halve(shards, err));
    return OK;
}

static void add_event(Shards *shards, Event event) {
    if (!shards->events.count && works_in_rounds(shards)) {
        shards->round_due_ms = clock_wall_ms() + ROUND_WAIT_MS;
        shards->base.alarm_ms = MIN(shards->base.alarm_ms, shards->round_due_ms);
    }
    LIST_PUSH(&shards->round, &shards->events, event);
}

/* A join keeps no rows for an input that has ended. */
static void add_ends(Shards *shards) {
    for (size_t input = 0; input < shards->base.context.input_count; input++) {
        if (!shards->base.inputs[input].ended || shards->ended[input]) continue;
        shards->ended[input] = true;
        add_event(shards, (Event){.kind = EVENT_END, .input = input});
    }
}

/* Hands each stretch of rows to its shard, so that the output follows the order of the input. */
static Status push_in_order(Shards *shards, size_t input, const Batch *in, Error *err) {
    Arena *scratch = &shards->base.scratch;
    size_t depth = shards->share.depth + shards->depth;
    const uint16_t *groups;
    TRY(dealer_groups(&shards->dealers[input], in, scratch, &groups, err));
    TRY(run_round(shards, err));
    for (size_t start = 0, end = 0; start < in->rows; start = end) {
        size_t shard = shard_of_group(groups[start], depth);
        while (end < in->rows && shard_of_group(groups[end], depth) == shard) end++;
        Instance *instance = shards->instances[shard % count_of(shards)];
        arena_reset(&instance->scratch);
        Selection rows = selection_of_range(&instance->scratch, start, end - start);
        Batch stretch = batch_take(&instance->scratch, in, NULL, rows);
        TRY(operator_push(instance->op, input, &stretch, err));
    }
    set_alarm(shards);
    return OK;
}

static Status shards_push(Operator *op, size_t input, const Batch *in, Error *err) {
    Shards *shards = (Shards *)op;
    TRY(cut_if_grown(shards, err));
    add_ends(shards);
    if (shards->depth && shards->needs_one_order) return push_in_order(shards, input, in, err);
    Event event = {.input = input, .batch = *in};
    if (shards->depth) {
        Selection *dealt;
        TRY(dealer_deal(&shards->dealers[input], in, shards->share.depth + shards->depth,
                        &shards->round, &dealt, err));
        event.dealt = dealt + shard_of(shards, shards->depth, 0).index;
    }
    bool waits = works_in_rounds(shards);
    if (waits) event.batch = batch_copy(&shards->round, in);
    add_event(shards, event);
    shards->waiting_rows += in->rows;
    if (waits && shards->waiting_rows < ROUND_ROWS &&
        arena_used_bytes(&shards->round) < ROUND_BYTES)
        return OK;
    return run_round(shards, err);
}

static Status shards_advance(Operator *op, Error *err) {
    Shards *shards = (Shards *)op;
    add_event(shards, (Event){.kind = EVENT_WATERMARK, .watermark = op->watermark});
    return works_in_rounds(shards) ? OK : run_round(shards, err);
}

static Status shards_alarm(Operator *op, int64_t now_ms, Error *err) {
    Shards *shards = (Shards *)op;
    TRY(run_round(shards, err));
    for (size_t i = 0; i < count_of(shards); i++)
        TRY(operator_tick(shards->instances[i]->op, now_ms, err));
    set_alarm(shards);
    return OK;
}

static Status shards_finish(Operator *op, Error *err) {
    add_ends((Shards *)op);
    return run_round((Shards *)op, err);
}

static void shards_measure(Operator *op, OperatorFigures *sum) {
    const Shards *shards = (Shards *)op;
    OperatorFigures own = *sum;
    for (size_t i = 0; i < count_of(shards); i++) operator_measure(shards->instances[i]->op, sum);
    sum->rows_in = own.rows_in;
    sum->rows_out = own.rows_out;
    sum->busy_ns = own.busy_ns;
}

/* Leaves the first shard to report the late rows of all, under the operator's own name. */
static void gather_late_rows(Shards *shards) {
    if (!shards->instances[0]) return;
    Operator *first = shards->instances[0]->op;
    for (size_t i = 1; i < COUNT_OF(shards->instances); i++) {
        if (!shards->instances[i]) continue;
        first->late_rows += shards->instances[i]->op->late_rows;
        shards->instances[i]->op->late_rows = 0;
    }
    if (first->late_rows) first->context.state_name = name_of(shards, shards->share);
}

static void shards_close(Operator *op) {
    Shards *shards = (Shards *)op;
    gather_late_rows(shards);
    for (size_t i = 0; i < COUNT_OF(shards->instances); i++) {
        Instance *instance = shards->instances[i];
        if (!instance) continue;
        operator_free(instance->op);
        operator_free(&instance->outlet->base);
        arena_free(&instance->scratch);
    }
    arena_free(&shards->round);
}

static const OperatorType SHARDS_TYPE = {.push = shards_push,
                                         .advance = shards_advance,
                                         .alarm = shards_alarm,
                                         .finish = shards_finish,
                                         .measure = shards_measure,
                                         .close = shards_close};

Status shards_settle(Operator *op, Error *err) {
    if (op->type != &SHARDS_TYPE || op->satisfied) return OK;
    return run_round((Shards *)op, err);
}

static size_t depth_for(size_t workers) {
    if (workers < FEWEST_WORKERS) return 0;
    size_t depth = 1;
    while (depth < SHARDS_MAX_LOCAL_DEPTH && (size_t)2 << depth <= workers) depth++;
    return depth;
}

static Status open_instances(Shards *shards, size_t stored_depth, Error *err) {
    KeyShard share = shards->share;
    if (stored_depth < share.depth)
        state_rename(shards->base.context.state,
                     name_of(shards, shard_at_depth(share, stored_depth, 0)),
                     name_of(shards, share));
    shards->depth = MAX(stored_depth, share.depth) - share.depth;
    for (size_t i = 0; i < count_of(shards); i++)
        TRY(open_instance(shards, shard_of(shards, shards->depth, i), i, err));
    if (stored_depth < share.depth) cut_instance(shards, 0, 0);
    const Operator *model = shards->instances[0]->op;
    shards->base.lateness_grain_ms = model->lateness_grain_ms;
    shards->base.needs_every_watermark = model->needs_every_watermark;
    set_alarm(shards);
    return OK;
}

Status shards_open(const JobPlan *plan, const PlanNode *node, KeyShard share,
                   const OperatorContext *context, Operator **out, Error *err) {
    size_t stored_depth = shard_states_find(context->state, node->state_name, share);
    bool needs_one_order = plan_needs_one_order(plan, node);
    size_t wanted_depth = needs_one_order ? 0 : depth_for(context->outside->workers);
    if (!share.depth && !stored_depth && !wanted_depth)
        return node->kind->open(node, context, out, err);
    Shards *shards = operator_new(&SHARDS_TYPE, sizeof *shards, context);
    Arena *arena = &shards->base.arena;
    shards->base.sends_own_watermarks = true;
    shards->node = node;
    shards->share = share;
    shards->wanted_depth = wanted_depth;
    shards->needs_one_order = needs_one_order;
    shards->cut_bytes = (size_t)plan->settings->shard_bytes;
    shards->ended = ARENA_ARRAY(arena, bool, node->input_count);
    shards->dealers = ARENA_ARRAY(arena, Dealer, node->input_count);
    for (size_t i = 0; i < node->input_count; i++)
        shards->dealers[i] = dealer_make(arena, plan_shard_keys(arena, node, i));
    Status status = open_instances(shards, stored_depth, err);
    if (status == OK) {
        *out = &shards->base;
    } else {
        operator_free(&shards->base);
    }
    return status;
}
