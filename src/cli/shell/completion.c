#include "completion.h"

#include "cli/text.h"
#include "weir/authoring.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_LISTED = 120, GAP = 2 };

static bool continues_character(char c) {
    return ((unsigned char)c & 0xc0) == 0x80;
}

/* The size of the start that all the words share, in any letter case. */
static size_t shared_size(weir_completions found) {
    const char *first = found.words[0];
    size_t size = strlen(first);
    for (size_t i = 1; i < found.count; i++)
        while (strncasecmp(first, found.words[i], size) != 0) size--;
    while (size && continues_character(first[size])) size--;
    return size;
}

static void replace_typed(EditLine *line, weir_text typed, weir_text word) {
    int characters = 0;
    for (size_t i = 0; i < typed.size; i++) characters += !continues_character(typed.data[i]);
    el_deletestr(line, characters);
    char *text = checked(strndup(word.data, word.size));
    el_insertstr(line, text);
    free(text);
}

static void list_words(weir_completions found, size_t columns, FILE *screen) {
    size_t count = found.count < MOST_LISTED ? found.count : MOST_LISTED, widest = 0;
    Text words[MOST_LISTED] = {{0}};
    for (size_t i = 0; i < count; i++) {
        text_add_safe(&words[i], text_of(found.words[i]), SAFE_LINE);
        size_t width = text_width(text_view(&words[i]));
        if (width > widest) widest = width;
    }
    size_t per_row = columns > widest + GAP ? columns / (widest + GAP) : 1;
    for (size_t i = 0; i < count; i++) {
        if ((i + 1) % per_row)
            text_repeat(&words[i], " ", widest + GAP - text_width(text_view(&words[i])));
        fprintf(screen, "%s%s", i % per_row ? "" : "\n", text_string(&words[i]));
        text_free(&words[i]);
    }
    if (count < found.count) fprintf(screen, "\nand %zu more", found.count - count);
    fputc('\n', screen);
}

static unsigned char apply(EditLine *line, weir_completions found, weir_text typed, FILE *screen) {
    size_t shared = shared_size(found);
    if (found.count == 1 || shared > typed.size) {
        replace_typed(line, typed, (weir_text){found.words[0], shared});
        return CC_REFRESH;
    }
    int columns = 0;
    el_get(line, EL_GETTC, "co", &columns, NULL);
    list_words(found, (size_t)columns, screen);
    return CC_REDISPLAY;
}

unsigned char complete_word(EditLine *line, weir_session *session, weir_text earlier_lines,
                            FILE *screen) {
    const LineInfo *info = el_line(line);
    Text text = {0};
    text_add(&text, earlier_lines);
    text_add(&text, (weir_text){info->buffer, (size_t)(info->lastchar - info->buffer)});
    size_t cursor = earlier_lines.size + (size_t)(info->cursor - info->buffer);
    weir_completions found = weir_complete(session, text_view(&text), cursor);
    unsigned char redrawing = CC_REFRESH_BEEP;
    if (found.count && found.start >= earlier_lines.size)
        redrawing =
            apply(line, found, (weir_text){text.data + found.start, cursor - found.start}, screen);
    free((void *)found.words);
    text_free(&text);
    return redrawing;
}
