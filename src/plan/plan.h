/* A checked plan and its graph. It never changes, and is reference-counted. */
#pragma once

#include "plan/arena.h"
#include "plan/spec.h"

#define PLAN_MAX_TASKS 10000
#define PLAN_MAX_ALL_TRIES 1000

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

	struct arena *arena; /* holds the tasks of `json`, which only refers to them */
	GHashTable *index;
	atomic_int refs;
};

/*
 * Reads either plugin's form. A faulty plan is refused whole, with a line for each cause that
 * names its task.
 */
struct plan *plan_new(const cJSON *raw, GError **err);

/*
 * Does the same one task at a time, so that a large plan is never a tree twice. plan_begin() reads
 * all of `head` but its tasks. If it succeeds, call plan_add() `count` times, and then plan_end().
 */
struct plan_builder {
	struct plan *plan;
	cJSON *tasks;
	GString *causes;
};
bool plan_begin(struct plan_builder *builder, const cJSON *head, guint count, GError **err);
void plan_add(struct plan_builder *builder, const cJSON *raw);
struct plan *plan_end(struct plan_builder *builder, GError **err);

const struct plan *plan_ref(const struct plan *plan);
void plan_unref(const struct plan *plan);
typedef const struct plan Plan;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_unref)

const struct task_spec *plan_find(const struct plan *plan, const char *id);
bool plan_has_writer(const struct plan *plan);
/* Whether `spec` depends on `other`, directly or not. */
bool plan_depends_on(const struct plan *plan, const struct task_spec *spec,
		     const struct task_spec *other);

static inline guint plan_index(const GArray *places, guint i)
{
	return g_array_index(places, guint, i);
}
