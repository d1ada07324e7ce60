/* arguments.h: the command line. */
#pragma once

#include "weir/weir.h"

typedef enum {
    COMMAND_RUN,
    COMMAND_CHECK,
    COMMAND_EXPLAIN,
    COMMAND_OFFSETS,
    COMMAND_STATE,
    COMMAND_HELP,
    COMMAND_VERSION,
} Command;

typedef enum { OUTPUT_TABLE, OUTPUT_CHANGELOG, OUTPUT_CSV, OUTPUT_JSON } OutputForm;

/* -D key=value, or --var name=value. */
typedef struct {
    bool is_variable;
    const char *key, *value;
} Assignment;

typedef struct {
    Command command;
    OutputForm output;
    const char *inline_sql;
    char **operands;
    size_t operand_count;
    Assignment *assignments; /* The caller frees it. */
    size_t assignment_count;
    bool embedded_kafka, fresh, accept_state_loss, distributed;
    weir_offsets_request offsets;
} Arguments;

enum { EXIT_USAGE = 2 };

extern const char usage[];

/* Says what is wrong, and returns false, if the words make no command. It may change them. */
bool arguments_parse(int argc, char **argv, Arguments *out);
/* Prints "weir: ..." and where to find help. Returns false. */
__attribute__((format(printf, 1, 2))) bool usage_error(const char *format, ...);
