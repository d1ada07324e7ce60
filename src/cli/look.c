#include "look.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *environment(const char *name) {
    const char *value = getenv(name);
    return value ? value : "";
}

/* By its name, since a container often names a locale that it has not installed. */
static bool locale_is_utf8(void) {
    const char *locale = environment("LC_ALL");
    if (!*locale) locale = environment("LC_CTYPE");
    if (!*locale) locale = environment("LANG");
    return strcasestr(locale, "utf-8") || strcasestr(locale, "utf8");
}

Look look_of(int fd) {
    Look look = {.is_terminal = isatty(fd)};
    look.moves_cursor = look.is_terminal && strcmp(environment("TERM"), "dumb") != 0;
    look.has_colour = look.moves_cursor && !*environment("NO_COLOR");
    look.has_unicode = look.moves_cursor && locale_is_utf8();
    return look;
}

void paint(Text *out, Look look, Ink ink, weir_text safe) {
    static const char *const inks[] = {
        [INK_BOLD] = "\033[1m",   [INK_DIM] = "\033[2m",     [INK_RED] = "\033[1;31m",
        [INK_GREEN] = "\033[32m", [INK_YELLOW] = "\033[33m", [INK_CYAN] = "\033[36m",
    };
    bool inked = look.has_colour && ink != INK_PLAIN && safe.size;
    if (inked) text_put(out, inks[ink]);
    text_add(out, safe);
    if (inked) text_put(out, "\033[0m");
}

const char *glyph(Look look, const char *unicode, const char *ascii) {
    return look.has_unicode ? unicode : ascii;
}

__attribute__((format(printf, 1, 2))) static Amount amount(const char *format, ...) {
    Amount out;
    va_list args;
    va_start(args, format);
    vsnprintf(out.text, sizeof out.text, format, args);
    va_end(args);
    return out;
}

Amount amount_exact(uint64_t count) {
    if (count < 1000) return amount("%" PRIu64, count);
    return amount("%s,%03" PRIu64, amount_exact(count / 1000).text, count % 1000);
}

Amount amount_rough(double count) {
    static const char units[] = "kMGTPE";
    if (count < 999.5) return amount("%.*f", count > 0 && count < 0.95, count);
    const char *unit = units;
    for (count /= 1000; count >= 999.5 && unit[1]; count /= 1000) unit++;
    return amount("%.*f%c", count < 9.995 ? 2 : count < 99.95, count, *unit);
}

Amount amount_bytes(uint64_t bytes) {
    static const char units[] = "KMGTPE";
    if (bytes < 1024) return amount("%" PRIu64 " B", bytes);
    const char *unit = units;
    for (; bytes >= 1024 * 1024; bytes /= 1024) unit++;
    double size = (double)bytes / 1024;
    return amount("%.*f %cB", size < 9.95, size, *unit);
}

Amount amount_duration(int64_t span_ms) {
    int64_t seconds = span_ms / 1000;
    if (span_ms < 1000) return amount("%" PRId64 " ms", span_ms);
    if (seconds < 60) return amount("%.1f s", (double)span_ms / 1000);
    if (seconds < 3600) return amount("%" PRId64 " min %" PRId64 " s", seconds / 60, seconds % 60);
    if (seconds < 48 * 3600)
        return amount("%" PRId64 " h %" PRId64 " min", seconds / 3600, seconds / 60 % 60);
    return amount("%" PRId64 " days", seconds / (24 * 3600));
}

Amount amount_clock(int64_t span_ms) {
    int64_t seconds = span_ms > 0 ? span_ms / 1000 : 0;
    if (seconds < 3600) return amount("%" PRId64 ":%02" PRId64, seconds / 60, seconds % 60);
    return amount("%" PRId64 ":%02" PRId64 ":%02" PRId64, seconds / 3600, seconds / 60 % 60,
                  seconds % 60);
}

const char *plural(uint64_t count) {
    return count == 1 ? "" : "s";
}
