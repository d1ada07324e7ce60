#include "format/json/walk.h"

#include "base/json_escape.h"

static const JsonToken *walk_container(JsonWalk *walk, const JsonKeys *keys, const JsonToken *token,
                                       unsigned depth);

static COLD const JsonToken *fail(JsonWalk *walk, const JsonToken *token, const char *problem) {
    walk->failed_at = token;
    walk->problem = problem;
    return NULL;
}

static bool is_followed_by(const char *text, const JsonToken *token, char punctuation) {
    return text[token[1]] == punctuation && *json_after(text, token) == punctuation;
}

static ALWAYS_INLINE void clear_places(const JsonKeys *keys) {
    memset(keys->places, 0, JSON_FEW_PLACES * sizeof *keys->places);
    if (UNLIKELY(keys->count >= JSON_FEW_PLACES))
        memset(keys->places, 0, (keys->count + 1) * sizeof *keys->places);
}

/* The place of the key between `opening`, its first quote, and `colon`. */
static ALWAYS_INLINE uint32_t find_key(JsonWalk *walk, const JsonKeys *keys, const char *opening,
                                       const char *colon) {
    bool may_be_escaped = walk->index.has_escapes;
    /* Narrower vectors are slower at this than the hash is. */
    if (LIKELY(SIMD_LANES == 1 && keys->group_count)) {
        Str start = {opening + 1, JSON_SHORT_KEY_WORDS * sizeof(uint64_t)};
        if (LIKELY(!may_be_escaped) || !json_has_escapes(start))
            return json_keys_find_short(keys, start.data);
    }
    if (!keys->count) return 0;
    while (UNLIKELY(colon[-1] != '"')) colon--;
    Str key = json_unquote((Str){opening, (size_t)(colon - opening)});
    if (UNLIKELY(may_be_escaped && json_has_escapes(key)))
        return json_keys_search(keys, json_unescape_into(&walk->unescaped_key, key));
    return json_keys_find(keys, key);
}

static const JsonToken *walk_object(JsonWalk *walk, const JsonKeys *keys, const JsonToken *token,
                                    unsigned depth) {
    const char *text = walk->index.text;
    clear_places(keys);
    if (UNLIKELY(is_followed_by(text, token, '}'))) return token + 2;
    do {
        if (UNLIKELY(text[token[1]] != ':')) return fail(walk, token + 1, "a colon is missing");
        const char *opening = text + token[0] + 1;
        if (UNLIKELY(*opening != '"') && *(opening = json_after(text, token)) != '"')
            return fail(walk, token + 1, "a key must be a string");
        uint32_t place = find_key(walk, keys, opening, text + token[1]);
        keys->places[place] = token + 1;
        token += 2;
        if (json_is_opener(text[*token])) {
            token = walk_container(walk, keys->nested[place], token, depth);
            if (UNLIKELY(!token)) return NULL;
        }
    } while (text[*token] == ',');
    return LIKELY(text[*token] == '}') ? token + 1 : fail(walk, token, "expected , or }");
}

static NOINLINE const JsonToken *walk_array(JsonWalk *walk, const JsonKeys *none,
                                            const JsonToken *token, unsigned depth) {
    const char *text = walk->index.text;
    if (UNLIKELY(is_followed_by(text, token, ',')))
        return fail(walk, token + 1, "a value is missing");
    do {
        token++;
        if (json_is_opener(text[*token])) {
            token = walk_container(walk, none, token, depth);
            if (UNLIKELY(!token)) return NULL;
        }
    } while (text[*token] == ',');
    return LIKELY(text[*token] == ']') ? token + 1 : fail(walk, token, "expected , or ]");
}

static ALWAYS_INLINE const JsonToken *walk_container(JsonWalk *walk, const JsonKeys *keys,
                                                     const JsonToken *token, unsigned depth) {
    _Static_assert(JSON_MAX_DEPTH == 1000, "the message states the limit");
    if (UNLIKELY(depth == JSON_MAX_DEPTH))
        return fail(walk, token, "the nesting is deeper than 1000 levels");
    return walk->index.text[*token] == '{' ? walk_object(walk, keys, token, depth + 1)
                                           : walk_array(walk, keys->none, token, depth + 1);
}

const JsonToken *SIMD_NAME(json_walk)(JsonWalk *walk, const JsonKeys *keys,
                                      const JsonToken *token) {
    return walk_object(walk, keys, token, 1);
}

const JsonToken *SIMD_NAME(json_walk_array)(JsonWalk *walk, const JsonKeys *none,
                                            const JsonToken *token, unsigned depth) {
    return walk_container(walk, none, token, depth);
}
