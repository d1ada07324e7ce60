#include "runtime/result_sink.h"

typedef struct {
    Sink base;
    const Host *host;
    ResultShape shape;
} ResultSink;

static Status show(Sink *sink, ResultEvent event, const Batch *rows, Error *err) {
    const ResultSink *self = (ResultSink *)sink;
    return self->host->show(self->host->context, event, &self->shape, rows, err);
}

static Status result_write(Sink *sink, const Batch *in, Error *err) {
    return show(sink, RESULT_ROWS, in, err);
}

static Status result_idle(Sink *sink, Error *err) {
    return show(sink, RESULT_FLUSH, NULL, err);
}

static Status result_prepare(Sink *sink, const Barrier *barrier, Buffer *saved, Error *err) {
    (void)barrier;
    (void)saved;
    return result_idle(sink, err);
}

static void result_close(Sink *sink) {
    free(sink);
}

Sink *result_sink_new(const Host *host, const ResultShape *shape) {
    ResultSink *self = NEW(ResultSink);
    self->base = (Sink){
        .write = result_write,
        .idle = result_idle,
        .prepare = result_prepare,
        .close = result_close,
    };
    self->host = host;
    self->shape = *shape;
    return &self->base;
}
