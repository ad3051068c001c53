/*
 * Reads a server's error, in any of the wire formats: what kind of failure it is, the server's own
 * words for it, and what a person can do next.
 */
#pragma once

#include "model/request.h"

/* The server's opinion, from the header x-should-retry. */
enum retry_hint {
	RETRY_HINT_NONE,
	RETRY_HINT_YES,
	RETRY_HINT_NO,
};

struct server_error {
	const char *url;
	long status; /* 0 for an error inside the stream */
	const char *body;
	enum retry_hint hint;
};

/* Sets the outcome and the cause of `reply`, and whatever else the error tells. */
void reply_error_read(const struct server_error *error, const struct model_request *request,
		      struct model_reply *reply);
