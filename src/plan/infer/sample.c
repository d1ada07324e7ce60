/* sample.c: the first bytes of some files, or the first messages of a topic. */
#include "plan/infer/inference.h"

#include "base/clock.h"
#include "connector/filesystem/input.h"
#include "connector/filesystem/listing.h"
#include "connector/kafka/config.h"
#include "connector/source.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    SAMPLE_BYTES = 8 << 20,
    SAMPLE_FILES = 16,
    SAMPLE_MESSAGES = 20000,
    READ_BYTES = 64 << 10,
    SILENCE_MS = 10000,
    POLL_MS = 50,
};

/* The table with one column, which holds each record as it is. */
static TableSpec raw_table(const Inference *inference) {
    Arena *arena = inference->arena;
    Properties *options = ARENA_NEW(arena, Properties);
    *options = properties_copy(arena, &inference->options);
    properties_set(arena, options, (Property){"format", .value = "raw"});
    return (TableSpec){.options = options,
                       .row = type_row(arena, &(Field){"bytes", &BYTES_TYPE}, 1)};
}

static Status check_not_stopped(const Inference *inference) {
    if (!*inference->request->stopping) return OK;
    return error_set(inference->err, ERR_IO, NO_SPAN, "stopped before the sample was complete");
}

typedef struct {
    Arena *arena;
    StringList paths;
    const char *stream; /* The first that is no regular file. */
} Found;

static void add_path(void *context, ListedFile file) {
    Found *found = context;
    const char *path = arena_cstr(found->arena, str_of(file.path));
    if (!S_ISREG(file.status->st_mode) && !found->stream) found->stream = path;
    if (file.status->st_size) LIST_PUSH(found->arena, &found->paths, path);
}

static Status read_start(Inference *inference, const FileConfig *config, const char *path,
                         size_t size) {
    Input *input = NULL;
    TRY(input_open(path, &input, inference->err));
    if (config->charset) input_convert_from(input, config->charset);
    Buffer bytes = {0};
    InputState state = INPUT_MORE;
    Status status = OK;
    while (status == OK && state == INPUT_MORE && bytes.size < size)
        status = input_read(input, &bytes, READ_BYTES, &state, inference->err);
    SamplePart part = {.origin = {path, "line"}, .is_cut = state != INPUT_ENDED};
    LIST_PUSH(inference->arena, &part.pieces, arena_str(inference->arena, buffer_view(&bytes)));
    if (bytes.size) LIST_PUSH(inference->arena, &inference->parts, part);
    buffer_free(&bytes);
    input_close(input);
    return status;
}

/* From the folders between the table's and a file. */
static void find_partition_keys(Inference *inference, const FileConfig *config, const char *path) {
    Str rest = str_from(str_of(path), strlen(config->path)), folder, key;
    while (str_split(&rest, '/', &folder) && rest.size)
        if (memchr(folder.data, '=', folder.size) && str_split(&folder, '=', &key) &&
            is_usable_name(key))
            LIST_PUSH(inference->arena, &inference->partition_keys,
                      arena_cstr(inference->arena, key));
}

Status sample_files(Inference *inference) {
    TableSpec table = raw_table(inference);
    const Connector *connector;
    const void *config;
    TRY(configure_as_source(inference, &table, &connector, &config));
    Found found = {.arena = inference->arena};
    TRY(listing_walk(config, add_path, &found, inference->err));
    if (found.stream) {
        error_describe(inference->err, ERR_IO, NO_SPAN,
                       "%s is a stream, and a sample would use it up", found.stream);
        error_hint(inference->err, "save some of it in a file, and give that");
        return ERR_IO;
    }
    size_t count = MIN(found.paths.count, SAMPLE_FILES);
    for (size_t i = 0; i < count; i++) {
        /* Spread over the list, first and last among them: later files may have further fields. */
        const char *path = found.paths.items[i ? i * (found.paths.count - 1) / (count - 1) : 0];
        TRY(check_not_stopped(inference));
        TRY(read_start(inference, config, path, SAMPLE_BYTES / count));
    }
    if (count) find_partition_keys(inference, config, found.paths.items[0]);
    return OK;
}

