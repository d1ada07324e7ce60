/* shell.h: `weir shell`. */
#pragma once

#include "cli/commands.h"

CommandFunction command_shell;
