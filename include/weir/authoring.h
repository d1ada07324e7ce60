/* authoring.h: help for whoever writes a script, as an editor or `weir shell` gives it.
 *
 * The calls that take a text accept one that is unfinished or wrong. Offsets count bytes.
 */
#ifndef WEIR_AUTHORING_H
#define WEIR_AUTHORING_H

#include "weir/weir.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Typing -------------------------------------------------------------------------------------- */

typedef struct {
    size_t start, end; /* Equal if the text has only blanks and comments. */
    bool is_finished;  /* It ends in its semicolon; a statement set in the one after END. */
} weir_statement;

WEIR_API weir_statement weir_first_statement(weir_text text);

/* As weir_run, for a part of a longer input: messages count its lines from `first_line`. A job that
 * will write until it is stopped says so in a note. */
WEIR_API weir_status weir_run_part(weir_session *session, const weir_script *part,
                                   size_t first_line);

/* The text with ****** for each password, token and key. The caller frees it. */
WEIR_API char *weir_mask_secrets(weir_text text);

typedef struct {
    size_t start;             /* Each word replaces the text from here to the cursor. */
    const char *const *words; /* Sorted, and quoted where they must be. */
    size_t count;
} weir_completions;

/* The keywords, tables, columns, functions or keys that could stand at the cursor. The caller frees
 * `words`, which is one allocation. */
WEIR_API weir_completions weir_complete(weir_session *session, weir_text text, size_t cursor);

/* Reviewing ----------------------------------------------------------------------------------- */

typedef struct {
    bool connect;  /* Also try each table's servers, login and files. Nothing there changes. */
    bool portable; /* What would not run on Flink is a mistake too. */
    void *context;
    void (*on_mistake)(void *context, const weir_error *mistake); /* May be NULL. */
    WEIR_ROOM_TO_GROW;
} weir_review_options;

/* As weir_check, but goes on after a mistake, and gives them all in the order of the script. The
 * session's last error is then the first of them. */
WEIR_API weir_status weir_review(weir_session *session, const weir_script *script,
                                 const weir_review_options *options);

/* Inferring ----------------------------------------------------------------------------------- */

/* Samples a file, a folder or "kafka://host:port/topic", and gives as a result the CREATE TABLE
 * that reads it. `name` may be NULL, and so may `options`, which is otherwise a NULL-terminated
 * list of the table's options as "key=value". They overrule what the data suggests. */
WEIR_API weir_status weir_infer(weir_session *session, const char *source, const char *name,
                                const char *const *options);

#ifdef __cplusplus
}
#endif

#endif
