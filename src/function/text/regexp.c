/* regexp.c: the functions that take a regular expression. A malformed one gives NULL. */
#include "function/collection/lists.h"
#include "function/families.h"
#include "function/text/regex.h"

/* A row whose text is the first argument and whose pattern, the second, is well formed. */
typedef struct {
    const Call *call;
    Matcher *matcher;
    Buffer *text;
    Column *out;
    size_t row;
} Search;

typedef struct {
    Status (*run)(Search *search, Error *err);
    const Regex *constant;
} Searcher;

KERNEL(search_rows) {
    const Searcher *searcher = call->data;
    Search search = {call, matcher_open(call, searcher->constant, call->state), text_buffer(call),
                     out, 0};
    if (type_is_nested(out->type)) lists_begin(call, out);
    FOR_EACH_ACTIVE (i, call) {
        bool valid;
        search.row = i;
        TRY(matcher_start(search.matcher, i, text_arg(call, 1, i), text_arg(call, 0, i), &valid,
                          err));
        if (valid) {
            TRY(searcher->run(&search, err));
        } else if (out->type->kind == TYPE_BOOLEAN) {
            COLUMN_VALUES(uint8_t, out)[i] = false;
        } else {
            call_set_null(call, out, i);
        }
    }
    return OK;
}

static Status bind_searcher(Binding *binding, Error *err) {
    Searcher *searcher = arena_copy(binding->arena, binding->data, sizeof *searcher);
    binding->data = searcher;
    binding->state_size = sizeof(Memo);
    if (!binding->result) binding->result = type_array(binding->arena, &STRING_TYPE);
    return regex_bind(binding, 1, &searcher->constant, err);
}

static Status test(Search *search, Error *err) {
    bool found;
    TRY(matcher_find(search->matcher, &found, err));
    COLUMN_VALUES(uint8_t, search->out)[search->row] = found;
    return OK;
}

static Status count(Search *search, Error *err) {
    int32_t *matches = &COLUMN_VALUES(int32_t, search->out)[search->row];
    *matches = -1;
    for (bool found = true; found; ++*matches) TRY(matcher_find(search->matcher, &found, err));
    return OK;
}

static Status locate(Search *search, Error *err) {
    bool found;
    TRY(matcher_find(search->matcher, &found, err));
    Str before = matcher_subject(search->matcher);
    if (found) before.size = (size_t)(matcher_group(search->matcher, 0).data - before.data);
    COLUMN_VALUES(int32_t, search->out)[search->row] = found ? (int32_t)text_length(before) + 1 : 0;
    return OK;
}

static Status extract(Search *search, Error *err) {
    int64_t group = int_arg_or(search->call, 2, search->row, 0);
    bool found = false;
    if (matcher_has_group(search->matcher, group)) TRY(matcher_find(search->matcher, &found, err));
    Str text = found ? matcher_group(search->matcher, (size_t)group) : TEXT_NULL;
    COLUMN_VALUES(Str, search->out)[search->row] = text;
    if (!text.data) call_set_null(search->call, search->out, search->row);
    return OK;
}

static Status extract_all(Search *search, Error *err) {
    int64_t group = int_arg_or(search->call, 2, search->row, 1);
    if (!matcher_has_group(search->matcher, group)) {
        call_set_null(search->call, search->out, search->row);
        return OK;
    }
    list_start(search->out, search->row);
    for (bool found;;) {
        TRY(matcher_find(search->matcher, &found, err));
        if (!found) return OK;
        list_add_text(search->call, search->out, search->row,
                      matcher_group(search->matcher, (size_t)group));
    }
}

/* Takes the text before a match, and the match, off the front of `rest`. Returns the former. */
static Str cut_at(Str *rest, Str match) {
    Str before = text_until(*rest, (size_t)(match.data - rest->data));
    *rest = str_from(*rest, before.size + match.size);
    return before;
}

static Status replace(Search *search, Error *err) {
    Str rest = matcher_subject(search->matcher);
    for (bool found; search->text->size <= TEXT_MAX_BYTES;) {
        TRY(matcher_find(search->matcher, &found, err));
        if (!found) break;
        text_add(search->text, cut_at(&rest, matcher_group(search->matcher, 0)));
        text_add(search->text, text_arg(search->call, 2, search->row));
    }
    text_add(search->text, rest);
    return text_commit(search->call, search->text, search->out, search->row, err);
}

/* STR_TO_MAP. Its separators are arguments 1 and 2, and split as Java's String.split does. */

typedef struct {
    const Regex *constants[2];
} Separators;

/* Appends at most `most` pieces of the text to the row's list in `pieces`. */
static Status split(const Call *call, Matcher *matcher, size_t index, size_t row, Str text,
                    size_t most, Column *pieces, Error *err) {
    bool valid, found;
    Str pattern = index < call->arg_count ? text_arg(call, index, row) : TEXT_NULL;
    TRY(matcher_start(matcher, row, pattern, text, &valid, err));
    if (!valid)
        return call_fail(err, row, "the separator \"%s\" is a malformed regular expression",
                         str_excerpt(pattern).text);
    list_start(pieces, row);
    Str rest = text = matcher_subject(matcher);
    while (COLUMN_VALUES(Range, pieces)[row].count + 1 < most) {
        TRY(matcher_find(matcher, &found, err));
        if (!found) break;
        Str match = matcher_group(matcher, 0);
        if (match.size || match.data != text.data)
            list_add_text(call, pieces, row, cut_at(&rest, match));
    }
    list_add_text(call, pieces, row, rest);
    return OK;
}

