/* A checked plan and its graph. It never changes, and is reference-counted. */
#pragma once

#include "base/network.h"
#include "board/task.h"

#define PLAN_MAX_TASKS 10000
#define PLAN_MAX_TRIES 16 /* of one task */
#define PLAN_MAX_ALL_TRIES 1000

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

/* The commit that a plan's work starts from, in place of the checkout. Both are NULL without one.
 */
struct plan_base {
	const char *ref;    /* as a person named it */
	const char *commit; /* the whole id that this meant then */
};
/* From the members "base" and "baseCommit", which it borrows. Only a ref may be there yet. */
struct plan_base plan_base_read(const cJSON *json);
void plan_base_write(cJSON *json, struct plan_base base);

struct plan {
	cJSON *json; /* plan_new() of it gives the same plan */
	const char *summary, *goal;
	const char *rev; /* of the content on the board that it was read from, or NULL */
	bool confirm, parallel_writes;
	bool accept_all; /* it says `acceptance: all` */
	struct plan_base base;
	guint count;
	struct task_spec *tasks;

	GHashTable *index;
	atomic_int refs;
};

/*
 * Reads either plugin's form. A faulty plan is refused whole, with a line for each cause that
 * names its task.
 */
struct plan *plan_new(const cJSON *raw, GError **err);
const struct plan *plan_ref(const struct plan *plan);
void plan_unref(const struct plan *plan);
typedef const struct plan Plan;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_unref)

const struct task_spec *plan_find(const struct plan *plan, const char *id);
bool plan_has_writer(const struct plan *plan);
/* Whether `spec` depends on `other`, directly or not. */
bool plan_depends_on(const struct plan *plan, const struct task_spec *spec,
		     const struct task_spec *other);
/* Fills a spec, without a graph, from JSON that is in plain form. */
void spec_read(struct task_spec *spec, const cJSON *json);
/* Whether the task itself asks for the network, and so may act outside its copy. */
bool spec_has_network(const struct task_spec *spec);
/* Its role, or "command" or "worker". */
const char *spec_role_name(const struct task_spec *spec);
/* Whether it starts on results that still wait for a person, to help them decide. */
bool spec_starts_early(const struct task_spec *spec);

static inline guint plan_index(const GArray *places, guint i)
{
	return g_array_index(places, guint, i);
}
