/* One streaming chat completion, from any OpenAI-compatible server. */
#pragma once

#include "base/http.h"
#include "base/log.h"
#include "model/endpoint.h"

#define CHAT_MAX_ANSWER ((size_t)16 << 20)
#define CHAT_MAX_CALLS 128
/* A busy server sends keep-alives while a request is in its queue, so it gets longer than silence.
 */
#define CHAT_KEEP_ALIVE_FACTOR 3

enum chat_result {
	CHAT_ANSWERED,
	CHAT_FAILED,	/* for good */
	CHAT_TRY_AGAIN, /* for a cause that may pass */
	CHAT_DOWN,	/* no connection, a broken or stalled one, or a server error */
	CHAT_RATE_LIMITED,
	CHAT_OVERFLOW,	/* the request is too large for the server */
	CHAT_POOL_FULL, /* the open requests are too large together */
	CHAT_GARBLED,	/* the server could not parse what its model said */
	CHAT_WITHDRAWN, /* the listener said to stop */
};

struct chat_listener {
	/* Takes text or reasoning as it comes, or with LOG_CALL a part of a tool call. */
	bool (*hear)(struct chat_listener *listener, enum log_kind kind, const char *text);
	/* Bytes came, but for `ms` none has added to the answer. */
	bool (*keep_alive)(struct chat_listener *listener, gint64 ms);
};

struct chat_request {
	const struct endpoint *endpoint;
	const cJSON *messages, *tools;
	gint64 max_output, silence_limit;
	struct chat_listener *listener; /* may be NULL */
	const struct event *cancel;
};

struct chat_answer {
	enum chat_result result;
	char *cause; /* unless it was answered; it names the URL */
	/* {role, content, reasoning?, reasoning_details?, tool_calls?}, with arguments as they came
	 */
	cJSON *message;
	bool cut_off;	     /* by the output cap */
	bool accepted;	     /* the server began to answer, so the request costs tokens */
	struct usage usage;  /* the server's counts; 0 where it gave none */
	gint64 retry_after;  /* ms, or -1 */
	gint64 context_size; /* what the server says it holds, or 0 */
};

void chat_send(struct http *http, const struct chat_request *request, struct chat_answer *answer);
void chat_answer_clear(struct chat_answer *answer);
AUTOCLEAR(ChatAnswer, chat_answer, chat_answer_clear)

/* What a local server says it can hold; 0 where it does not say. */
struct chat_capacity {
	gint64 streams, context;
	bool down; /* it could not be asked, so ask again later */
};
struct chat_capacity chat_probe(struct http *http, const struct endpoint *endpoint,
				const struct event *cancel);
/* Its headers, with the key if it has one. */
char **chat_headers(const struct endpoint *endpoint);
