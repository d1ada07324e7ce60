#include "words.h"

#include <string.h>

weir_text words_next(const char **words) {
    weir_text word = {*words, strcspn(*words, " ")};
    *words += word.size + (word.data[word.size] == ' ');
    return word;
}

int words_find(const char *words, weir_text word) {
    for (int place = 1; *words; place++) {
        weir_text next = words_next(&words);
        if (next.size == word.size && memcmp(next.data, word.data, word.size) == 0) return place;
    }
    return 0;
}

void words_list(Text *out, const char *words, const char *format, const char *conjunction) {
    for (bool first = true; *words; first = false) {
        weir_text word = words_next(&words);
        if (!first) text_printf(out, *words ? ", " : " %s ", conjunction);
        text_printf(out, format, (int)word.size, word.data);
    }
}
