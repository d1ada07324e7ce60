/* standard_output.c: a table's rows, in its format, as lines on standard output or error. */
#include "connector/filesystem/config.h"
#include "connector/sink.h"

typedef struct {
    Sink base;
    const FileConfig *config;
    const ConnectorContext *context;
    Encoder *encoder;
    Buffer text;
} StreamSink;

static Status stream_write(Sink *base, const Batch *in, Error *err) {
    StreamSink *sink = (StreamSink *)base;
    sink->text.size = 0;
    TRY(sink->encoder->write(sink->encoder, in, (Encoded){.bytes = &sink->text}, err));
    return sink->context->print(sink->context->host, sink->config->target == TARGET_STANDARD_ERROR,
                                buffer_view(&sink->text), err);
}

static void stream_close(Sink *base) {
    StreamSink *sink = (StreamSink *)base;
    sink->encoder->close(sink->encoder);
    buffer_free(&sink->text);
    free(sink);
}

Sink *standard_output_open(const FileConfig *config, const ConnectorContext *context) {
    StreamSink *sink = NEW(StreamSink);
    *sink = (StreamSink){
        .base = {.write = stream_write, .close = stream_close},
        .config = config,
        .context = context,
        .encoder = config->format.format->open_encoder(&config->format),
    };
    return &sink->base;
}
