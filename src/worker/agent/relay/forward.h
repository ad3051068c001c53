/*
 * Sends a checked request to its provider, with the present token of its login if it has one, and
 * passes the reply to the agent as it comes.
 */
#pragma once

#include "base/net/http.h"
#include "worker/agent/relay/check.h"

#define FORWARD_MAX_REPLY ((size_t)256 << 20)

struct forwarding {
	struct http_exchange *exchange;
	const struct checked_request *request;
	const struct providers *providers; /* whose keys are taken out of errors */
	gint64 silence_limit;		   /* ms */
	/* Sees a successful reply after the agent has it; false breaks it off. It may be NULL. */
	const struct sink *watcher;

	long status;	    /* is set to that of the provider's answer, or 0 */
	gint64 retry_after; /* is set to the ms that a rate limit asks for */
};

/* The agent is answered in any case. A failure's message names the server, and holds no key. */
bool forward(struct http *http, struct forwarding *forwarding, GError **err);
/* Answers with an error in a form that the clients of all providers show. */
void forward_refusal(struct http_exchange *exchange, long status, const char *reason);
