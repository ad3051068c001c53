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

/* What a command leaves to another front end. The caller frees both. */
struct next_frontend {
	char *board; /* the folder of a board to open */
	cJSON *mcp;  /* the arguments of mcp */
};
/* Runs a command, prints its result and returns the exit status. */
int cli_run(const struct invocation *invocation, struct next_frontend *next);
/* Prints the error and returns its exit status. */
int cli_report(const GError *error);
