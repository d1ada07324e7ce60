/* script_commands.h: the commands that take one script: a file, standard input or -e SQL. */
#pragma once

#include "commands.h"

CommandFunction command_run, command_check, command_explain, command_offsets, command_state_delete;

/* `path` may be "-". Says what is wrong if it fails. The caller frees script->text either way. */
bool script_load(Console *console, const char *path, weir_script *script);

typedef weir_status ScriptCall(Console *console, const Arguments *arguments,
                               const weir_script *script);

/* Loads the command line's script, and makes the call between console_begin and console_end.
 * Returns the exit status. */
int script_call(Console *console, const Arguments *arguments, ScriptCall *call);
