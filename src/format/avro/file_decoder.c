/* Reads container files: a header with the schema, then blocks of records, each followed by the
 * file's marker. A block is read whole, so a checkpoint falls between two, and holds the header.
 * The marker also shows where to go on after damage.
 */
#include "format/avro/codec.h"
#include "format/avro/config.h"
#include "format/avro/likeness.h"
#include "format/avro/rows.h"
#include "format/avro/wire.h"
#include "format/row_guess.h"

#include <inttypes.h>

enum {
    MAX_BLOCK_BYTES = FORMAT_MAX_RECORD_BYTES,
    MAX_HEADER_BYTES = 16 << 20,
    BATCH_BYTES = 1 << 20,
};

typedef struct {
    Decoder base;
    Arena arena, of_file;
    AvroRows rows;
    Str header; /* Empty until it has been read. */
    Str sync;
    const AvroCodec *codec;
    const AvroStep *steps; /* NULL until the header has been studied. */
    bool records_are_empty;
    Buffer unpacked;
    RowGuess row_guess;
} FileDecoder;

/* One call's work. */
typedef struct {
    FileDecoder *decoder;
    FileInput *in;
    Arena *arena;
    LIST(int64_t) positions;
    LIST(Str) records;
    size_t unpacked_bytes;
    Error *err;
} Reading;

typedef struct {
    Str schema, codec, sync;
} Header;

static bool take_header(Str *rest, Header *out) {
    *out = (Header){STR(""), STR("null"), {0}};
    int64_t count = 0, size = 0;
    if (!avro_take_fixed(rest, AVRO_FILE_MAGIC.size, &(Str){0})) return false;
    do {
        if (!avro_take_long(rest, &count) || (count < 0 && !avro_take_long(rest, &size)))
            return false;
        for (int64_t left = count; left; left += left < 0 ? 1 : -1) {
            Str key, value;
            if (!avro_take_bytes(rest, &key) || !avro_take_bytes(rest, &value)) return false;
            if (str_equal(key, STR("avro.schema"))) out->schema = value;
            if (str_equal(key, STR("avro.codec"))) out->codec = value;
        }
    } while (count);
    return avro_take_fixed(rest, AVRO_SYNC_BYTES, &out->sync);
}

/* Leaves the header empty if more has yet to arrive. Like study_header, gives the cause alone. */
static Status find_header(FileDecoder *decoder, FileInput *in, Error *err) {
    Str rest = in->bytes, start = {rest.data, MIN(rest.size, AVRO_FILE_MAGIC.size)};
    if (!str_starts_with(AVRO_FILE_MAGIC, start)) {
        Likeness likeness = likeness_of(rest);
        return error_set(err, ERR_DATA, NO_SPAN, "it does not start with \"Obj\"%s%s",
                         likeness ? ", and looks like " : "",
                         likeness ? likeness_text(likeness) : "");
    }
    size_t room = rest.size = MIN(rest.size, MAX_HEADER_BYTES);
    if (take_header(&rest, &(Header){0})) {
        decoder->header = arena_str(&decoder->of_file, (Str){start.data, room - rest.size});
        in->bytes = str_from(in->bytes, decoder->header.size);
    } else if (in->at_end || in->bytes.size > MAX_HEADER_BYTES) {
        return error_set(err, ERR_DATA, NO_SPAN, "its header is cut short, or longer than %d MB",
                         MAX_HEADER_BYTES >> 20);
    }
    return OK;
}

static Status study_header(FileDecoder *decoder, Error *err) {
    Header header;
    Str bytes = decoder->header;
    if (!take_header(&bytes, &header))
        return error_set(err, ERR_DATA, NO_SPAN, "the checkpoint holds no such header");
    decoder->sync = header.sync;
    size_t codec = 0;
    while (avro_codec_names[codec] && !str_equal(header.codec, str_of(avro_codec_names[codec])))
        codec++;
    if (!avro_codec_names[codec])
        return error_set(err, ERR_DATA, NO_SPAN, "its codec '%s' is unknown",
                         str_excerpt(header.codec).text);
    decoder->codec = &avro_codecs[codec];
    const AvroSchema *schema = NULL;
    Arena *arena = &decoder->of_file;
    if (avro_schema_parse(&(AvroParser){.arena = arena}, header.schema, &schema, err) != OK ||
        avro_plan_steps(arena, schema, &decoder->rows.target, &decoder->steps, err) != OK) {
        error_context(err, "its schema cannot be used");
        return ERR_DATA;
    }
    decoder->records_are_empty = schema->is_empty;
    return OK;
}