static Column text_lists(const Call *call) {
    Column lists = column_flat(call->scratch, type_array(call->scratch, &STRING_TYPE), call->rows);
    lists_begin(call, &lists);
    return lists;
}

KERNEL(str_to_map) {
    const Separators *separators = call->data;
    Matcher *between = matcher_open(call, separators->constants[0], call->state);
    Matcher *within = matcher_open(call, separators->constants[1], call->state);
    Column entries = text_lists(call), halves = text_lists(call);
    MapBuilder builder = map_builder(call, out);
    FOR_EACH_ACTIVE (i, call) {
        TRY(split(call, between, 1, i, text_arg(call, 0, i), SIZE_MAX, &entries, err));
        const Str *texts = entries.children[0].values;
        Range range = COLUMN_VALUES(Range, &entries)[i];
        while (range.count && !texts[range.start + range.count - 1].size) range.count--;
        map_start(&builder, i, range.count);
        FOR_EACH_IN (k, range) {
            TRY(split(call, within, 2, i, texts[k], 2, &halves, err));
            Range pair = COLUMN_VALUES(Range, &halves)[i];
            if (pair.count < 2) list_add_text(call, &halves, i, TEXT_NULL);
            map_put(&builder, (Value){halves.children, pair.start},
                    (Value){halves.children, pair.start + 1});
        }
    }
    return OK;
}

static Status bind_str_to_map(Binding *binding, Error *err) {
    Separators *separators = ARENA_NEW(binding->arena, Separators);
    for (size_t i = 0; i < 2; i++) {
        const Regex **regex = &separators->constants[i];
        TRY(i + 1 < binding->arg_count
                ? regex_bind(binding, i + 1, regex, err)
                : regex_compile(binding->arena, str_of(i ? "=" : ","), regex, err));
    }
    binding->data = separators;
    binding->state_size = sizeof(Memo);
    binding->result = type_map(binding->arena, &STRING_TYPE, &STRING_TYPE);
    return OK;
}

#define SEARCHER(function)                                                                         \
    .bind = bind_searcher, .kernel = search_rows, .data = &(const Searcher) {                      \
        .run = function                                                                            \
    }

const Function regexp_functions[] = {
    {.name = "REGEXP",
     .signature = "(STRING, regex: STRING) -> BOOLEAN",
     SEARCHER(test),
     .doc = "Whether any part matches a regular expression in Java's syntax.",
     .example = {"REGEXP('order-123', '\\d+')", "TRUE"}},
    {.name = "REGEXP_COUNT",
     .signature = "(STRING, regex: STRING) -> INT",
     SEARCHER(count),
     .flags = FN_NULLABLE,
     .doc = "The number of matches.",
     .example = {"REGEXP_COUNT('a1b22', '\\d+')", "2"}},
    {.name = "REGEXP_INSTR",
     .signature = "(STRING, regex: STRING) -> INT",
     SEARCHER(locate),
     .flags = FN_NULLABLE,
     .doc = "Where the first match starts, counted from 1; 0 if there is none.",
     .example = {"REGEXP_INSTR('ab12', '\\d')", "3"}},
    {.name = "REGEXP_SUBSTR",
     .signature = "(STRING, regex: STRING) -> STRING",
     SEARCHER(extract),
     .flags = FN_NULLABLE,
     .doc = "The first match, or NULL.",
     .example = {"REGEXP_SUBSTR('ab12', '\\d+')", "12"}},
    {.name = "REGEXP_EXTRACT",
     .signature = "(STRING, regex: STRING, [group: INT]) -> STRING",
     SEARCHER(extract),
     .flags = FN_NULLABLE,
     .doc = "A group of the first match, by default the whole of it; or NULL.",
     .example = {"REGEXP_EXTRACT('id=42', '(\\w+)=(\\d+)', 2)", "42"}},
    {.name = "REGEXP_EXTRACT_ALL",
     .signature = "(STRING, regex: STRING, [group: INT]) -> ARRAY<STRING>",
     SEARCHER(extract_all),
     .flags = FN_NULLABLE,
     .doc = "A group, by default the first, of every match.",
     .example = {"REGEXP_EXTRACT_ALL('a=1 b=2', '(\\w)=')", "[a, b]"}},
    {.name = "REGEXP_REPLACE",
     .signature = "(STRING, regex: STRING, replacement: STRING) -> STRING",
     SEARCHER(replace),
     .doc = "Replaces every match with literal text: $1 stays $1.",
     .example = {"REGEXP_REPLACE('a1b22', '\\d+', '#')", "a#b#"}},
    {.name = "STR_TO_MAP",
     .signature =
         "(STRING, [between_entries: STRING, within_entry: STRING]) -> MAP<STRING, STRING>",
     .bind = bind_str_to_map,
     .kernel = str_to_map,
     .flags = FN_NULLABLE,
     .doc =
         "Splits text into a map. The separators are regular expressions, by default ',' and '='.",
     .example = {"STR_TO_MAP('a=1,b=2')['b']", "2"}},
    {0},
};
