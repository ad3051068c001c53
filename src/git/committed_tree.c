/*
 * Most files of a commit are the same in the checkout, so a snapshot has stored them already. Only
 * the others are checked out, into a scratch folder.
 */
#include "git/committed_tree.h"

#include "base/file.h"
#include "base/text.h"
#include "git/state.h"

#define KNOWN_TREES "committed-trees" /* in the shadow repository: a file for each commit */

/* An item of `git ls-tree -r -z` is "MODE TYPE ID", a tab and the path. */
static const char *path_of(const char *item)
{
	return strchr(item, '\t') + 1;
}

static bool is_submodule(const char *item)
{
	return g_str_has_prefix(item, "160000 ");
}

static bool is_of_board(const char *path)
{
	return file_is_within(path, ".dsh") || strstr(path, "/.dsh/");
}

/* Where each file of the commit comes from. */
struct sorted_files {
	GString *stored;       /* items of ls-tree, whose content the shadow repository has */
	GString *to_check_out; /* paths */
	bool is_lasting;       /* the commit alone decides which files there are */
};

static void sorted_files_clear(struct sorted_files *files)
{
	g_string_free(files->stored, TRUE);
	g_string_free(files->to_check_out, TRUE);
}
AUTOCLEAR(SortedFiles, sorted_files, sorted_files_clear)

static void add_files_below(GString *items, const GString *snapshot, const char *folder)
{
	for (const char *item = NULL; git_next(snapshot, &item);)
		if (file_is_within(path_of(item), folder))
			git_add_item(items, item);
}

/* The paths that a sparse checkout leaves out. They are borrowed from `index`. */
static GHashTable *find_sparse(const GString *index, const char *root)
{
	GHashTable *paths = g_hash_table_new(g_str_hash, g_str_equal);

	for (const char *item = NULL; git_next(index, &item);) {
		if (!g_str_has_prefix(item, "S "))
			continue;
		const char *path = item + strlen("S ");
		g_autofree char *full = g_build_filename(root, path, NULL);
		if (!file_exists(full))
			g_hash_table_add(paths, (char *)path);
	}
	return paths;
}

static GString *list_snapshot(const struct shadow_repo *repo, GError **err)
{
	const struct git git = shadow_git(repo);
	g_autofree char *tree = shadow_snapshot_locked(repo, err);

	if (!tree)
		return NULL;
	return git_run(&git, err, "ls-tree", "-r", "-z", tree, NULL);
}

static bool sort_files(const struct shadow_repo *repo, const char *commit,
		       struct sorted_files *files, GError **err)
{
	const struct git git = { repo->workspace->root };
	g_autoptr(GString) snapshot = list_snapshot(repo, err);

	if (!snapshot)
		return false;
	g_autoptr(GString) index = git_run(&git, err, "ls-files", "-z", "-t", NULL);
	if (!index)
		return false;
	g_autoptr(GString) committed = git_run(&git, err, "ls-tree", "-r", "-z", commit, NULL);
	if (!committed)
		return false;

	g_autoptr(GHashTable) sparse = find_sparse(index, repo->workspace->root);
	g_autoptr(GHashTable) in_snapshot = g_hash_table_new(g_str_hash, g_str_equal);
	for (const char *item = NULL; git_next(snapshot, &item);)
		g_hash_table_add(in_snapshot, (char *)item);
	files->is_lasting = g_hash_table_size(sparse) == 0;
	for (const char *item = NULL; git_next(committed, &item);) {
		const char *path = path_of(item);
		if (is_of_board(path) || g_hash_table_contains(sparse, path))
			continue;
		if (is_submodule(item)) {
			add_files_below(files->stored, snapshot, path);
			files->is_lasting = false;
		} else if (g_hash_table_contains(in_snapshot, item)) {
			git_add_item(files->stored, item);
		} else {
			git_add_item(files->to_check_out, path);
		}
	}
	return true;
}

/* Git runs in the checkout, where the user's filters expect to be, and writes into `scratch`. */
static bool store_by_checking_out(const struct shadow_repo *repo, const char *commit,
				  const GString *paths, const char *scratch, const char *index,
				  GError **err)
{
	g_autofree char *users_index = g_build_filename(scratch, "commit-index", NULL);
	g_autofree char *prefix = g_strconcat("--prefix=", scratch, "/files/", NULL);
	g_autofree char *files = g_build_filename(scratch, "files", checkout_folder(repo), NULL);
	struct git git = { repo->workspace->root, .index = users_index };

	if (paths->len == 0)
		return true;
	if (!git_ok(git_run(&git, err, "-c", "index.sparse=false", "read-tree", commit, NULL)))
		return false;
	git.input = span_of_string(paths);
	if (!git_ok(git_run(&git, err, "checkout-index", prefix, "-z", "--stdin", NULL)))
		return false;
	return git_update_index((struct git){ files, repo->dir, files, index }, "--add", paths,
				err);
}

static char *write_tree(const struct shadow_repo *repo, const char *commit,
			const struct sorted_files *files, const char *scratch, GError **err)
{
	g_autofree char *index = g_build_filename(scratch, "index", NULL);
	const struct git git = { repo->dir, repo->dir, repo->dir, index };
	struct git with_items = git;

	with_items.input = span_of_string(files->stored);
	if (!file_make_folder(scratch, 0700, err) ||
	    !git_ok(git_run(&with_items, err, "update-index", "-z", "--index-info", NULL)) ||
	    !store_by_checking_out(repo, commit, files->to_check_out, scratch, index, err))
		return NULL;
	return git_line(git_run(&git, err, "write-tree", NULL));
}

/* A tree that no saved work holds may have been pruned since it was noted. */
static char *recall_tree(const struct shadow_repo *repo, const char *note)
{
	const struct git git = shadow_git(repo);
	g_autofree char *tree = file_read_text(note, 256, NULL);

	if (text_empty(tree) ||
	    !git_ok(git_run(&git, NULL, "rev-list", "--objects", "--quiet", tree, NULL)))
		return NULL;
	return g_steal_pointer(&tree);
}

char *committed_tree(const struct shadow_repo *repo, const char *commit, GError **err)
{
	g_autofree char *note =
		g_build_filename(repo->dir, KNOWN_TREES, text_or(commit, "none"), NULL);
	g_autofree char *scratch = g_build_filename(repo->dir, "scratch", NULL);
	g_auto(SortedFiles) files = { g_string_new(NULL), g_string_new(NULL) };
	char *tree = recall_tree(repo, note);

	if (tree)
		return tree;
	if (commit && !sort_files(repo, commit, &files, err))
		return NULL;
	file_remove_tree(scratch);
	tree = write_tree(repo, commit, &files, scratch, err);
	file_remove_tree(scratch);
	if (tree && files.is_lasting)
		file_save(note, span_of(tree), FILE_CACHED, NULL);
	return tree;
}
