/* help.h: the commands that tell about weir itself. */
#pragma once

#include "commands.h"

CommandFunction command_help, command_version;
