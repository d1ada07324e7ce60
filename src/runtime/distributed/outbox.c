/* outbox.c: the sending ends of a shard's shuffles. */
#include "operator/window/combiner.h"
#include "runtime/distributed/shuffle.h"

/* Frames wait for each receiver until they make a record worth sending. */
enum { HELD_BYTES = 1 << 20, LEAST_RECORD_BYTES = 8 << 10 };

typedef struct {
    Operator base;
    Outbox *outbox;
    const Shuffle *shuffle;
    Operator *combiner; /* Before it; or NULL. */
    Dealer dealer;
    int64_t vouched;
    Progress *told; /* By receiver. */
} Sender;

struct Outbox {
    Link *link;
    Arena arena;
    LIST(Sender *) senders;
    Buffer *held; /* By receiver. */
    size_t record_bytes;
};

static Status send_held(Outbox *outbox, size_t receiver, Error *err) {
    Link *link = outbox->link;
    const uint64_t key[] = {TOPIC_FORMAT_VERSION, link->shard.index};
    for (Str rest = buffer_view(&outbox->held[receiver]); rest.size;) {
        Str piece = {rest.data, MIN(rest.size, link->site->piece_bytes)};
        TRY(link_send(link, TOPIC_SHUFFLE, receiver, (Str){(const char *)key, sizeof key}, piece,
                      err));
        rest = str_from(rest, piece.size);
    }
    outbox->held[receiver].size = 0;
    return OK;
}

/* packed_end_string ends it. */
static size_t begin_frame(const Sender *sender, FrameLoad kind, Buffer *out) {
    size_t start = packed_begin_string(out);
    buffer_put_int(out, (int64_t)sender->shuffle->id);
    buffer_put_int(out, kind);
    return start;
}

static bool is_combining(const Sender *sender) {
    return sender->combiner && combiner_holds_rows(sender->combiner);
}

static Progress progress_of(const Sender *sender) {
    return (Progress){sender->base.watermark, sender->vouched,
                      sender->base.idle && !is_combining(sender)};
}

static bool knows_progress(const Sender *sender, size_t receiver) {
    Progress now = progress_of(sender), told = sender->told[receiver];
    return now.watermark == told.watermark && now.vouched == told.vouched && now.idle == told.idle;
}

static void tell_progress(Sender *sender, size_t receiver) {
    if (knows_progress(sender, receiver)) return;
    Buffer *out = &sender->outbox->held[receiver];
    size_t start = begin_frame(sender, CARRIES_PROGRESS, out);
    progress_write(out, sender->told[receiver] = progress_of(sender));
    packed_end_string(out, start);
}

static Status send_rows(Sender *sender, const Batch *in, Selection rows, size_t receiver,
                        Error *err) {
    if (!rows.count) return OK;
    tell_progress(sender, receiver);
    Outbox *outbox = sender->outbox;
    Buffer *out = &outbox->held[receiver];
    const Shuffle *shuffle = sender->shuffle;
    bool is_partial = in->column_count > shuffle->from->type->field_count;
    size_t start = begin_frame(sender, is_partial ? CARRIES_PARTIALS : CARRIES_ROWS, out);
    batch_pack(&sender->base.scratch, in, is_partial ? &shuffle->partials : &shuffle->rows, rows,
               out);
    packed_end_string(out, start);
    return out->size >= outbox->record_bytes ? send_held(outbox, receiver, err) : OK;
}

static Status sender_push(Operator *op, size_t input, const Batch *in, Error *err) {
    (void)input;
    Sender *sender = (Sender *)op;
    if (!sender->shuffle->keys.count)
        return send_rows(sender, in, selection_of_range(&op->scratch, 0, in->rows), 0, err);
    const Layout *layout = sender->outbox->link->site->layout;
    Selection *shares = NULL;
    TRY(dealer_deal(&sender->dealer, in, layout->shard_depth, &op->scratch, &shares, err));
    for (size_t i = 0; i < layout->shard_count; i++) TRY(send_rows(sender, in, shares[i], i, err));
    return OK;
}

