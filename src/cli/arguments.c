#include "arguments.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char usage[] =
    "weir runs Apache Flink SQL jobs in one native process.\n"
    "\n"
    "Usage:\n"
    "  weir run JOB.sql               Run a script; - is standard input\n"
    "  weir check JOB.sql             Find its mistakes, without touching data\n"
    "  weir explain JOB.sql           Show its plans\n"
    "  weir offsets JOB.sql           Show its Kafka offsets and lag\n"
    "  weir state [list [FOLDER]]     List checkpoints and savepoints\n"
    "  weir state inspect JOB         Show what a checkpoint holds; JOB is a script, name or path\n"
    "  weir state save JOB [FOLDER]   Have a running job write a savepoint\n"
    "  weir state delete JOB.sql      Delete the internal topics of a stopped distributed job\n"
    "  weir help [functions|options]  Show this page, or a reference\n"
    "  weir version\n"
    "\n"
    "Options:\n"
    "  -e SQL                 The script itself, in place of a file\n"
    "  -D KEY=VALUE           Set what SET sets\n"
    "  --var NAME=VALUE       Fill ${NAME} in the script\n"
    "  --output FORM          table, changelog, csv or json; a SELECT gives a table on a\n"
    "                         terminal and a changelog elsewhere\n"
    "Options of run:\n"
    "  --fresh                Ignore the job's checkpoints, and start over\n"
    "  --accept-state-loss    Go on although state is lost or no longer fits\n"
    "  --distributed          Share the work with every process that runs the same command\n"
    "  --memory SIZE          The memory budget, such as 512M; state beyond it moves to disk\n"
    "  --embedded-kafka       Use a broker inside this process, for trying things\n"
    "Options of offsets:\n"
    "  --reset TARGET         Show a move to earliest, latest, a time ('2024-03-01 10:00:00Z')\n"
    "                         or offsets ('partition:0,offset:42;partition:1,offset:7')\n"
    "  --execute              Make that move\n"
    "  --table NAME           Only this table\n"
    "\n"
    "Rows go to standard output, and all else to standard error. The exit status is 0 when done "
    "or\n"
    "stopped cleanly, 1 when the script or the job failed, and 2 for wrong usage.\n";

bool usage_error(const char *format, ...) {
    va_list args;
    va_start(args, format);
    fputs("weir: ", stderr);
    vfprintf(stderr, format, args);
    fputs("\nhint: `weir help` shows the usage\n", stderr);
    va_end(args);
    return false;
}

static int find_word(const char *word, const char *const *words) {
    for (int i = 0; words[i]; i++)
        if (strcmp(word, words[i]) == 0) return i;
    return -1;
}

enum {
    VAR = 256,
    OUTPUT,
    FRESH,
    ACCEPT_LOSS,
    DISTRIBUTED,
    EMBEDDED,
    MEMORY,
    RESET,
    EXECUTE,
    TABLE,
    VERSION
};

static const struct option long_options[] = {
    {"var", required_argument, NULL, VAR},
    {"output", required_argument, NULL, OUTPUT},
    {"fresh", no_argument, NULL, FRESH},
    {"accept-state-loss", no_argument, NULL, ACCEPT_LOSS},
    {"distributed", no_argument, NULL, DISTRIBUTED},
    {"embedded-kafka", no_argument, NULL, EMBEDDED},
    {"memory", required_argument, NULL, MEMORY},
    {"reset", required_argument, NULL, RESET},
    {"execute", no_argument, NULL, EXECUTE},
    {"table", required_argument, NULL, TABLE},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, VERSION},
    {0},
};

static bool add_assignment(Arguments *out, bool is_variable, char *word) {
    char *equals = strchr(word, '=');
    if (!equals || equals == word)
        return usage_error("%s", is_variable ? "--var takes NAME=VALUE" : "-D takes KEY=VALUE");
    *equals = '\0';
    out->assignments[out->assignment_count++] = (Assignment){is_variable, word, equals + 1};
    return true;
}

/* What the options say that the command word would otherwise decide. */
typedef struct {
    int command, output;
} Overrides;

static bool take_option(int option, const char *word, Arguments *out, Overrides *overrides) {
    static const char *const outputs[] = {"table", "changelog", "csv", "json", NULL};
    switch (option) {
    case 'e':
        if (out->inline_sql) return usage_error("-e may be given once; separate statements with ;");
        out->inline_sql = optarg;
        return true;
    case 'D':
    case VAR: return add_assignment(out, option == VAR, optarg);
    case MEMORY:
        out->assignments[out->assignment_count++] = (Assignment){false, "weir.memory", optarg};
        return true;
    case OUTPUT:
        overrides->output = find_word(optarg, outputs);
        return overrides->output >= 0 ||
               usage_error("--output is table, changelog, csv or json, not '%s'", optarg);
    case FRESH: return out->fresh = true;
    case ACCEPT_LOSS: return out->accept_state_loss = true;
    case DISTRIBUTED: return out->distributed = true;
    case EMBEDDED: return out->embedded_kafka = true;
    case EXECUTE: return out->offsets.execute = true;
    case RESET: out->offsets.reset = optarg; return true;
    case TABLE: out->offsets.table = optarg; return true;
    case 'h': overrides->command = COMMAND_HELP; return true;
    case VERSION: overrides->command = COMMAND_VERSION; return true;
    case ':': return usage_error("%s needs a value", word);
    default: return usage_error("unknown option %.*s", (int)strcspn(word, "="), word);
    }
}

static bool take_command(Arguments *out) {
    static const char *const commands[] = {"run",   "check", "explain", "offsets",
                                           "state", "help",  "version", NULL};
    if (!out->operand_count) return usage_error("no command given");
    const char *word = *out->operands++;
    out->operand_count--;
    int command = find_word(word, commands);
    out->command = (Command)command;
    if (command < 0 && access(word, R_OK) == 0)
        return usage_error("'%s' is not a command; did you mean `weir run %s`?", word, word);
    if (command < 0) return usage_error("'%s' is not a command", word);
    const weir_offsets_request *offsets = &out->offsets;
    if (command != COMMAND_OFFSETS && (offsets->reset || offsets->table || offsets->execute))
        return usage_error("--reset, --execute and --table go with `weir offsets`");
    if (offsets->execute && !offsets->reset) return usage_error("--execute needs a --reset");
    return true;
}

bool arguments_parse(int argc, char **argv, Arguments *out) {
    *out = (Arguments){.assignments = calloc(argc, sizeof(Assignment))};
    if (!out->assignments) abort();
    Overrides overrides = {-1, -1};
    for (int option; (option = getopt_long(argc, argv, ":e:D:h", long_options, NULL)) != -1;)
        if (!take_option(option, argv[optind - 1], out, &overrides)) return false;
    if (overrides.command >= 0) {
        out->command = (Command)overrides.command;
        return true;
    }
    out->operands = argv + optind;
    out->operand_count = (size_t)(argc - optind);
    if (!take_command(out)) return false;
    bool piped_select = out->command == COMMAND_RUN && !isatty(STDOUT_FILENO);
    out->output = overrides.output >= 0 ? (OutputForm)overrides.output
                  : piped_select        ? OUTPUT_CHANGELOG
                                        : OUTPUT_TABLE;
    return true;
}
