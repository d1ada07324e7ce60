/* inbox.c: the receiving ends of a shard's shuffles. */
#include "base/clock.h"
#include "runtime/distributed/shuffle.h"

/* Of each turn. Shuffled rows go before new ones, so that a slow sink slows the sources. */
enum { MOST_FETCHES = 16 };

typedef struct {
    const Shuffle *shuffle;
    Operator *head;
    Progress *senders;
    CombinedWatermark heard;
    bool ended;
} Receiver;

struct Inbox {
    Link *link;
    Arena arena, scratch;
    LIST(Receiver) receivers;
    Buffer *partial; /* By sender: the start of a frame whose end has yet to come. */
    uint64_t dropped_frames;
};

static Partition *position_of(const Inbox *inbox) {
    return &inbox->link->feeds[TOPIC_SHUFFLE].at;
}

Inbox *inbox_open(Link *link, const Pipeline *pipeline) {
    Inbox *inbox = NEW(Inbox);
    inbox->link = link;
    size_t count = link->shard.count;
    inbox->partial = ARENA_ARRAY(&inbox->arena, Buffer, count);
    const Stages *stages = &link->site->layout->stages;
    for (size_t i = 0; i < stages->shuffles.count; i++) {
        Receiver receiver = {
            .shuffle = &stages->shuffles.items[i],
            .head = union_open(&(OperatorContext){.input_count = 1}),
            .senders = ARENA_ARRAY(&inbox->arena, Progress, count),
        };
        for (size_t k = 0; k < count; k++) receiver.senders[k] = PROGRESS_AT_START;
        operator_connect(receiver.head, pipeline->operators[receiver.shuffle->to->index],
                         receiver.shuffle->input);
        LIST_PUSH(&inbox->arena, &inbox->receivers, receiver);
    }
    return inbox;
}

void inbox_close(Inbox *inbox) {
    if (!inbox) return;
    for (size_t i = 0; i < inbox->receivers.count; i++)
        operator_free(inbox->receivers.items[i].head);
    for (size_t i = 0; i < inbox->link->shard.count; i++) buffer_free(&inbox->partial[i]);
    arena_free(&inbox->scratch);
    arena_free(&inbox->arena);
    free(inbox);
}

static Receiver *find_receiver(const Inbox *inbox, int64_t id) {
    for (size_t i = 0; i < inbox->receivers.count; i++)
        if (inbox->receivers.items[i].shuffle->id == (uint64_t)id)
            return &inbox->receivers.items[i];
    return NULL;
}

void inbox_save(const Inbox *inbox, Buffer *out) {
    size_t count = inbox->link->shard.count;
    buffer_put_int(out, position_of(inbox)->next);
    for (size_t i = 0; i < count; i++) buffer_put_str(out, buffer_view(&inbox->partial[i]));
    for (size_t i = 0; i < inbox->receivers.count; i++) {
        const Receiver *receiver = &inbox->receivers.items[i];
        buffer_put_int(out, (int64_t)receiver->shuffle->id);
        for (size_t k = 0; k < count; k++) progress_write(out, receiver->senders[k]);
    }
}

Status inbox_restore(Inbox *inbox, Str saved, Error *err) {
    size_t count = inbox->link->shard.count;
    Reader reader = {.rest = saved};
    position_of(inbox)->next = reader_int(&reader);
    for (size_t i = 0; i < count; i++) buffer_add(&inbox->partial[i], reader_str(&reader));
    while (reader.rest.size && !reader.damaged) {
        Receiver *receiver = find_receiver(inbox, reader_int(&reader));
        for (size_t k = 0; k < count; k++) {
            Progress progress = progress_read(&reader);
            if (receiver) receiver->senders[k] = progress;
        }
    }
    if (!saved.size || (!reader.damaged && position_of(inbox)->next >= 0)) return OK;
    return error_set(err, ERR_DATA, NO_SPAN, "the stored position in topic %s is damaged",
                     position_of(inbox)->topic);
}

static Status follow_senders(const Inbox *inbox, Receiver *receiver, Error *err) {
    if (receiver->ended) return OK;
    int64_t vouched = WATERMARK_END;
    receiver->heard = COMBINED_WATERMARK_START;
    for (size_t i = 0; i < inbox->link->shard.count; i++) {
        const Progress *sender = &receiver->senders[i];
        watermark_combine(&receiver->heard, sender->watermark, sender->idle);
        if (sender->watermark != WATERMARK_END) vouched = MIN(vouched, sender->vouched);
    }
    int64_t heard = combined_watermark(&receiver->heard);
    receiver->ended = heard == WATERMARK_END;
    if (receiver->ended) return operator_end(receiver->head, 0, err);
    bool idle = combined_is_idle(&receiver->heard) && vouched >= heard;
    if (!idle) TRY(operator_idle(receiver->head, 0, false, err));
    TRY(operator_watermark(receiver->head, 0, MIN(heard, vouched), err));
    return operator_idle(receiver->head, 0, idle, err);
}

Status inbox_start(Inbox *inbox, Error *err) {
    if (!inbox->receivers.count) return OK;
    TRY(link_read_ends(inbox->link, TOPIC_SHUFFLE, err));
    const Partition *at = position_of(inbox);
    if (at->next < at->first || at->next > at->end) {
        error_describe(err, ERR_IO, NO_SPAN,
                       "topic %s partition %d no longer has offset %lld, so rows on their way to "
                       "this shard are lost",
                       at->topic, at->id, (long long)at->next);
        error_hint(err,
                   "only weir may trim or delete that topic; start over after `weir state delete`");
        return ERR_IO;
    }
    fetcher_start(inbox->link->fetcher, &inbox->link->feeds[TOPIC_SHUFFLE]);
    for (size_t i = 0; i < inbox->receivers.count; i++)
        TRY(follow_senders(inbox, &inbox->receivers.items[i], err));
    return OK;
}