static Status read_header(FileDecoder *decoder, FileInput *in, Error *err) {
    Status status = decoder->header.size ? OK : find_header(decoder, in, err);
    if (status == OK && decoder->header.size) status = study_header(decoder, err);
    if (status != OK) error_context(err, "cannot read %s as an Avro file", in->origin->name);
    return status;
}

static Status reject(const Reading *work, int64_t position, Str bytes) {
    Record record = {work->in->origin, position, bytes};
    return bad_record(&work->decoder->rows.bad, record, work->err);
}

/* Sets *flaw, which completes "the bytes ...", unless they are just so many records. */
static Status read_records(Reading *work, Str rest, int64_t first, int64_t count,
                           const char **flaw) {
    AvroRows *rows = &work->decoder->rows;
    for (int64_t position = first; position < first + count; position++) {
        if (rows->count == rows->records.capacity)
            column_reserve(work->arena, &rows->records, rows->count + 1);
        const char *after = avro_rows_read(rows, work->decoder->steps, rest);
        if (UNLIKELY(!after)) {
            avro_rows_drop(rows);
            *flaw = rows->reader.flaw;
            return OK;
        }
        Record record = {work->in->origin, position, {rest.data, (size_t)(after - rest.data)}};
        rest = str_from(rest, record.bytes.size);
        bool has_row = false;
        TRY(avro_rows_accept(rows, record, &has_row, work->err));
        if (!has_row) continue;
        rows->count++;
        LIST_PUSH(work->arena, &work->positions, position);
        if (rows->bad.spec.diverts) LIST_PUSH(work->arena, &work->records, record.bytes);
    }
    if (rest.size) *flaw = "go on after its last record";
    return OK;
}

/* Nothing marks the start of a record, so damage may show only after it has made up some. */
static Status read_all_or_none(Reading *work, Str bytes, int64_t first, int64_t count) {
    AvroRows *rows = &work->decoder->rows;
    size_t rows_before = rows->count, records_before = work->records.count;
    size_t blamed_before = rows->bad.blamed.size;
    const char *flaw = NULL;
    TRY(read_records(work, bytes, first, count, &flaw));
    if (LIKELY(!flaw)) return OK;
    while (rows->count > rows_before) {
        rows->count--;
        avro_rows_drop(rows);
    }
    work->positions.count = rows_before;
    work->records.count = records_before;
    rows->bad.blamed.size = blamed_before;
    error_describe(work->err, ERR_DATA, NO_SPAN,
                   "a block of %" PRId64 " record%s cannot be read: the bytes %s", count,
                   plural((uint64_t)count), flaw);
    return reject(work, first, bytes);
}

static Status read_block(Reading *work, int64_t count, Str packed) {
    FileDecoder *decoder = work->decoder;
    decoder->unpacked.size = 0;
    Unpacked result = decoder->codec->unpack(packed, MAX_BLOCK_BYTES, &decoder->unpacked);
    work->unpacked_bytes += decoder->unpacked.size;
    size_t most = decoder->records_are_empty ? AVRO_MAX_EMPTY_VALUES : decoder->unpacked.size;
    int64_t first = work->in->line;
    if (count > 0 && count <= MAX_BLOCK_BYTES) work->in->line += count;
    if (result == UNPACKED && (uint64_t)count <= most)
        return read_all_or_none(work, arena_str(work->arena, buffer_view(&decoder->unpacked)),
                                first, count);
    error_describe(work->err, ERR_DATA, NO_SPAN, "a block of %" PRId64 " record%s %s", count,
                   plural((uint64_t)count),
                   result == UNPACKED         ? "is too short for that many"
                   : result == UNPACK_DAMAGED ? "cannot be decompressed"
                                              : "is larger than 256 MB");
    return reject(work, first, packed);
}

