/* Which of the workspace's files a worker sees. */
#include "git/shadow_repo.h"

#include "base/file.h"
#include "base/text.h"
#include "git/left_out.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

struct choice {
	int root;
	GPtrArray *ours;       /* paths, from the root, of our own files and folders inside it */
	GHashTable *unchanged; /* since the last snapshot; the paths are borrowed */
	GHashTable *chosen;
	GPtrArray *news; /* those chosen that git must read; borrowed from `chosen` */
	char *folder;	 /* that of the last file, which is open as `parent` */
	int parent;
	struct untracked *untracked; /* those that are yet to be judged */
};

static void exclude(struct choice *c, const char *root, const char *path)
{
	g_autofree char *real = path ? file_real_path(path) : NULL;

	if (real && file_is_within(real, root) && !text_is(real, root))
		g_ptr_array_add(c->ours, g_strdup(real + strlen(root) + 1));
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

bool shadow_can_hold(int root, const char *path)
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

static bool is_ours(const struct choice *c, const char *path)
{
	for (guint i = 0; i < c->ours->len; i++)
		if (file_is_within(path, c->ours->pdata[i]))
			return true;
	return strstr(path, "/.dsh/") || g_str_has_suffix(path, SHADOW_LANDING_TEMP);
}

/* Git lists what was deleted too, and what has become a folder or lies behind a symlink. */
static bool is_file(struct choice *c, const char *path)
{
	return g_hash_table_contains(c->unchanged, path) || is_file_in(parent_of(c, path), path);
}

static void choose(struct choice *c, const char *path)
{
	if (g_hash_table_contains(c->chosen, path))
		return;
	char *own = g_strdup(path);
	g_hash_table_add(c->chosen, own);
	if (!g_hash_table_contains(c->unchanged, path))
		g_ptr_array_add(c->news, own);
}

static const char *const list_files[] = { "ls-files",		"-z", "-t", "--cached", "--others",
					  "--exclude-standard", NULL };

/* A submodule, or a repository that just lies there, is taken as its files. */
static bool choose_from(struct choice *c, const GString *listing, const char *folder,
			const char *prefix, GError **err)
{
	for (const char *item = NULL; listing && git_next(listing, &item);) {
		g_autofree char *path = g_build_filename(prefix, item + 2, NULL);
		if (is_ours(c, path))
			continue;
		if (is_file(c, path)) {
			if (*item == '?')
				untracked_add(c->untracked, path, text_or(prefix, "."));
			else
				choose(c, path);
			continue;
		}
		g_autofree char *inner = g_build_filename(folder, item + 2, NULL);
		g_autofree char *mark = g_build_filename(inner, ".git", NULL);
		if (!file_exists(mark) || g_file_test(inner, G_FILE_TEST_IS_SYMLINK))
			continue;
		g_autoptr(GString) more = git_runv(&(struct git){ inner }, list_files, err);
		if (g_str_has_suffix(path, "/"))
			path[strlen(path) - 1] = '\0';
		if (!choose_from(c, more, inner, path, err))
			return false;
	}
	return listing != NULL;
}

static bool choose_untracked(struct choice *c, GError **err)
{
	g_autoptr(GString) paths = untracked_choose(c->untracked, c->unchanged, err);

	for (const char *path = NULL; paths && git_next(paths, &path);)
		choose(c, path);
	return paths != NULL;
}

/* Gives the paths of the last snapshot, which `unchanged` then borrows. */
static GString *recall(struct choice *c, const struct git *git, GError **err)
{
	if (!file_exists(git->index))
		return g_string_new(NULL);

	struct git_async *comparing =
		git_start(git, (const char *[]){ "diff-files", "-z", "--name-only", NULL });
	g_autoptr(GString) known = git_run(git, err, "ls-files", "-z", NULL);
	for (const char *path = NULL; known && git_next(known, &path);)
		g_hash_table_add(c->unchanged, (char *)path);
	g_autoptr(GString) changed = git_finish(comparing, known ? err : NULL);
	for (const char *path = NULL; changed && git_next(changed, &path);)
		g_hash_table_remove(c->unchanged, path);
	return changed ? g_steal_pointer(&known) : NULL;
}

static int by_path(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static GString *sorted_list(GPtrArray *paths)
{
	GString *list = g_string_new(NULL);

	g_ptr_array_sort(paths, by_path);
	for (guint i = 0; i < paths->len; i++)
		git_add_item(list, paths->pdata[i]);
	return list;
}

static char *write_tree(const struct choice *c, struct git git, const GString *known, GError **err)
{
	g_autoptr(GString) news = sorted_list(c->news);
	g_autoptr(GString) gone = g_string_new(NULL);

	for (const char *path = NULL; git_next(known, &path);)
		if (!g_hash_table_contains(c->chosen, path))
			git_add_item(gone, path);
	git_unlock_index(git.index);
	if (!git_update_index(git, "--force-remove", gone, err) ||
	    !git_update_index(git, "--add", news, err))
		return NULL;
	return git_line(git_run(&git, err, "write-tree", NULL));
}

/*
 * Copying the user's objects is several times quicker than compressing the project again. They
 * may be pruned at any time, so the index is ours only once all that it names has been copied.
 */
static char *write_first_tree(const struct shadow_repo *repo, const struct choice *c,
			      struct git git, GError **err)
{
	const char *index = git.index;
	g_autofree char *draft = g_strconcat(index, ".new", NULL);
	g_autoptr(GString) news = sorted_list(c->news);

	git_forget_index(draft);
	git.index = draft;
	git.alternates = repo->objects;
	git.input = span_of_string(news);
	if (!git_ok(git_run(&git, err, "update-index", "--force-write-index", "--remove", "--add",
			    "-z", "--stdin", NULL)))
		return NULL;
	git.input = (struct span){ 0 };
	g_autofree char *tree = git_line(git_run(&git, err, "write-tree", NULL));
	if (!tree)
		return NULL;

	g_autofree char *line = g_strconcat(tree, "\n", NULL);
	g_autofree char *pack = g_build_filename(repo->dir, "objects/pack", tree, NULL);
	git.input = span_of(line);
	if (!git_ok(git_run(&git, err, "pack-objects", "--revs", "-q", "--window=0", pack, NULL)))
		return NULL;
	rename(draft, index); /* without it, the next snapshot is a first one again */
	return g_steal_pointer(&tree);
}

static void choice_init(struct choice *c, const struct workspace *w)
{
	g_autofree char *store = store_real_path(w->store);
	g_autofree char *config = config_user_path("");
	g_autofree char *states = g_path_get_dirname(w->state);

	*c = (struct choice){ open(w->root, O_PATH | O_DIRECTORY | O_CLOEXEC),
			      g_ptr_array_new_with_free_func(g_free),
			      g_hash_table_new(g_str_hash, g_str_equal),
			      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
			      g_ptr_array_new(),
			      .parent = -1 };
	g_ptr_array_add(c->ours, g_strdup(".dsh"));
	exclude(c, w->root, store);
	exclude(c, w->root, config);
	exclude(c, w->root, states);
}

static void choice_clear(struct choice *c)
{
	file_close(&c->root);
	g_ptr_array_unref(c->ours);
	g_hash_table_unref(c->unchanged);
	g_hash_table_unref(c->chosen);
	g_ptr_array_unref(c->news);
	g_free(c->folder);
	untracked_free(c->untracked);
	file_close(&c->parent);
}
AUTOCLEAR(Choice, choice, choice_clear)

char *shadow_snapshot_locked(const struct shadow_repo *repo, GError **err)
{
	const char *root = repo->workspace->root;
	g_autofree char *no_index = g_build_filename(repo->dir, "no-index", NULL);
	g_autofree char *index = g_build_filename(repo->dir, SHADOW_INDEX, NULL);
	const struct git lister =
		repo->top ? (struct git){ root } : (struct git){ root, repo->dir, root, no_index };
	const struct git writer = { root, repo->dir, root, index };
	struct git_async *listing = git_start(&lister, list_files);
	g_auto(Choice) c;

	choice_init(&c, repo->workspace);
	c.untracked = untracked_new(repo, c.root, &lister);
	g_autoptr(GString) known = recall(&c, &writer, err);
	g_autoptr(GString) listed = git_finish(listing, known ? err : NULL);
	if (!known || !choose_from(&c, listed, root, "", err) || !choose_untracked(&c, err))
		return NULL;
	g_autofree char *tree = known->len ? write_tree(&c, writer, known, err)
					   : write_first_tree(repo, &c, writer, err);
	if (!tree || !untracked_record(c.untracked, err))
		return NULL;
	return g_steal_pointer(&tree);
}

char *shadow_snapshot(const struct shadow_repo *repo, GError **err)
{
	autofd int lock = shadow_lock(repo, err);

	return lock >= 0 ? shadow_snapshot_locked(repo, err) : NULL;
}
