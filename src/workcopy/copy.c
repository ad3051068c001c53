#include "workcopy/copy.h"

#include "base/file.h"
#include "base/text.h"
#include "workcopy/files.h"
#include "workcopy/fingerprint.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>

#define TEMPORARY "temp-"
#define LOOK_MS 30000

struct copy_dir {
	char *path, *files, *caches;
	char *key;	   /* of one that stays on the copy cache: its tree and terms */
	char *fingerprint; /* of one that commands take turns to write in, as it was furnished */
	int users;
	pthread_mutex_t lock; /* while it is made or furnished */
	bool made, prepared;
};

/* A copy pool's temporary copies are in one folder, which is locked for as long as its process
 * lives. */
struct copy_cache {
	pthread_mutex_t lock;
	GPtrArray *places;
	char *path;
	int alive;
	atomic_uint made;
};

struct copy {
	struct copy_pool *pool;
	struct copy_order order;
	struct copy_dir *place;
	bool setup_failed;
};

static struct copy_dir *place_new(char *path, const char *key)
{
	struct copy_dir *place = g_new(struct copy_dir, 1);

	*place = (struct copy_dir){ path, folder_part(path, "files"), folder_part(path, "caches"),
				    g_strdup(key) };
	pthread_mutex_init(&place->lock, NULL);
	return place;
}

static void place_free(struct copy_dir *place)
{
	pthread_mutex_destroy(&place->lock);
	g_free(place->path);
	g_free(place->files);
	g_free(place->caches);
	g_free(place->key);
	g_free(place->fingerprint);
	g_free(place);
}

static void place_discard(const struct copy_pool *pool, struct copy_dir *place)
{
	folder_discard(pool->repo, place->path);
	place_free(place);
}

static struct copy_cache *copy_cache_new(const struct workspace *workspace, GError **err)
{
	g_autofree char *copies = workspace_path(workspace, "copies");
	g_autofree char *path = workspace_path(workspace, "copies/" TEMPORARY "XXXXXX");
	autofd int sweeping = file_make_folder(copies, 0700, err) ? file_lock(copies, err) : -1;

	if (sweeping < 0 || !(g_mkdtemp(path) || fail_errno(err, "cannot make %s", path)))
		return NULL;
	struct copy_cache *cache = g_new(struct copy_cache, 1);
	*cache = (struct copy_cache){ .places = g_ptr_array_new(), .alive = file_lock(path, NULL) };
	cache->path = g_steal_pointer(&path);
	pthread_mutex_init(&cache->lock, NULL);
	return cache;
}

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
	pthread_t thread;
	void *refusal;

	pool->workspace = workspace;
	if (!(pool->repo = shadow_open(workspace, err)) ||
	    !(pool->cache = copy_cache_new(workspace, err)))
		return NULL;
	if (pthread_create(&thread, NULL, open_sandbox, pool) != 0)
		g_error("out of threads");
	g_autofree char *tree = snapshot ? shadow_snapshot(pool->repo, err) : NULL;
	pthread_join(thread, &refusal);
	if (refusal) {
		g_clear_error(err);
		g_propagate_error(err, refusal);
	}
	if (refusal || (snapshot && !(*snapshot = g_steal_pointer(&tree))))
		return NULL;
	return g_steal_pointer(&pool);
}

void copy_pool_free(struct copy_pool *pool)
{
	struct copy_cache *cache = pool ? pool->cache : NULL;

	if (cache) {
		for (guint i = 0; i < cache->places->len; i++)
			place_discard(pool, cache->places->pdata[i]);
		file_remove_tree(cache->path);
		file_close(&cache->alive);
		pthread_mutex_destroy(&cache->lock);
		g_ptr_array_unref(cache->places);
		g_free(cache->path);
		g_free(cache);
	}
	if (pool) {
		sandbox_free(pool->sandbox);
		shadow_free(pool->repo);
	}
	g_free(pool);
}

void copy_pool_sweep(const struct workspace *workspace)
{
	g_autofree char *copies = workspace_path(workspace, "copies");
	autofd int sweeping = file_lock(copies, NULL);
	g_auto(GStrv) names = file_list(copies);

	for (char **name = names; sweeping >= 0 && *name; name++) {
		g_autofree char *path = folder_part(copies, *name);
		autofd int unused = g_str_has_prefix(*name, TEMPORARY) ? file_try_lock(path) : -1;
		if (unused >= 0)
			file_remove_tree(path);
	}
}

static char *writer_path(const struct workspace *workspace, const char *name)
{
	return workspace_path(workspace, "copies/%s", name);
}

bool copy_survives(const struct workspace *workspace, const char *name)
{
	g_autofree char *path = writer_path(workspace, name);

	return folder_is_made(path);
}

