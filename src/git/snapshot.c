/* Takes a snapshot: chooses the workspace's files that workers see, and stores them as a tree. */
#include "git/shadow_repo.h"

#include "base/file.h"
#include "base/text.h"
#include "git/index_paths.h"
#include "git/left_out.h"
#include "git/secret_edits.h"

#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

/* This file in the shadow repository holds the index's stamp, and then the id of its tree. */
#define LAST_TREE "snapshot-tree"

struct snapshot {
	int root;
	GPtrArray *ours;       /* paths, from the root, of our own files and folders inside it */
	GHashTable *unchanged; /* since the last snapshot; the paths are borrowed */
	GHashTable *chosen;    /* the paths that are in this snapshot */
	GPtrArray *to_read; /* the chosen paths that are new or changed; borrowed from `chosen` */
	char *folder;	    /* the folder of the last file, which is open as `parent` */
	int parent;
	struct untracked *untracked; /* the files that are yet to be judged */
	struct secret_edits *secret_edits;
};

static void exclude(struct snapshot *snapshot, const char *root, const char *path)
{
	if (!path)
		return;

	g_autofree char *real = file_real_path(path);
	if (file_is_within(real, root) && !text_is(real, root))
		g_ptr_array_add(snapshot->ours, g_strdup(real + strlen(root) + 1));
}

static bool is_file_in(int parent, const char *path)
{
	const char *name = file_name(path);
	struct stat st;

	if (parent < 0 || fstatat(parent, name, &st, AT_SYMLINK_NOFOLLOW) != 0)
		return false;
	return S_ISREG(st.st_mode) || S_ISLNK(st.st_mode);
}

bool shadow_can_hold(int root, const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path);
	autofd int parent = file_open_folder_beneath(root, folder);

	return is_file_in(parent, path);
}

/* Files come sorted, so each folder is opened about once. */
static int parent_of(struct snapshot *snapshot, const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path);

	if (!text_is(folder, snapshot->folder)) {
		file_close(&snapshot->parent);
		snapshot->parent = file_open_folder_beneath(snapshot->root, folder);
		text_take(&snapshot->folder, g_steal_pointer(&folder));
	}
	return snapshot->parent;
}

static bool is_ours(const struct snapshot *snapshot, const char *path)
{
	for (guint i = 0; i < snapshot->ours->len; i++)
		if (file_is_within(path, snapshot->ours->pdata[i]))
			return true;
	return strstr(path, "/.dsh/") || g_str_has_suffix(path, SHADOW_LANDING_TEMP);
}

/* Git lists what was deleted too, and what has become a folder or lies behind a symlink. */
static bool is_file(struct snapshot *snapshot, const char *path)
{
	return g_hash_table_contains(snapshot->unchanged, path) ||
	       is_file_in(parent_of(snapshot, path), path);
}

/* Adds the path to `changed` too, if it is new or has changed since the last snapshot. */
static void choose(struct snapshot *snapshot, const char *path, GPtrArray *changed)
{
	if (g_hash_table_contains(snapshot->chosen, path))
		return;
	char *own = g_strdup(path);
	g_hash_table_add(snapshot->chosen, own);
	if (!g_hash_table_contains(snapshot->unchanged, path))
		g_ptr_array_add(changed, own);
}

/* Leaves a chosen file to be judged with the untracked ones. */
static void take_as_untracked(struct snapshot *snapshot, const char *prefix, const char *path)
{
	void *own = g_hash_table_lookup(snapshot->chosen, path);

	g_ptr_array_remove(snapshot->to_read, own);
	g_hash_table_remove(snapshot->chosen, path);
	untracked_add(snapshot->untracked, path, text_or(prefix, "."));
}

/* Has git read the tracked files that have changed in one repository, unless a secret is new. */
static bool choose_changed(struct snapshot *snapshot, const char *prefix, const GPtrArray *changed,
			   GError **err)
{
	if (!secret_edits_find(snapshot->secret_edits, prefix, snapshot->chosen, changed, err))
		return false;
	for (guint i = 0; i < changed->len; i++)
		if (!secret_edits_include(snapshot->secret_edits, changed->pdata[i]))
			g_ptr_array_add(snapshot->to_read, changed->pdata[i]);

	g_autoptr(GString) untracked = secret_edits_take_untracked(snapshot->secret_edits);
	for (const char *path = NULL; git_next(untracked, &path);)
		take_as_untracked(snapshot, prefix, path);
	return true;
}

static const char *const list_files[] = { "ls-files",		"-z", "-t", "--cached", "--others",
					  "--exclude-standard", NULL };

static bool holds_repository(const char *folder)
{
	g_autofree char *mark = g_build_filename(folder, ".git", NULL);

	return file_exists(mark) && !g_file_test(folder, G_FILE_TEST_IS_SYMLINK);
}

/*
 * `listing` is the output of `list_files` in `folder`, whose path from the root is `prefix`. A
 * submodule, or any other repository inside it, is taken as its files.
 */
