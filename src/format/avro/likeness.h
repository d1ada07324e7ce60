/* likeness.h: how the framings of Avro begin, and what bytes that fail to be read resemble. */
#pragma once

#include "base/str.h"

#define AVRO_FILE_MAGIC STR("Obj\x01")
enum { AVRO_SYNC_BYTES = 16 };

/* A message starts with a zero byte and its schema's id. */
enum { CONFLUENT_MAGIC = 0, CONFLUENT_HEADER_BYTES = 5 };

typedef enum { LIKE_NOTHING, LIKE_JSON, LIKE_TEXT, LIKE_CONFLUENT, LIKE_CONTAINER } Likeness;

Likeness likeness_of(Str bytes);
/* Completes "it looks like ". Bytes like nothing else are taken for plain Avro. */
const char *likeness_text(Likeness likeness);
