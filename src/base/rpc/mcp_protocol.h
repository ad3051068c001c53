/*
 * The server's side of the Model Context Protocol, for a server that offers only tools. It turns
 * lines into responses and does no I/O.
 */
#pragma once

#include "base/rpc/jsonrpc.h"

struct mcp_service;

struct mcp_request {
	struct mcp_service *service;
	const char *id; /* as JSON */
	const cJSON *params;
	bool modern;  /* it uses the newest version of the protocol */
	bool batched; /* it cannot be answered later */
};

/* What one server offers. The caller frees what these return. */
struct mcp_service {
	/* Text for the client's model. This member may be NULL. */
	char *(*instructions)(void);
	/* [{name, description, inputSchema}] */
	cJSON *(*list_tools)(const struct mcp_service *service);
	bool (*has_tool)(const struct mcp_service *service, const char *name);
	/* Returns mcp_tool_response(), or NULL if it sends that itself later. */
	cJSON *(*call_tool)(const struct mcp_request *request);
	/* The client gives up the call with that id. This member may be NULL. */
	void (*cancel)(const struct mcp_service *service, const char *id);
};

/* Returns the response, if one is due now. `line` ends with a NUL. */
cJSON *mcp_serve_line(struct mcp_service *service, struct span line);
/* The response to a tool call: the error if there is one, and otherwise `text`. */
cJSON *mcp_tool_response(const struct mcp_request *request, const char *text, const GError *error);
