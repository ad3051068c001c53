/* The built-in worker's run_command. */
#pragma once

#include "worker/builtin/file_tools.h"

bool command_tool_run(struct tool_use *use, GError **err);
