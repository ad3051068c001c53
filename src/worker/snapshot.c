/* Which of the workspace's files a worker sees. */
#include "worker/vault.h"

#include "base/data.h"
#include "base/file.h"
#include "base/text.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

struct choice {
	int root;
	GPtrArray *ours; /* paths, from the root, of our own files and folders inside it */
	GHashTable *chosen;
	GString *list;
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

static void choose(struct choice *c, const char *path)
{
	struct stat st;

	for (guint i = 0; i < c->ours->len; i++)
		if (file_is_within(path, c->ours->pdata[i]))
			return;
	if (strstr(path, "/.dsh/") || g_str_has_suffix(path, VAULT_LANDING_TEMP))
		return;
	/* Git lists what was deleted too, and what has become a folder or lies behind a symlink. */
	autofd int fd = file_open_beneath(c->root, path, O_PATH | O_NOFOLLOW, 0);
	if (fd >= 0 && fstat(fd, &st) == 0 && (S_ISREG(st.st_mode) || S_ISLNK(st.st_mode)) &&
	    g_hash_table_add(c->chosen, g_strdup(path)))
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
	git.input = span_of_string(gone);
	return known && (!gone->len || git_ok(git_run(&git, err, "update-index", "--force-remove",
						      "-z", "--stdin", NULL)));
}

static char *write_tree(const struct vault *vault, const struct choice *c, GError **err)
{
	const char *root = vault->workspace->root;
	g_autofree char *index = g_build_filename(vault->dir, "snapshot-index", NULL);
	g_autofree char *stale = g_strconcat(index, ".lock", NULL);
	struct git git = { root, vault->dir, root, index };

	unlink(stale);
	if (!forget_others(c, git, err))
		return NULL;
	git.input = span_of_string(c->list);
	if (!git_ok(git_run(&git, err, "update-index", "--add", "--remove", "--replace", "-z",
			    "--stdin", NULL)))
		return NULL;
	git.input = span_of(NULL);
	return git_line(git_run(&git, err, "write-tree", NULL));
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
	struct choice c = { root, ours, chosen, list };

	g_ptr_array_add(ours, g_strdup(".dsh"));
	exclude(&c, w->root, store);
	exclude(&c, w->root, config);
	exclude(&c, w->root, states);
	char *tree = choose_in(&c, &lister, "", err) ? write_tree(vault, &c, err) : NULL;
	/* The index may name objects that the user's repository has since pruned. */
	if (!tree && err && *err && strstr((*err)->message, "invalid object")) {
		g_autofree char *index = g_build_filename(vault->dir, "snapshot-index", NULL);
		g_clear_error(err);
		unlink(index);
		tree = write_tree(vault, &c, err);
	}
	return tree;
}

char *vault_snapshot(const struct vault *vault, GError **err)
{
	autofd int lock = vault_lock(vault, err);

	return lock >= 0 ? vault_snapshot_locked(vault, err) : NULL;
}
