/*
 * Operations as tools for models: the same for MCP and for the main conversation. A tool passes on
 * only the arguments that it lists, so a model cannot reach the others.
 */
#pragma once

#include "ops/ops.h"

enum tool_set {
	TOOLS_ALL,
	TOOLS_BOARD, /* those that an operation's row names */
};
extern const char *const tool_set_names[]; /* NULL-terminated */

/* The row of `dshboard mcp`, which no front end runs but its own, and the clients that it names. */
extern const struct op mcp_op;
enum mcp_client {
	CLIENT_DSH,
	CLIENT_CLAUDE,
	CLIENT_CODEX,
	CLIENT_OPENCODE,
	CLIENT_GEMINI,
	CLIENT_QWEN,
};
extern const char *const mcp_client_names[]; /* NULL-terminated */

struct model_tool;

/* [{name, description, inputSchema, annotations}], in a schema subset that every client takes. */
cJSON *tool_definitions(enum tool_set set);
const struct model_tool *tool_find(const char *name, enum tool_set set);
/* Whether these arguments ask it to wait. Such a call does not use `shown`. */
bool tool_waits(const struct model_tool *tool, const cJSON *arguments);

/* The rev of each task as a model last saw it, by id. It owns its texts. */
GHashTable *tool_shown_new(void);
/*
 * Returns JSON that maxResultChars bounds, which the caller frees. The error is for the
 * model too. Cancelling the session ends a wait, and the result is then the state at that moment.
 */
char *tool_call(const struct model_tool *tool, const struct session *session, GHashTable *shown,
		const cJSON *arguments, GError **err);
