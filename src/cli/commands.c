#include "commands.h"

#include "completions.h"
#include "help.h"
#include "infer_command.h"
#include "script_commands.h"
#include "shell/shell.h"
#include "state_commands.h"

#include <string.h>

const Command commands[] = {
    {"run", .operands = "JOB.sql", .run = command_run, .doc = "Run a script; - is standard input"},
    {"check", .operands = "JOB.sql", .run = command_check,
     .doc = "Find all its mistakes, without touching data"},
    {"explain", .operands = "JOB.sql", .run = command_explain, .doc = "Show its plans"},
    {"offsets", .operands = "JOB.sql", .run = command_offsets,
     .doc = "Show its Kafka offsets and lag"},
    {"shell", .run = command_shell, .doc = "Type statements, and see their results"},
    {"infer", .operands = "SOURCE [KEY=VALUE...]", .run = command_infer,
     .doc = "Write the CREATE TABLE for a file, a folder or kafka://HOST:PORT/TOPIC"},
    {"state", .run = command_state, .doc = "Work on checkpoints and savepoints; alone, list them"},
    {"state", "list", .operands = "[FOLDER]", .run = command_state_list,
     .doc = "List checkpoints and savepoints"},
    {"state", "inspect", .operands = "JOB", .run = command_state_inspect,
     .doc = "Show what a checkpoint holds; JOB is a script, name or path"},
    {"state", "save", .operands = "JOB [FOLDER]", .run = command_state_save,
     .doc = "Have a running job write a savepoint"},
    {"state", "delete", .operands = "JOB.sql", .run = command_state_delete,
     .doc = "Delete the internal topics of a stopped distributed job"},
    {"help", .operands = "[functions|options]", .choices = "functions options", .run = command_help,
     .doc = "Show this page, or a reference"},
    {"completions", .operands = "bash|zsh|fish", .choices = "bash zsh fish",
     .run = command_completions, .doc = "Print the script that completes this command line"},
    {"version", .run = command_version, .doc = "Show the version"},
};

#define SETS(member) .field = offsetof(Arguments, member)

/* The usage gives a heading to each run of rows with the same commands. */
const Flag flags[] = {
    {"-e", .value = "SQL", .take = arguments_take_sql,
     .doc = "The script itself, in place of a file"},
    {"-D", .value = "KEY=VALUE", .take = arguments_take_setting, .doc = "Set what SET sets"},
    {"--var", .value = "NAME=VALUE", .take = arguments_take_variable,
     .doc = "Fill ${NAME} in the script"},
    {"--output", .value = "FORM", .choices = "table changelog csv json", SETS(output),
     .doc = "table, changelog, csv or json; a SELECT gives a table on a terminal and a changelog "
            "elsewhere"},
    {"--quiet", 'q', SETS(quiet), .doc = "Show no status line, notes or summary"},
    {"--log-format", .value = "FORM", .choices = "text json", SETS(log_format),
     .doc = "text, or json for one object a line on standard error"},
    {"--help", 'h', SETS(help), .doc = "Show this page"},
    {"--version", SETS(version), .doc = "Show the version"},

    {"--fresh", SETS(fresh), .commands = "run", .allowed_anywhere = true,
     .doc = "Ignore the job's checkpoints, and start over"},
    {"--memory", .value = "SIZE", .take = arguments_take_memory, .commands = "run",
     .allowed_anywhere = true,
     .doc = "The memory budget, such as 512M; state beyond it moves to disk"},
    {"--embedded-kafka", SETS(embedded_kafka), .commands = "run", .allowed_anywhere = true,
     .doc = "Use a broker inside this process, for trying things"},
    {"--http", .value = "[ADDRESS:]PORT", SETS(http), .commands = "run",
     .doc = "Serve a dashboard, /metrics, /healthz and /readyz, on loopback unless an address is "
            "given; port 0 picks a free one"},
    {"--distributed", SETS(distributed), .commands = "run check", .allowed_anywhere = true,
     .doc = "Share the work with every process that runs the same command"},
    {"--accept-state-loss", SETS(accept_state_loss), .commands = "run offsets",
     .allowed_anywhere = true, .doc = "Go on although state is lost or no longer fits"},

    {"--connect", SETS(connect), .commands = "check",
     .doc = "Also try each table's servers, login and files"},
    {"--portable", SETS(portable), .commands = "check",
     .doc = "Also list what would not run on Flink"},

    {"-i", .value = "FILE", .value_is_file = true, SETS(init_file), .commands = "shell",
     .doc = "Run this script first"},

    {"--name", .value = "NAME", SETS(table_name), .commands = "infer", .doc = "The table's name"},

    {"--reset", .value = "TARGET", SETS(offsets.reset), .commands = "offsets",
     .doc = "Show a move to earliest, latest, a time ('2024-03-01 10:00:00Z') or offsets "
            "('partition:0,offset:42;partition:1,offset:7')"},
    {"--execute", SETS(offsets.execute), .commands = "offsets", .doc = "Make that move"},
    {"--table", .value = "NAME", SETS(offsets.table), .commands = "offsets",
     .doc = "Only this table"},
};

const size_t command_count = sizeof commands / sizeof *commands;
const size_t flag_count = sizeof flags / sizeof *flags;

const Command *command_find(const char *name, const char *verb) {
    for (const Command *command = commands; command < commands + command_count; command++)
        if (strcmp(command->name, name) == 0 &&
            (verb && command->verb ? strcmp(command->verb, verb) == 0 : verb == command->verb))
            return command;
    return NULL;
}

bool flag_serves(const Flag *flag, const Command *command) {
    return !flag->commands || words_find(flag->commands, text_of(command->name));
}

const char *flag_word(const Flag *flag) {
    return flag->name[1] == '-' ? flag->name + 2 : NULL;
}

char flag_letter(const Flag *flag) {
    return flag_word(flag) ? flag->letter : flag->name[1];
}
