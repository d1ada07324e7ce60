#include "function/text/regex.h"

#include "base/cursor.h"
#include "base/utf8.h"
#include "function/text/regex_syntax.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { MATCH_LIMIT = 100000000, STACK_START = 256 << 10, STACK_LIMIT = 64 << 20 };

struct Regex {
    Str pattern;
    Str literal; /* The only text that matches, if the pattern is so plain; it then has no code. */
    pcre2_code *code;
    __typeof__(pcre2_match) *match;
    uint32_t groups;
};

struct Matcher {
    const Call *call;
    const Regex *constant;
    Memo *memo;
    pcre2_match_context *context;
    pcre2_jit_stack *stack; /* Only once a search has outgrown the thread's own. */
    pcre2_match_data *data;
    PCRE2_SIZE *offsets;
    uint32_t group_room;

    const Regex *regex;
    Str subject;
    size_t row, next;
};

static void free_code(void *code) {
    pcre2_code_free(code);
}

/* Whether Java would have accepted what PCRE2 refused for this reason. */
static bool is_beyond_pcre2(int reason) {
    return reason == PCRE2_ERROR_LOOKBEHIND_NOT_FIXED_LENGTH ||
           reason == PCRE2_ERROR_UNKNOWN_UNICODE_PROPERTY ||
           reason == PCRE2_ERROR_UNICODE_DISALLOWED_CODE_POINT ||
           reason == PCRE2_ERROR_PATTERN_TOO_LARGE || reason == PCRE2_ERROR_QUANTIFIER_TOO_BIG ||
           reason == PCRE2_ERROR_PARENTHESES_NEST_TOO_DEEP ||
           reason == PCRE2_ERROR_UNSUPPORTED_ESCAPE_SEQUENCE;
}

static Status fail(Str pattern, int reason, Error *err) {
    PCRE2_UCHAR words[128];
    pcre2_get_error_message(reason, words, sizeof words);
    return error_set(err, ERR_DATA, NO_SPAN, "cannot run the regular expression \"%s\": %s",
                     str_excerpt(pattern).text, (const char *)words);
}

/* What a short pattern spells if it has no operator but escaped punctuation; else nothing. */
static Str literal_of(Arena *arena, Str pattern) {
    if (pattern.size > SIMD_BYTES || !text_is_utf8(pattern)) return TEXT_NULL;
    char *text = arena_alloc(arena, pattern.size);
    size_t size = 0;
    for (Str rest = pattern; rest.size; rest = str_from(rest, 1)) {
        bool escaped = cursor_take(&rest, '\\');
        if (escaped ? !rest.size || is_letter(*rest.data) || is_digit(*rest.data)
                    : strchr("^$.|?*+()[]{}", *rest.data) != NULL)
            return TEXT_NULL;
        text[size++] = *rest.data;
    }
    return (Str){text, size};
}

Status regex_compile(Arena *arena, Str pattern, const Regex **out, Error *err) {
    Regex regex = {.pattern = arena_str(arena, pattern)};
    regex.literal = literal_of(arena, regex.pattern);
    if (regex.literal.size) {
        *out = arena_copy(arena, &regex, sizeof regex);
        return OK;
    }
    Buffer text = {0};
    bool unicode_classes;
    buffer_add_cstr(&text, "(*ANYCRLF)");
    regex_translate(pattern, &text, &unicode_classes);
    int reason;
    PCRE2_SIZE offset;
    uint32_t options = PCRE2_UTF | PCRE2_NEVER_BACKSLASH_C | (unicode_classes ? PCRE2_UCP : 0);
    regex.code = pcre2_compile((PCRE2_SPTR)text.data, text.size, options, &reason, &offset, NULL);
    buffer_free(&text);
    *out = NULL;
    if (!regex.code) return is_beyond_pcre2(reason) ? fail(pattern, reason, err) : OK;
    arena_defer(arena, free_code, regex.code);
    /* Some systems forbid the making of machine code. */
    regex.match = pcre2_jit_compile(regex.code, PCRE2_JIT_COMPLETE) ? pcre2_match : pcre2_jit_match;
    pcre2_pattern_info(regex.code, PCRE2_INFO_CAPTURECOUNT, &regex.groups);
    *out = arena_copy(arena, &regex, sizeof regex);
    return OK;
}

Status regex_bind(const Binding *binding, size_t index, const Regex **out, Error *err) {
    const Column *pattern = binding_constant(binding, index);
    *out = NULL;
    if (!pattern) return OK;
    Status status = regex_compile(binding->arena, *COLUMN_VALUES(Str, pattern), out, err);
    return binding_blame(binding, index, status, err);
}

