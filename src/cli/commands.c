#include "cli/commands.h"

#include "base/text.h"
#include "cli/complete.h"
#include "cli/help.h"
#include "ops/tools/call.h"

const struct arg global_args[] = {
	{ "dir", .flag = "directory", .letter = 'C', .value = "DIR",
	  .help = "Look for the workspace from DIR" },
	{ "config", .flag = "config", .value = "FILE", .help = "Read FILE after the other config" },
	{ "json", ARG_FLAG, .flag = "json", .help = "Print the result as JSON" },
	{ "help", ARG_FLAG, .flag = "help", .letter = 'h', .help = "Describe the command" },
	{ "version", ARG_FLAG, .flag = "version", .help = "Print the version" },
	{ 0 },
};

const struct op global_op = { PACKAGE_NAME, .args = global_args };

static const struct arg help_args[] = {
	{ "command", ARG_LIST, ARG_OPTIONAL, .value = "COMMAND", .help = "The command" },
	{ 0 },
};

static const struct arg completion_args[] = {
	{ "shell", ARG_TEXT, ARG_REQUIRED, .value = "SHELL", .choices = complete_shells,
	  .help = "The shell" },
	{ 0 },
};

static const struct arg candidates_args[] = {
	{ "words", ARG_LIST, ARG_OPTIONAL, .value = "WORD", .help = "The line up to the cursor" },
	{ 0 },
};

static const struct cli_command builtins[] = {
	{ { "help", NULL, "List the commands, or describe one", help_args }, help_run },
	{ { "completion", NULL, "Print the completion script for a shell", completion_args },
	  complete_script },
	{ { "completion candidates", NULL, NULL, candidates_args }, complete_candidates },
};

const struct op *const *commands_all(void)
{
	static GPtrArray *all;

	if (!all) {
		all = g_ptr_array_new();
		for (const struct op *const *op = op_all(); *op; op++)
			g_ptr_array_add(all, (struct op *)*op);
		g_ptr_array_add(all, (struct op *)&mcp_op);
		for (size_t i = 0; i < COUNT(builtins); i++)
			g_ptr_array_add(all, (struct op *)&builtins[i].op);
		g_ptr_array_add(all, NULL);
	}
	return (const struct op *const *)all->pdata;
}

const struct cli_command *commands_builtin(const struct op *op)
{
	for (size_t i = 0; i < COUNT(builtins); i++)
		if (op == &builtins[i].op)
			return &builtins[i];
	return NULL;
}

bool commands_is_below(const struct op *op, const char *name)
{
	return op->help && g_str_has_prefix(op->name, name) && op->name[strlen(name)] == ' ';
}
