/* csv.c: the header, the spellings and the column types of separated values. */
#include "plan/infer/csv_shape.h"
#include "plan/infer/guess.h"

#include "base/number_text.h"
#include "format/text_input.h"

#include <ctype.h>

typedef struct {
    Inference *inference;
    const CsvConfig *config; /* What the user has said. */
    SampledRecords records;
    size_t width;
    const SampledRecord *top; /* The first with that width: a header, or a row. */
    Guesser guesser;
    Str null_literal; /* Or NULL data. */
} Study;

static Status check_encoding(const Inference *inference) {
    const SamplePart *part = &inference->parts.items[0];
    FileInput in = {&part->origin, part->pieces.items[0], 1, true};
    TRY(text_input_begin(&in, inference->err));
    while (part->is_cut && in.bytes.size && !isascii(in.bytes.data[in.bytes.size - 1]))
        in.bytes.size--;
    bool has_zeros = memchr(in.bytes.data, 0, in.bytes.size);
    if (!has_zeros && text_is_utf8(in.bytes)) return OK;
    error_describe(inference->err, ERR_DATA, NO_SPAN, "%s is %s", part->origin.name,
                   has_zeros ? "not JSON, CSV or Avro" : "not UTF-8 text");
    if (!has_zeros) error_hint(inference->err, "name its encoding, as in charset=WINDOWS-1252");
    return ERR_DATA;
}

static const char *spell_delimiter(Arena *arena, Str delimiter) {
    char c = delimiter.data[0];
    if (c == '\t') return "\\t";
    return iscntrl((unsigned char)c) ? arena_printf(arena, "\\u%04x", c)
                                     : arena_cstr(arena, delimiter);
}

static Status cut_records(Study *study) {
    Inference *inference = study->inference;
    Arena *arena = inference->arena;
    Properties options = properties_copy(arena, &inference->options);
    const FormatSpec *spec;
    TRY(configure_format(inference, type_row(arena, &(Field){"text", &STRING_TYPE}, 1), &options,
                         &spec));
    study->config = spec->config;
    CsvDialect dialect = study->config->dialect;
    if (!study->config->delimiter_option)
        dialect.delimiter = csv_find_delimiter(inference, dialect);
    if (!str_equal(dialect.delimiter, STR(",")))
        suggest_option(inference, "field-delimiter", spell_delimiter(arena, dialect.delimiter));
    study->records = csv_cut(inference, &dialect, SIZE_MAX);
    study->width = csv_usual_width(arena, study->records);
    for (size_t i = 0; i < study->records.count && !study->top; i++)
        if (study->records.items[i].count == study->width) study->top = &study->records.items[i];
    return OK;
}

/* Whether it stands below the top record of its file. */
static bool is_body(const Study *study, const SampledRecord *record) {
    return record->count == study->width && record->place > study->top->place;
}

typedef struct {
    bool decimal_commas, decimal_points;
    bool has_doubtful_dates, day_first, month_first;
    Str placeholder;
} Clues;

/* 01.02.2024, 10.0.0.1 and "3,5 stars" only start as numbers do. */
static DecimalMark mark_of_number(Arena *arena, Str text) {
    DecimalMark mark = number_decimal_mark(text);
    NumberParts parts;
    text = str_trim(text);
    bool is_number = mark &&
                     number_respell(&text, lone_marks(mark, (SpellingClues){0}, false), arena) &&
                     number_split(text, &parts);
    return is_number ? mark : DECIMAL_UNKNOWN;
}

static void gather_clues(Arena *arena, Clues *clues, Str text) {
    DecimalMark mark = mark_of_number(arena, text);
    clues->decimal_commas |= mark == DECIMAL_COMMA;
    clues->decimal_points |= mark == DECIMAL_POINT;
    if (!clues->placeholder.data && is_placeholder(text)) clues->placeholder = text;
    if (text.size < strlen("1/2/2024") || !is_digit(text.data[0]) || !memchr(text.data, '/', 3))
        return;
    TimeText time;
    Parsed any = timestamp_parse(text, &time);
    clues->has_doubtful_dates |= any == PARSE_AMBIGUOUS;
    if (any != PARSE_OK) return;
    clues->day_first |= strtol(text.data, NULL, 10) > 12;
    clues->month_first |= strtol((const char *)memchr(text.data, '/', 3) + 1, NULL, 10) > 12;
}

