/*
 * Reads what a reply costs from its bytes, for a request that another program made. The reply may
 * be server-sent events or one JSON value, cut anywhere. What cannot be read is passed over.
 */
#pragma once

#include "model/sse.h"
#include "plan/run.h"

struct usage_format;

/* "chat", "responses", "messages" or "gemini"; NULL for another name. */
const struct usage_format *usage_format_find(const char *name);

struct usage_reader {
	const struct usage_format *format;
	gint64 estimated_prompt, estimated_output;
	struct usage counts; /* the server's own, so far */
	bool has_last_counts;

	enum {
		BODY_NOT_BEGUN,
		BODY_EVENTS,
		BODY_JSON,
	} body_kind;
	struct sse sse;
	GString *json;
};

void usage_reader_init(struct usage_reader *reader, const struct usage_format *format,
		       gint64 estimated_prompt);
void usage_reader_clear(struct usage_reader *reader);
AUTOCLEAR(UsageReader, usage_reader, usage_reader_clear)

void usage_reader_feed(struct usage_reader *reader, struct span bytes);
void usage_reader_end(struct usage_reader *reader);
/* The server's counts once it has given the last ones, and until then an estimate. */
struct usage usage_reader_total(const struct usage_reader *reader);
