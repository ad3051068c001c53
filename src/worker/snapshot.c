/* Which of the workspace's files a worker sees. */
#include "worker/vault.h"

#include "base/data.h"
#include "base/file.h"
#include "base/text.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <unistd.h>

struct choice {
	int root;
	GPtrArray *ours; /* paths, from the root, of our own files and folders inside it */
	GHashTable *chosen;
	GString *list;
	char *folder; /* that of the last file, which is open as `parent` */
	int parent;
};

static void exclude(struct choice *c, const char *root, const char *path)
{
	g_autofree char *real = path ? file_real_path(path) : NULL;

	if (real && file_is_within(real, root) && !text_is(real, root))
		g_ptr_array_add(c->ours, g_strdup(real + strlen(root) + 1));
}

static bool has_secret_name(const char *path)
{
	const cJSON *table = data_yaml("sandbox.yaml"), *pattern;
	const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;

	cJSON_ArrayForEach(pattern, json_get(table, "notSecretNames"))
		if (fnmatch(pattern->valuestring, name, FNM_CASEFOLD) == 0)
			return false;
	cJSON_ArrayForEach(pattern, json_get(table, "secretNames"))
		if (fnmatch(pattern->valuestring, strchr(pattern->valuestring, '/') ? path : name,
			    FNM_CASEFOLD) == 0)
			return true;
	return false;
}

static int open_folder(int root, const char *folder)
{
	return file_open_beneath(root, folder, O_PATH | O_DIRECTORY | O_NOFOLLOW, 0);
}

static bool is_file_in(int parent, const char *path)
{
	const char *slash = strrchr(path, '/');
	struct stat st;

	return parent >= 0 &&
	       fstatat(parent, slash ? slash + 1 : path, &st, AT_SYMLINK_NOFOLLOW) == 0 &&
	       (S_ISREG(st.st_mode) || S_ISLNK(st.st_mode));
}

bool vault_can_hold(int root, const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path);
	autofd int parent = open_folder(root, folder);

	return is_file_in(parent, path);
}

/* Files come sorted, so each folder is opened about once. */
static int parent_of(struct choice *c, const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path);

	if (!text_is(folder, c->folder)) {
		file_close(&c->parent);
		c->parent = open_folder(c->root, folder);
		text_take(&c->folder, g_steal_pointer(&folder));
	}
	return c->parent;
}

static void choose(struct choice *c, const char *path)
{
	for (guint i = 0; i < c->ours->len; i++)
		if (file_is_within(path, c->ours->pdata[i]))
			return;
	if (strstr(path, "/.dsh/") || g_str_has_suffix(path, VAULT_LANDING_TEMP))
		return;
	/* Git lists what was deleted too, and what has become a folder or lies behind a symlink. */
	if (is_file_in(parent_of(c, path), path) && g_hash_table_add(c->chosen, g_strdup(path)))
		git_add_item(c->list, path);
}

/* A submodule, or a repository that just lies there, is taken as its files. */
static bool choose_in(struct choice *c, const struct git *git, const char *prefix, GError **err)
{
	g_autoptr(GString) said = git_run(git, err, "ls-files", "-z", "-t", "--cached", "--others",
					  "--exclude-standard", NULL);

	for (const char *item = NULL; said && git_next(said, &item);) {
		g_autofree char *path = g_build_filename(prefix, item + 2, NULL);
		const guint before = g_hash_table_size(c->chosen);
		if (*item == '?' && has_secret_name(path))
			continue;
		choose(c, path);
		if (before < g_hash_table_size(c->chosen))
			continue;
		g_autofree char *inner = g_build_filename(git->cwd, item + 2, NULL);
		g_autofree char *mark = g_build_filename(inner, ".git", NULL);
		if (file_exists(mark) && !g_file_test(inner, G_FILE_TEST_IS_SYMLINK) &&
		    !choose_in(c, &(struct git){ inner }, path, err))
			return false;
	}
	return said != NULL;
}

static bool forget_others(const struct choice *c, struct git git, GError **err)
{
	g_autoptr(GString) known = file_exists(git.index)
					   ? git_run(&git, err, "ls-files", "-z", NULL)
					   : g_string_new(NULL);
	g_autoptr(GString) gone = g_string_new(NULL);

	for (const char *path = NULL; known && git_next(known, &path);)
		if (!g_hash_table_contains(c->chosen, path))
			git_add_item(gone, path);
	return known && git_update_index(git, "--force-remove", gone, err);
}

static char *write_tree(const struct choice *c, struct git git, GError **err)
{
	g_autofree char *stale = g_strconcat(git.index, ".lock", NULL);

	unlink(stale);
	if (!forget_others(c, git, err) || !git_update_index(git, "--add", c->list, err))
		return NULL;
	return git_line(git_run(&git, err, "write-tree", NULL));
}

/*
 * Copying the user's objects is several times quicker than compressing the project again. They
 * may be pruned at any time, so the index is ours only once all that it names has been copied.
 */
static char *write_first_tree(const struct vault *vault, const struct choice *c, struct git git,
			      GError **err)
{
	const char *index = git.index;
	g_autofree char *draft = g_strconcat(index, ".new", NULL);
	g_autofree char *pack = g_build_filename(vault->dir, "objects/pack/pack", NULL);

	unlink(draft);
	git.index = draft;
	git.borrows = vault->objects;
	g_autofree char *tree = write_tree(c, git, err);
	g_autofree char *line = g_strconcat(tree, "\n", NULL);
	git.input = span_of(line);
	if (!tree ||
	    !git_ok(git_run(&git, err, "pack-objects", "--revs", "-q", "--window=0", pack, NULL)))
		return NULL;
	rename(draft, index); /* without it, the next snapshot is a first one again */
	return g_steal_pointer(&tree);
}

char *vault_snapshot_locked(const struct vault *vault, GError **err)
{
	const struct workspace *w = vault->workspace;
	autofd int root = open(w->root, O_PATH | O_DIRECTORY | O_CLOEXEC);
	g_autoptr(GPtrArray) ours = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) chosen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GString) list = g_string_new(NULL);
	g_autofree char *store = store_real_path(w->store);
	g_autofree char *config = config_user_path("");
	g_autofree char *states = g_path_get_dirname(w->state);
	g_autofree char *no_index = g_build_filename(vault->dir, "no-index", NULL);
	const struct git lister = vault->top
					  ? (struct git){ w->root }
					  : (struct git){ w->root, vault->dir, w->root, no_index };
	struct choice c = { root, ours, chosen, list, .parent = -1 };

	g_ptr_array_add(ours, g_strdup(".dsh"));
	exclude(&c, w->root, store);
	exclude(&c, w->root, config);
	exclude(&c, w->root, states);
	const bool listed = choose_in(&c, &lister, "", err);
	file_close(&c.parent);
	g_free(c.folder);
	if (!listed)
		return NULL;

	g_autofree char *index = g_build_filename(vault->dir, "snapshot-index", NULL);
	const struct git writer = { w->root, vault->dir, w->root, index };
	return vault->objects && !file_exists(index) ? write_first_tree(vault, &c, writer, err)
						     : write_tree(&c, writer, err);
}

char *vault_snapshot(const struct vault *vault, GError **err)
{
	autofd int lock = vault_lock(vault, err);

	return lock >= 0 ? vault_snapshot_locked(vault, err) : NULL;
}