/* Values with one reading settle those with two, such as 1,234 and 01/02/2024. */
static void settle_spelling(Study *study) {
    Inference *inference = study->inference;
    Clues clues = {0};
    for (size_t i = 0; i < study->records.count; i++) {
        const SampledRecord *record = &study->records.items[i];
        for (size_t k = 0; is_body(study, record) && k < record->count; k++)
            gather_clues(inference->arena, &clues, record->fields[k]);
    }
    SpellingOptions spelling = study->config->spelling;
    if (!spelling.decimal_mark && clues.decimal_commas) {
        spelling.decimal_mark = clues.decimal_points ? DECIMAL_POINT : DECIMAL_COMMA;
        suggest_option(inference, "decimal-separator", clues.decimal_points ? "." : ",");
    }
    if (!spelling.date_order && clues.has_doubtful_dates && clues.day_first != clues.month_first) {
        spelling.date_order = clues.day_first ? DATE_DAY_FIRST : DATE_MONTH_FIRST;
        suggest_option(inference, "date-order", clues.day_first ? "day-first" : "month-first");
    }
    const char *given = study->config->null_literal;
    study->null_literal = given ? str_of(given) : clues.placeholder;
    study->guesser = guesser_make(inference->arena, inference->request->rules, spelling);
}

static bool is_null(const Study *study, Str text) {
    return study->null_literal.data && str_equal(text, study->null_literal);
}

static Guess guess_column(Study *study, size_t column, bool with_top, bool *has_nulls) {
    Guess guess = {0};
    for (size_t i = 0; i < study->records.count; i++) {
        const SampledRecord *record = &study->records.items[i];
        if (with_top ? column >= record->count : !is_body(study, record)) continue;
        if (is_null(study, record->fields[column])) {
            *has_nulls = true;
        } else {
            guess_see(&study->guesser, &guess, record->fields[column]);
        }
    }
    return guess;
}

/* The kinds of character that it has. */
static unsigned style_of(Str text) {
    enum { HAS_UPPER = 1, HAS_LOWER = 2, HAS_DIGIT = 4, HAS_OTHER = 8 };
    unsigned style = 0;
    for (size_t i = 0; i < text.size; i++) {
        unsigned char c = (unsigned char)text.data[i];
        style |= isupper(c)   ? HAS_UPPER
                 : islower(c) ? HAS_LOWER
                 : isdigit(c) ? HAS_DIGIT
                              : HAS_OTHER;
    }
    return style;
}

static bool is_usual_heading(Str text) {
    static const char *const words[] = {"id",    "name", "key",     "value",      "type",
                                        "code",  "city", "country", "user",       "email",
                                        "title", "text", "status",  "description"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (str_equal_nocase(text, str_of(words[i]))) return true;
    return false;
}

/* Above zero if the top field is unlike those below it, and below zero if it is one of them. */
static int heading_evidence(Study *study, size_t column) {
    Str top = str_trim(study->top->fields[column]);
    if (!top.size || is_null(study, top)) return 0;
    Guess body = guess_column(study, column, false, &(bool){false});
    bool is_typed = guess_is_typed(&study->guesser, top);
    if (!type_is_text(guess_type(&study->guesser, &body))) return is_typed ? -2 : 3;
    if (is_typed) return -2;
    size_t alike = 0;
    for (size_t i = 0; i < study->records.count; i++) {
        const SampledRecord *record = &study->records.items[i];
        if (!is_body(study, record)) continue;
        Str below = str_trim(record->fields[column]);
        if (str_equal(below, top)) return -1;
        alike += style_of(below) == style_of(top);
    }
    return is_usual_heading(top) ? 2 : !alike && !is_digit(top.data[0]);
}

static bool has_header(Study *study) {
    if (study->inference->is_topic) return false;
    if (!study->config->detects_header) return study->config->skips_first_line;
    int evidence = 0;
    for (size_t column = 0; column < study->width; column++)
        evidence += heading_evidence(study, column);
    return evidence > 0;
}

static const char *column_name(const Study *study, bool from_header, size_t column) {
    Arena *arena = study->inference->arena;
    Str heading = from_header ? str_trim(study->top->fields[column]) : (Str){0};
    return unused_name(study->inference, is_usable_name(heading)
                                             ? arena_cstr(arena, heading)
                                             : arena_printf(arena, "c%zu", column + 1));
}

Status infer_csv(Inference *inference) {
    Study study = {.inference = inference};
    if (!inference->is_topic) TRY(check_encoding(inference));
    TRY(cut_records(&study));
    if (!study.top) return OK;
    settle_spelling(&study);
    bool header = has_header(&study);
    /* Below a title, the format finds the header by the columns' names. */
    if (header && !study.top->place) suggest_option(inference, "ignore-first-line", "true");
    if (!header && !inference->is_topic && study.config->detects_header)
        LIST_PUSH(inference->arena, &inference->comments,
                  "The first line looks like a row. If it is a header, infer with "
                  "csv.ignore-first-line=true.");
    for (size_t column = 0; column < study.width; column++) {
        bool has_nulls = false;
        Guess guess = guess_column(&study, column, !header, &has_nulls);
        const Type *type = guess_type(&study.guesser, &guess);
        if (has_nulls && !type_is_text(type))
            suggest_option(inference, "null-literal",
                           arena_cstr(inference->arena, study.null_literal));
        LIST_PUSH(inference->arena, &inference->columns,
                  (Field){column_name(&study, header, column), type});
    }
    return OK;
}
