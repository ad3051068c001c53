/* Decides whether an agent's request is relayed, and makes the request that goes out. No I/O. */
#pragma once

#include "base/rpc/http_server.h"
#include "model/usage_reader.h"
#include "worker/agent/relay/providers.h"

struct checked_request {
	long refusal; /* the HTTP status with which it is refused, or 0 */
	char *reason; /* of a refusal */

	const struct model_provider *provider;
	const struct usage_format *format; /* NULL for a request that costs no tokens */
	char *url;
	char **headers; /* "Name: value", with the real key */
	char *model;	/* NULL if it is not known */
};

/*
 * A request to a provider that has keys must carry the token of one, unless `has_login` says that
 * the agent may send the user's login instead.
 */
void relay_check(const struct providers *providers, bool has_login,
		 const struct http_exchange *exchange, struct checked_request *checked);
void checked_request_clear(struct checked_request *checked);
AUTOCLEAR(CheckedRequest, checked_request, checked_request_clear)

/* Whether a header, by its lower-case name, is passed on in either direction. */
bool relay_passes_header(const char *name);
