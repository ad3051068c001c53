/* A spec is what a plan says about one of its tasks. */
#pragma once

#include "base/net/network.h"
#include "board/task.h"

#define PLAN_MAX_TRIES 16 /* of one task */

enum task_role {
	AS_RESEARCHER,
	AS_ARCHITECT,
	AS_BACKEND,
	AS_FRONTEND,
	AS_TESTER,
	AS_DOCUMENTATION,
	AS_REVIEWER,
	AS_NONE,
};
extern const char *const task_role_names[]; /* NULL at AS_NONE */

/* One task. The strings and lists are borrowed from `json`, and are NULL where not given. */
struct task_spec {
	const cJSON *json; /* every field in its plain form; lists are lists of strings */
	const char *id, *key, *title, *prompt, *run, *worker;
	const char *created_at; /* of its card */
	const cJSON *scopes, *verify, *criteria;
	const cJSON *waits_for; /* cards outside the plan */
	enum task_role role;
	enum priority priority;
	bool writes;
	int tries; /* how many times it is done, for the best result to be taken; 0 if not given */
	struct network_policy network;
	gint64 budget, output_reserve, safety_reserve; /* -1 for the endpoint's own */

	GArray *deps, *dependents; /* of guint: the places of its dependencies and its dependents */
	int depth;		   /* tasks on the longest path before it */
	int path;		   /* tasks on the longest path from it, itself included */
	/* It is the same for all tasks that dependencies join, whichever way those point. */
	const struct task_spec *stack;
};

/* Fills a spec, without a graph, from JSON that is in plain form. */
void spec_read(struct task_spec *spec, const cJSON *json);
/* Whether the task itself asks for the network, and so may act outside its copy. */
bool spec_has_network(const struct task_spec *spec);
/* Its role, or "command" or "worker". */
const char *spec_role_name(const struct task_spec *spec);
/* Whether it starts on results that still wait for a person, to help them decide. */
bool spec_starts_early(const struct task_spec *spec);
