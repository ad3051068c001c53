/* What a task, an agent or one command may reach on the network. A zeroed policy allows nothing. */
#pragma once

#include <stdbool.h>

enum network_access {
	NETWORK_NONE,
	NETWORK_HOST, /* all that the host can reach, its loopback included */
};

struct network_policy {
	enum network_access access;
};

/* The policy of a `network` setting that is true or false. */
static inline struct network_policy network_from_flag(bool allowed)
{
	return (struct network_policy){ allowed ? NETWORK_HOST : NETWORK_NONE };
}

static inline bool network_allows_any(struct network_policy policy)
{
	return policy.access != NETWORK_NONE;
}

/* Allows what either of them does. */
static inline struct network_policy network_union(struct network_policy a, struct network_policy b)
{
	return network_allows_any(a) ? a : b;
}