static void close_matcher(void *resource) {
    Matcher *matcher = resource;
    pcre2_match_data_free(matcher->data);
    pcre2_jit_stack_free(matcher->stack);
    pcre2_match_context_free(matcher->context);
}

/* PCRE2's allocations end as weir's own do when the system has no memory. */
static void *allocated(void *block) {
    if (!block) memory_exhausted("a regular expression");
    return block;
}

Matcher *matcher_open(const Call *call, const Regex *constant, Memo *memo) {
    Matcher *matcher = ARENA_NEW(call->scratch, Matcher);
    *matcher = (Matcher){.call = call, .constant = constant, .memo = memo};
    matcher->context = allocated(pcre2_match_context_create(NULL));
    pcre2_set_match_limit(matcher->context, MATCH_LIMIT);
    arena_defer(call->scratch, close_matcher, matcher);
    return matcher;
}

/* As Java reads it. PCRE2's own mode for invalid text fails to match \S beyond ASCII in 10.42. */
static COLD Str repaired(Arena *arena, Str bytes) {
    Buffer text = {0};
    text_add_repaired(&text, bytes);
    Str copy = arena_str(arena, buffer_view(&text));
    buffer_free(&text);
    return copy;
}

void matcher_start_with(Matcher *matcher, size_t row, const Regex *regex, Str subject) {
    matcher->row = row;
    matcher->regex = regex;
    matcher->subject =
        LIKELY(text_is_utf8(subject)) ? subject : repaired(matcher->call->scratch, subject);
    matcher->next = 0;
    if (LIKELY(regex->groups < matcher->group_room)) return;
    matcher->group_room = regex->groups + 1;
    pcre2_match_data_free(matcher->data);
    matcher->data = allocated(pcre2_match_data_create(matcher->group_room, NULL));
    matcher->offsets = pcre2_get_ovector_pointer(matcher->data);
}

static Status make_regex(const Call *call, Arena *arena, Str pattern, void **out, Error *err) {
    (void)call;
    const Regex *regex;
    TRY(regex_compile(arena, pattern, &regex, err));
    *out = (void *)regex;
    return OK;
}

Status matcher_start(Matcher *matcher, size_t row, Str pattern, Str subject, bool *valid,
                     Error *err) {
    void *regex = (void *)matcher->constant;
    if (!regex) TRY(memo_find(matcher->memo, matcher->call, row, pattern, make_regex, &regex, err));
    *valid = regex;
    if (regex) matcher_start_with(matcher, row, regex, subject);
    return OK;
}

static inline int search(const Matcher *matcher) {
    const Regex *regex = matcher->regex;
    Str subject = matcher->subject;
    if (regex->code)
        return regex->match(regex->code, (PCRE2_SPTR)subject.data, subject.size, matcher->next,
                            PCRE2_NO_UTF_CHECK, matcher->data, matcher->context);
    const char *at = text_find(str_from(subject, matcher->next), regex->literal);
    if (!at) return PCRE2_ERROR_NOMATCH;
    matcher->offsets[0] = (size_t)(at - subject.data);
    matcher->offsets[1] = matcher->offsets[0] + regex->literal.size;
    return 1;
}

Status matcher_find(Matcher *matcher, bool *found, Error *err) {
    Str subject = matcher->subject;
    int result = matcher->next <= subject.size ? search(matcher) : PCRE2_ERROR_NOMATCH;
    if (UNLIKELY(result == PCRE2_ERROR_JIT_STACKLIMIT) && !matcher->stack) {
        matcher->stack = allocated(pcre2_jit_stack_create(STACK_START, STACK_LIMIT, NULL));
        pcre2_jit_stack_assign(matcher->context, NULL, matcher->stack);
        result = search(matcher);
    }
    *found = result >= 0;
    if (*found) {
        size_t end = matcher->next = matcher->offsets[1];
        if (matcher->offsets[0] == end) matcher->next += char_size(str_from(subject, end));
    }
    if (*found || result == PCRE2_ERROR_NOMATCH) return OK;
    Status status = fail(matcher->regex->pattern, result, err);
    error_at_row(err, matcher->row);
    error_hint(err,
               "it backtracks too much on \"%s\"; avoid nested repeats, or make them possessive, "
               "as in (a++)+",
               str_excerpt(subject).text);
    return status;
}

Str matcher_subject(const Matcher *matcher) {
    return matcher->subject;
}

bool matcher_has_group(const Matcher *matcher, int64_t group) {
    return group >= 0 && group <= matcher->regex->groups;
}

Str matcher_group(const Matcher *matcher, size_t group) {
    PCRE2_SIZE start = matcher->offsets[2 * group], end = matcher->offsets[2 * group + 1];
    return start == PCRE2_UNSET ? TEXT_NULL : (Str){matcher->subject.data + start, end - start};
}
