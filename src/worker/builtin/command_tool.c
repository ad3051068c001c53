#include "worker/builtin/command_tool.h"

bool command_tool_run(struct tool_use *use, GError **err)
{
	g_auto(ExecResult) outcome = { 0 };

	if (!copy_shell(use->work->copy, json_string(use->args, "command"), RUN_HERE, &outcome,
			err))
		return false;
	g_autofree char *how = exec_describe(&outcome);
	g_string_printf(use->result, "%s\n%s", how, outcome.output->str);
	return true;
}
