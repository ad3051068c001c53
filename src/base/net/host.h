/* Tells from how a host is written where it is. Nothing here looks a name up or connects. */
#pragma once

#include "base/error.h"

/* The host of a URL in lower case, or "" if it has none. `*port` is -1 if it names none. */
char *host_of_url(const char *url, int *port);

/* These take a name or an address. An IPv6 address may have brackets around it. */
bool host_is_loopback(const char *host);
/* Whether it is this machine, a private address, or a name that only a private network has. */
bool host_is_private(const char *host);
