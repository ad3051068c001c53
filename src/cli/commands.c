#include "cli/commands.h"

#include "base/text.h"
#include "cli/complete.h"
#include "cli/help.h"
#include "ops/tools/call.h"

/* Ends with an empty row. */
static const struct arg global_args[] = {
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

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

const struct command_group command_groups[] = {
	{ "To begin with", NAMES("add", "list", "show", "edit", "plan", "dispatch", "approve",
				 "run", "inbox", "result", "accept", "undo") },
	{ "Keeping the board", NAMES("start", "done", "comment", "history", "move", "rm", "archive",
				     "redo", "import", "export") },
	{ "While work runs",
	  NAMES("status", "log", "brief", "say", "stop", "resume", "wait", "allow", "hosts") },
	{ "Judging a result", NAMES("diff", "reject", "drop", "resolve", "choose", "review",
				    "judge", "open", "shell") },
	{ "Talking to models", NAMES("chat", "subagent", "agents", "rules", "mcp") },
	{ "With a team", NAMES("init", "merge", "sync") },
	{ "Setting up and mending", NAMES("demo", "setup", "doctor", "trust", "adopt", "prune") },
	{ 0 },
};

static bool goes_by(const struct op *op, const char *name)
{
	return (op->help && text_is(op->name, name)) || commands_is_below(op, name);
}

static bool has_group(const struct op *op)
{
	for (const struct command_group *group = command_groups; group->title; group++)
		for (const char *const *name = group->names; *name; name++)
			if (goes_by(op, *name))
				return true;
	return false;
}

GPtrArray *commands_of_group(const struct command_group *group)
{
	const bool is_last = !group[1].title;
	GPtrArray *ops = g_ptr_array_new();

	for (const char *const *name = group->names; *name; name++)
		for (const struct op *const *op = commands_all(); *op; op++)
			if (goes_by(*op, *name))
				g_ptr_array_add(ops, (struct op *)*op);
	for (const struct op *const *op = commands_all(); is_last && *op; op++)
		if ((*op)->help && !has_group(*op))
			g_ptr_array_add(ops, (struct op *)*op);
	return ops;
}
