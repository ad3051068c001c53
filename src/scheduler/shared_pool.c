/* The pool of copies and the snapshot that attempts share. The first to need one makes it. */
#include "scheduler/internal.h"

#include "base/text.h"

struct copy_pool *scheduler_pool(struct scheduler *scheduler, GError **err)
{
	pthread_mutex_lock(&scheduler->copy_pool_mutex);
	if (!scheduler->pool)
		scheduler->pool = copy_pool_open(scheduler->workspace, NULL, err);
	struct copy_pool *pool = scheduler->pool;
	pthread_mutex_unlock(&scheduler->copy_pool_mutex);
	return pool;
}

char *scheduler_snapshot(struct scheduler *scheduler, guint epoch, GError **err)
{
	pthread_mutex_lock(&scheduler->copy_pool_mutex);
	if (!scheduler->pool) {
		scheduler->pool = copy_pool_open(scheduler->workspace, &scheduler->snapshot, err);
		scheduler->snapshot_epoch = epoch;
	} else if (!scheduler->snapshot || scheduler->snapshot_epoch < epoch) {
		text_take(&scheduler->snapshot, shadow_snapshot(scheduler->pool->repo, err));
		scheduler->snapshot_epoch = epoch;
	}
	char *tree = g_strdup(scheduler->snapshot);
	pthread_mutex_unlock(&scheduler->copy_pool_mutex);
	return tree;
}
