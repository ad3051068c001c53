/*
 * Opens the gateway's connections, directly or through the user's own proxy. It uses GIO, which is
 * loaded on first use. Any thread may call this. A connection is a descriptor, or -1 on failure.
 */
#pragma once

#include "base/net/host_entry.h"

/* The user's own proxies, as their variables give them. Each may be NULL. */
struct user_proxies {
	const char *https, *http, *exceptions;
};

enum dial_purpose {
	DIAL_TUNNEL,
	DIAL_PLAIN_HTTP,
};

/* Loads the library, so that the first connection need not wait for it. */
void dial_prepare(void);

struct dial_request {
	const struct host_entry *target;
	const struct user_proxies *proxies;
	enum dial_purpose purpose;
	const char *const *private_hosts; /* for address_suits_name(); unused for an address */
};

/* The caller frees these. Each stays NULL unless it applies. */
struct dial_outcome {
	char *proxy_headers;   /* the lines that the user's proxy needs, if plain HTTP goes to it */
	char *private_address; /* an entry for one that the name led to, and that was refused */
};

/* A name that leads only where it must not, as in address_rule.h, fails with ERR_CONFLICT. */
int dial_host(const struct dial_request *request, struct dial_outcome *outcome, GError **err);
int dial_loopback(int port, GError **err);
