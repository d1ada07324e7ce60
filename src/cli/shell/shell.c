/* shell.c: reads statements, and runs each to its end before the next. */
#include "shell.h"

#include "cli/script_commands.h"
#include "cli/stop_signals.h"
#include "editor.h"
#include "weir/authoring.h"

#include <ctype.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char help[] =
    "A statement ends in a semicolon, and may take several lines.\n"
    "\n"
    "  CREATE TABLE t (...) WITH (...);  Declare a table; `weir infer` writes this for you\n"
    "  SELECT ...;                       Show rows, until they end or you press Ctrl-C\n"
    "  INSERT INTO t SELECT ...;         Write rows, likewise; nothing runs in the background\n"
    "  BEGIN STATEMENT SET; ... END;     Run several INSERTs together\n"
    "  SHOW TABLES;  DESCRIBE t;         Look around; also SHOW CREATE TABLE and SHOW FUNCTIONS\n"
    "  EXPLAIN SELECT ...;               Show the plan\n"
    "  SET 'key' = 'value';  RESET;      Change settings; SET alone lists them\n"
    "  HELP  CLEAR  QUIT  EXIT           This page; wipe the screen; leave\n"
    "\n"
    "Tab completes, Up and Ctrl-R recall, Ctrl-C cancels the line or the query, Ctrl-D leaves.\n";

typedef struct {
    Console *console;
    Editor *editor; /* NULL unless the input is a terminal. */
    Text pending;   /* What has been read and not yet run. */
    size_t line;    /* Of the input, at which that starts. */
    bool has_failed, has_quit;
} Shell;

static weir_text trimmed(weir_text text) {
    while (text.size && isspace((unsigned char)text.data[text.size - 1])) text.size--;
    return text;
}

/* The shell's own commands need no semicolon. */
static bool is_command(weir_text statement, const char *word) {
    statement = trimmed(statement);
    if (statement.size && statement.data[statement.size - 1] == ';') statement.size--;
    return trimmed(statement).size == strlen(word) &&
           strncasecmp(statement.data, word, strlen(word)) == 0;
}

static bool obey_command(Shell *shell, weir_text statement) {
    if (is_command(statement, "HELP")) {
        console_print(shell->console, text_of(help));
    } else if (is_command(statement, "CLEAR")) {
        if (shell->editor) editor_clear_screen(shell->editor);
    } else if (is_command(statement, "QUIT") || is_command(statement, "EXIT")) {
        shell->has_quit = true;
    } else {
        return false;
    }
    return true;
}

/* Returns whether it ran to its end. */
static bool run(Shell *shell, const weir_script *script, size_t first_line) {
    weir_session *session = console_session(shell->console);
    console_begin(shell->console);
    bool failed = console_end(shell->console, weir_run_part(session, script, first_line)) != 0;
    shell->has_failed |= failed;
    int stop_signal = stop_signals_last();
    shell->has_quit |= stop_signal == SIGTERM;
    /* A stop that came as the statement ended would be left for the next call. This takes it. */
    if (stop_signal) weir_check(session, &(weir_script){.text = ""});
    return !failed && !stop_signal;
}

static size_t count_lines(weir_text text) {
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++) count += text.data[i] == '\n';
    return count;
}

static void consume(Shell *shell, size_t size) {
    Text *pending = &shell->pending;
    shell->line += count_lines((weir_text){pending->data, size});
    pending->size -= size;
    memmove(pending->data, pending->data + size, pending->size);
}

/* Deals with the first statement, unless it is unfinished and more may come. */
static bool run_first(Shell *shell, bool input_has_ended) {
    if (!shell->pending.data) return false;
    weir_statement first = weir_first_statement(text_view(&shell->pending));
    if (first.start == first.end) {
        consume(shell, first.end);
        return false;
    }
    weir_text statement = {shell->pending.data + first.start, first.end - first.start};
    bool is_own = obey_command(shell, statement);
    if (!is_own && !first.is_finished && !input_has_ended) return false;
    if (shell->editor) editor_remember(shell->editor, trimmed(statement));
    weir_script script = {shell->editor ? "<shell>" : "<stdin>", shell->pending.data, first.end};
    bool went_well = is_own || run(shell, &script, shell->editor ? 1 : shell->line);
    /* The rest of a typed line was meant to follow a statement that worked. */
    consume(shell, went_well || !shell->editor ? first.end : shell->pending.size);
    return !shell->has_quit;
}

static void read_terminal(Shell *shell) {
    while (!shell->has_quit) {
        bool continues = shell->pending.size > 0;
        LineEvent event =
            editor_read(shell->editor, continues ? "   -> " : "weir> ", &shell->pending);
        if (event == LINE_READ) {
            while (run_first(shell, false)) continue;
            continue;
        }
        if (continues) editor_remember(shell->editor, trimmed(text_view(&shell->pending)));
        shell->pending.size = 0;
        shell->has_quit = event != LINE_CANCELLED;
    }
}

static void read_stream(Shell *shell) {
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t size; !shell->has_quit && (size = getline(&line, &capacity, stdin)) > 0;) {
        bool may_finish = !shell->pending.size || memchr(line, ';', (size_t)size);
        text_add(&shell->pending, (weir_text){line, (size_t)size});
        while (may_finish && run_first(shell, false)) continue;
    }
    while (!shell->has_quit && run_first(shell, true)) continue;
    free(line);
}

static bool initialise(Shell *shell, const char *path) {
    weir_script script;
    bool loaded = script_load(shell->console, path, &script);
    if (loaded) run(shell, &script, 1);
    free((char *)script.text);
    return loaded && !shell->has_failed;
}

static int converse(Shell *shell) {
    shell->editor =
        editor_open(shell->console, isatty(STDOUT_FILENO) ? STDOUT_FILENO : STDERR_FILENO);
    if (!shell->editor) return EXIT_FAILURE;
    console_say(shell->console, SAY_NOTE,
                "this is weir %s; end a statement with a semicolon, or type HELP or QUIT",
                weir_version());
    read_terminal(shell);
    editor_close(shell->editor);
    return EXIT_SUCCESS;
}

int command_shell(Console *console, const Arguments *arguments) {
    if (arguments->operand_count || arguments->inline_sql)
        return console_misuse(console, "the shell takes no script: -i FILE runs one first, and "
                                       "`weir run` runs one alone");
    Shell shell = {console, .line = 1};
    stop_signals_outlive_interrupts();
    if (arguments->init_file && !initialise(&shell, arguments->init_file)) return EXIT_FAILURE;
    int status;
    if (isatty(STDIN_FILENO)) {
        status = converse(&shell);
    } else {
        read_stream(&shell);
        status = shell.has_failed ? EXIT_FAILURE : EXIT_SUCCESS;
    }
    text_free(&shell.pending);
    return status;
}