static bool choose_from(struct snapshot *snapshot, const GString *listing, const char *folder,
			const char *prefix, GError **err)
{
	g_autoptr(GPtrArray) changed = g_ptr_array_new();

	for (const char *item = NULL; git_next(listing, &item);) {
		const bool is_untracked = g_str_has_prefix(item, "? ");
		const char *name = item + strlen("? ");
		g_autofree char *path = g_build_filename(prefix, name, NULL);
		if (is_ours(snapshot, path))
			continue;
		if (is_file(snapshot, path)) {
			if (is_untracked)
				untracked_add(snapshot->untracked, path, text_or(prefix, "."));
			else
				choose(snapshot, path, changed);
			continue;
		}
		g_autofree char *inner = g_build_filename(folder, name, NULL);
		if (!holds_repository(inner))
			continue;
		g_autoptr(GString) more = git_runv(&(struct git){ inner }, list_files, err);
		if (g_str_has_suffix(path, "/"))
			path[strlen(path) - 1] = '\0';
		if (!more || !choose_from(snapshot, more, inner, path, err))
			return false;
	}
	return choose_changed(snapshot, prefix, changed, err);
}

static bool choose_untracked(struct snapshot *snapshot, GError **err)
{
	g_autoptr(GString) paths = untracked_choose(snapshot->untracked, snapshot->unchanged, err);

	if (!paths)
		return false;
	for (const char *path = NULL; git_next(paths, &path);)
		choose(snapshot, path, snapshot->to_read);
	return true;
}

/* Returns the paths of the last snapshot, and fills `unchanged`, which borrows from them. */
static GString *read_last_snapshot(struct snapshot *snapshot, const struct git *git, GError **err)
{
	if (!file_exists(git->index))
		return g_string_new(NULL);

	struct git_async *comparing =
		git_start(git, (const char *[]){ "diff-files", "-z", "--name-only", NULL });
	g_autoptr(GString) known = index_paths_list(git, err);
	if (!known) {
		git_abandon(comparing);
		return NULL;
	}
	for (const char *path = NULL; git_next(known, &path);)
		g_hash_table_add(snapshot->unchanged, (char *)path);

	g_autoptr(GString) changed = git_finish(comparing, err);
	if (!changed)
		return NULL;
	for (const char *path = NULL; git_next(changed, &path);)
		g_hash_table_remove(snapshot->unchanged, path);
	return g_steal_pointer(&known);
}

static GString *sorted_list(GPtrArray *paths)
{
	GString *list = g_string_new(NULL);

	g_ptr_array_sort(paths, text_order);
	for (guint i = 0; i < paths->len; i++)
		git_add_item(list, paths->pdata[i]);
	return list;
}

/* Git replaces an index whenever it changes it. */
static char *stamp_of(const char *index)
{
	struct stat st;

	if (stat(index, &st) != 0)
		return NULL;
	return g_strdup_printf("%ju %jd.%ld ", (uintmax_t)st.st_ino, (intmax_t)st.st_ctim.tv_sec,
			       st.st_ctim.tv_nsec);
}

/* Returns NULL if the index has changed since its tree was noted. */
static char *recall_tree(const struct git *git)
{
	g_autofree char *path = g_build_filename(git->dir, LAST_TREE, NULL);
	g_autofree char *noted = file_read_text(path, 256, NULL);
	g_autofree char *stamp = stamp_of(git->index);

	if (!noted || !stamp || !g_str_has_prefix(noted, stamp))
		return NULL;
	return g_strdup(noted + strlen(stamp));
}

static void note_tree(const struct git *git, const char *tree)
{
	g_autofree char *path = g_build_filename(git->dir, LAST_TREE, NULL);
	g_autofree char *stamp = stamp_of(git->index);

	if (!stamp || !tree)
		return;

	g_autofree char *text = g_strconcat(stamp, tree, NULL);
	file_save(path, span_of(text), FILE_CACHED, NULL);
}

static void forget_tree(const struct git *git)
{
	g_autofree char *path = g_build_filename(git->dir, LAST_TREE, NULL);

	unlink(path);
}

/*
 * The entry of a committed version has no times, so the next snapshot takes its file for changed
 * and judges it again.
 */
static bool add_files(const struct snapshot *snapshot, struct git git, const GString *to_read,
		      GError **err)
{
	const GString *committed = secret_edits_entries(snapshot->secret_edits);

	if (!git_update_index(git, "--add", to_read, err))
		return false;
	if (committed->len == 0)
		return true;
	git.input = span_of_string(committed);
	return git_ok(git_run(&git, err, "update-index", "-z", "--index-info", NULL));
}

static char *write_tree(const struct snapshot *snapshot, struct git git, const GString *known,
			GError **err)
{
	g_autoptr(GString) to_read = sorted_list(snapshot->to_read);
	g_autoptr(GString) gone = g_string_new(NULL);

	for (const char *path = NULL; git_next(known, &path);)
		if (!g_hash_table_contains(snapshot->chosen, path))
			git_add_item(gone, path);

	const GString *committed = secret_edits_entries(snapshot->secret_edits);
	const bool is_index_current = gone->len == 0 && to_read->len == 0 && committed->len == 0;
	char *tree = is_index_current ? recall_tree(&git) : NULL;
	if (tree)
		return tree;

	forget_tree(&git);
	git_unlock_index(git.index);
	if (!git_update_index(git, "--force-remove", gone, err) ||
	    !add_files(snapshot, git, to_read, err))
		return NULL;
	tree = git_line(git_run(&git, err, "write-tree", NULL));
	note_tree(&git, tree);
	return tree;
}

