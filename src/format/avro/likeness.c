#include "format/avro/likeness.h"

static bool is_text(Str bytes) {
    for (size_t i = 0; i < bytes.size; i++) {
        char c = bytes.data[i];
        if ((uint8_t)c < ' ' && c != '\t' && c != '\n' && c != '\r') return false;
    }
    return bytes.size;
}

Likeness likeness_of(Str bytes) {
    enum { SAMPLE_BYTES = 256 };
    bytes.size = MIN(bytes.size, SAMPLE_BYTES);
    if (str_starts_with(bytes, AVRO_FILE_MAGIC)) return LIKE_CONTAINER;
    /* Ids are counted up from 1, so their first byte is zero as well. */
    if (bytes.size >= CONFLUENT_HEADER_BYTES && str_starts_with(bytes, STR("\0\0")))
        return LIKE_CONFLUENT;
    if (!is_text(bytes)) return LIKE_NOTHING;
    bytes = str_trim(bytes);
    return bytes.size && strchr("{[", *bytes.data) ? LIKE_JSON : LIKE_TEXT;
}

const char *likeness_text(Likeness likeness) {
    static const char *const texts[] = {
        [LIKE_NOTHING] = "plain Avro, which the format 'avro' reads from messages",
        [LIKE_JSON] = "JSON, which the format 'json' reads",
        [LIKE_TEXT] = "text, which the formats 'csv' and 'raw' read",
        [LIKE_CONFLUENT] = "Confluent's framing, which the format 'avro-confluent' reads",
        [LIKE_CONTAINER] = "an Avro container file, which the 'filesystem' connector reads",
    };
    return texts[likeness];
}
