/* regular.c: the join without any bound in time. */
#include "operator/join/kept_rows.h"

typedef struct {
    KeptRoot sides[SIDES];
    uint64_t finished;
} RegularRoot;

typedef struct {
    Matcher matcher;
    KeptRows sides[SIDES];
} RegularJoin;

/* A batch from one side. */
typedef struct {
    size_t side;
    Arrivals arrivals;
    const Ref *others;  /* For each arrival, the other side's chain. */
    uint64_t *partners; /* Counters for the arrivals that are not kept. */
    bool keeps_rows;
    Intake intake; /* If it does. */
} Turn;

static bool is_lasting(const RegularJoin *join, size_t side) {
    return !join->sides[side].frees_rows;
}

/* Whether only the first row to come for a key, and the last to go, change anything. */
static bool only_existence_counts(const RegularJoin *join, size_t side) {
    return side == RIGHT && matcher_asks_only_existence(&join->matcher);
}

static ChangeKind output_kind(const RegularJoin *join, size_t side, ChangeKind kind) {
    const Matcher *matcher = &join->matcher;
    bool passes_on = matcher->gives_pairs ? matcher->spec->type == INNER_JOIN : side == LEFT;
    if (passes_on && (kind != CHANGE_UPDATE_BEFORE || matcher->base.context.gives_before))
        return kind;
    return change_retracts(kind) ? CHANGE_DELETE : CHANGE_INSERT;
}

static Ref first_candidate(const RegularJoin *join, const Turn *turn, size_t arrival) {
    return arrival_can_match(&turn->arrivals, arrival)
               ? chain_first(join->matcher.heap, turn->others[arrival])
               : 0;
}

/* Whether any later change can have to do with an arrival. */
static bool is_worth_keeping(const RegularJoin *join, const Turn *turn, size_t arrival) {
    if (!turn->keeps_rows) return false;
    if (join->matcher.sides[turn->side].input->retracts) return true;
    if (!arrival_can_match(&turn->arrivals, arrival)) return false;
    if (!matcher_asks_only_existence(&join->matcher) || !is_lasting(join, RIGHT)) return true;
    return turn->side == RIGHT ? intake_chain_is_empty(&turn->intake, arrival)
                               : !first_candidate(join, turn, arrival);
}

static Status add_row(RegularJoin *join, Turn *turn, size_t arrival, ChangeKind kind, Error *err) {
    Matcher *matcher = &join->matcher;
    size_t side = turn->side;
    KeptRows *kept = &join->sides[side];
    RowForm others = join->sides[!side].form;
    Ref first = first_candidate(join, turn, arrival);
    if (only_existence_counts(join, side) && !intake_chain_is_empty(&turn->intake, arrival))
        first = 0;
    if (kind == CHANGE_UPDATE_AFTER && kept->side->input->upserts &&
        kept_take(kept, &turn->intake, arrival)) {
        others.counts_partners = false; /* It has the partners of the row that it replaces. */
    } else {
        kind = output_kind(join, side, kind);
    }
    bool keeps = is_worth_keeping(join, turn, arrival);
    Party own = keeps ? row_party(kept->form, kept_add(kept, &turn->intake, arrival))
                      : (Party){turn->arrivals.rows[arrival].data, &turn->partners[arrival]};
    TRY(chain_offer(matcher, side, own, others, first, kind, err));
    return keeps && !matcher->revises ? OK : matcher_verdict(matcher, side, own, kind, err);
}

/* What is taken back is the row as it was given, with the verdict that it had. */
static Status retract_row(RegularJoin *join, Turn *turn, size_t arrival, ChangeKind kind,
                          Error *err) {
    size_t side = turn->side;
    KeptRows *kept = &join->sides[side];
    Ref row = kept_take(kept, &turn->intake, arrival);
    if (!row) return OK;
    Party own = row_party(kept->form, row);
    kind = output_kind(join, side, kind);
    bool affects_others = only_existence_counts(join, side)
                              ? intake_chain_is_empty(&turn->intake, arrival)
                              : join->matcher.gives_pairs || side == RIGHT;
    if (affects_others)
        TRY(chain_offer(&join->matcher, side, (Party){own.row, NULL}, join->sides[!side].form,
                        first_candidate(join, turn, arrival), kind, err));
    return matcher_verdict(&join->matcher, side, own, kind, err);
}

