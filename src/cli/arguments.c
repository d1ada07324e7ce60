#include "arguments.h"

#include "commands.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_LONG_FLAG = 256 }; /* getopt gives a long flag as this plus its row. */

/* Reading goes on, since a later --log-format says how the mistake is to be told. */
__attribute__((format(printf, 2, 3))) static void refuse(Arguments *out, const char *format, ...) {
    if (out->mistake) return;
    Text text = {0};
    va_list args;
    va_start(args, format);
    text_vprintf(&text, format, args);
    va_end(args);
    out->mistake = (char *)text_string(&text);
}

static void assign(Arguments *out, bool is_variable, char *word) {
    char *equals = strchr(word, '=');
    if (!equals || equals == word) {
        refuse(out, "%s", is_variable ? "--var takes NAME=VALUE" : "-D takes KEY=VALUE");
        return;
    }
    *equals = '\0';
    out->assignments[out->assignment_count++] = (Assignment){is_variable, word, equals + 1};
}

void arguments_take_sql(Arguments *arguments, char *value) {
    if (arguments->inline_sql)
        refuse(arguments, "-e may be given once; separate statements with ;");
    arguments->inline_sql = value;
}

void arguments_take_setting(Arguments *arguments, char *value) {
    assign(arguments, false, value);
}

void arguments_take_variable(Arguments *arguments, char *value) {
    assign(arguments, true, value);
}

void arguments_take_memory(Arguments *arguments, char *value) {
    arguments->assignments[arguments->assignment_count++] =
        (Assignment){false, "weir.memory", value};
}

static int take_choice(Arguments *out, const Flag *flag, const char *value) {
    int place = words_find(flag->choices, text_of(value));
    if (place) return place;
    Text choices = {0};
    words_list(&choices, flag->choices, "%.*s", "or");
    refuse(out, "%s is %s, not '%s'", flag->name, text_string(&choices), value);
    text_free(&choices);
    return 0;
}

static void take_flag(Arguments *out, const Flag *flag, char *value) {
    void *field = (char *)out + flag->field;
    if (flag->take) {
        flag->take(out, value);
    } else if (!flag->value) {
        *(bool *)field = true;
    } else if (flag->choices) {
        *(unsigned *)field = (unsigned)take_choice(out, flag, value);
    } else {
        *(const char **)field = value;
    }
}

static size_t flag_row(int option) {
    if (option >= FIRST_LONG_FLAG) return (size_t)(option - FIRST_LONG_FLAG);
    size_t row = 0;
    while (flag_letter(&flags[row]) != option) row++;
    return row;
}

/* Marks the rows of the flags that were given. */
static void take_flags(int argc, char **argv, Arguments *out, bool *given) {
    struct option *names = checked(calloc(flag_count + 1, sizeof *names));
    Text letters = {0};
    text_put(&letters, ":");
    for (size_t row = 0, named = 0; row < flag_count; row++) {
        const Flag *flag = &flags[row];
        if (flag_letter(flag))
            text_printf(&letters, "%c%s", flag_letter(flag), flag->value ? ":" : "");
        if (flag_word(flag))
            names[named++] = (struct option){flag_word(flag), flag->value != NULL, NULL,
                                             FIRST_LONG_FLAG + (int)row};
    }
    for (int option; (option = getopt_long(argc, argv, text_string(&letters), names, NULL)) >= 0;) {
        const char *word = argv[optind - 1];
        if (option == ':') {
            refuse(out, "%s needs a value", word);
        } else if (option == '?' && optopt && optopt < FIRST_LONG_FLAG) {
            refuse(out, "unknown option -%c", optopt);
        } else if (option == '?') {
            refuse(out, "unknown option %.*s", (int)strcspn(word, "="), word);
        } else {
            given[flag_row(option)] = true;
            take_flag(out, &flags[flag_row(option)], optarg);
        }
    }
    text_free(&letters);
    free(names);
}

static const Command *take_command(Arguments *out) {
    if (!out->operand_count) {
        refuse(out, "no command given");
        return NULL;
    }
    const char *word = out->operands[0];
    const Command *command = out->operand_count > 1 ? command_find(word, out->operands[1]) : NULL;
    if (!command) command = command_find(word, NULL);
    if (command) {
        size_t words = command->verb ? 2 : 1;
        out->operands += words;
        out->operand_count -= words;
    } else if (access(word, R_OK) == 0) {
        refuse(out, "'%s' is not a command; did you mean `weir run %s`?", word, word);
    } else {
        refuse(out, "'%s' is not a command", word);
    }
    return command;
}

static void check_flags(Arguments *out, const Command *command, const bool *given) {
    for (size_t row = 0; row < flag_count; row++) {
        const Flag *flag = &flags[row];
        if (!given[row] || flag->allowed_anywhere || flag_serves(flag, command)) continue;
        Text owners = {0};
        words_list(&owners, flag->commands, "`weir %.*s`", "and");
        refuse(out, "%s goes with %s", flag->name, text_string(&owners));
        text_free(&owners);
    }
    if (out->offsets.execute && !out->offsets.reset) refuse(out, "--execute needs a --reset");
}

Arguments arguments_parse(int argc, char **argv) {
    Arguments out = {.assignments = checked(calloc(argc, sizeof(Assignment)))};
    bool *given = checked(calloc(flag_count, sizeof *given));
    take_flags(argc, argv, &out, given);
    if (out.help || out.version) {
        out.command = command_find(out.help ? "help" : "version", NULL);
    } else {
        out.operands = argv + optind;
        out.operand_count = (size_t)(argc - optind);
        out.command = take_command(&out);
        if (out.command) check_flags(&out, out.command, given);
    }
    if (out.mistake) out.command = NULL;
    free(given);
    return out;
}

void arguments_free(Arguments *arguments) {
    free(arguments->assignments);
    free(arguments->mistake);
}
