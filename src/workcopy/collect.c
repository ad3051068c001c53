#include "workcopy/collect.h"

#include "base/file.h"
#include "base/text.h"
#include "plan/scope.h"
#include "workcopy/build_state.h"
#include "workcopy/files.h"
#include "workcopy/setup_files.h"

#define LISTING_MS 60000 /* git would wait for ever on a FIFO named .gitignore */
#define MAX_IGNORED 50	 /* listed beside a diff */

/*
 * Returns the set of the paths that came from outside the tree. A path of `copy_ignored` was copied
 * in only if the copy's tree has no file at or below it.
 */
static GHashTable *find_copied_in(const struct git *git, const char *copy_path,
				  char *const *copy_ignored)
{
	GHashTable *paths = build_state_paths(copy_path);

	for (char *const *path = copy_ignored; path && *path; path++) {
		g_autofree char *name = scope_normal(*path, NULL);
		if (!name)
			continue;
		g_autofree char *known = git_line(git_run(git, NULL, "ls-files", "--", name, NULL));
		if (text_is(known, ""))
			g_hash_table_add(paths, g_steal_pointer(&name));
	}
	return paths;
}

static bool was_copied_in(GHashTable *copied_in, const char *path)
{
	g_autofree char *start = g_strdup(path);

	while (!g_hash_table_contains(copied_in, start)) {
		char *slash = strrchr(start, '/');
		if (!slash)
			return false;
		*slash = '\0';
	}
	return true;
}

/* Returns whether the folder had a .git that is now gone. */
static bool remove_git_folder(const char *files, const char *folder)
{
	g_autofree char *path = g_build_filename(files, folder, ".git", NULL);

	if (!file_exists(path))
		return false;
	file_remove_tree(path);
	return !file_exists(path);
}

static const char *const list_others[] = { "ls-files", "-z", "--others", "--exclude-standard",
					   NULL };

/*
 * This takes `others`, which is the output of `list_others`. Git lists a repository that a worker
 * made as one folder, so we remove its .git and list again.
 */
static GString *list_new_files(const struct git *git, GString *others, GHashTable *copied_in,
			       GError **err)
{
	g_autoptr(GString) listing = others;
	g_autoptr(GString) new_files = g_string_new(NULL);
	bool list_again = false;

	if (!listing)
		return NULL;
	for (const char *path = NULL; git_next(listing, &path);) {
		if (was_copied_in(copied_in, path))
			continue;
		if (!g_str_has_suffix(path, "/"))
			git_add_item(new_files, path);
		else if (remove_git_folder(git->work_tree, path))
			list_again = true;
	}
	if (list_again)
		return list_new_files(git, git_runv(git, list_others, err), copied_in, err);
	return g_steal_pointer(&new_files);
}

static void note_ignored(GPtrArray *ignored, const char *path)
{
	if (ignored->len < MAX_IGNORED)
		g_ptr_array_add(ignored, g_strdup(path));
}

/*
 * Returns the set of those `paths` that the user's repository ignores. It has rules that a copy
 * lacks: its excludes, and those of the folders above the workspace.
 */
static GHashTable *ignored_by_user(const struct shadow_repo *repo, const GString *paths)
{
	GHashTable *ignored = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GString) input = g_string_new(NULL);
	int status;

	if (!repo->top || paths->len == 0)
		return ignored;
	/* The "./" keeps git from taking a name that starts with a colon for a special pathspec. */
	for (const char *path = NULL; git_next(paths, &path);) {
		g_string_append(input, "./");
		git_add_item(input, path);
	}

	const struct git git = { repo->workspace->root, .input = span_of_string(input),
				 .status = &status };
	g_autoptr(GString) matches =
		git_run(&git, NULL, "check-ignore", "--no-index", "-z", "--stdin", NULL);
	if (!matches)
		return ignored;
	for (const char *path = NULL; git_next(matches, &path);)
		g_hash_table_add(ignored, g_strdup(path + strlen("./")));
	return ignored;
}

static GString *without_ignored(const struct shadow_repo *repo, const GString *paths,
				GPtrArray *ignored)
{
	g_autoptr(GHashTable) left_out = ignored_by_user(repo, paths);
	GString *kept = g_string_new(NULL);

	for (const char *path = NULL; git_next(paths, &path);) {
		if (g_hash_table_contains(left_out, path))
			note_ignored(ignored, path);
		else
			git_add_item(kept, path);
	}
	return kept;
}

