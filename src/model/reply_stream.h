/*
 * Posts a request and reads its reply as server-sent events. This is the part that wire formats
 * share: the limits on size and silence, the listener, and the cause of a failure.
 *
 * A function here that returns bool returns false when reading must stop. The reply then has its
 * outcome and cause.
 */
#pragma once

#include "model/request.h"
#include "model/sse.h"

#define REPLY_MAX_BYTES ((size_t)16 << 20)
#define REPLY_MAX_CALLS 128
#define REPLY_EXCERPT_BYTES 200 /* of what a server sent, for a message */

struct reply_stream {
	struct sink sink;

	/* The wire format sets these, and leaves the rest zeroed. */
	const struct model_request *request;
	struct model_reply *reply;
	const char *url;
	/* Takes the data of one event, and sets `done` at the closing event. */
	bool (*take_event)(struct reply_stream *stream, const char *data);
	/* Takes a response whose HTTP status is not a success. */
	void (*take_error)(struct reply_stream *stream, long status, const char *body);

	bool done;
	bool has_events;
	struct sse sse;
	GString *body_start; /* to show when the body is not a stream */
	size_t size;	/* all bytes received, less the framing of events that added something */
	size_t kept;	/* the bytes that have been added to the answer */
	gint64 kept_at; /* when the last of those came, in ticks */
};

/* True if the server accepted the request and its response ended without a broken connection. */
bool reply_stream_post(struct reply_stream *stream, struct http *http, const char *body);
/* Call this after reply_stream_post(). */
void reply_stream_clear(struct reply_stream *stream);

/* Fails unless the body was a stream of events and reached its closing event. */
bool reply_stream_check_whole(struct reply_stream *stream);

/* Appends a piece of the answer, which may be NULL, to `into`, and tells the listener. */
bool reply_stream_add_text(struct reply_stream *stream, enum log_kind kind, GString *into,
			   const char *text);
/* Counts a value that the answer will keep against the limit on its size. */
bool reply_stream_count_value(struct reply_stream *stream, const cJSON *value);
/* Records the failure, unless one is recorded already. */
bool reply_stream_fail(struct reply_stream *stream, enum model_outcome outcome, const char *format,
		       ...) G_GNUC_PRINTF(3, 4);
