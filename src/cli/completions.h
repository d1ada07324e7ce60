/* completions.h: scripts that complete weir's command line in bash, zsh and fish. */
#pragma once

#include "commands.h"

CommandFunction command_completions;
