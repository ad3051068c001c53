/*
 * Offers an attempt's toolbox to its agent, as an MCP server on a socket of that conversation. The
 * sandbox gets that socket and our program, which as `dshboard mcp` relays to it. So the agent has
 * the tools, and neither the board nor the state folder.
 *
 * Calls run one at a time on the attempt's thread, as those of the built-in worker do.
 */
#pragma once

#include "worker/worker.h"

#include <poll.h>

#define TOOL_SERVER_NAME "dshboard"
/* Holds the socket's path for the relay. */
#define TOOL_SERVER_VARIABLE "DSHBOARD_TOOLS"
#define TOOL_SERVER_MAX_CLIENTS 16
#define TOOL_SERVER_FDS (TOOL_SERVER_MAX_CLIENTS + 1)

struct tool_server;

/* The agent's home must exist. */
struct tool_server *tool_server_new(struct worker_context *work, GError **err);
void tool_server_free(struct tool_server *server);
AUTOPTR(ToolServer, tool_server, tool_server_free)

/* Fills in what to poll. With no `server`, poll() ignores all of it. */
void tool_server_watch(const struct tool_server *server, struct pollfd fds[TOOL_SERVER_FDS]);
/* Acts on what poll() found. Returns false if that was nothing. */
bool tool_server_serve(struct tool_server *server, const struct pollfd fds[TOOL_SERVER_FDS]);

/* Adds the socket and the relay to the agent's sandbox. */
void tool_server_show(const struct worker_context *work, struct mount_list *mounts,
		      GStrvBuilder *env);
/* The server as an item of ACP's `mcpServers`. */
cJSON *tool_server_for_acp(const struct worker_context *work);
/* Tells an agent how to reach the tools, also if it takes no MCP server. */
void tool_server_explain(const struct worker_context *work, GString *prompt);
