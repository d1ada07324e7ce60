#include "completions.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EACH_COMMAND(row) for (const Command *row = commands; row < commands + command_count; row++)
#define EACH_FLAG(row) for (const Flag *row = flags; row < flags + flag_count; row++)

static bool is_verb_of(const Command *row, const Command *parent) {
    return parent ? row->verb && strcmp(row->name, parent->name) == 0 : !row->verb;
}

static bool has_verbs(const Command *command) {
    EACH_COMMAND(row) {
        if (is_verb_of(row, command)) return !command->verb;
    }
    return false;
}

static bool takes_files(const Command *command) {
    return command->operands && !command->choices;
}

static const char *last_word(const Command *command) {
    return command->verb ? command->verb : command->name;
}

/* For inside single quotes, in all three shells. A backslash goes before each of `special`. */
static void add_quoted(Text *out, const char *text, const char *special) {
    for (; *text; text++) {
        if (strchr(special, *text)) text_put(out, "\\");
        text_add(out, *text == '\'' ? text_of("'\\''") : (weir_text){text, 1});
    }
}

/* bash ---------------------------------------------------------------------------------------- */

static void bash_flag_pattern(const Flag *flag, Text *out) {
    if (flag->letter) text_printf(out, "-%c | ", flag->letter);
    text_put(out, flag->name);
}

static void bash_values(Text *out) {
    text_put(out, "_weir_value() {\n    case $1 in\n");
    EACH_FLAG(flag) {
        if (!flag->value) continue;
        text_put(out, "    ");
        bash_flag_pattern(flag, out);
        text_printf(out, ") offer='%s' files=%s ;;\n", flag->choices ? flag->choices : "",
                    flag->value_is_file ? "yes" : "");
    }
    text_put(out, "    *) return 1 ;;\n    esac\n}\n\n");
}

static void bash_flags(Text *out) {
    text_put(out, "_weir_flags() {\n");
    EACH_FLAG(flag) {
        text_put(out, "    ");
        if (flag->commands) text_printf(out, "[[ ' %s ' == *\" $1 \"* ]] && ", flag->commands);
        text_printf(out, "offer+=' %s'\n", flag->name);
    }
    text_put(out, "}\n\n");
}

static void bash_verbs(const Command *parent, Text *out) {
    text_printf(out, "    '%s') offer='", parent ? parent->name : "");
    EACH_COMMAND(row) {
        if (is_verb_of(row, parent)) text_printf(out, " %s", last_word(row));
    }
    text_put(out, "' ;;\n");
}

static void bash_operands(Text *out) {
    text_put(out, "_weir_operand() {\n    case $* in\n");
    bash_verbs(NULL, out);
    EACH_COMMAND(row) {
        if (has_verbs(row)) bash_verbs(row, out);
        if (!row->operands) continue;
        text_printf(out, "    '%s%s%s'", row->name, row->verb ? " " : "",
                    row->verb ? row->verb : "");
        if (row->choices) text_printf(out, ") offer='%s' ;;\n", row->choices);
        if (takes_files(row)) text_put(out, "*) files=yes ;;\n");
    }
    text_put(out, "    esac\n}\n\n");
}

static void write_bash(Text *out) {
    bash_values(out);
    bash_flags(out);
    bash_operands(out);
    /* Bash makes a word of each = in --output=csv and -D key=value. */
    text_put(out,
             "_weir() {\n"
             "    local word=${COMP_WORDS[COMP_CWORD]} words=() offer='' files='' in_value='' i\n"
             "    for ((i = 1; i < COMP_CWORD; i++)); do\n"
             "        if [[ ${COMP_WORDS[i]} == = ]]; then in_value=yes\n"
             "        elif [[ $in_value ]]; then in_value='' offer='' files=''\n"
             "        elif _weir_value \"${COMP_WORDS[i]}\"; then in_value=yes\n"
             "        elif [[ ${COMP_WORDS[i]} != -* ]]; then words+=(\"${COMP_WORDS[i]}\")\n"
             "        fi\n"
             "    done\n"
             "    if [[ $word == = ]]; then word=''\n"
             "    elif [[ $in_value ]]; then :\n"
             "    elif [[ $word == -* ]]; then _weir_flags \"${words[0]-}\"\n"
             "    else _weir_operand \"${words[@]}\"\n"
             "    fi\n"
             "    mapfile -t COMPREPLY < <(compgen -W \"$offer\" -- \"$word\")\n"
             "    if [[ $files ]]; then compopt -o default; fi\n"
             "}\n\n"
             "complete -F _weir weir\n");
}

/* zsh ----------------------------------------------------------------------------------------- */

static void zsh_flag(const Flag *flag, const char *name, Text *out) {
    text_printf(out, " \\\n            '%s%s%s[", flag->take ? "*" : "", name,
                !flag->value     ? ""
                : name[1] == '-' ? "="
                                 : "+");
    add_quoted(out, flag->doc, "[]\\");
    text_put(out, "]");
    if (flag->value) {
        text_put(out, ":");
        add_quoted(out, flag->value, ":");
        text_put(out, ":");
        if (flag->choices) text_printf(out, "(%s)", flag->choices);
        if (!flag->choices) text_put(out, flag->value_is_file ? "_files" : " ");
    }
    text_put(out, "'");
}

