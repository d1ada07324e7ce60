/* state_commands.h: the commands on stored jobs, which a script, a name or a path picks. */
#pragma once

#include "commands.h"

CommandFunction command_state_list, command_state_inspect, command_state_save;
/* Without a verb: it inspects the job that is named, or else lists them all. */
CommandFunction command_state;
