/* definition.c: the CREATE TABLE. Whatever came from the data is quoted, and none is in a
 * comment. */
#include "plan/infer/inference.h"

#include "base/calendar.h"
#include "base/secrets.h"
#include "sql/sql_text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

/* Moves `text` to `out`. A "${" would start a variable, so its dollar becomes the default of
 * one. */
static void add_literally(Buffer *out, Buffer *text) {
    for (Str rest = buffer_view(text); rest.size; rest = str_from(rest, 1)) {
        if (str_starts_with(rest, STR("${"))) {
            buffer_add(out, STR("${_:-$}"));
        } else {
            buffer_add_char(out, rest.data[0]);
        }
    }
    text->size = 0;
}

static void write_type(Buffer *out, const Type *type) {
    if (!type_is_nested(type)) {
        type_write(out, type, false);
        return;
    }
    buffer_add_cstr(out, type->kind == TYPE_ROW   ? "ROW<"
                         : type->kind == TYPE_MAP ? "MAP<"
                                                  : "ARRAY<");
    for (size_t i = 0; i < type->field_count; i++) {
        if (i) buffer_add(out, STR(", "));
        if (type->kind == TYPE_ROW) {
            sql_write_plain_name(out, type->fields[i].name);
            buffer_add_char(out, ' ');
        }
        write_type(out, type->fields[i].type);
    }
    buffer_add_char(out, '>');
}

/* The next round span of time above the disorder. */
static void write_delay(Buffer *out, int64_t disorder_ms) {
    static const struct {
        const char *name;
        int64_t millis, most;
    } units[] = {{"SECOND", MILLIS_PER_SECOND, 30},
                 {"MINUTE", MILLIS_PER_MINUTE, 30},
                 {"HOUR", MILLIS_PER_HOUR, 10}};
    static const int64_t counts[] = {1, 2, 5, 10, 15, 30};
    for (size_t u = 0; u < COUNT_OF(units); u++) {
        for (size_t i = 0; i < COUNT_OF(counts) && counts[i] <= units[u].most; i++) {
            if (counts[i] * units[u].millis <= disorder_ms) continue;
            buffer_printf(out, "INTERVAL '%" PRId64 "' %s", counts[i], units[u].name);
            return;
        }
    }
    int64_t days = disorder_ms / MILLIS_PER_DAY + 1;
    buffer_printf(out, "INTERVAL '%" PRId64 "' DAY", days);
    if (days > 99) buffer_printf(out, "(%d)", snprintf(NULL, 0, "%" PRId64, days));
}

static void start_column(Buffer *out, const char *name, bool is_first) {
    buffer_add_cstr(out, is_first ? "\n  " : ",\n  ");
    sql_write_plain_name(out, name);
    buffer_add_char(out, ' ');
}

static void write_watermark(Buffer *out, const EventTime *time) {
    if (time->definition) {
        start_column(out, time->name, false);
        buffer_add_cstr(out, time->definition);
    }
    if (time->disorder_ms) {
        buffer_printf(out, ",\n  -- Sampled rows came up to %.15g s out of order.",
                      (double)time->disorder_ms / 1000);
    } else {
        buffer_add(out, STR(",\n  -- Sampled rows came in order."));
    }
    buffer_add(out, STR("\n  WATERMARK FOR "));
    sql_write_plain_name(out, time->name);
    buffer_add(out, STR(" AS "));
    sql_write_plain_name(out, time->name);
    buffer_add(out, STR(" - "));
    write_delay(out, time->disorder_ms);
}

/* The topic's or the file's, as far as a bare name can hold it. */
static const char *table_name(const Inference *inference) {
    if (inference->request->name) return inference->request->name;
    Str last = {0}, part;
    for (Str rest = str_of(inference->request->source); str_split(&rest, '/', &part);)
        if (part.size) last = part;
    char *name = arena_cstr(inference->arena, last.size ? last : STR(""));
    if (!inference->is_topic) name[strcspn(name, ".")] = '\0';
    for (char *c = name; *c; c++)
        if (isascii(*c) && !isalnum((unsigned char)*c)) *c = '_';
    return is_usable_name(str_of(name)) ? name : "sample";
}

static void write_schema(const Inference *inference, Buffer *out) {
    const StringList *keys = &inference->partition_keys;
    buffer_add(out, STR("CREATE TABLE "));
    sql_write_plain_name(out, table_name(inference));
    buffer_add(out, STR(" ("));
    for (size_t i = 0; i < inference->columns.count; i++) {
        start_column(out, inference->columns.items[i].name, !i);
        write_type(out, inference->columns.items[i].type);
    }
    for (size_t i = 0; i < keys->count; i++) {
        start_column(out, keys->items[i], false);
        write_type(out, &STRING_TYPE);
    }
    if (inference->event_time.name) write_watermark(out, &inference->event_time);
    buffer_add(out, STR("\n)"));
    for (size_t i = 0; i < keys->count; i++) {
        buffer_add_cstr(out, i ? ", " : " PARTITIONED BY (");
        sql_write_plain_name(out, keys->items[i]);
    }
    buffer_add_cstr(out, keys->count ? ") WITH (" : " WITH (");
}

/* A variable stands for it. */
static void write_secret(const Inference *inference, const char *key, Buffer *out) {
    char *variable = arena_cstr(inference->arena, str_of(key));
    for (char *c = variable; *c; c++)
        *c = isalnum((unsigned char)*c) ? (char)toupper((unsigned char)*c) : '_';
    buffer_printf(out, "'${%s}'", variable);
    report_note(inference->request->reporter,
                "'%s' is a secret, and is left out; give it with --var %s=...", key, variable);
}

void write_definition(const Inference *inference, Buffer *out) {
    buffer_printf(out, "-- Inferred from %zu row%s.\n", inference->rows, plural(inference->rows));
    for (size_t i = 0; i < inference->comments.count; i++)
        buffer_printf(out, "-- %s\n", inference->comments.items[i]);
    Buffer text = {0};
    write_schema(inference, &text);
    for (size_t i = 0; i < inference->options.pairs.count; i++) {
        const Property *option = &inference->options.pairs.items[i];
        bool is_secret = strcmp(option->key, "path") != 0 &&
                         secrets_in_option(str_of(option->key), str_of(option->value));
        buffer_add_cstr(&text, i ? ",\n  " : "\n  ");
        sql_write_string(&text, option->key);
        buffer_add(&text, STR(" = "));
        if (!is_secret) sql_write_string(&text, option->value);
        add_literally(out, &text);
        if (is_secret) write_secret(inference, option->key, out);
    }
    buffer_add(out, STR("\n);\n"));
    buffer_free(&text);
}
