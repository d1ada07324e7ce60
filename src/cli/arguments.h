/* arguments.h: the command line, as read by the tables of commands.h. */
#pragma once

#include "weir/weir.h"

typedef struct Command Command;

/* Both are in the order of their flag's choices. */
typedef enum { OUTPUT_DEFAULT, OUTPUT_TABLE, OUTPUT_CHANGELOG, OUTPUT_CSV, OUTPUT_JSON } OutputForm;
typedef enum { LOG_DEFAULT, LOG_TEXT, LOG_JSON } LogFormat;

/* -D key=value, or --var name=value. */
typedef struct {
    bool is_variable;
    const char *key, *value;
} Assignment;

typedef struct {
    const Command *command; /* NULL if there is a mistake. */
    char *mistake;          /* The first. */
    char **operands;        /* The words after those of the command. */
    size_t operand_count;
    Assignment *assignments;
    size_t assignment_count;

    const char *inline_sql;
    const char *http; /* PORT or ADDRESS:PORT. */
    OutputForm output;
    LogFormat log_format;
    bool quiet, help, version;
    bool embedded_kafka, fresh, accept_state_loss, distributed;
    bool connect, portable;
    const char *init_file, *table_name;
    weir_offsets_request offsets;
} Arguments;

/* The result points into the words, which it may change. */
Arguments arguments_parse(int argc, char **argv);
void arguments_free(Arguments *arguments);

/* For the flags that take their values themselves. */
void arguments_take_sql(Arguments *arguments, char *value);
void arguments_take_setting(Arguments *arguments, char *value);
void arguments_take_variable(Arguments *arguments, char *value);
void arguments_take_memory(Arguments *arguments, char *value);