/*
 * Copying the user's objects is several times quicker than compressing the project again. They
 * may be pruned at any time, so the index is ours only once all that it names has been copied.
 */
static char *write_first_tree(const struct shadow_repo *repo, const struct snapshot *snapshot,
			      struct git git, GError **err)
{
	const char *index = git.index;
	g_autofree char *draft = g_strconcat(index, ".new", NULL);
	g_autoptr(GString) to_read = sorted_list(snapshot->to_read);

	forget_tree(&git);
	git_forget_index(draft);
	git.index = draft;
	git.alternates = repo->objects;
	if (to_read->len == 0 &&
	    !git_ok(git_run(&git, err, "update-index", "--force-write-index", NULL)))
		return NULL;
	if (!add_files(snapshot, git, to_read, err))
		return NULL;
	g_autofree char *tree = git_line(git_run(&git, err, "write-tree", NULL));
	if (!tree)
		return NULL;

	g_autofree char *line = g_strconcat(tree, "\n", NULL);
	g_autofree char *pack = g_build_filename(repo->dir, "objects/pack", tree, NULL);
	git.input = span_of(line);
	if (!git_ok(git_run(&git, err, "pack-objects", "--revs", "-q", "--window=0", pack, NULL)))
		return NULL;
	rename(draft, index); /* If this fails, the next snapshot is a first one again. */
	return g_steal_pointer(&tree);
}

static void snapshot_init(struct snapshot *snapshot, const struct workspace *workspace)
{
	g_autofree char *store = store_real_path(workspace->store);
	g_autofree char *config = config_user_path("");
	g_autofree char *states = g_path_get_dirname(workspace->state);

	*snapshot = (struct snapshot){
		.root = file_open_folder(workspace->root),
		.ours = g_ptr_array_new_with_free_func(g_free),
		.unchanged = g_hash_table_new(g_str_hash, g_str_equal),
		.chosen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.to_read = g_ptr_array_new(),
		.parent = -1,
	};
	g_ptr_array_add(snapshot->ours, g_strdup(".dsh"));
	exclude(snapshot, workspace->root, store);
	exclude(snapshot, workspace->root, config);
	exclude(snapshot, workspace->root, states);
}

static void snapshot_clear(struct snapshot *snapshot)
{
	file_close(&snapshot->root);
	g_ptr_array_unref(snapshot->ours);
	g_hash_table_unref(snapshot->unchanged);
	g_hash_table_unref(snapshot->chosen);
	g_ptr_array_unref(snapshot->to_read);
	g_free(snapshot->folder);
	untracked_free(snapshot->untracked);
	secret_edits_free(snapshot->secret_edits);
	file_close(&snapshot->parent);
}
AUTOCLEAR(Snapshot, snapshot, snapshot_clear)

char *shadow_snapshot_locked(const struct shadow_repo *repo, GError **err)
{
	const char *root = repo->workspace->root;
	g_autofree char *no_index = g_build_filename(repo->dir, "no-index", NULL);
	g_autofree char *index = g_build_filename(repo->dir, SHADOW_INDEX, NULL);
	const struct git writer = { root, repo->dir, root, index,
				    .writer_lock = repo->writer_lock };
	struct git lister = { root };
	g_auto(Snapshot) snapshot;

	/* Without a repository of the user's, ours lists the files, all of them as untracked. */
	if (!repo->top)
		lister = (struct git){ root, repo->dir, root, no_index };
	struct git_async *listing = git_start(&lister, list_files);
	snapshot_init(&snapshot, repo->workspace);
	snapshot.untracked = untracked_new(repo, snapshot.root, &lister);
	snapshot.secret_edits = secret_edits_new(repo, snapshot.root);

	g_autoptr(GString) known = read_last_snapshot(&snapshot, &writer, err);
	if (!known) {
		git_abandon(listing);
		return NULL;
	}
	g_autoptr(GString) listed = git_finish(listing, err);
	if (!listed || !choose_from(&snapshot, listed, root, "", err) ||
	    !choose_untracked(&snapshot, err))
		return NULL;

	g_autofree char *tree = NULL;
	if (known->len > 0)
		tree = write_tree(&snapshot, writer, known, err);
	else
		tree = write_first_tree(repo, &snapshot, writer, err);
	if (!tree || !untracked_record(snapshot.untracked, err) ||
	    !secret_edits_record(snapshot.secret_edits, err))
		return NULL;
	return g_steal_pointer(&tree);
}

char *shadow_snapshot(const struct shadow_repo *repo, GError **err)
{
	autofd int lock = shadow_lock(repo, err);

	if (lock < 0)
		return NULL;
	return shadow_snapshot_locked(repo, err);
}
