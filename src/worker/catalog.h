/*
 * The models and agents that are configured, and which of them does a job. A catalog does not
 * change once it is made.
 */
#pragma once

#include "model/endpoint.h"

struct worker_catalog {
	const struct config *config;
	GArray *endpoints; /* of struct endpoint */
	cJSON *agents;	   /* by name: the presets, overlaid with the entries of the config */
	char **secrets;
	GHashTable *unmetered; /* what catalog_why_unmetered() has found, by the agent's name */
	struct limits agent_limits; /* for workers that are agents */
};

struct worker_catalog *catalog_new(const struct config *config);
void catalog_free(struct worker_catalog *catalog);
AUTOPTR(WorkerCatalog, worker_catalog, catalog_free)

static inline const struct endpoint *catalog_endpoint(const struct worker_catalog *catalog,
						      int index)
{
	return &g_array_index(catalog->endpoints, struct endpoint, index);
}

/* Who does a job. Either `pool` or `agent` is set, and neither is for a command. */
struct assignment {
	guint64 pool;	    /* a bit for each endpoint that would do */
	const cJSON *agent; /* its `string` is its name */
};

/*
 * `holder` is the worker that has the conversation already, or NULL. ERR_WAITING means that a
 * key, a program or any model at all is missing here; the assignment is still filled in.
 */
bool catalog_assign(const struct worker_catalog *catalog, const struct task_spec *spec,
		    enum job_kind kind, const char *holder, struct assignment *assignment,
		    GError **err);
/* The agent that plans, advises and chats; NULL if a model does, or nobody. */
const cJSON *catalog_main_agent(const struct worker_catalog *catalog);
/* Whether a model or an agent is set up to plan. It may still lack its key or its program. */
bool catalog_has_planner(const struct worker_catalog *catalog);
/* The limits of the default worker's endpoint; those that are not per endpoint come from here. */
const struct limits *catalog_limits(const struct worker_catalog *catalog);
/* Refuses unknown workers and budgets that could never be admitted, a line for each. */
bool catalog_check(const struct worker_catalog *catalog, const struct plan *plan, GError **err);
/* An agent in the plan that is not the default worker, or NULL. */
const char *catalog_other_agent(const struct worker_catalog *catalog, const struct plan *plan);
/*
 * Why the relay does not count all tokens of the task's agent, or NULL. The user's settings are
 * read once for each agent, and only one thread may ask.
 */
const char *catalog_why_unmetered(const struct worker_catalog *catalog,
				  const struct task_spec *spec);
/* What the task's worker reaches through its agent, whatever the task asks. */
struct network_policy catalog_agent_network(const struct worker_catalog *catalog,
					    const struct task_spec *spec);

/* An agent's program and arguments. */
const cJSON *catalog_agent_argv(const cJSON *agent);
/* `*path`, which the caller frees, is NULL for a program that is relative to the project. */
bool catalog_find_agent(const cJSON *agent, char **path, GError **err);
