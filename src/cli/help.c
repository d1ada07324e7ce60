#include "help.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PAGE_WIDTH = 96, COMMAND_DOC_COLUMN = 34, FLAG_DOC_COLUMN = 25 };

/* Ends the line that starts at `line` with the doc, in its column. */
static void add_doc(Text *page, size_t line, size_t column, const char *doc) {
    size_t width = page->size - line;
    for (bool first = true; *doc; first = false) {
        weir_text word = words_next(&doc);
        if (first ? width + 2 > column : width + 1 + word.size > PAGE_WIDTH) {
            text_put(page, "\n");
            width = 0;
        }
        size_t gap = width < column ? column - width : 1;
        text_printf(page, "%*s%.*s", (int)gap, "", (int)word.size, word.data);
        width += gap + word.size;
    }
    text_put(page, "\n");
}

static void add_command(Text *page, const Command *command) {
    size_t line = page->size;
    text_printf(page, "  weir %s", command->name);
    if (command->verb) text_printf(page, " %s", command->verb);
    if (command->operands) text_printf(page, " %s", command->operands);
    add_doc(page, line, COMMAND_DOC_COLUMN, command->doc);
}

static void add_flag(Text *page, const Flag *flag) {
    size_t line = page->size;
    text_put(page, "  ");
    if (flag->letter) text_printf(page, "-%c, ", flag->letter);
    text_put(page, flag->name);
    if (flag->value) text_printf(page, " %s", flag->value);
    add_doc(page, line, FLAG_DOC_COLUMN, flag->doc);
}

static void print_usage(void) {
    Text page = {0};
    text_put(&page, "weir runs Apache Flink SQL jobs in one native process.\n\nUsage:\n");
    for (size_t i = 0; i < command_count; i++) add_command(&page, &commands[i]);
    text_put(&page, "\nOptions:\n");
    const char *heading = "";
    for (const Flag *flag = flags; flag < flags + flag_count; flag++) {
        if (flag->commands && strcmp(flag->commands, heading) != 0) {
            heading = flag->commands;
            text_put(&page, "Options of ");
            words_list(&page, heading, "%.*s", "and");
            text_put(&page, ":\n");
        }
        add_flag(&page, flag);
    }
    text_put(&page,
             "\nRows go to standard output, and all else to standard error. The exit status is 0 "
             "when done or\nstopped cleanly, 1 when the script or the job failed, and 2 for wrong "
             "usage.\n");
    fputs(text_string(&page), stdout);
    text_free(&page);
}

int command_help(Console *console, const Arguments *arguments) {
    const char *topic = arguments->operand_count ? arguments->operands[0] : "";
    weir_session *session = console_session(console);
    if (strcmp(topic, "functions") == 0)
        return console_report(console, weir_reference(session, WEIR_REFERENCE_FUNCTIONS));
    if (strcmp(topic, "options") == 0)
        return console_report(console, weir_reference(session, WEIR_REFERENCE_OPTIONS));
    print_usage();
    return EXIT_SUCCESS;
}

int command_version(Console *console, const Arguments *arguments) {
    (void)console, (void)arguments;
    printf("weir %s\n", weir_version());
    return EXIT_SUCCESS;
}
