#include "infer_command.h"

#include "weir/authoring.h"

#include <stdlib.h>
#include <string.h>

int command_infer(Console *console, const Arguments *arguments) {
    size_t count = arguments->operand_count;
    bool is_usable = count && !arguments->inline_sql;
    for (size_t i = 1; i < count; i++) is_usable &= strchr(arguments->operands[i], '=') != NULL;
    if (!is_usable)
        return console_misuse(console, "give one file, folder or kafka://HOST:PORT/TOPIC, and "
                                       "then any options as KEY=VALUE");
    const char **options = checked(calloc(count, sizeof *options));
    for (size_t i = 1; i < count; i++) options[i - 1] = arguments->operands[i];
    console_begin_last(console);
    weir_status status = weir_infer(console_session(console), arguments->operands[0],
                                    arguments->table_name, options);
    free((void *)options);
    return console_end(console, status);
}
