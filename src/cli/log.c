#include "log.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

#define USAGE_HINT "`weir help` shows the usage"

static const struct {
    const char *name, *label;
    Ink ink;
} levels[] = {
    [SAY_NOTE] = {"note", "note:", INK_CYAN},
    [SAY_WARNING] = {"warning", "warning:", INK_YELLOW},
    [SAY_ERROR] = {"error", "error:", INK_RED},
};

void log_key(const char *key, Text *out) {
    text_printf(out, "%s\"%s\":", out->data[out->size - 1] == '{' ? "" : ",", key);
}

void log_string(const char *key, const char *value, Text *out) {
    log_key(key, out);
    text_put(out, "\"");
    text_add_safe(out, text_of(value), SAFE_JSON_VALUE);
    text_put(out, "\"");
}

void log_number(const char *key, uint64_t value, Text *out) {
    log_key(key, out);
    text_printf(out, "%" PRIu64, value);
}

void log_begin_object(const char *level, const char *message, Text *out) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    char seconds[32];
    strftime(seconds, sizeof seconds, "%FT%T", gmtime_r(&now.tv_sec, &(struct tm){0}));
    text_printf(out, "{\"time\":\"%s.%03ldZ\"", seconds, now.tv_nsec / 1000000);
    log_string("level", level, out);
    log_string("message", message, out);
}

static void add_line(Log log, Ink ink, const char *label, const char *message, Text *out) {
    paint(out, log.look, ink, text_of(label));
    text_put(out, " ");
    text_add_safe(out, text_of(message), SAFE_LINE);
    text_put(out, "\n");
}

void log_message(Log log, SayLevel level, const char *message, Text *out) {
    if (log.is_json) {
        log_begin_object(levels[level].name, message, out);
        text_put(out, "}\n");
    } else {
        add_line(log, levels[level].ink, levels[level].label, message, out);
    }
}

void log_misuse(Log log, const char *mistake, Text *out) {
    if (log.is_json) {
        log_begin_object("error", mistake, out);
        log_string("hint", USAGE_HINT, out);
        text_put(out, "}\n");
    } else {
        add_line(log, INK_RED, "weir:", mistake, out);
        add_line(log, INK_CYAN, "hint:", USAGE_HINT, out);
    }
}

/* The report's own line ends stay. Those in its parts come from names and data. */
static void add_safe_report(const weir_error *error, Text *out) {
    const char *rest = error->report;
    const char *const parts[] = {error->script, error->message, error->hint};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        const char *part = parts[i] && strchr(parts[i], '\n') ? strstr(rest, parts[i]) : NULL;
        if (!part) continue;
        text_add_safe(out, (weir_text){rest, (size_t)(part - rest)}, SAFE_LINES);
        text_add_safe(out, text_of(parts[i]), SAFE_LINE);
        rest = part + strlen(parts[i]);
    }
    text_add_safe(out, text_of(rest), SAFE_LINES);
}

/* A line is a place and a message, the script's line, the marker under that, or a hint. */
static void paint_report_line(Look look, weir_text line, Text *out) {
    size_t gutter = strspn(line.data, " 0123456789");
    const char *colon = memmem(line.data, line.size, ": ", 2);
    size_t head = colon ? (size_t)(colon + 1 - line.data) : 0;
    Ink head_ink = INK_RED, rest_ink = INK_BOLD;
    if (line.data[gutter] == '|') {
        head = gutter + 1;
        head_ink = INK_DIM;
        rest_ink = strspn(line.data, " ") == gutter ? INK_RED : INK_PLAIN;
    } else if (strncmp(line.data, "hint:", head) == 0) {
        head_ink = INK_CYAN;
        rest_ink = INK_PLAIN;
    }
    paint(out, look, head_ink, (weir_text){line.data, head});
    paint(out, look, rest_ink, (weir_text){line.data + head, line.size - head});
    text_put(out, "\n");
}

static void add_report(Look look, const weir_error *error, Text *out) {
    Text report = {0};
    add_safe_report(error, &report);
    for (const char *at = text_string(&report); *at;) {
        weir_text line = {at, strcspn(at, "\n")};
        paint_report_line(look, line, out);
        at += line.size + (at[line.size] == '\n');
    }
    text_free(&report);
}

void log_error(Log log, const weir_error *error, Text *out) {
    if (!log.is_json) {
        add_report(log.look, error, out);
        return;
    }
    log_begin_object("error", error->message, out);
    if (*error->hint) log_string("hint", error->hint, out);
    if (error->script) log_string("script", error->script, out);
    if (error->line) {
        log_number("line", error->line, out);
        log_number("column", error->column, out);
    }
    text_put(out, "}\n");
}
