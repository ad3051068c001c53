#include "plan/live_plans.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GHashTable *by_rev; /* each key is borrowed from its plan */

static struct plan *look_up(const char *rev)
{
	if (!by_rev || !rev)
		return NULL;
	return g_hash_table_lookup(by_rev, rev);
}

void live_plans_add(const struct plan *plan)
{
	if (!plan || !plan->rev)
		return;
	pthread_mutex_lock(&lock);
	if (!by_rev)
		by_rev = g_hash_table_new(g_str_hash, g_str_equal);
	g_hash_table_replace(by_rev, (char *)plan->rev, (struct plan *)plan);
	pthread_mutex_unlock(&lock);
}

/* A plan without references is being freed by another thread, which waits for our lock. */
static bool take_reference(struct plan *plan)
{
	int refs = atomic_load(&plan->refs);

	while (refs > 0)
		if (atomic_compare_exchange_weak(&plan->refs, &refs, refs + 1))
			return true;
	return false;
}

const struct plan *live_plans_find(const char *rev)
{
	pthread_mutex_lock(&lock);
	struct plan *plan = look_up(rev);
	if (plan && !take_reference(plan))
		plan = NULL;
	pthread_mutex_unlock(&lock);
	return plan;
}

void live_plans_remove(const struct plan *plan)
{
	pthread_mutex_lock(&lock);
	if (look_up(plan->rev) == plan)
		g_hash_table_remove(by_rev, plan->rev);
	pthread_mutex_unlock(&lock);
}
