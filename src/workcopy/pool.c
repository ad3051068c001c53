#include "workcopy/pool.h"

#include "base/file.h"
#include "base/text.h"
#include "base/thread.h"
#include "workcopy/collect.h"
#include "workcopy/files.h"

#include <stdatomic.h>

#define TEMPORARY "temp-"

struct copy_cache {
	pthread_mutex_t lock;
	GPtrArray *dirs;
	char *folder;	 /* holds all of the pool's temporary copies */
	int folder_lock; /* tells copy_pool_sweep() in other processes that this one lives */
	atomic_uint last_number;
};

/* This function takes `path`. */
static struct copy_dir *copy_dir_new(char *path, const char *key)
{
	struct copy_dir *dir = g_new(struct copy_dir, 1);

	*dir = (struct copy_dir){ .files = files_part(path, COPY_PART_FILES),
				  .caches = files_part(path, COPY_PART_CACHES),
				  .key = g_strdup(key) };
	dir->path = path;
	pthread_mutex_init(&dir->lock, NULL);
	return dir;
}

void copy_dir_free(struct copy_dir *dir)
{
	pthread_mutex_destroy(&dir->lock);
	g_free(dir->path);
	g_free(dir->files);
	g_free(dir->caches);
	g_free(dir->key);
	g_free(dir->fingerprint);
	g_free(dir);
}

static void discard_and_free(const struct copy_pool *pool, struct copy_dir *dir)
{
	files_discard(pool->repo, dir->path);
	copy_dir_free(dir);
}

static struct copy_cache *copy_cache_new(const struct workspace *workspace, GError **err)
{
	g_autofree char *copies = workspace_path(workspace, "copies");
	g_autofree char *folder = workspace_path(workspace, "copies/" TEMPORARY "XXXXXX");

	if (!file_make_folder(copies, 0700, err))
		return NULL;

	/* This lock keeps a sweep from removing the new folder before that is locked itself. */
	autofd int sweep_lock = file_lock(copies, err);
	if (sweep_lock < 0)
		return NULL;
	if (!g_mkdtemp(folder)) {
		error_set_errno(err, "cannot make %s", folder);
		return NULL;
	}

	struct copy_cache *cache = g_new(struct copy_cache, 1);
	*cache = (struct copy_cache){ .dirs = g_ptr_array_new(),
				      .folder_lock = file_lock(folder, NULL) };
	cache->folder = g_steal_pointer(&folder);
	pthread_mutex_init(&cache->lock, NULL);
	return cache;
}

static void copy_cache_free(const struct copy_pool *pool, struct copy_cache *cache)
{
	for (guint i = 0; i < cache->dirs->len; i++)
		discard_and_free(pool, cache->dirs->pdata[i]);
	file_remove_tree(cache->folder);
	file_close(&cache->folder_lock);
	pthread_mutex_destroy(&cache->lock);
	g_ptr_array_unref(cache->dirs);
	g_free(cache->folder);
	g_free(cache);
}

/* This runs on a thread, and returns its error. */
static void *open_sandbox(void *data)
{
	struct copy_pool *pool = data;
	GError *error = NULL;

	pool->sandbox = sandbox_new(pool->repo, &error);
	return error;
}

struct copy_pool *copy_pool_open(const struct workspace *workspace, char **snapshot, GError **err)
{
	g_autoptr(CopyPool) pool = g_new0(struct copy_pool, 1);
	g_autofree char *tree = NULL;
	pthread_t thread;
	void *sandbox_error;

	pool->workspace = workspace;
	pool->repo = shadow_open(workspace, err);
	if (!pool->repo)
		return NULL;
	pool->cache = copy_cache_new(workspace, err);
	if (!pool->cache)
		return NULL;

	thread_start_or_abort(&thread, open_sandbox, pool);
	if (snapshot)
		tree = shadow_snapshot(pool->repo, err);
	pthread_join(thread, &sandbox_error);
	if (sandbox_error) {
		g_clear_error(err);
		g_propagate_error(err, sandbox_error);
		return NULL;
	}
	if (snapshot) {
		*snapshot = g_steal_pointer(&tree);
		if (!*snapshot)
			return NULL;
	}
	return g_steal_pointer(&pool);
}

void copy_pool_free(struct copy_pool *pool)
{
	if (!pool)
		return;
	if (pool->cache)
		copy_cache_free(pool, pool->cache);
	sandbox_free(pool->sandbox);
	shadow_free(pool->repo);
	g_free(pool);
}

