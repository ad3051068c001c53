#include "git/keeping.h"

#include "base/thread.h"

struct keeping {
	const struct shadow_repo *repo;
	char *name, *base, *tree;
	pthread_t thread;
	GError *error;
};

static void *keep_on_thread(void *data)
{
	struct keeping *keeping = data;

	shadow_keep(keeping->repo, keeping->name, keeping->base, keeping->tree, &keeping->error);
	return NULL;
}

struct keeping *keeping_start(const struct shadow_repo *repo, const char *name, const char *base,
			      const char *tree)
{
	struct keeping *keeping = g_new(struct keeping, 1);

	*keeping = (struct keeping){ repo, g_strdup(name), g_strdup(base), g_strdup(tree) };
	thread_start_or_abort(&keeping->thread, keep_on_thread, keeping);
	return keeping;
}

bool keeping_finish(struct keeping *keeping, GError **err)
{
	g_autofree struct keeping *owned = keeping;

	pthread_join(owned->thread, NULL);
	g_free(owned->name);
	g_free(owned->base);
	g_free(owned->tree);
	if (!owned->error)
		return true;
	g_propagate_error(err, owned->error);
	return false;
}
