/* The tables of the command line: its global flags, and its own commands beside the operations. */
#pragma once

#include "cli/cli.h"

/* A command that only the command line has. It opens a workspace if it needs one. */
struct builtin {
	struct op op; /* without `run`; without `help`, it is not listed */
	/* Appends what is to be printed to `out`. */
	bool (*run)(const struct invocation *invocation, const cJSON *args, GString *out,
		    GError **err);
};

/* Ends with an empty row. */
extern const struct arg global_args[];
/* Those as a command's arguments, for op_find_flag(). */
extern const struct op global_op;

/* Operations, mcp, then builtins; NULL-terminated. */
const struct op *const *commands_all(void);
/* NULL for an operation. */
const struct builtin *commands_builtin(const struct op *op);
/* Whether `op` is "sync push" to the name "sync". */
bool commands_is_below(const struct op *op, const char *name);
