#include "sandbox/caches.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/text.h"
#include "git/index_paths.h"
#include "sandbox/places.h"

struct tool_cache {
	char *path;
	bool needs_writes; /* its tool fails where it cannot write there */
};

struct cache_list {
	GArray *items; /* of struct tool_cache */
	const struct visible *visible;
};

static const cJSON *project_kinds(void)
{
	return json_get(embedded_yaml("caches.yaml"), "projects");
}

static GString *list_snapshot(const struct shadow_repo *repo)
{
	g_autofree char *index = g_build_filename(repo->dir, SHADOW_INDEX, NULL);
	struct git git = shadow_git(repo);

	git.index = index;
	return index_paths_list(&git, NULL);
}

/* Returns the set of the files' own names, which point into `paths`. */
static GHashTable *names_of(const GString *paths)
{
	GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);

	for (const char *path = NULL; git_next(paths, &path);) {
		const char *slash = strrchr(path, '/');
		g_hash_table_add(names, (char *)(slash ? slash + 1 : path));
	}
	return names;
}

static bool has_kind(GHashTable *names, const cJSON *kind)
{
	const cJSON *file;

	cJSON_ArrayForEach(file, json_get(kind, "files"))
		if (g_hash_table_contains(names, file->valuestring))
			return true;
	return false;
}

static void add_caches(struct cache_list *caches, const cJSON *patterns, bool needs_writes)
{
	const cJSON *pattern;

	cJSON_ArrayForEach(pattern, patterns) {
		g_autofree char *path = place_expand(pattern->valuestring);
		if (!path || caches_have(caches, path) || visible_forbids(caches->visible, path))
			continue;

		const struct tool_cache cache = { g_steal_pointer(&path), needs_writes };
		g_array_append_vals(caches->items, &cache, 1);
	}
}

struct cache_list *caches_find(const struct shadow_repo *repo, const struct visible *visible)
{
	struct cache_list *caches = g_new(struct cache_list, 1);
	g_autoptr(GString) paths = list_snapshot(repo);
	const cJSON *kind;

	*caches = (struct cache_list){ g_array_new(FALSE, FALSE, sizeof(struct tool_cache)),
				       visible };
	if (!paths)
		return caches;

	g_autoptr(GHashTable) names = names_of(paths);
	cJSON_ArrayForEach(kind, project_kinds()) {
		if (!has_kind(names, kind))
			continue;
		add_caches(caches, json_get(kind, "readable"), false);
		add_caches(caches, json_get(kind, "writable"), true);
	}
	return caches;
}

static const struct tool_cache *cache_at(const struct cache_list *caches, guint index)
{
	return &g_array_index(caches->items, struct tool_cache, index);
}

void caches_free(struct cache_list *caches)
{
	if (!caches)
		return;
	for (guint i = 0; i < caches->items->len; i++)
		g_free(cache_at(caches, i)->path);
	g_array_unref(caches->items);
	g_free(caches);
}

bool caches_have(const struct cache_list *caches, const char *path)
{
	for (guint i = 0; i < caches->items->len; i++)
		if (file_is_within(path, cache_at(caches, i)->path))
			return true;
	return false;
}

bool caches_any_exists(const struct cache_list *caches)
{
	for (guint i = 0; i < caches->items->len; i++)
		if (g_file_test(cache_at(caches, i)->path, G_FILE_TEST_IS_DIR))
			return true;
	return false;
}

/* Makes one of the folders that keep a copy's writes to the cache at `path`. The caller frees. */
static char *make_own_folder(const struct cache_use *use, const char *part, const char *path)
{
	char *folder = g_build_filename(use->folder, part, path, NULL);

	file_make_folder(folder, 0700, NULL);
	return folder;
}

static void add_layered(const char *path, const struct cache_use *use, struct mount_list *mounts)
{
	if (!use->folder) {
		mount_list_add(mounts, (struct mount){ MOUNT_LAYERED, path, path });
		return;
	}

	g_autofree char *upper = make_own_folder(use, "upper", path);
	g_autofree char *work = make_own_folder(use, "work", path);
	mount_list_add(mounts, (struct mount){ MOUNT_LAYERED_KEPT, path, path, upper, work });
}

/* Without a folder of the copy's own, the tool makes its cache in the sandbox's empty home. */
static void add_empty(const char *path, const struct cache_use *use, struct mount_list *mounts)
{
	if (!use->folder)
		return;

	g_autofree char *upper = make_own_folder(use, "upper", path);
	mount_list_add(mounts, (struct mount){ MOUNT_WRITABLE, upper, path });
}

/* In a folder that is shown read-only, only a folder that is really there can take a mount. */
static bool can_mount_at(const struct visible *visible, const char *path)
{
	struct stat st;

	if (!visible_has(visible, path))
		return true;
	return lstat(path, &st) == 0 && S_ISDIR(st.st_mode);
}

/* The user's own cache is a lower layer, is read-only, or is replaced by an empty one. */
static void add_cache_mount(const struct tool_cache *cache, const struct cache_use *use,
			    struct mount_list *mounts)
{
	const char *path = cache->path;
	const bool exists = g_file_test(path, G_FILE_TEST_IS_DIR);
	const bool keeps_downloads = use->downloads && use->folder;

	if (exists && use->layered)
		add_layered(path, use, mounts);
	else if (keeps_downloads || (exists && cache->needs_writes))
		add_empty(path, use, mounts);
	else if (exists)
		mount_list_add(mounts, (struct mount){ MOUNT_READ_ONLY, path, path });
}

void caches_add_mounts(const struct cache_list *caches, const struct cache_use *use,
		       struct mount_list *mounts)
{
	for (guint i = 0; i < caches->items->len; i++)
		if (can_mount_at(caches->visible, cache_at(caches, i)->path))
			add_cache_mount(cache_at(caches, i), use, mounts);
}