static Sender *open_sender(Outbox *outbox, const Shuffle *shuffle, const Pipeline *pipeline) {
    static const OperatorType type = {.push = sender_push};
    Sender *sender = operator_new(&type, sizeof *sender, &(OperatorContext){.input_count = 1});
    Arena *arena = &sender->base.arena;
    sender->outbox = outbox;
    sender->shuffle = shuffle;
    sender->vouched = WATERMARK_END;
    if (shuffle->keys.count) sender->dealer = dealer_make(arena, shuffle->keys);
    /* No sender is both ended and idle, so each receiver is told afresh. */
    size_t count = outbox->link->shard.count;
    sender->told = ARENA_ARRAY(arena, Progress, count);
    for (size_t i = 0; i < count; i++)
        sender->told[i] = (Progress){WATERMARK_END, WATERMARK_NONE, true};

    Operator *from = pipeline->operators[shuffle->from->index];
    OperatorLink *link = from->outputs.items;
    while (link->op != pipeline->operators[shuffle->to->index] || link->input != shuffle->input)
        link++;
    if (shuffle->partials.row) {
        sender->combiner = combiner_open(&shuffle->to->window_aggregate, &link->op->context);
        operator_connect(sender->combiner, &sender->base, 0);
    }
    *link = (OperatorLink){sender->combiner ? sender->combiner : &sender->base, 0};
    return sender;
}

Outbox *outbox_open(Link *link, const Pipeline *pipeline) {
    Outbox *outbox = NEW(Outbox);
    outbox->link = link;
    outbox->held = ARENA_ARRAY(&outbox->arena, Buffer, link->shard.count);
    outbox->record_bytes =
        MIN(MAX(HELD_BYTES / link->shard.count, LEAST_RECORD_BYTES), link->site->piece_bytes / 2);
    const Stages *stages = &link->site->layout->stages;
    for (size_t i = 0; i < stages->shuffles.count; i++)
        LIST_PUSH(&outbox->arena, &outbox->senders,
                  open_sender(outbox, &stages->shuffles.items[i], pipeline));
    return outbox;
}

void outbox_close(Outbox *outbox) {
    if (!outbox) return;
    for (size_t i = 0; i < outbox->senders.count; i++) {
        operator_free(outbox->senders.items[i]->combiner);
        operator_free(&outbox->senders.items[i]->base);
    }
    for (size_t i = 0; i < outbox->link->shard.count; i++) buffer_free(&outbox->held[i]);
    arena_free(&outbox->arena);
    free(outbox);
}

void outbox_vouch(Outbox *outbox, size_t shuffle, int64_t watermark) {
    outbox->senders.items[shuffle]->vouched = watermark;
}

bool outbox_has_news(const Outbox *outbox) {
    for (size_t i = 0; i < outbox->senders.count; i++)
        if (is_combining(outbox->senders.items[i])) return true;
    for (size_t receiver = 0; receiver < outbox->link->shard.count; receiver++) {
        if (outbox->held[receiver].size) return true;
        for (size_t i = 0; i < outbox->senders.count; i++)
            if (!knows_progress(outbox->senders.items[i], receiver)) return true;
    }
    return false;
}

Status outbox_flush(Outbox *outbox, Error *err) {
    for (size_t i = 0; i < outbox->senders.count; i++)
        if (is_combining(outbox->senders.items[i]))
            TRY(combiner_flush(outbox->senders.items[i]->combiner, err));
    for (size_t receiver = 0; receiver < outbox->link->shard.count; receiver++) {
        for (size_t i = 0; i < outbox->senders.count; i++)
            tell_progress(outbox->senders.items[i], receiver);
        TRY(send_held(outbox, receiver, err));
    }
    return OK;
}
