/* infer_command.h: `weir infer`. */
#pragma once

#include "commands.h"

CommandFunction command_infer;
