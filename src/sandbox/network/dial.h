/*
 * Opens the gateway's connections, directly or through the user's own proxy. It uses GIO, which is
 * loaded on first use. Any thread may call this. A connection is a descriptor, or -1 on failure.
 */
#pragma once

#include "base/host_entry.h"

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

/*
 * A name that leads only where address_rule.h forbids fails with ERR_CONFLICT. For plain HTTP the
 * connection may be to a proxy: then `*proxy_headers` is set to the lines that it needs, which the
 * caller frees.
 */
int dial_host(const struct host_entry *target, const struct user_proxies *proxies,
	      enum dial_purpose purpose, char **proxy_headers, GError **err);
int dial_loopback(int port, GError **err);
