/* shell.h: the commands for writing SQL: `weir shell`, `weir infer` and `weir check`. */
#pragma once

#include "cli/commands.h"

CommandFunction command_shell, command_infer, command_review;