void copy_pool_rescue(const struct copy_pool *pool, const char *name)
{
	g_autofree char *path = writer_path(pool->workspace, name);
	g_autofree char *base = folder_origin(path);
	g_autoptr(cJSON) ignored = cJSON_CreateArray();
	g_autofree char *tree = base ? folder_collect(pool->repo, path, NULL, ignored, NULL) : NULL;

	if (!base || (tree && shadow_keep(pool->repo, name, base, tree, NULL)))
		folder_discard(pool->repo, path);
}

static char *cache_path(struct copy_cache *cache)
{
	return g_strdup_printf("%s/%u", cache->path, ++cache->made);
}

/* With no `key` the place is new and not kept. One for other files that nobody uses gives way. */
static struct copy_dir *shelve(const struct copy_pool *pool, const char *key, int most_users)
{
	struct copy_cache *cache = pool->cache;
	struct copy_dir *place = NULL, *unused = NULL;

	pthread_mutex_lock(&cache->lock);
	for (guint i = 0; key && i < cache->places->len; i++) {
		struct copy_dir *other = cache->places->pdata[i];
		if (text_is(other->key, key) && other->users < most_users)
			place = other;
		else if (!other->users)
			unused = other;
	}
	if (place)
		unused = NULL;
	else
		place = place_new(cache_path(cache), key);
	if (key && !place->users++ && !g_ptr_array_find(cache->places, place, NULL))
		g_ptr_array_add(cache->places, place);
	g_ptr_array_remove(cache->places, unused);
	pthread_mutex_unlock(&cache->lock);
	if (unused)
		place_discard(pool, unused);
	return place;
}

struct copy *copy_new(struct copy_pool *pool, const struct copy_order *order)
{
	struct copy *copy = g_new(struct copy, 1);
	/* Without a layer, a command gets a copy to itself, which the next has if it is untouched.
	 */
	const bool alone = order->use == COPY_TO_RUN && (json_has(order->copy_setup, "setup") ||
							 !sandbox_has_layers(pool->sandbox));
	g_autofree char *copy_setup = json_print(json_get(order->copy_setup, "copyIgnored"));
	g_autofree char *key = g_strconcat(order->tree, copy_setup, alone ? " alone " : NULL,
					   json_string(order->copy_setup, "setup"), NULL);

	*copy = (struct copy){ pool, *order };
	copy->order.use = alone ? COPY_TO_CHECK : order->use;
	if (order->use == COPY_TO_WRITE) {
		copy->place = place_new(writer_path(pool->workspace, order->name), NULL);
		g_autofree char *mark = folder_part(copy->place->path, "furnished");
		copy->place->made = folder_is_made(copy->place->path);
		copy->place->prepared = copy->place->made && file_exists(mark);
	} else {
		copy->place = shelve(pool, order->use == COPY_TO_CHECK ? NULL : key,
				     alone ? 1 : G_MAXINT);
	}
	return copy;
}

void copy_discard(struct copy *copy)
{
	folder_discard(copy->pool->repo, copy->place->path);
	copy->place->made = copy->place->prepared = false;
}

static char **sealed_folders(const struct copy_dir *place)
{
	g_autofree char *upper = folder_part(place->caches, "upper");

	return g_strdupv((char *[]){ place->files, upper, NULL });
}

static bool is_untouched(const struct copy_dir *place)
{
	g_auto(GStrv) folders = sealed_folders(place);
	g_autofree char *now = place->fingerprint ? fingerprint_read(folders) : NULL;

	return now && text_is(now, place->fingerprint);
}

static void give_back(const struct copy *copy)
{
	struct copy_cache *cache = copy->pool->cache;
	const bool stays = copy->order.use != COPY_TO_CHECK || is_untouched(copy->place);

	pthread_mutex_lock(&cache->lock);
	if (stays)
		copy->place->users--;
	else
		g_ptr_array_remove(cache->places, copy->place);
	pthread_mutex_unlock(&cache->lock);
	if (!stays)
		place_discard(copy->pool, copy->place);
}

void copy_free(struct copy *copy)
{
	if (copy && copy->order.use == COPY_TO_WRITE)
		place_free(copy->place);
	else if (copy)
		give_back(copy);
	g_free(copy);
}

static void fill_cell(const struct copy *copy, struct sandbox_spec *request)
{
	const enum copy_use use = copy->order.use;

	request->files = copy->place->files;
	request->files_mount = use == COPY_TO_READ  ? MOUNT_READ_ONLY
			       : use == COPY_TO_RUN ? MOUNT_LAYERED
						    : MOUNT_WRITABLE;
	request->caches = request->files_mount == MOUNT_WRITABLE ? copy->place->caches : NULL;
	request->fills_caches =
		network_allows_any(request->network) || json_has(copy->order.copy_setup, "setup");
}

static bool run_shell(const struct copy *copy, const char *script, struct network_policy network,
		      enum run_place where, struct exec_result *outcome, GError **err)
{
	struct sandbox_spec request = { (const char *[]){ "/bin/sh", "-c", script, NULL },
					.network = network,
					.use_launcher = where == RUN_BY_LAUNCHER };