static Status regular_push(Operator *op, size_t side, const Batch *in, Error *err) {
    RegularJoin *join = (RegularJoin *)op;
    KeptRows *kept = &join->sides[side];
    Turn turn = {.side = side};
    const Arrivals *arrivals = &turn.arrivals;
    TRY(matcher_read(&join->matcher, side, in, &turn.arrivals, err));
    turn.others = kept_find(&op->scratch, &join->sides[!side], arrivals->keys, arrivals->count);
    turn.partners = ARENA_ARRAY(&op->scratch, uint64_t, arrivals->count);
    turn.keeps_rows = !op->inputs[!side].ended || kept->side->input->retracts ||
                      only_existence_counts(join, side);
    if (turn.keeps_rows) turn.intake = kept_begin(&op->scratch, kept, in, arrivals);
    for (size_t i = 0; i < arrivals->count; i++) {
        ChangeKind kind = batch_change(in, arrivals->sources[i]);
        TRY(change_retracts(kind) ? retract_row(join, &turn, i, kind, err)
                                  : add_row(join, &turn, i, kind, err));
    }
    TRY(matcher_flush(&join->matcher, err));
    if (turn.keeps_rows) kept_end(kept, &turn.intake);
    return OK;
}

static Status judge_side(RegularJoin *join, size_t side, Error *err) {
    Matcher *matcher = &join->matcher;
    const KeptRows *kept = &join->sides[side];
    const Table *table = &HEAP_READ(KeptRoot, matcher->heap, kept->root)->chains;
    for (size_t part = 0; part < table_part_count(table); part++) {
        RefList chains = {0};
        arena_reset(&matcher->base.scratch);
        table_list_part(&matcher->base.scratch, matcher->heap, table, part, &chains);
        for (size_t i = 0; i < chains.count; i++)
            TRY(chain_judge(matcher, side, kept->form, chain_first(matcher->heap, chains.items[i]),
                            err));
    }
    return matcher_flush(matcher, err);
}

static Status regular_finish(Operator *op, Error *err) {
    RegularJoin *join = (RegularJoin *)op;
    RegularRoot *root = HEAP_EDIT(RegularRoot, join->matcher.heap, HEAP_ROOT);
    if (join->matcher.revises || root->finished) return OK;
    root->finished = true;
    for (size_t side = 0; side < SIDES; side++)
        if (join->sides[side].form.counts_partners) TRY(judge_side(join, side, err));
    return OK;
}

static void regular_cut(Operator *op, const KeyCut *cut) {
    for (size_t side = 0; side < SIDES; side++) kept_cut(&((RegularJoin *)op)->sides[side], cut);
}

static const char *describe_form(Operator *op, const JoinInput *input, int64_t ttl_ms) {
    return arena_printf(&op->arena, "%s%s", input->retracts ? "retractable rows" : "rows",
                        ttl_ms ? " with a TTL" : "");
}

Status regular_join_open(const JoinSpec *spec, const OperatorContext *context, Operator **out,
                         Error *err) {
    static const OperatorType type = {
        .push = regular_push, .finish = regular_finish, .close = matcher_close, .cut = regular_cut};
    RegularJoin *join = matcher_new(&type, sizeof *join, spec, context);
    Operator *op = &join->matcher.base;
    const char *form =
        arena_printf(&op->arena, "%s, and %s",
                     describe_form(op, &spec->inputs[LEFT], context->state_ttl_ms[LEFT]),
                     describe_form(op, &spec->inputs[RIGHT], context->state_ttl_ms[RIGHT]));
    TRY(matcher_claim_state(&join->matcher, form, err));
    join->matcher.revises = !spec->only_final_rows;
    for (size_t side = 0; side < SIDES; side++)
        kept_init(&join->sides[side], &join->matcher, side, HEAP_ROOT + side * sizeof(KeptRoot));
    *out = op;
    return OK;
}
