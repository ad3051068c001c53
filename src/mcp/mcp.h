/* The front end for agents: the Model Context Protocol on standard input and output. */
#pragma once

#include "ops/tools/call.h"

struct mcp_options {
	const char *dir;    /* NULL for the folder in which the server is started */
	const char *config; /* --config, or NULL */
	enum tool_set tools;
};

/* Serves until the input ends, or prints a client's configuration. `args` are those of mcp_op. */
bool mcp_run(const char *dir, const char *config, const cJSON *args, GError **err);

bool mcp_serve(const struct mcp_options *options, GError **err);
/* Passes standard input and output to the server at that socket, until the server closes it. */
bool mcp_relay(const char *socket_path, GError **err);
/* The configuration that has the client start a server with these options; the caller frees. */
char *mcp_setup(enum mcp_client client, const struct mcp_options *options, GError **err);