void copy_pool_sweep(const struct workspace *workspace)
{
	g_autofree char *copies = workspace_path(workspace, "copies");
	autofd int sweep_lock = file_lock(copies, NULL);

	if (sweep_lock < 0)
		return;

	g_auto(GStrv) names = file_list(copies);
	for (char **name = names; *name; name++) {
		if (!g_str_has_prefix(*name, TEMPORARY))
			continue;
		g_autofree char *folder = g_build_filename(copies, *name, NULL);
		autofd int folder_lock = file_try_lock(folder);
		if (folder_lock >= 0)
			file_remove_tree(folder);
	}
}

static char *writer_path(const struct workspace *workspace, const char *name)
{
	return workspace_path(workspace, "copies/%s", name);
}

bool copy_survives(const struct workspace *workspace, const char *name)
{
	g_autofree char *path = writer_path(workspace, name);

	return files_are_made(path);
}

static bool save_work(const struct copy_pool *pool, const char *name, const char *path,
		      const char *base)
{
	g_autoptr(GPtrArray) ignored = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *tree = collect_tree(pool->repo, path, NULL, ignored, NULL);

	if (!tree)
		return false;
	return shadow_keep(pool->repo, name, base, tree, NULL);
}

void copy_pool_rescue(const struct copy_pool *pool, const char *name)
{
	g_autofree char *path = writer_path(pool->workspace, name);
	g_autofree char *base = files_origin(path);

	/* A copy that was never whole holds no work. One whose work cannot be saved must stay. */
	if (!base || save_work(pool, name, path, base))
		files_discard(pool->repo, path);
}

char *copy_pool_new_path(const struct copy_pool *pool)
{
	return g_strdup_printf("%s/%u", pool->cache->folder, ++pool->cache->last_number);
}

struct copy_dir *copy_dir_at(const char *path)
{
	struct copy_dir *dir = copy_dir_new(g_strdup(path), NULL);
	g_autofree char *mark = files_part(dir->path, COPY_PART_PREPARED);

	dir->made = files_are_made(dir->path);
	dir->prepared = dir->made && file_exists(mark);
	return dir;
}

struct copy_dir *copy_dir_of_writer(const struct copy_pool *pool, const char *name)
{
	g_autofree char *path = writer_path(pool->workspace, name);

	return copy_dir_at(path);
}

struct copy_dir *copy_dir_unshared(const struct copy_pool *pool)
{
	return copy_dir_new(copy_pool_new_path(pool), NULL);
}

/* This and the next need the cache's lock. Both prefer the newest directory. */
static struct copy_dir *find_with_room(const struct copy_cache *cache, const char *key,
				       int max_users)
{
	for (guint i = cache->dirs->len; i > 0; i--) {
		struct copy_dir *dir = cache->dirs->pdata[i - 1];
		if (text_is(dir->key, key) && dir->users < max_users)
			return dir;
	}
	return NULL;
}

static struct copy_dir *remove_one_idle(struct copy_cache *cache)
{
	for (guint i = cache->dirs->len; i > 0; i--) {
		const struct copy_dir *dir = cache->dirs->pdata[i - 1];
		if (dir->users == 0)
			return g_ptr_array_remove_index(cache->dirs, i - 1);
	}
	return NULL;
}

struct copy_dir *copy_dir_take(const struct copy_pool *pool, const char *key, int max_users)
{
	struct copy_cache *cache = pool->cache;
	struct copy_dir *replaced = NULL;

	pthread_mutex_lock(&cache->lock);
	struct copy_dir *dir = find_with_room(cache, key, max_users);
	if (!dir) {
		/* An idle copy of another tree is replaced, so that the cache stays small. */
		replaced = remove_one_idle(cache);
		dir = copy_dir_new(copy_pool_new_path(pool), key);
		g_ptr_array_add(cache->dirs, dir);
	}
	dir->users++;
	pthread_mutex_unlock(&cache->lock);
	if (replaced)
		discard_and_free(pool, replaced);
	return dir;
}

void copy_dir_give_back(const struct copy_pool *pool, struct copy_dir *dir)
{
	pthread_mutex_lock(&pool->cache->lock);
	dir->users--;
	pthread_mutex_unlock(&pool->cache->lock);
}

void copy_dir_discard(const struct copy_pool *pool, struct copy_dir *dir)
{
	pthread_mutex_lock(&pool->cache->lock);
	g_ptr_array_remove(pool->cache->dirs, dir);
	pthread_mutex_unlock(&pool->cache->lock);
	discard_and_free(pool, dir);
}