/* Whether the bytes may be the first part of a sound block, which can hold its own marker. */
static bool is_unfinished_block(Str rest, Str sync) {
    enum { LONGEST_HEAD = 20 };
    if (rest.size < LONGEST_HEAD) return true;
    int64_t count = 0, size = 0;
    return avro_take_long(&rest, &count) && avro_take_long(&rest, &size) &&
           (uint64_t)size <= MAX_BLOCK_BYTES && rest.size < (size_t)size + sync.size;
}

/* Takes nothing if more has yet to arrive. */
static Status take_block(Reading *work) {
    FileInput *in = work->in;
    Str rest = in->bytes, packed, sync = work->decoder->sync;
    int64_t count = 0;
    if (avro_take_long(&rest, &count) && avro_take_bytes(&rest, &packed) &&
        str_starts_with(rest, sync)) {
        in->bytes = str_from(rest, sync.size);
        return read_block(work, count, packed);
    }
    if (!in->at_end && is_unfinished_block(in->bytes, sync)) return OK;
    const char *marker = memmem(in->bytes.data, in->bytes.size, sync.data, sync.size);
    if (!marker && !in->at_end && in->bytes.size <= MAX_BLOCK_BYTES) return OK;
    Str lost = {in->bytes.data,
                marker ? (size_t)(marker - in->bytes.data) + sync.size : in->bytes.size};
    in->bytes = str_from(in->bytes, lost.size);
    error_describe(work->err, ERR_DATA, NO_SPAN, "%s",
                   marker       ? "a block is damaged: it does not end where it says"
                   : in->at_end ? "the file ends in the middle of a block"
                                : "a block is larger than 256 MB");
    return reject(work, in->line, lost);
}

static Status read_file(Decoder *base, FileInput *in, size_t max_rows, Arena *arena, Decoded *out,
                        Error *err) {
    FileDecoder *decoder = (FileDecoder *)base;
    *out = (Decoded){0};
    if (!decoder->steps) TRY(read_header(decoder, in, err));
    if (!decoder->steps) return OK;
    AvroRows *rows = &decoder->rows;
    avro_rows_begin(rows, arena, row_guess_room(decoder->row_guess, max_rows));
    Reading work = {decoder, in, arena, .err = err};
    Status status = OK;
    for (bool goes_on = true; goes_on && in->bytes.size;) {
        size_t before = in->bytes.size;
        status = take_block(&work);
        goes_on = status == OK && in->bytes.size < before && rows->count < max_rows &&
                  work.unpacked_bytes < BATCH_BYTES;
    }
    row_guess_note(&decoder->row_guess, rows->count);
    *out = avro_rows_end(rows, work.positions.items);
    bad_records_end_file(&rows->bad, work.records.items, arena, out);
    return status;
}

static void begin_file(Decoder *base, Str saved) {
    FileDecoder *decoder = (FileDecoder *)base;
    arena_reset(&decoder->of_file);
    decoder->header = arena_str(&decoder->of_file, saved);
    decoder->steps = NULL;
}

static void save_file(const Decoder *base, Buffer *out) {
    buffer_add(out, ((const FileDecoder *)base)->header);
}

static void close_decoder(Decoder *base) {
    FileDecoder *decoder = (FileDecoder *)base;
    bad_records_close(&decoder->rows.bad);
    buffer_free(&decoder->unpacked);
    arena_free(&decoder->of_file);
    arena_free(&decoder->arena);
    free(decoder);
}

Decoder *avro_open_file_decoder(const FormatSpec *spec, const Demand *demand,
                                const Reporter *reporter) {
    FileDecoder *decoder = NEW(FileDecoder);
    decoder->base = (Decoder){begin_file, save_file, read_file, .close = close_decoder};
    avro_rows_open(&decoder->rows, &decoder->arena, spec, demand, reporter);
    return &decoder->base;
}
