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
	char **headers;			  /* "Name: value", with the real key */
	const struct provider_key *login; /* whose token must still be added to those, or NULL */
	GBytes *body;			  /* NULL if the agent's own goes out */
	GPtrArray *removed;		  /* of texts: what was taken out of it; or NULL */
	char *model;			  /* NULL if it is not known */
};

struct relay_rules {
	/* The agent holds the user's login, which it may send in place of the token of a key. */
	bool has_shared_login;
	/* The provider may reach the network for the agent; else see request_filter.h. */
	bool has_whole_network;
};

/* A request to a provider that has keys must carry the token of one. */
void relay_check(const struct providers *providers, struct relay_rules rules,
		 const struct http_exchange *exchange, struct checked_request *checked);
/* The body that goes out. */
struct span checked_request_body(const struct checked_request *checked,
				 const struct http_exchange *exchange);
void checked_request_clear(struct checked_request *checked);
AUTOCLEAR(CheckedRequest, checked_request, checked_request_clear)

/* Ends the words about something that was kept from the provider. */
#define RELAY_OPENED_BY "'network: true' in the task or its agent allows that"

/* Whether a header, by its lower-case name, is passed on in either direction. */
bool relay_passes_header(const char *name);
