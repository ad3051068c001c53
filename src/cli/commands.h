/* The tables of the command line: its global flags, and its own commands beside the operations. */
#pragma once

#include "cli/cli.h"

/* A command that only the command line has. It opens a workspace if it needs one. */
struct cli_command {
	struct op op; /* has no `run`; a command without `help` is not listed */
	/* Appends what is to be printed to `out`. */
	bool (*run)(const struct invocation *invocation, const cJSON *args, GString *out,
		    GError **err);
};

/* The global flags as the arguments of a command, for op_find_flag(). */
extern const struct op global_op;

/* The operations, mcp, and then the command line's own commands; NULL-terminated. */
const struct op *const *commands_all(void);

/* The commands of one thing that a person does, for `--help` and the manual. */
struct command_group {
	const char *title;
	const char *const *names; /* a name stands for its subcommands too */
};
/* Ends with an empty row. */
extern const struct command_group command_groups[];
/* Its listed commands, as struct op. The last group also gets those that no group names. */
GPtrArray *commands_of_group(const struct command_group *group);

/* NULL for an operation. */
const struct cli_command *commands_builtin(const struct op *op);
/* Whether `op` is a listed subcommand of `name`, as "sync push" is of "sync". */
bool commands_is_below(const struct op *op, const char *name);
