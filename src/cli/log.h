/* log.h: the wording of standard error: lines for a person, or a JSON object a line. */
#pragma once

#include "console.h"
#include "look.h"

typedef struct {
    Look look;
    bool is_json;
} Log;

void log_message(Log log, SayLevel level, const char *message, Text *out);
void log_error(Log log, const weir_error *error, Text *out);
void log_misuse(Log log, const char *mistake, Text *out);

/* Starts an object with its time, level and message. The caller ends it. */
void log_begin_object(const char *level, const char *message, Text *out);
/* These add a member to the object that `out` ends in. */
void log_key(const char *key, Text *out);
void log_string(const char *key, const char *value, Text *out);
void log_number(const char *key, uint64_t value, Text *out);
