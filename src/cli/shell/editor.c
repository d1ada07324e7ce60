#include "editor.h"

#include "cli/look.h"
#include "completion.h"
#include "history_file.h"
#include "keyboard.h"

#include <errno.h>
#include <histedit.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* With these a terminal brackets what is pasted, whose tabs are then no requests to complete. */
#define MARK_PASTES "\033[?2004h"
#define STOP_MARKING_PASTES "\033[?2004l"

struct Editor {
    weir_session *session;
    FILE *screen;
    bool moves_cursor;
    EditLine *line;
    History *history;
    FILE *history_file;
    /* Of the line that is being read: */
    const char *prompt;
    const Text *earlier_lines;
    LineEvent event;
    bool is_pasting;
};

static Editor *editor_of(EditLine *line) {
    Editor *editor = NULL;
    el_get(line, EL_CLIENTDATA, &editor);
    return editor;
}

static void send_control(const Editor *editor, const char *sequence) {
    if (editor->moves_cursor) fputs(sequence, editor->screen);
    fflush(editor->screen);
}

static char *give_prompt(EditLine *line) {
    return (char *)editor_of(line)->prompt;
}

/* While the shell was suspended, another program has had the terminal. */
static void resume(EditLine *line) {
    el_set(line, EL_PREP_TERM, 0);
    el_set(line, EL_PREP_TERM, 1);
    el_set(line, EL_REFRESH);
}

static int give_character(EditLine *line, wchar_t *character) {
    Editor *editor = editor_of(line);
    fflush(editor->screen);
    while (editor->event == LINE_READ) {
        Key key = keyboard_wait();
        if (key.has_ended) editor->event = LINE_NONE;
        if (key.signal_number == SIGINT) editor->event = LINE_CANCELLED;
        if (key.signal_number == SIGTERM) editor->event = LINE_TERMINATED;
        if (key.signal_number == SIGCONT) resume(line);
        if (key.signal_number == SIGWINCH) el_resize(line);
        *character = key.character;
        if (!key.signal_number && !key.has_ended) return 1;
    }
    return 0;
}

static unsigned char mark_paste(EditLine *line, bool begins) {
    editor_of(line)->is_pasting = begins;
    return CC_NORM;
}

static unsigned char begin_paste(EditLine *line, wint_t key) {
    (void)key;
    return mark_paste(line, true);
}

static unsigned char end_paste(EditLine *line, wint_t key) {
    (void)key;
    return mark_paste(line, false);
}

static unsigned char take_tab(EditLine *line, wint_t key) {
    (void)key;
    const Editor *editor = editor_of(line);
    const LineInfo *info = el_line(line);
    bool indents = (size_t)(info->cursor - info->buffer) <= strspn(info->buffer, " \t");
    if (!editor->is_pasting && !indents)
        return complete_word(line, editor->session, text_view(editor->earlier_lines),
                             editor->screen);
    el_insertstr(line, "\t");
    return CC_REFRESH;
}

static void recall(void *context, const char *statement) {
    const Editor *editor = context;
    history(editor->history, &(HistEvent){0}, H_ENTER, statement);
}

static void bind_keys(EditLine *line) {
    el_set(line, EL_EDITOR, "emacs");
    /* The narrow call would leak its copies of the names. */
    el_wset(line, EL_ADDFN, L"weir-complete", L"Complete the word", take_tab);
    el_wset(line, EL_ADDFN, L"weir-begin-paste", L"Take tabs as text", begin_paste);
    el_wset(line, EL_ADDFN, L"weir-end-paste", L"Take tabs as keys", end_paste);
    el_set(line, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_set(line, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    el_set(line, EL_BIND, "\\e[3~", "ed-delete-next-char", NULL);
    el_source(line, NULL); /* ~/.editrc, which may choose vi's keys and so undo all bindings. */
    el_set(line, EL_BIND, "^I", "weir-complete", NULL);
    el_set(line, EL_BIND, "\\e[200~", "weir-begin-paste", NULL);
    el_set(line, EL_BIND, "\\e[201~", "weir-end-paste", NULL);
}

Editor *editor_open(Console *console, int screen) {
    if (!keyboard_open()) {
        console_say(console, SAY_ERROR, "cannot read the keyboard: %s", strerror(errno));
        return NULL;
    }
    setlocale(LC_CTYPE, "C.UTF-8"); /* SQL is in UTF-8, whatever the user's locale says. */
    Editor *editor = checked(malloc(sizeof *editor));
    *editor = (Editor){
        .session = console_session(console),
        .screen = screen == STDOUT_FILENO ? stdout : stderr,
        .moves_cursor = look_of(screen).moves_cursor,
        .history = checked(history_init()),
    };
    history(editor->history, &(HistEvent){0}, H_SETSIZE, HISTORY_LENGTH);
    history(editor->history, &(HistEvent){0}, H_SETUNIQUE, 1);
    editor->history_file = history_file_open(console, recall, editor);
    EditLine *line = editor->line = checked(el_init("weir", stdin, editor->screen, stderr));
    el_set(line, EL_CLIENTDATA, editor);
    el_set(line, EL_PROMPT, give_prompt);
    el_set(line, EL_GETCFN, give_character);
    el_set(line, EL_HIST, history, editor->history);
    bind_keys(line);
    return editor;
}

void editor_close(Editor *editor) {
    if (!editor) return;
    el_end(editor->line);
    history_end(editor->history);
    if (editor->history_file) fclose(editor->history_file);
    free(editor);
}

LineEvent editor_read(Editor *editor, const char *prompt, Text *statement) {
    editor->prompt = prompt;
    editor->earlier_lines = statement;
    editor->event = LINE_READ;
    el_resize(editor->line);
    el_set(editor->line, EL_PREP_TERM, 1); /* Before the prompt shows, or early keys are echoed. */
    send_control(editor, MARK_PASTES);
    int size = 0;
    const char *text = el_gets(editor->line, &size);
    send_control(editor, STOP_MARKING_PASTES);
    if (editor->event == LINE_READ && text && size > 0) {
        text_put(statement, text);
        return LINE_READ;
    }
    editor->is_pasting = false;
    fputs(editor->event == LINE_CANCELLED ? "^C\n" : "\n", editor->screen);
    fflush(editor->screen);
    return editor->event == LINE_READ ? LINE_NONE : editor->event;
}

void editor_remember(Editor *editor, weir_text statement) {
    char *text = checked(strndup(statement.data, statement.size));
    recall(editor, text);
    free(text);
    history_file_add(editor->history_file, statement);
}

void editor_clear_screen(Editor *editor) {
    send_control(editor, "\033[H\033[2J");
}
