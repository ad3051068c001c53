/* JSON-RPC messages, one a line. */
#pragma once

#include "base/json.h"

#include <pthread.h>

#define WIRE_MAX_MESSAGE ((size_t)32 << 20)

enum rpc_error {
	RPC_PARSE = -32700,
	RPC_REQUEST = -32600,
	RPC_METHOD = -32601,
	RPC_PARAMS = -32602,
	RPC_VERSION = -32022,
};

struct wire {
	int in, out;
	pthread_mutex_t mutex;
	GString *buffer;
	size_t start, scanned; /* the next line, and how far it is known not to end */
	int failure;	       /* the errno of a write that failed, or 0 */
};

enum wire_read {
	WIRE_LINE,
	WIRE_TOO_LONG, /* it was passed over */
	WIRE_END,
};

/* Takes standard output for itself; what else is printed there goes to standard error. */
bool wire_open(struct wire *wire, GError **err);
/* Fails if a message could not be written, unless the client has just gone. */
bool wire_close(struct wire *wire, GError **err);

/* `line` is valid until the next call. */
enum wire_read wire_read(struct wire *wire, struct span *line);
/* Takes the message, which may be NULL. Any thread may send. */
void wire_send(struct wire *wire, cJSON *message);

/* These take their last argument. `id` is JSON text, or NULL where it could not be read. */
cJSON *rpc_result(const char *id, cJSON *result);
cJSON *rpc_error(const char *id, enum rpc_error code, const char *message, cJSON *data);
