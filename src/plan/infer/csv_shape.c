#include "plan/infer/csv_shape.h"

#include "format/text_input.h"

enum { TRIAL_RECORDS = 200 };

#define USUAL_DELIMITERS ",;\t|"
/* Text has these for other reasons too, so they need every line to agree. */
#define RARE_DELIMITERS "\1\37^~#: "

/* Moves past a byte order mark and Excel's "sep=;", and gives what that names. */
static Str skip_preamble(Str *text) {
    if (str_starts_with(*text, UTF8_BYTE_ORDER_MARK))
        *text = str_from(*text, UTF8_BYTE_ORDER_MARK.size);
    size_t size = strlen("sep=;");
    if (!str_starts_with(*text, STR("sep=")) || text->size <= size ||
        (text->data[size] != '\r' && text->data[size] != '\n'))
        return (Str){0};
    *text = str_from(*text, size);
    return (Str){text->data - 1, 1};
}

SampledRecords csv_cut(const Inference *inference, const CsvDialect *dialect, size_t limit) {
    Arena *arena = inference->arena;
    SampledRecords records = {0};
    Str *fields = ARENA_ARRAY(arena, Str, INFER_MAX_COLUMNS);
    for (size_t p = 0; p < inference->parts.count; p++) {
        const SamplePart *part = &inference->parts.items[p];
        size_t place = 0;
        for (size_t i = 0; i < part->pieces.count; i++) {
            Str rest = part->pieces.items[i];
            if (!inference->is_topic) skip_preamble(&rest);
            while (rest.size && place < limit) {
                CsvRecord record =
                    csv_record_read(dialect, rest, !part->is_cut, fields, INFER_MAX_COLUMNS, arena);
                if (record.kind == RECORD_UNFINISHED) break;
                rest = str_from(rest, record.size);
                if (record.kind == RECORD_COMMENT || !record.text.size) continue;
                size_t count =
                    record.kind == RECORD_FIELDS ? MIN(record.field_count, INFER_MAX_COLUMNS) : 0;
                LIST_PUSH(arena, &records,
                          (SampledRecord){arena_copy(arena, fields, count * sizeof *fields), count,
                                          p, place++});
            }
        }
    }
    return records;
}

size_t csv_usual_width(Arena *arena, SampledRecords records) {
    size_t *tally = ARENA_ARRAY(arena, size_t, INFER_MAX_COLUMNS + 1), usual = 1;
    for (size_t i = 0; i < records.count; i++) tally[records.items[i].count]++;
    for (size_t width = 2; width <= INFER_MAX_COLUMNS; width++)
        if (tally[width] && tally[width] >= tally[usual]) usual = width;
    return usual;
}

typedef struct {
    size_t width;
    double agreement; /* The share of the records that have that width. */
    double strays;    /* The share of their fields that hold another delimiter, and
                         are no number. */
} Evidence;

static bool is_stray(Str field) {
    for (const char *other = USUAL_DELIMITERS; *other; other++)
        if (memchr(field.data, *other, field.size)) return !number_decimal_mark(str_trim(field));
    return false;
}

static Evidence weigh(const Inference *inference, const CsvDialect *dialect) {
    SampledRecords records = csv_cut(inference, dialect, TRIAL_RECORDS);
    size_t width = csv_usual_width(inference->arena, records), agreeing = 0, strays = 0;
    for (size_t i = 0; i < records.count; i++) {
        if (records.items[i].count != width) continue;
        agreeing++;
        for (size_t k = 0; k < width; k++) strays += is_stray(records.items[i].fields[k]);
    }
    if (!agreeing) return (Evidence){.width = 1};
    return (Evidence){width, (double)agreeing / (double)records.count,
                      (double)strays / (double)(agreeing * width)};
}

static bool is_better(Evidence a, Evidence b) {
    if (a.agreement != b.agreement) return a.agreement > b.agreement;
    return a.strays != b.strays ? a.strays < b.strays : a.width > b.width;
}

/* A time is full of colons, and a sentence of spaces. */
static bool is_one_value(const Inference *inference, CsvDialect dialect) {
    dialect.delimiter = STR(",");
    SampledRecords records = csv_cut(inference, &dialect, TRIAL_RECORDS);
    const SampledRecord *last = records.count > 2 ? &records.items[records.count - 1] : NULL;
    if (!last || !last->count) return true;
    TimeText time;
    return timestamp_parse(last->fields[0], &time) != PARSE_MALFORMED ||
           time_parse(last->fields[0], &time) != PARSE_MALFORMED;
}

Str csv_find_delimiter(const Inference *inference, CsvDialect dialect) {
    Str top = inference->parts.items[0].pieces.items[0];
    Str found = inference->is_topic ? (Str){0} : skip_preamble(&top);
    if (found.size) return found;
    Evidence best = {.agreement = 0.5, .strays = 1};
    for (const char *candidate = USUAL_DELIMITERS; *candidate; candidate++) {
        dialect.delimiter = (Str){candidate, 1};
        Evidence evidence = weigh(inference, &dialect);
        if (evidence.width == 1 || !is_better(evidence, best)) continue;
        best = evidence;
        found = dialect.delimiter;
    }
    if (found.size && best.agreement == 1) return found;
    if (is_one_value(inference, dialect)) return found.size ? found : STR(",");
    for (const char *candidate = RARE_DELIMITERS; *candidate; candidate++) {
        dialect.delimiter = (Str){candidate, 1};
        Evidence evidence = weigh(inference, &dialect);
        if (evidence.width > 1 && evidence.agreement == 1 &&
            (!found.size || evidence.width >= best.width))
            return dialect.delimiter;
    }
    return found.size ? found : STR(",");
}