	fill_cell(copy, &request);
	log_print(copy->order.log, LOG_COMMAND, "%s", script);
	const struct exec_limits limits = { copy->order.log,
					    copy->pool->workspace->config->command_timeout_ms,
					    copy->order.cancel };
	if (!exec_run(copy->pool->sandbox, request, &limits, outcome, err))
		return false;
	if (!exec_passed(outcome)) {
		g_autofree char *how = exec_describe(outcome);
		log_print(copy->order.log, LOG_ERROR, "%s", how);
	}
	return true;
}

static struct repository *start_repository(const struct copy *copy, const char *tree, GError **err)
{
	g_autofree char *dir = cache_path(copy->pool->cache);

	return repository_start(copy->pool->repo, dir, tree, err);
}

static bool add_git_and_ignored(const struct copy *copy, struct repository *repository,
				GError **err)
{
	return folder_add_git(copy->place->path, repository, err) &&
	       folder_add_ignored(copy->pool->repo, copy->place->path,
				  json_get(copy->order.copy_setup, "copyIgnored"), err);
}

/*
 * Setup has the network and runs the project's scripts, so it runs on the user's own files, and
 * what workers wrote is put in afterwards. If it fails, the commands that needed it will say so.
 */
static bool make_set_up(struct copy *copy, const char *setup, GError **err)
{
	const struct shadow_repo *repo = copy->pool->repo;
	const char *path = copy->place->path, *tree = copy->order.tree;
	g_autofree char *first = network_allows_any(copy->order.network)
					 ? g_strdup(tree)
					 : shadow_snapshot(repo, err);
	g_autoptr(Repository) repository = first ? start_repository(copy, first, err) : NULL;
	g_auto(ExecResult) outcome = { 0 };

	if (!repository || !folder_start(repo, path, first, err) ||
	    !add_git_and_ignored(copy, repository, err) ||
	    !run_shell(copy, setup, (struct network_policy){ NETWORK_HOST }, RUN_HERE, &outcome,
		       err))
		return false;
	copy->setup_failed = !exec_passed(&outcome);
	return (outcome.exit.ending != ENDED_CANCELLED || fail(err, ERR_FAILED, "stopped")) &&
	       folder_finish(repo, path, tree, err);
}

/* This and prepare() need the place's lock. */
static bool make(struct copy *copy, GError **err)
{
	struct copy_dir *place = copy->place;
	const char *setup = copy->order.use == COPY_TO_READ
				    ? NULL
				    : json_string(copy->order.copy_setup, "setup");

	if (!place->made)
		place->made = setup ? make_set_up(copy, setup, err)
				    : folder_make(copy->pool->repo, place->path, copy->order.tree,
						  FOLDER_REUSED, err);
	return place->made;
}

static bool prepare(struct copy *copy, GError **err)
{
	g_autofree char *mark = folder_part(copy->place->path, "furnished");
	g_auto(GStrv) folders = sealed_folders(copy->place);
	g_autoptr(Repository) repository = start_repository(copy, copy->order.tree, err);

	if (!repository || !make(copy, err) || !add_git_and_ignored(copy, repository, err) ||
	    !file_save(mark, span_of(""), FILE_CACHED, err))
		return false;
	if (copy->place->key && copy->order.use == COPY_TO_CHECK && !copy->setup_failed)
		copy->place->fingerprint = fingerprint_make(folders, mark);
	return true;
}

const char *copy_folder(struct copy *copy, GError **err)
{
	pthread_mutex_lock(&copy->place->lock);
	const bool made = make(copy, err);
	pthread_mutex_unlock(&copy->place->lock);
	return made ? copy->place->files : NULL;
}

bool copy_prepare(struct copy *copy, struct sandbox_spec *request, GError **err)
{
	struct copy_dir *place = copy->place;

	pthread_mutex_lock(&place->lock);
	place->prepared = place->prepared || prepare(copy, err);
	const bool prepared = place->prepared;
	pthread_mutex_unlock(&place->lock);
	fill_cell(copy, request);
	return prepared;
}

bool copy_shell(struct copy *copy, const char *script, enum run_place where,
		struct exec_result *outcome, GError **err)
{
	return copy_prepare(copy, &(struct sandbox_spec){ 0 }, err) &&
	       run_shell(copy, script, copy->order.network, where, outcome, err);
}

bool copy_look(struct copy *copy, const char *const *argv, struct exec_result *outcome,
	       GError **err)
{
	const struct sandbox_spec request = { argv, copy_folder(copy, err), MOUNT_READ_ONLY };

	return request.files &&
	       exec_run(copy->pool->sandbox, request,
			&(struct exec_limits){ NULL, LOOK_MS, copy->order.cancel }, outcome, err);
}

char *copy_collect(struct copy *copy, cJSON *ignored, GError **err)
{
	if (!copy->place->made)
		return g_strdup(copy->order.tree);
	return folder_collect(copy->pool->repo, copy->place->path,
			      json_get(copy->order.copy_setup, "copyIgnored"), ignored, err);
}
