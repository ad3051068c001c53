/* The pool of copies and the snapshot that attempts share. The first to need one makes it. */
#include "scheduler/internal.h"

#include "base/text.h"

struct copy_pool *scheduler_pool(struct scheduler *scheduler, struct scheduler_config *config,
				 GError **err)
{
	pthread_mutex_lock(&scheduler->copy_pool_mutex);
	if (!config->pool)
		config->pool = copy_pool_open(&config->workspace, NULL, err);
	struct copy_pool *pool = config->pool;
	pthread_mutex_unlock(&scheduler->copy_pool_mutex);
	return pool;
}

char *attempt_snapshot(const struct attempt *attempt, GError **err)
{
	struct scheduler *scheduler = attempt->scheduler;
	struct scheduler_config *config = attempt->config;
	const guint epoch = attempt->epoch;

	pthread_mutex_lock(&scheduler->copy_pool_mutex);
	if (!config->pool) {
		g_clear_pointer(&scheduler->snapshot, g_free);
		config->pool = copy_pool_open(&config->workspace, &scheduler->snapshot, err);
		scheduler->snapshot_epoch = epoch;
	} else if (!scheduler->snapshot || scheduler->snapshot_epoch < epoch) {
		text_take(&scheduler->snapshot, shadow_snapshot(config->pool->repo, err));
		scheduler->snapshot_epoch = epoch;
	}
	char *tree = g_strdup(scheduler->snapshot);
	pthread_mutex_unlock(&scheduler->copy_pool_mutex);
	return tree;
}
