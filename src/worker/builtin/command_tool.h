/* The built-in worker's run_command. */
#pragma once

#include "worker/builtin/file_tools.h"

/* Starts the shell session, unless it is running. */
bool command_tool_start_session(struct tool_use *use, GError **err);
bool command_tool_run(struct tool_use *use, GError **err);
