#include "text.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

void put_bytes(Text *text, const char *bytes, size_t size) {
    assert(size <= sizeof text->bytes - text->size);
    memcpy(text->bytes + text->size, bytes, size);
    text->size += size;
}

void put(Text *text, const char *string) {
    put_bytes(text, string, strlen(string));
}

void put_format(Text *text, const char *format, ...) {
    char formatted[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(formatted, sizeof formatted, format, arguments);
    va_end(arguments);
    put(text, formatted);
}

/* Not negative, and padded with zeros to `width`. */
static void put_digits(Text *text, int64_t number, size_t width) {
    char digits[20];
    size_t count = 0;
    for (; number > 0 || count < width; number /= 10) {
        digits[sizeof digits - ++count] = (char)('0' + number % 10);
    }
    put_bytes(text, digits + sizeof digits - count, count);
}

void put_number(Text *text, int64_t number) {
    if (number < 0) put(text, "-");
    put_digits(text, number < 0 ? -number : number, 1);
}

void put_cents(Text *text, int64_t cents) {
    put_digits(text, cents / 100, 1);
    put(text, ".");
    put_digits(text, cents % 100, 2);
}

void put_time(Text *text, int64_t ms) {
    char formatted[32];
    time_t seconds = ms / 1000;
    put_bytes(text, formatted, strftime(formatted, sizeof formatted, "%F %T.", gmtime(&seconds)));
    put_digits(text, ms % 1000, 3);
}

static const char *word(Random *random, Prose prose) {
    static const char *const english[] = {
        "the",       "order",    "arrived",  "late",      "and",   "box",
        "was",       "damaged",  "please",   "send",      "a",     "replacement",
        "to",        "my",       "new",      "address",   "of",    "great",
        "condition", "with",     "original", "packaging", "in",    "price",
        "includes",  "shipping", "for",      "two",       "items", "is"};
    static const char *const markup[] = {"<p class=\\\"lead\\\">",
                                         "</p>\\n",
                                         "<a href=\\\"/help/returns\\\">",
                                         "</a>",
                                         "\\n\\t<li>",
                                         "“quoted”",
                                         "café",
                                         "—"};
    static const char *const punctuated[] = {"however,", "yes,",           "thanks,", "today,",
                                             "again,",   "\"\"urgent\"\"", "27\"\"",  "regards,\n"};
    static const char *const european[] = {"gr\\u00f6\\u00dfer",
                                           "d\\u00e9j\\u00e0",
                                           "se\\u00f1or",
                                           "\\\"neu\\\"",
                                           "1\\/2",
                                           "\\r\\n",
                                           "\\u20ac20",
                                           "\\ud83d\\udc4d",
                                           "C:\\\\temp",
                                           "\\u0446\\u0435\\u043d\\u0430"};
    static const char *const chinese[] = {"订单", "已经", "发货", "请",   "尽快", "确认",
                                          "收货", "商品", "质量", "很好", "，",   "。",
                                          "包装", "完整", "价格", "实惠", "的",   "了",
                                          "快递", "北京", "上海", "客服", "5G",   "满意"};
    if (prose == PROSE_CHINESE) return PICK(random, chinese);
    if (prose == PROSE_ESCAPED && below(random, 3) == 0) return PICK(random, european);
    if (prose == PROSE_JSON && below(random, 12) == 0) return PICK(random, markup);
    if (prose == PROSE_CSV && below(random, 8) == 0) return PICK(random, punctuated);
    return PICK(random, english);
}

void put_prose(Text *text, Random *random, Prose prose, int64_t least_bytes) {
    size_t end = text->size + (size_t)least_bytes;
    put(text, word(random, prose));
    while (text->size < end) {
        if (prose != PROSE_CHINESE) put(text, " ");
        put(text, word(random, prose));
    }
}

void print(Text *text) {
    fwrite(text->bytes, 1, text->size, stdout);
    text->size = 0;
}