/* Those that serve the command; without one, those that serve all. */
static void zsh_flags(const Command *command, Text *out) {
    EACH_FLAG(flag) {
        if (command ? !flag_serves(flag, command) : flag->commands != NULL) continue;
        zsh_flag(flag, flag->name, out);
        if (flag->letter) zsh_flag(flag, (char[]){'-', flag->letter, '\0'}, out);
    }
}

static void zsh_verbs(const Command *parent, Text *out) {
    text_printf(out, "_weir_%s_commands() {\n    local -a verbs=(\n",
                parent ? parent->name : "main");
    EACH_COMMAND(row) {
        if (!is_verb_of(row, parent)) continue;
        text_printf(out, "        '%s:", last_word(row));
        add_quoted(out, row->doc, "");
        text_put(out, "'\n");
    }
    text_put(out, "    )\n    _describe command verbs\n}\n\n");
}

static void zsh_case(const Command *command, Text *out) {
    text_printf(out, "    %s)\n        _arguments", command->name);
    zsh_flags(command, out);
    if (has_verbs(command)) text_printf(out, " '1: :_weir_%s_commands'", command->name);
    if (command->choices) text_printf(out, " '1:%s:(%s)'", command->name, command->choices);
    if (has_verbs(command) || takes_files(command)) text_put(out, " '*:file:_files'");
    text_put(out, " ;;\n");
}

static void write_zsh(Text *out) {
    text_put(out, "#compdef weir\n\n");
    zsh_verbs(NULL, out);
    EACH_COMMAND(row) {
        if (has_verbs(row)) zsh_verbs(row, out);
    }
    text_put(out, "_weir() {\n    local curcontext=$curcontext state state_descr line\n"
                  "    local -A opt_args\n    _arguments -C -A '-*'");
    zsh_flags(NULL, out);
    text_put(out, " '1: :_weir_main_commands' '*:: :->rest' && return\n"
                  "    [[ $state == rest ]] && case $line[1] in\n");
    EACH_COMMAND(row) {
        if (!row->verb) zsh_case(row, out);
    }
    text_put(out,
             "    esac\n}\n\n"
             "if [[ $funcstack[1] == _weir ]]; then _weir \"$@\"; else compdef _weir weir; fi\n");
}

/* fish ---------------------------------------------------------------------------------------- */

static void fish_describe(const char *doc, Text *out) {
    text_put(out, " -d '");
    add_quoted(out, doc, "\\");
    text_put(out, "'\n");
}

static void fish_flag(const Flag *flag, Text *out) {
    text_put(out, "complete -c weir");
    if (flag->commands) text_printf(out, " -n '__fish_seen_subcommand_from %s'", flag->commands);
    if (flag_letter(flag)) text_printf(out, " -s %c", flag_letter(flag));
    if (flag_word(flag)) text_printf(out, " -l %s", flag_word(flag));
    if (flag->value) text_put(out, flag->value_is_file ? " -r -F" : " -x");
    if (flag->choices) text_printf(out, " -a '%s'", flag->choices);
    fish_describe(flag->doc, out);
}

static void fish_command(const Command *command, Text *out) {
    const Command *parent = command->verb ? command_find(command->name, NULL) : NULL;
    text_put(out, "complete -c weir -n '");
    if (parent) text_printf(out, "__fish_seen_subcommand_from %s; and ", parent->name);
    text_put(out, "not __fish_seen_subcommand_from");
    EACH_COMMAND(row) {
        if (is_verb_of(row, parent)) text_printf(out, " %s", last_word(row));
    }
    text_printf(out, "' -a %s", last_word(command));
    fish_describe(command->doc, out);
    if (!command->operands) return;
    text_printf(out, "complete -c weir -n '__fish_seen_subcommand_from %s'", last_word(command));
    if (command->choices) text_printf(out, " -a '%s'\n", command->choices);
    if (takes_files(command)) text_put(out, " -F\n");
}

static void write_fish(Text *out) {
    text_put(out, "complete -c weir -f\n");
    EACH_COMMAND(row) fish_command(row, out);
    EACH_FLAG(flag) fish_flag(flag, out);
}

int command_completions(Console *console, const Arguments *arguments) {
    static void (*const writers[])(Text *) = {write_bash, write_zsh, write_fish};
    int shell = arguments->operand_count == 1
                    ? words_find(arguments->command->choices, text_of(arguments->operands[0]))
                    : 0;
    if (!shell) return console_misuse(console, "name one shell: bash, zsh or fish");
    Text script = {0};
    writers[shell - 1](&script);
    fputs(text_string(&script), stdout);
    text_free(&script);
    return EXIT_SUCCESS;
}
