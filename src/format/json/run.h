/* run.h: what the parts of the json decoder share. */
#pragma once

#include "format/json/envelope.h"
#include "format/json/group.h"
#include "format/row_guess.h"

/* What may come next. These are stored in checkpoints. */
typedef enum {
    EXPECT_FILE = 0,
    EXPECT_RECORD = 1,
    EXPECT_FIRST_ELEMENT = 2, /* This and those below are inside a top-level array. */
    EXPECT_ELEMENT = 3,
    EXPECT_COMMA = 4,
} Expect;

typedef struct {
    Expect expect;
    bool is_mid_line;
    int64_t array_line;
    bool is_in_long_line;
} Layout;

/* How far ahead lines are indexed. What follows a line that is not usual is indexed in vain. */
typedef struct {
    size_t line_bytes;     /* Lately. */
    size_t lines;          /* It doubles while all goes well. */
    size_t single_records; /* So many are read one by one before lines are tried again. */
} JsonPace;

typedef struct {
    Decoder base;
    JsonReader *reader;
    JsonEnvelope *envelope; /* Or NULL. */
    JsonGroup *group;       /* Or NULL. */
    BadRecords bad;
    Demand demand;
    Layout layout;
    size_t window; /* How far to look for the end of an object that no newline marks. */
    JsonPace pace;
    RowGuess row_guess;
    Tally trailing_texts;
} JsonDecoder;

/* One call's work. */
typedef struct {
    JsonDecoder *decoder;
    FileInput in;
    Layout layout;
    bool is_message;
    int64_t message_index;
    bool needs_more;
    JsonRows rows;
    bool stores_plainly; /* An object is a row, and its bytes are not wanted. */
    LIST(Str) records;   /* Otherwise, in a file with an errors table: those of each row. */
    Error *err;
} Run;

static inline void advance(Run *run, size_t bytes) {
    run->in.bytes = str_from(run->in.bytes, bytes);
}

/* rows.c */

/* Adds the rows of the object that was just scanned: the next `size` bytes, which it takes. */
MUST_USE Status json_store_object(Run *run, size_t size);

/* Whether lines are worth trying for the next record, which looks like a usual one. */
bool json_suits_lines(JsonPace *pace, size_t rows_left);
/* Reads lines of a file while each is one well-formed object, but not all of them in one call. */
MUST_USE Status json_read_lines(Run *run, size_t max_rows);
/* The same for messages, from *next, that lie in memory as lines do. It may read none. */
MUST_USE Status json_read_message_lines(Run *run, const MessageInput *in, size_t *next);
