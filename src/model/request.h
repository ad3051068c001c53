/*
 * One request to a model and its reply, in no wire format. What goes over the wire is built and
 * read in the file of the format; see wire_format.h.
 */
#pragma once

#include "base/net/http.h"
#include "base/log.h"
#include "model/endpoint.h"
#include "model/message.h"

/*
 * A busy server sends keep-alives while a request is in its queue. We wait this many times as long
 * for such a server as for a silent one.
 */
#define MODEL_KEEP_ALIVE_FACTOR 3

enum model_outcome {
	MODEL_ANSWERED,
	MODEL_FAILED,	 /* another try cannot help */
	MODEL_TRY_AGAIN, /* the cause may pass */
	MODEL_DOWN,	 /* no connection, a broken or stalled one, or a server error */
	MODEL_RATE_LIMITED,
	MODEL_OVERFLOW,	   /* the request is too large for the server */
	MODEL_UNEXPLAINED, /* refused for a cause that we cannot tell, which may be its size */
	MODEL_POOL_FULL,   /* the open requests are too large together */
	MODEL_GARBLED,	   /* the server could not parse what its model said */
	MODEL_WITHDRAWN,   /* the listener said to stop */
};

/* Follows a reply as it arrives. Each function returns false to withdraw the request. */
struct model_listener {
	/* Takes a piece of text or reasoning, or with LOG_CALL a piece of a tool call. */
	bool (*on_text)(struct model_listener *listener, enum log_kind kind, const char *text);
	/* Bytes came, but none has added to the answer for `waited_ms`. */
	bool (*on_keep_alive)(struct model_listener *listener, gint64 waited_ms);
};

struct model_request {
	const struct endpoint *endpoint;
	const GPtrArray *messages;	 /* of struct message */
	const GPtrArray *tools;		 /* of struct tool_definition */
	gint64 max_output;		 /* tokens */
	gint64 silence_limit;		 /* ms */
	struct model_listener *listener; /* may be NULL */
	const struct event *cancel;
};

struct model_reply {
	enum model_outcome outcome;
	char *cause;		 /* of a failure; it names the URL */
	struct message *message; /* as much of the answer as came */
	bool cut_off;		 /* the answer reached the output cap */
	bool unfinished;	 /* the model paused without a call or a final answer */
	bool accepted;		 /* the server began to answer, so the request costs tokens */
	struct usage usage;	 /* the server's counts; 0 where it gave none */
	bool not_found;		 /* the server lacks the route, or the model */
	gint64 retry_after;	 /* ms, or -1 */
	gint64 context_size;	 /* what the server says it holds, or 0 */
	gint64 output_limit;	 /* the largest cap that it takes, if it refused ours; or 0 */
	char *rejection;	 /* the server's words if it rejected earlier reasoning, or NULL */
};

/*
 * Blocks until the reply has ended, and fills in `reply` whatever the outcome. If the server
 * rejects the reasoning of earlier answers, the request is sent once more without it. If the server
 * lacks the route, it is sent to `endpoint->as_chat`, if there is one.
 */
void model_send(struct http *http, const struct model_request *request, struct model_reply *reply);
void model_reply_clear(struct model_reply *reply);
AUTOCLEAR(ModelReply, model_reply, model_reply_clear)

/* Whether the model itself answered, even if the server could not parse what it said. */
bool model_has_answered(const struct model_reply *reply);

/* These estimate the tokens that messages and tool definitions take in a request. */
gint64 model_message_tokens(const struct endpoint *endpoint, const GPtrArray *messages);
gint64 model_tool_tokens(const GPtrArray *tools);
