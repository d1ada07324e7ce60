#include "connector/filesystem/read_ahead.h"

enum {
    FIRST_READS_ALONE = 8, /* Less input than this does not repay the start of a thread. */
    FEWEST_PIECES = 2,
    LEAST_LOOK_BACK = 1024,
    FIRST_CREDIT = 8, /* Each piece that is of use adds one, and each other takes one. */
    MOST_CREDIT = 32,
    MOST_DOUBLINGS = 10,
};

static ReadOrder *order_at(ReadAhead *ahead, size_t number) {
    return &ahead->orders[number % ahead->ring_size];
}

static void carry_out(Task *task) {
    const ReadOrder *order = (ReadOrder *)task;
    piece_run(order->piece, order->offset, order->look_back);
}

void read_ahead_offer(ReadAhead *ahead, const Input *input, const Origin *file, int64_t offset,
                      const Decoder *decoder) {
    PieceSpec *spec = &ahead->spec;
    if (ahead->reads_alone++ < (size_t)FIRST_READS_ALONE << ahead->failed_runs) return;
    int64_t size = (int64_t)spec->read_bytes;
    int64_t count = (input_status(input)->st_size - offset) / size;
    ahead->ring_size = lanes_wanted(spec->context);
    spec->fd = input_plain_fd(input);
    if (!decoder || !ahead->ring_size || count < FEWEST_PIECES || spec->fd < 0 ||
        spec->format->format->record_unit)
        return;
    spec->file = file;
    decoder_layout(decoder, &spec->layout);
    ahead->next_offset = offset;
    ahead->end_offset = offset + count * size;
    ahead->credit = FIRST_CREDIT;
    ahead->is_running = true;
}

/* Waits until half the ring is free, so that workers that are ahead are woken less often. */
static void submit(ReadAhead *ahead) {
    const ConnectorContext *context = ahead->spec.context;
    if (ahead->submitted - ahead->released > ahead->ring_size / 2) return;
    Task *tasks[MOST_LANES];
    size_t count = 0;
    while (ahead->submitted - ahead->released < ahead->ring_size &&
           ahead->next_offset < ahead->end_offset) {
        ReadOrder *order = order_at(ahead, ahead->submitted++);
        if (!order->piece)
            *order = (ReadOrder){{.run = carry_out}, .piece = piece_new(&ahead->spec)};
        order->offset = ahead->next_offset;
        order->look_back = MAX(ahead->look_back, LEAST_LOOK_BACK);
        ahead->next_offset += (int64_t)ahead->spec.read_bytes;
        tasks[count++] = &order->task;
    }
    crew_submit(context->crew, tasks, count);
}

static void release(ReadAhead *ahead) {
    Piece *piece = order_at(ahead, ahead->released++)->piece;
    bool was_of_use = piece->was_followed && (piece->is_complete || lane_is_full(&piece->lane));
    ahead->credit = was_of_use ? MIN(ahead->credit + 1, MOST_CREDIT) : ahead->credit - 1;
    piece_clear(piece);
    if (ahead->credit == MOST_CREDIT) ahead->failed_runs = 0;
    if (ahead->credit) return;
    ahead->failed_runs = MIN(ahead->failed_runs + 1, MOST_DOUBLINGS);
    ahead->reads_alone = 0;
}

Piece *read_ahead_next(ReadAhead *ahead, size_t carried) {
    if (ahead->released < ahead->taken) release(ahead);
    ahead->look_back = MAX(ahead->look_back, MIN(2 * carried, ahead->spec.read_bytes));
    if (ahead->credit) submit(ahead);
    if (ahead->credit && ahead->taken < ahead->submitted) {
        ReadOrder *order = order_at(ahead, ahead->taken++);
        crew_await(ahead->spec.context->crew, &order->task);
        ahead->helped_ns += order->task.helped_ns;
        if (order->piece->fresh.size) return order->piece;
        ahead->reads_alone = 0;
    }
    read_ahead_stop(ahead);
    return NULL;
}

void read_ahead_stop(ReadAhead *ahead) {
    /* Last first, or the workers would start on those while this waits for the first. */
    for (size_t number = ahead->submitted; number-- > ahead->released;) {
        crew_cancel(ahead->spec.context->crew, &order_at(ahead, number)->task);
        piece_clear(order_at(ahead, number)->piece);
    }
    ahead->released = ahead->taken = ahead->submitted = 0;
    ahead->is_running = false;
}

void read_ahead_free(ReadAhead *ahead) {
    read_ahead_stop(ahead);
    for (size_t i = 0; i < ahead->ring_size && ahead->orders[i].piece; i++)
        piece_free(ahead->orders[i].piece);
    buffer_free(&ahead->spec.layout);
}
