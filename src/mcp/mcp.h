/* The front end for agents: the Model Context Protocol on standard input and output. */
#pragma once

#include "ops/tool.h"

struct mcp_options {
	const char *dir;    /* NULL for wherever it is started */
	const char *config; /* --config, or NULL */
	enum tool_set tools;
};

/* `args` are those of mcp_op. It serves until its input ends, or prints a client's configuration.
 */
bool mcp_run(const char *dir, const char *config, const cJSON *args, GError **err);

bool mcp_serve(const struct mcp_options *options, GError **err);
/* The configuration that has the client start a server with these options; the caller frees. */
char *mcp_setup(enum mcp_client client, const struct mcp_options *options, GError **err);