static const char *const list_ignored[] = { "ls-files",
					    "-z",
					    "--others",
					    "--ignored",
					    "--exclude-standard",
					    "--directory",
					    "--no-empty-directory",
					    NULL };

static void note_ignored_by_copy(const GString *listing, GHashTable *copied_in, GPtrArray *ignored)
{
	if (!listing)
		return;
	for (const char *path = NULL; git_next(listing, &path);)
		if (!was_copied_in(copied_in, path))
			note_ignored(ignored, path);
}

/*
 * `git add --update` would take a file that has become a repository for a submodule, and from then
 * on run git in it, under the worker's configuration. This returns the output of `list_others`.
 */
static GString *update_known_files(const struct git *git, GError **err)
{
	autofd int root = file_open_folder(git->work_tree);
	g_autoptr(GString) listing = git_run(git, err, "ls-files", "-z", "-t", "--modified",
					     "--others", "--exclude-standard", NULL);
	g_autoptr(GString) changed = g_string_new(NULL);
	g_autoptr(GString) gone = g_string_new(NULL);
	g_autoptr(GString) others = g_string_new(NULL);

	if (!listing)
		return NULL;
	for (const char *item = NULL; git_next(listing, &item);) {
		const char *path = item + strlen("? ");
		if (*item == '?')
			git_add_item(others, path);
		else if (shadow_can_hold(root, path))
			git_add_item(changed, path);
		else
			git_add_item(gone, path);
	}
	if (!git_update_index(*git, "--force-remove", gone, err) ||
	    !git_update_index(*git, "--add", changed, err))
		return NULL;
	/* Git does not list a repository that has taken the place of a file it still knows. */
	if (gone->len > 0)
		return git_runv(git, list_others, err);
	return g_steal_pointer(&others);
}

char *collect_tree(const struct shadow_repo *repo, const char *path, char *const *copy_ignored,
		   GPtrArray *ignored, GError **err)
{
	g_autofree char *files = files_part(path, COPY_PART_FILES);
	g_autofree char *index = files_part(path, COPY_PART_INDEX);
	const struct git git = { files, repo->dir, files, index, .writer_lock = files };

	git_await_writers(files);
	git_unlock_index(index);
	files_repair(path);
	g_autoptr(GHashTable) copied_in = find_copied_in(&git, path, copy_ignored);
	g_autoptr(GString) new_files =
		list_new_files(&git, update_known_files(&git, err), copied_in, err);
	if (!new_files)
		return NULL;

	g_autoptr(GString) not_from_setup = setup_leave_out(&git, path, new_files);
	g_autoptr(GString) added = without_ignored(repo, not_from_setup, ignored);
	if (!git_update_index(git, "--add", added, err))
		return NULL;

	struct git_async *listing = git_start(&git, list_ignored);
	char *tree = git_line(git_run(&git, err, "write-tree", NULL));
	g_autoptr(GString) ignored_by_copy = git_finish(listing, NULL);
	note_ignored_by_copy(ignored_by_copy, copied_in, ignored);
	return tree;
}

GHashTable *collect_ignored(const struct shadow_repo *repo, const char *path,
			    char *const *copy_ignored, const struct event *cancel, GError **err)
{
	g_autofree char *files = files_part(path, COPY_PART_FILES);
	g_autofree char *index = files_part(path, COPY_PART_INDEX);
	const struct git git = { files, repo->dir,	  files,
				 index, .cancel = cancel, .time_limit = LISTING_MS };
	g_autoptr(GString) listing = git_run(&git, err, "ls-files", "-z", "--others", "--ignored",
					     "--exclude-standard", "--directory", NULL);

	if (!listing)
		return NULL;
	GHashTable *ignored = find_copied_in(&git, path, copy_ignored);
	for (const char *item = NULL; git_next(listing, &item);) {
		const size_t slash = g_str_has_suffix(item, "/") ? 1 : 0;
		g_hash_table_add(ignored, g_strndup(item, strlen(item) - slash));
	}
	return ignored;
}
