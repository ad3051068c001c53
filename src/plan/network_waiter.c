#include "plan/network_waiter.h"

#include "base/text.h"

static void add_waiter(GHashTable *waiters, const char *id, const struct task_spec *waiter)
{
	if (!g_hash_table_contains(waiters, id))
		g_hash_table_insert(waiters, (char *)id, g_ptr_array_new());
	g_ptr_array_add(g_hash_table_lookup(waiters, id), (struct task_spec *)waiter);
}

/* For each task's id, the tasks that wait for it, in its own plan or in another. */
static GHashTable *index_waiters(const GPtrArray *plans)
{
	GHashTable *waiters = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
						    (GDestroyNotify)g_ptr_array_unref);
	const cJSON *outside;

	for (guint i = 0; i < plans->len; i++) {
		const struct plan *plan = plans->pdata[i];
		for (guint index = 0; index < plan->count; index++) {
			const struct task_spec *spec = &plan->tasks[index];
			for (guint j = 0; j < spec->deps->len; j++)
				add_waiter(waiters, plan->tasks[plan_index(spec->deps, j)].id,
					   spec);
			cJSON_ArrayForEach(outside, spec->waits_for)
				add_waiter(waiters, outside->valuestring, spec);
		}
	}
	return waiters;
}

static bool is_reported(const struct waiter_search *search, const struct task_spec *spec)
{
	if (!spec_has_network(spec))
		return false;

	const struct task *card = board_find(search->board, spec->id);
	if (!card || card->status == STATUS_DONE)
		return false;
	return !search->ignored_plan || !text_is(card->plan, search->ignored_plan);
}

/* `seen` holds the tasks that earlier walks have passed without finding one. */
static const char *walk_from(const struct waiter_search *search, GHashTable *waiters,
			     GHashTable *seen, const char *id)
{
	g_autoptr(GPtrArray) queue = g_ptr_array_new();

	g_ptr_array_add(queue, (char *)id);
	for (guint next = 0; next < queue->len; next++) {
		const GPtrArray *specs = g_hash_table_lookup(waiters, queue->pdata[next]);
		for (guint i = 0; specs && i < specs->len; i++) {
			struct task_spec *spec = specs->pdata[i];
			if (is_reported(search, spec))
				return spec->id;
			if (g_hash_table_add(seen, spec))
				g_ptr_array_add(queue, (char *)spec->id);
		}
	}
	return NULL;
}

struct network_waiter network_waiter_find(const struct waiter_search *search)
{
	g_autoptr(GHashTable) waiters = index_waiters(search->plans);
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < search->ids->len; i++) {
		const char *start = search->ids->pdata[i];
		const char *id = walk_from(search, waiters, seen, start);
		if (id)
			return (struct network_waiter){ id, start };
	}
	return (struct network_waiter){ 0 };
}
