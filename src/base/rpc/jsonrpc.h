/*
 * JSON-RPC 2.0 with one message on each line, as both MCP and ACP speak it.
 *
 * An id is passed as JSON text, because a double would round a large number.
 */
#pragma once

#include "base/json.h"

#include <pthread.h>

#define RPC_MAX_MESSAGE ((size_t)32 << 20)

enum rpc_error {
	RPC_PARSE_ERROR = -32700,
	RPC_INVALID_REQUEST = -32600,
	RPC_METHOD_NOT_FOUND = -32601,
	RPC_INVALID_PARAMS = -32602,
	RPC_LOGIN_REQUIRED = -32000,	  /* defined by ACP */
	RPC_UNSUPPORTED_VERSION = -32022, /* defined by MCP */
};

/* Each of these makes a message, and takes its last argument. */
cJSON *rpc_request(const char *id, const char *method, cJSON *params);
cJSON *rpc_notification(const char *method, cJSON *params);
cJSON *rpc_result(const char *id, cJSON *result);
/* `id` is NULL if the request's id could not be read. `data` may be NULL. */
cJSON *rpc_error(const char *id, enum rpc_error code, const char *message, cJSON *data);

/* The id in `value`, or NULL unless that is a string or an integer. The caller frees. */
char *rpc_read_id(struct span value);
/* The message as it is sent, with its line feed. The caller frees. */
char *rpc_format(const cJSON *message);

/* Splits a buffer into lines. The buffer's owner appends to it as bytes arrive. */
struct rpc_lines {
	GString *buffer;
	size_t start;	/* where the next line starts */
	size_t scanned; /* that line does not end before this offset */
};

/*
 * Finds the next complete line, and replaces its line feed with a NUL. `line` is valid until the
 * buffer changes.
 */
bool rpc_lines_next(struct rpc_lines *lines, struct span *line);
/* Removes the lines that were returned from the buffer. */
void rpc_lines_discard(struct rpc_lines *lines);

/* A server's connection to its client, over standard input and output. */
struct rpc_stdio {
	int in, out;
	struct rpc_lines lines;
	pthread_mutex_t write_mutex;
	int write_errno; /* of the write that failed, or 0 */
};

enum rpc_input {
	RPC_INPUT_LINE,
	RPC_INPUT_TOO_LONG, /* the line was skipped */
	RPC_INPUT_END,
};

/* Reserves standard output for messages. Anything else printed there goes to standard error. */
bool rpc_stdio_open(struct rpc_stdio *stdio, GError **err);
/* Fails if a message could not be written, unless the cause was that the client had left. */
bool rpc_stdio_close(struct rpc_stdio *stdio, GError **err);
/* Waits for a line, which is valid until the next call. */
enum rpc_input rpc_stdio_read(struct rpc_stdio *stdio, struct span *line);
/* Takes the message, which may be NULL. Any thread may send. */
void rpc_stdio_send(struct rpc_stdio *stdio, cJSON *message);