typedef struct {
    Inference *inference;
    size_t messages, bytes;
} Taking;

static SamplePart *part_of(Inference *inference, const Split *split) {
    for (size_t i = 0; i < inference->parts.count; i++)
        if (strcmp(inference->parts.items[i].origin.name, split->origin.name) == 0)
            return &inference->parts.items[i];
    Origin origin = {arena_cstr(inference->arena, str_of(split->origin.name)), "offset"};
    LIST_PUSH(inference->arena, &inference->parts, (SamplePart){.origin = origin});
    return &inference->parts.items[inference->parts.count - 1];
}

static void keep_messages(Taking *taking, const Split *split, const Batch *batch) {
    Arena *arena = taking->inference->arena;
    SamplePart *part = NULL;
    FOR_EACH_VALID (row, &batch->columns[0]) {
        Str value = COLUMN_VALUES(Str, &batch->columns[0])[row];
        if (!value.size) continue;
        if (!part) part = part_of(taking->inference, split);
        LIST_PUSH(arena, &part->pieces, arena_str(arena, value));
        LIST_PUSH(arena, &part->offsets, batch->positions[row]);
        LIST_PUSH(arena, &part->timestamps, COLUMN_VALUES(int64_t, &batch->columns[1])[row]);
        taking->messages++;
        taking->bytes += value.size;
    }
}

static Status take_messages(Inference *inference, Source *source, int wake_fd) {
    Taking taking = {.inference = inference};
    int64_t last_news_ms = clock_steady_ms();
    while (taking.messages < SAMPLE_MESSAGES && taking.bytes < SAMPLE_BYTES &&
           clock_steady_ms() - last_news_ms < SILENCE_MS) {
        Polled polled = {0};
        TRY(check_not_stopped(inference));
        TRY(source->poll(source, &polled, inference->err));
        if (polled.batch.rows) keep_messages(&taking, polled.split, &polled.batch);
        if (polled.ended) break;
        if (polled.split) {
            last_news_ms = clock_steady_ms();
        } else if (poll(&(struct pollfd){wake_fd, POLLIN, 0}, 1, POLL_MS) > 0) {
            eventfd_read(wake_fd, &(eventfd_t){0});
        }
    }
    return OK;
}

/* Without a group, nothing can be committed. */
static void read_alone(Arena *arena, Properties *options) {
    static const char *const shared[] = {
        "properties.group.id",
        "properties.enable.auto.commit",
        "properties.commit.offsets.on.checkpoint",
        "offsets.redis.url",
        "offsets.redis.key",
    };
    for (size_t i = 0; i < COUNT_OF(shared); i++) properties_remove(options, shared[i]);
    Property *start = properties_find(options, "scan.startup.mode");
    if (strcmp(start->value, "timestamp") != 0 && strcmp(start->value, "specific-offsets") != 0)
        start->value = "earliest-offset";
    properties_set(arena, options, (Property){"scan.bounded.mode", .value = "latest-offset"});
}

Status sample_topic(Inference *inference) {
    TableSpec table = raw_table(inference);
    read_alone(inference->arena, table.options);
    LIST_PUSH(inference->arena, &table.metadata, META_TIMESTAMP);
    const Connector *connector;
    const void *config;
    TRY(configure_as_source(inference, &table, &connector, &config));
    ConnectorContext context = {
        .reporter = inference->request->reporter,
        .batch_rows = BATCH_DEFAULT_ROWS,
        .workers = 1,
        .wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
        .stopping = inference->request->stopping,
    };
    if (context.wake_fd < 0) return error_system(inference->err, "cannot sample the topic");
    Source *source = NULL;
    Status status =
        connector->open_source(config, &context, NULL, (Str){0}, &source, inference->err);
    if (status == OK) {
        status = take_messages(inference, source, context.wake_fd);
        source->close(source);
    }
    close(context.wake_fd);
    return status;
}