static Status fail_foreign(const Inbox *inbox, Error *err) {
    const Partition *at = position_of(inbox);
    error_describe(err, ERR_DATA, NO_SPAN,
                   "topic %s partition %d has a record at offset %lld that this job did not write",
                   at->topic, at->id, (long long)at->next);
    error_hint(err, "only weir may write to that topic; start over after `weir state delete`");
    return ERR_DATA;
}

/* The job's record has let this edit through. */
static void drop_rows(Inbox *inbox) {
    if (inbox->dropped_frames++) return;
    const Job *job = inbox->link->site->job;
    report_warning(&job->host->reporter,
                   "%s shard %zu drops rows that were on their way under an earlier script",
                   job->title, inbox->link->shard.index);
}

static Status take_rows(Inbox *inbox, const Receiver *receiver, FrameLoad kind, Str bytes,
                        Error *err) {
    const Shuffle *shuffle = receiver->shuffle;
    const PackedForm *form = kind == CARRIES_ROWS ? &shuffle->rows : &shuffle->partials;
    Batch batch;
    arena_reset(&inbox->scratch);
    Unpacking outcome =
        form->row ? batch_unpack(&inbox->scratch, bytes, form, &batch) : NOT_A_BATCH;
    if (outcome == NOT_A_BATCH) return fail_foreign(inbox, err);
    if (outcome == UNPACKED) return operator_push(receiver->head, 0, &batch, err);
    drop_rows(inbox);
    return OK;
}

static Status take_frame(Inbox *inbox, size_t sender, Str frame, Error *err) {
    Reader reader = {.rest = frame};
    Receiver *receiver = find_receiver(inbox, reader_int(&reader));
    int64_t kind = reader_int(&reader);
    Progress progress = kind == CARRIES_PROGRESS ? progress_read(&reader) : PROGRESS_AT_START;
    if (reader.damaged || kind < CARRIES_ROWS || kind > CARRIES_PARTIALS)
        return fail_foreign(inbox, err);
    if (!receiver) {
        if (kind != CARRIES_PROGRESS) drop_rows(inbox);
        return OK;
    }
    if (kind == CARRIES_PROGRESS) {
        /* A sender that is taken over starts from scratch, but an end is for good. */
        if (receiver->senders[sender].watermark != WATERMARK_END)
            receiver->senders[sender] = progress;
        return follow_senders(inbox, receiver, err);
    }
    return take_rows(inbox, receiver, (FrameLoad)kind, reader.rest, err);
}

static Status take_record(Inbox *inbox, Str key, Str value, Error *err) {
    Reader label = {.rest = key};
    TRY(link_read_version(inbox->link, TOPIC_SHUFFLE, &label, err));
    uint64_t sender = (uint64_t)reader_int(&label);
    if (label.damaged || sender >= inbox->link->shard.count || !value.size)
        return fail_foreign(inbox, err);
    Buffer *partial = &inbox->partial[sender];
    if (partial->size) buffer_add(partial, value);
    Str rest = partial->size ? buffer_view(partial) : value;
    for (Reader stream = {.rest = rest};; rest = stream.rest) {
        Str frame = reader_str(&stream);
        if (stream.damaged) break;
        TRY(take_frame(inbox, sender, frame, err));
    }
    if (rest.size == partial->size) return OK;
    Buffer left = {0};
    buffer_add(&left, rest);
    buffer_free(partial);
    *partial = left;
    return OK;
}

Status inbox_turn(Inbox *inbox, int64_t until_ms, bool *had_news, Error *err) {
    *had_news = false;
    for (size_t fetches = 0; inbox->receivers.count && fetches < MOST_FETCHES; fetches++) {
        Fetched fetched;
        TRY(fetcher_next(inbox->link->fetcher, &fetched, err));
        TRY(link_check_event(&fetched, err));
        if (!fetched.feed) break;
        const Records *records = &fetched.records;
        for (size_t i = 0; i < records->count; i++) {
            position_of(inbox)->next = records->offsets[i];
            TRY(take_record(inbox, records->keys[i], records->values[i], err));
            position_of(inbox)->next++;
            *had_news = true;
        }
        if (*had_news && clock_steady_ms() >= until_ms) break;
    }
    return OK;
}

bool inbox_has_taken_rows(const Inbox *inbox) {
    for (size_t i = 0; i < inbox->receivers.count; i++)
        if (inbox->receivers.items[i].head->rows_in) return true;
    return false;
}

bool inbox_has_ended(const Inbox *inbox) {
    for (size_t i = 0; i < inbox->receivers.count; i++)
        if (!inbox->receivers.items[i].ended) return false;
    return true;
}

bool inbox_has_idle_input(const Inbox *inbox) {
    for (size_t i = 0; i < inbox->receivers.count; i++)
        if (inbox->receivers.items[i].head->idle) return true;
    return false;
}

int64_t inbox_heard(const Inbox *inbox, size_t shuffle) {
    return combined_watermark(&inbox->receivers.items[shuffle].heard);
}
