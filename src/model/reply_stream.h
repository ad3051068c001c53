/*
 * Posts a request and reads its reply as server-sent events. This is the part that wire formats
 * share: the limits on size and silence, the listener, and the pieces of the answer.
 *
 * A function here that returns bool returns false when reading must stop. Unless the stream is
 * `done`, the reply then has its outcome and cause.
 */
#pragma once

#include "model/sse.h"
#include "model/wire_format.h"

#define REPLY_MAX_BYTES ((size_t)16 << 20)
#define REPLY_MAX_CALLS 128
#define REPLY_MAX_PARTS 1024

/* A tool call or a block of the answer whose pieces are still arriving. It owns its members. */
struct reply_part {
	gint64 index;	 /* by which the server names it */
	char *id, *name; /* of a call */
	GString *text;	 /* or a call's arguments */
	GString *signature;
	cJSON *given; /* what else the server said of it, or NULL */
};

struct reply_stream {
	struct sink sink;
	const struct wire_format *format;
	const struct model_request *request;
	struct model_reply *reply;
	char *url;

	/* The answer so far, which the wire format fills in. */
	GString *text, *reasoning, *refusal;
	const char *reasoning_field;
	GPtrArray *parts;  /* of struct reply_part */
	cJSON *items;	   /* a list of what came whole */
	char *stop_reason; /* in the server's word, or NULL */
	bool done;	   /* the closing event has come */

	bool has_events;
	struct sse sse;
	GString *body_start; /* to show when the body is not a stream */
	size_t size;	/* all bytes received, less the framing of events that added something */
	size_t kept;	/* the bytes that have been added to the answer */
	gint64 kept_at; /* when the last of those came, in ticks */
};

/* For the sender: init, then post (or feed a body piece by piece), then reply_finish() and clear.
 */

void reply_stream_init(struct reply_stream *stream, const struct wire_format *format,
		       const struct model_request *request, struct model_reply *reply);
void reply_stream_post(struct reply_stream *stream, struct http *http, const char *body);
bool reply_stream_feed(struct reply_stream *stream, struct span bytes);
/* Takes a last event that is whole but lacks the blank line after it. */
void reply_stream_feed_end(struct reply_stream *stream);
bool reply_stream_is_whole(const struct reply_stream *stream);
/* Records the failure, unless one is recorded already. */
bool reply_stream_fail(struct reply_stream *stream, enum model_outcome outcome, const char *format,
		       ...) G_GNUC_PRINTF(3, 4);
void reply_stream_clear(struct reply_stream *stream);

/* For the wire formats. */

/* Tells the listener of a piece of the answer, and appends it to `into`. Either may be NULL. */
bool reply_stream_add_text(struct reply_stream *stream, enum log_kind kind, GString *into,
			   const char *text);
/* Counts a value that the answer will keep against the limit on its size. */
bool reply_stream_count_value(struct reply_stream *stream, const cJSON *value);
/* Adds a copy of a value to `items`. */
bool reply_stream_add_item(struct reply_stream *stream, const cJSON *item);
/* NULL if there are too many. */
struct reply_part *reply_stream_add_part(struct reply_stream *stream, gint64 index);
/* The latest part with that index, or with any if `index` is negative; or NULL. */
struct reply_part *reply_stream_find_part(const struct reply_stream *stream, gint64 index);
/* Adds a call to the message, with an id and a name where the server gave none. */
void reply_add_call(struct message *message, const char *id, const char *name,
		    const char *arguments);
/* An empty reason changes nothing. */
void reply_stream_set_stop_reason(struct reply_stream *stream, const char *reason);
/* Takes an event that tells of an error. */
bool reply_stream_take_error(struct reply_stream *stream, const cJSON *event);
