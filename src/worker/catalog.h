/* The models and agents that are configured, and which of them does a job. It never changes. */
#pragma once

#include "plan/admit.h"

struct endpoint {
	const char *name;
	cJSON *settings; /* its preset, overlaid with its entry */
	char *base_url;	 /* without a final slash */
	const char *model, *key_variable;
	struct limits limits;
};

struct roster {
	const struct config *config;
	GArray *endpoints; /* of struct endpoint */
	cJSON *agents;	   /* by name: the presets, overlaid with the entries of the config */
	char **secrets;
};

struct roster *roster_new(const struct config *config);
void roster_free(struct roster *roster);
AUTOPTR(Roster, roster, roster_free)

static inline const struct endpoint *roster_endpoint(const struct roster *roster, int index)
{
	return &g_array_index(roster->endpoints, struct endpoint, index);
}

/* One of `pool` and `agent`, or neither for a command. */
struct assignment {
	guint64 pool;	    /* a bit for each endpoint that would do */
	const cJSON *agent; /* its `string` is its name */
};

/*
 * `holder` is the worker that has the conversation already, or NULL. ERR_WAITING means that a
 * key, a program or any model at all is missing here; the assignment is still filled in.
 */
bool roster_assign(const struct roster *roster, const struct spec *spec, enum job_kind kind,
		   const char *holder, struct assignment *assignment, GError **err);
/* The limits of the default worker's endpoint; those that are not per endpoint come from here. */
const struct limits *roster_limits(const struct roster *roster);
/* The limits under which an assignment is sized: those of its first endpoint. */
const struct limits *roster_limits_of(const struct roster *roster,
				      const struct assignment *assignment);
/* Refuses unknown workers and budgets that could never be admitted, a line for each. */
bool roster_check(const struct roster *roster, const struct plan *plan, GError **err);
/* An agent in the plan that is not the default worker, or NULL. */
const char *roster_other_agent(const struct roster *roster, const struct plan *plan);
/* Whether the task's worker has the host's network, because the task or its agent asks for it. */
bool roster_has_network(const struct roster *roster, const struct spec *spec);

/* An agent's program and arguments. */
const cJSON *roster_agent_argv(const cJSON *agent);
/* `*path`, which the caller frees, is NULL for a program that is relative to the project. */
bool roster_find_agent(const cJSON *agent, char **path, GError **err);

/* The key, or NULL if it needs none or the variable is not set. The caller frees. */
char *endpoint_key(const struct endpoint *endpoint);
/* Sets `usage->cost` from the configured prices, if there are any. */
void endpoint_price(const struct endpoint *endpoint, struct usage *usage);
