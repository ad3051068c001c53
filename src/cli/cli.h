/* The command line. */
#pragma once

#include "ops/ops.h"

/* What every command takes. */
struct invocation {
	const char *dir, *config;
	bool json, help, version;
	const char **words; /* the command and its arguments; NULL-terminated */
};

/* Moves the remaining words to the front of `argv`. */
bool cli_parse(struct invocation *invocation, char **argv, GError **err);
/*
 * Runs a command, prints its result and returns the exit status. If the result is a board to open,
 * `board` takes its folder, which the caller frees.
 */
int cli_run(const struct invocation *invocation, char **board);
/* Prints the error and returns its exit status. */
int cli_report(const GError *error);
