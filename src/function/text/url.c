/* url.c: the parts of a URL, as java.net.URL sees them, and form encoding. */
#include "base/cursor.h"
#include "function/families.h"
#include "function/text/text.h"

typedef enum { PROTOCOL, AUTHORITY, USERINFO, HOST, FILE_PART, PATH, QUERY, REF, PART_COUNT } Part;

static const char *const part_names[PART_COUNT] = {"PROTOCOL", "AUTHORITY", "USERINFO", "HOST",
                                                   "FILE",     "PATH",      "QUERY",    "REF"};

/* Cuts the text at a separator and returns what followed it; TEXT_NULL if there is none. */
static ALWAYS_INLINE Str cut_tail(Str *text, char separator) {
    const char *at = text_find_byte(*text, separator);
    if (!at) return TEXT_NULL;
    Str tail = str_from(*text, (size_t)(at - text->data) + 1);
    text->size -= tail.size + 1;
    return tail;
}

/* In lower case; TEXT_NULL unless it is one that Java knows. */
static Str known_protocol(Str text) {
    static const char *const protocols[] = {"http", "https", "ftp", "file", "mailto", "jar"};
    for (size_t i = 0; i < COUNT_OF(protocols); i++)
        if (text.size == strlen(protocols[i]) && str_equal_nocase(text, str_of(protocols[i])))
            return str_of(protocols[i]);
    return TEXT_NULL;
}

static bool parse_authority(Str authority, Str *parts) {
    assert(authority.data);
    parts[AUTHORITY] = authority;
    Str host = cut_tail(&authority, '@');
    if (host.data && memchr(host.data, '@', host.size)) return true; /* Java then has no host. */
    parts[USERINFO] = host.data ? authority : TEXT_NULL;
    if (!host.data) host = authority;
    Str port = host;
    if (str_starts_with(host, STR("["))) {
        Str address = host;
        port = cut_tail(&address, ']');
        if (!port.data) return false;
    }
    Str before_port = port;
    port = cut_tail(&before_port, ':');
    parts[HOST] = text_until(host, host.size - (port.data ? port.size + 1 : 0));
    return !port.data || cursor_count_digits(port) == port.size;
}

/* Fills `parts`, which start as TEXT_NULL. All but the protocol are views. */
static bool parse(Str url, Str *parts) {
    url = str_trim(url);
    Str rest = cut_tail(&url, ':');
    parts[PROTOCOL] = known_protocol(url);
    if (!rest.data || !parts[PROTOCOL].data) return false;
    parts[REF] = cut_tail(&rest, '#');
    parts[FILE_PART] = rest;
    parts[QUERY] = cut_tail(&rest, '?');
    parts[PATH] = rest;
    parts[HOST] = text_until(rest, 0);
    if (!str_starts_with(rest, STR("//"))) return true;
    Str authority = str_from(rest, 2);
    cut_tail(&authority, '/');
    parts[PATH] = str_from(rest, 2 + authority.size);
    parts[FILE_PART] = str_from(parts[FILE_PART], 2 + authority.size);
    return parse_authority(authority, parts);
}

static Str query_value(Str query, Str key) {
    for (Str pair; str_split(&query, '&', &pair);)
        if (pair.size > key.size && pair.data[key.size] == '=' && str_starts_with(pair, key))
            return str_from(pair, key.size + 1);
    return TEXT_NULL;
}

static Part part_named(Str name) {
    Part part = 0;
    while (part < PART_COUNT && !str_equal(name, str_of(part_names[part]))) part++;
    return part;
}

static Status bind_part(Binding *binding, Error *err) {
    (void)err;
    const Column *name = binding_constant(binding, 1);
    if (!name) return OK;
    Part part = part_named(*COLUMN_VALUES(Str, name));
    binding->data = arena_copy(binding->arena, &part, sizeof part);
    return OK;
}

TEXT_KERNEL(parse_url) {
    Str parts[PART_COUNT] = {0};
    Part part = call->data ? *(const Part *)call->data : part_named(text_arg(call, 1, row));
    if (part == PART_COUNT || !parse(text_arg(call, 0, row), parts)) return TEXT_NULL;
    if (call->arg_count > 2)
        return part == QUERY ? query_value(parts[QUERY], text_arg(call, 2, row)) : TEXT_NULL;
    return part == PROTOCOL ? arena_str(call->scratch, parts[part]) : parts[part];
}

/* A bit for each byte that stands for itself in a form. */
static uint32_t unescaped_bytes(SimdBlock block) {
    for (size_t i = 0; i < SIMD_LANES; i++) {
        SimdLane bytes = block.lanes[i];
        block.lanes[i] =
            (SimdLane)(((bytes | 0x20) - 'a' < 26) | (bytes - '0' < 10) | (bytes == '-') |
                       (bytes == '_') | (bytes == '.') | (bytes == '*'));
    }
    return simd_mask(block);
}

WRITING_KERNEL(url_encode) {
    Str text = text_arg(call, 0, row);
    char *next = buffer_reserve(out, text.size * 3);
    size_t done = 0;
    for (size_t at = 0; at < text.size; at += SIMD_BYTES) {
        uint32_t escaped = ~unescaped_bytes(simd_load(text.data + at));
        for (escaped &= leading_bits(text.size - at); escaped; escaped &= escaped - 1) {
            size_t place = at + (size_t)__builtin_ctz(escaped);
            uint8_t byte = (uint8_t)text.data[place];
            next = text_put(next, (Str){text.data + done, place - done});
            next[0] = byte == ' ' ? '+' : '%';
            next[1] = HEX_UPPER[byte >> 4];
            next[2] = HEX_UPPER[byte & 15];
            next += byte == ' ' ? 1 : 3;
            done = place + 1;
        }
    }
    buffer_commit(out, text_put(next, str_from(text, done)));
    return true;
}

WRITING_KERNEL(url_decode) {
    Str text = text_arg(call, 0, row);
    char *bytes = arena_alloc(call->scratch, text.size);
    size_t size = 0;
    for (size_t i = 0; i < text.size; i++) {
        int byte = text.data[i] == '+' ? ' ' : text.data[i];
        if (byte == '%') {
            if (i + 2 >= text.size) return false;
            int high = hex_digit_value(text.data[++i]), low = hex_digit_value(text.data[++i]);
            if (high < 0 || low < 0) return false;
            byte = high << 4 | low;
        }
        bytes[size++] = (char)byte;
    }
    text_add_repaired(out, (Str){bytes, size});
    return true;
}

const Function url_functions[] = {
    {.name = "PARSE_URL",
     .signature = "(url: STRING, part: STRING, [key: STRING]) -> STRING",
     .bind = bind_part,
     .kernel = parse_url,
     .flags = FN_NULLABLE,
     .doc =
         "The PROTOCOL, AUTHORITY, USERINFO, HOST, FILE, PATH, QUERY or REF of a URL, or the value "
         "of a key in its QUERY; or NULL.",
     .example = {"PARSE_URL('https://example.com/a?id=7', 'QUERY', 'id')", "7"}},
    {.name = "URL_ENCODE",
     .signature = "(STRING) -> STRING",
     .kernel = url_encode,
     .flags = FN_NULLABLE,
     .doc = "The text as an HTML form encodes it.",
     .example = {"URL_ENCODE('a b&c')", "a+b%26c"}},
    {.name = "URL_DECODE",
     .signature = "(STRING) -> STRING",
     .kernel = url_decode,
     .flags = FN_NULLABLE,
     .doc = "The reverse of URL_ENCODE; NULL for a broken escape.",
     .example = {"URL_DECODE('a+b%26c')", "a b&c"}},
    {0},
};
