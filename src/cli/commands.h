/* commands.h: every command and every flag, as a row.
 *
 * The parser, the usage and the completions are all made from the two tables.
 */
#pragma once

#include "console.h"
#include "words.h"

/* Returns the exit status. The session has the command line's settings and variables. */
typedef int CommandFunction(Console *console, const Arguments *arguments);

struct Command {
    const char *name, *verb; /* "state", "save"; each name has a row without a verb too. */
    const char *operands;    /* "JOB [FOLDER]" */
    const char *choices;     /* The words that complete an operand; without them, files do. */
    const char *doc;
    CommandFunction *run;
};

typedef struct {
    const char *name;    /* "--output", or "-e". */
    char letter;         /* A short form of a long name. */
    const char *value;   /* "FORM". Without one, the flag sets a bool. */
    const char *choices; /* With these it sets an enum, from 1; without, a const char *. */
    bool value_is_file;
    size_t field;                                    /* What it sets, in Arguments. */
    void (*take)(Arguments *arguments, char *value); /* In place of a field. */
    const char *commands;  /* The names of those that it serves; NULL for all. */
    bool allowed_anywhere; /* The other commands accept it too. */
    const char *doc;
} Flag;

extern const Command commands[];
extern const Flag flags[];
extern const size_t command_count, flag_count;

const Command *command_find(const char *name, const char *verb); /* NULL if there is none. */
bool flag_serves(const Flag *flag, const Command *command);
char flag_letter(const Flag *flag);      /* 'e' of -e; or zero. */
const char *flag_word(const Flag *flag); /* "output" of --output; or NULL. */
