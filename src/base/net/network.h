/* What a task, an agent or one command may reach on the network. A zeroed policy allows nothing. */
#pragma once

#include "base/json.h"

#define NETWORK_MAX_HOSTS 200	/* in one list */
#define NETWORK_MAX_SERVICES 50 /* likewise */
#define HTTP_PORT 80
#define HTTPS_PORT 443

enum network_access {
	NETWORK_NONE,
	NETWORK_LISTED, /* only its hosts and services */
	NETWORK_HOST,	/* all that the host can reach, its loopback included */
};

/* Its strings are interned, so a policy is a plain value that is never freed. Each may be NULL. */
struct network_policy {
	enum network_access access;
	const char *hosts;    /* in the form of host_entry_normal(), with spaces between them */
	const char *services; /* ports of the host's loopback, likewise */
	bool has_setting;     /* a `network` setting lists some of `hosts`, perhaps for packages */
	/* Those of `hosts` that the user's own settings name. These may be in a private network. */
	const char *own_hosts;

	/* These choose the hosts that a person has allowed besides; see allowed_hosts.h. */
	const char *job;
	const char *agent;     /* the agent whose hosts are among `hosts` */
	bool task_lists_hosts; /* some of `hosts` are the task's own */
	const char *unneeded;  /* hosts that are refused without a word to a person */
};

/* Reads `network` and `services`. Like the next ones, it passes over entries that are faulty. */
struct network_policy network_read(const cJSON *object);
/* The same for a task, and for an entry of `agents`, which may be NULL. */
struct network_policy network_of_task(const cJSON *task);
struct network_policy network_of_agent(const cJSON *agent);
/* The policy that reaches just the hosts of a list that is no `network` setting. */
struct network_policy network_of_hosts(const cJSON *hosts);
/* The policy that reaches just the server of this URL. It allows nothing if there is none. */
struct network_policy network_of_url(const char *url);
/* The `job` of a policy, which is interned. */
const char *network_job_name(const char *id, const char *created_at);

/* Allows what either of them does. */
struct network_policy network_union(struct network_policy a, struct network_policy b);
struct network_policy network_only_services(struct network_policy policy);

/* Whether a command may have an effect outside its sandbox. Services count. */
static inline bool network_allows_any(struct network_policy policy)
{
	return policy.access != NETWORK_NONE;
}

/* Whether a command may download packages, which services or an agent's provider do not allow. */
static inline bool network_allows_downloads(struct network_policy policy)
{
	return policy.access == NETWORK_HOST || policy.has_setting;
}

/* Whether a command may get to another machine. A person can allow an agent a host at any time. */
static inline bool network_reaches_hosts(struct network_policy policy)
{
	return policy.access == NETWORK_HOST || policy.hosts || policy.agent;
}

/* The items of `hosts` or `services`, which may be NULL. Free with g_strfreev(). */
char **network_items(const char *list);
/* "the host's whole network", or its hosts with commas; NULL for neither. The caller frees. */
char *network_describe_hosts(struct network_policy policy);
/* "ports 5432, 6379 of this machine", or NULL. The caller frees. */
char *network_describe_services(struct network_policy policy);

/* These check a setting as it was written, and return its plain form, which the caller frees. */
cJSON *network_check_hosts(const cJSON *value, GError **err); /* true, false or hosts */
cJSON *network_check_services(const cJSON *value, GError **err);
