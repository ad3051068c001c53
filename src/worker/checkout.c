#include "worker/checkout.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

void delivery_clear(struct delivery *delivery)
{
	g_free(delivery->from);
	g_free(delivery->to);
	cJSON_Delete(delivery->changes);
	*delivery = (struct delivery){ 0 };
}

static bool has_status(const cJSON *change, const char *status)
{
	return text_is(json_string(change, "status"), status);
}

/* With no `status`, all of them. */
static GHashTable *paths_of(const cJSON *changes, const char *status)
{
	GHashTable *paths = g_hash_table_new(g_str_hash, g_str_equal);
	const cJSON *change;

	cJSON_ArrayForEach(change, changes)
		if (!status || has_status(change, status))
			g_hash_table_add(paths, (char *)json_string(change, "path"));
	return paths;
}

static bool is_folder(const char *path)
{
	struct stat st;

	return lstat(path, &st) == 0 && S_ISDIR(st.st_mode);
}

static bool will_be_gone(const char *root, const char *path, GHashTable *deleted)
{
	g_autofree char *full = g_build_filename(root, path, NULL);

	if (!is_folder(full))
		return !file_exists(full) || g_hash_table_contains(deleted, path);

	g_auto(GStrv) names = file_list(full);
	for (char **name = names; *name; name++) {
		g_autofree char *inner = g_build_filename(path, *name, NULL);
		if (!will_be_gone(root, inner, deleted))
			return false;
	}
	return true;
}

static bool holds_blob(const struct vault *vault, const char *path, const char *blob)
{
	g_autofree char *full = g_build_filename(vault->workspace->root, path, NULL);
	g_autofree char *id =
		g_file_test(full, G_FILE_TEST_IS_REGULAR)
			? git_line(git_run(&(struct git){ vault->dir, vault->dir }, NULL,
					   "hash-object", "--no-filters", "--", full, NULL))
			: NULL;

	return text_is(id, blob);
}

/* Ignored files and those named like secrets are in no snapshot, so no merge protects them. */
static bool check_way(const struct vault *vault, const cJSON *change, GHashTable *deleted,
		      GError **err)
{
	const char *root = vault->workspace->root, *path = json_string(change, "path");

	for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
		g_autofree char *above = g_strndup(path, (size_t)(slash - path));
		g_autofree char *full = g_build_filename(root, above, NULL);
		if (!is_folder(full))
			return will_be_gone(root, above, deleted) ||
			       fail(err, ERR_CONFLICT, "your own %s is in the way of %s", above,
				    path);
	}
	return will_be_gone(root, path, deleted) ||
	       holds_blob(vault, path, json_string(change, "blob")) ||
	       fail(err, ERR_CONFLICT, "it would overwrite your own %s, which the worker never saw",
		    path);
}

/* An added file with the name of a secret is in no later snapshot, so no merge deletes it. */
static bool delete_unseen(const struct vault *vault, const char *base, const char *tree,
			  cJSON *changes, GError **err)
{
	autofd int root = open(vault->workspace->root, O_PATH | O_DIRECTORY | O_CLOEXEC);
	g_autoptr(cJSON) wanted = vault_changes(vault, base, tree, err);
	g_autoptr(GHashTable) planned = paths_of(changes, NULL);
	const cJSON *change;

	cJSON_ArrayForEach(change, wanted) {
		const char *path = json_string(change, "path");
		if (has_status(change, "D") && !g_hash_table_contains(planned, path) &&
		    vault_can_hold(root, path) &&
		    holds_blob(vault, path, json_string(change, "blob")))
			cJSON_AddItemToArray(changes, cJSON_Duplicate(change, true));
	}
	return wanted != NULL;
}

bool checkout_plan(const struct vault *vault, const char *base, const char *tree,
		   struct delivery *delivery, GError **err)
{
	g_auto(Blend) merge = { 0 };
	const cJSON *change;

	*delivery = (struct delivery){ .from = vault_snapshot_locked(vault, err) };
	if (!delivery->from || !vault_merge(vault, base, delivery->from, tree, &merge, err))
		return false;
	if (merge.conflicts)
		return fail(err, ERR_CONFLICT, "it conflicts with the checkout in %s",
			    merge.conflicts);
	delivery->to = g_steal_pointer(&merge.tree);
	delivery->changes = vault_changes(vault, delivery->from, delivery->to, err);
	if (!delivery->changes || !delete_unseen(vault, base, tree, delivery->changes, err))
		return false;

	g_autoptr(GHashTable) deleted = paths_of(delivery->changes, "D");
	cJSON_ArrayForEach(change, delivery->changes)
		if (has_status(change, "A") && !check_way(vault, change, deleted, err))
			return false;
	return true;
}

static bool delete_file(const char *root, const char *path, GError **err)
{
	g_autofree char *full = g_build_filename(root, path, NULL);

	if (unlink(full) != 0 && errno != ENOENT)
		return fail_errno(err, "cannot remove %s", full);
	for (;;) {
		g_autofree char *folder = g_path_get_dirname(full);
		if (text_is(folder, root) || rmdir(folder) != 0)
			return file_sync_parent(full) || fail_errno(err, "cannot sync %s", folder);
		text_take(&full, g_steal_pointer(&folder));
	}
}

/* A file keeps its permissions, but for whether it can be run. */
static mode_t mode_for(const char *path, bool runnable)
{
	struct stat st;

	if (lstat(path, &st) != 0 || !S_ISREG(st.st_mode))
		return runnable ? 0777 : 0666;
	return runnable ? (st.st_mode & 0777) | (st.st_mode & 0444) >> 2 : st.st_mode & 0666;
}

static bool write_file(const char *root, const cJSON *change, struct span content, GError **err)
{
	const char *mode = json_string(change, "mode");
	g_autofree char *path = g_build_filename(root, json_string(change, "path"), NULL);
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *temp = g_build_filename(folder, VAULT_LANDING_TEMP, NULL);

	if (!file_make_folder(folder, 0777, err))
		return false;
	if (is_folder(path))
		file_remove_tree(path); /* it holds only empty folders by now */
	if (!text_is(mode, "120000"))
		return file_replace(
			&(struct replacement){
				path, temp, &content, 1,
				has_status(change, "M") &&
						text_is(mode, json_string(change, "oldMode"))
					? 0
					: mode_for(path, text_is(mode, "100755")),
				FILE_DURABLE },
			err);

	g_autofree char *target = g_strndup(content.start, content.len);
	unlink(temp);
	return (symlink(target, temp) == 0 && rename(temp, path) == 0 && file_sync_parent(path)) ||
	       fail_errno(err, "cannot write %s", path);
}

bool checkout_apply(const struct vault *vault, const cJSON *changes, GError **err)
{
	const char *root = vault->workspace->root;
	g_autoptr(GString) wanted = g_string_new(NULL);
	const cJSON *change;

	cJSON_ArrayForEach(change, changes)
		if (!has_status(change, "D"))
			g_string_append_printf(wanted, "%s\n", json_string(change, "blob"));
	g_autoptr(GString) blobs =
		git_run(&(struct git){ vault->dir, vault->dir, .input = span_of_string(wanted) },
			err, "cat-file", "--batch=%(objectsize)", NULL);
	if (!blobs)
		return false;
	cJSON_ArrayForEach(change, changes)
		if (has_status(change, "D") && !delete_file(root, json_string(change, "path"), err))
			return false;

	char *at = blobs->str;
	cJSON_ArrayForEach(change, changes) {
		if (has_status(change, "D"))
			continue;
		const size_t size = g_ascii_strtoull(at, &at, 10);
		if (*at != '\n')
			return fail(err, ERR_FAILED, "the saved content of %s is missing",
				    json_string(change, "path"));
		if (!write_file(root, change, (struct span){ at + 1, size }, err))
			return false;
		at += size + 2;
	}
	return true;
}

static bool is_midway(const struct git *git)
{
	g_autoptr(GString) said = git_run(
		git, NULL, "rev-parse", "--path-format=absolute", "--git-path", "MERGE_HEAD",
		"--git-path", "rebase-merge", "--git-path", "rebase-apply", "--git-path",
		"CHERRY_PICK_HEAD", "--git-path", "REVERT_HEAD", "--git-path", "BISECT_LOG", NULL);
	g_auto(GStrv) marks = text_split(said ? said->str : "", "\n");

	for (char **mark = marks; *mark; mark++)
		if (file_exists(*mark))
			return true;
	return false;
}

static bool touches_submodule(const char *root, const cJSON *changes)
{
	const cJSON *change;

	cJSON_ArrayForEach(change, changes) {
		const char *path = json_string(change, "path");
		for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
			g_autofree char *mark =
				g_strdup_printf("%s/%.*s/.git", root, (int)(slash - path), path);
			if (file_exists(mark))
				return true;
		}
	}
	return false;
}

/* The status says nothing of edits to files marked assume-unchanged or skip-worktree. */
static bool touches_unwatched(const struct git *git, GHashTable *touched)
{
	g_autoptr(GString) files = git_run(git, NULL, "ls-files", "-z", "-v", NULL);

	for (const char *item = NULL; files && git_next(files, &item);)
		if ((*item == 'S' || g_ascii_islower(*item)) &&
		    g_hash_table_contains(touched, item + 2))
			return true;
	return false;
}

const char *checkout_why_no_commit(const struct vault *vault, const cJSON *changes)
{
	const char *root = vault->workspace->root;
	const struct git git = { root };

	if (!vault->top)
		return "this is not a git repository";
	if (is_midway(&git))
		return "a merge or rebase is under way";

	if (touches_submodule(root, changes))
		return "it changes a submodule";

	g_autoptr(GHashTable) touched = paths_of(changes, NULL);
	if (touches_unwatched(&git, touched))
		return "git is told not to watch some of its files";
	g_autoptr(GString) dirty =
		git_run(&git, NULL, "status", "--porcelain", "-z", "--no-renames",
			"--untracked-files=all", "--", ".", NULL);
	const size_t prefix = strlen(root) - strlen(vault->top);
	if (!dirty)
		return "git status failed";
	for (const char *item = NULL; git_next(dirty, &item);)
		if (strlen(item) > 3 + prefix && g_hash_table_contains(touched, item + 3 + prefix))
			return "you have uncommitted edits in its files";
	return NULL;
}

static bool stage(struct git git, const cJSON *changes, GError **err)
{
	g_autoptr(GString) gone = g_string_new(NULL);
	g_autoptr(GString) there = g_string_new(NULL);
	const cJSON *change;

	cJSON_ArrayForEach(change, changes)
		git_add_item(has_status(change, "D") ? gone : there, json_string(change, "path"));
	return git_update_index(git, "--force-remove", gone, err) &&
	       git_update_index(git, "--add", there, err);
}

/* It starts as a copy of the user's, so that git need not read every file again. */
static bool index_of_head(const struct vault *vault, const struct git *git, GError **err)
{
	g_autofree char *head = checkout_head(vault);
	g_autofree char *path =
		git_line(git_run(&(struct git){ git->cwd }, err, "rev-parse",
				 "--path-format=absolute", "--git-path", "index", NULL));

	git_unlock_index(git->index);
	return path && git_copy_index(path, git->index, err) &&
	       git_ok(head ? git_run(git, err, "read-tree", "--reset", "HEAD", NULL)
			   : git_run(git, err, "read-tree", "--empty", NULL));
}

static void unstage(const char *root, const cJSON *changes)
{
	g_autoptr(GString) paths = g_string_new(NULL);
	const cJSON *change;

	cJSON_ArrayForEach(change, changes)
		git_add_item(g_string_append(paths, ":(literal)"), json_string(change, "path"));
	git_ok(git_run(&(struct git){ root, .input = span_of_string(paths) }, NULL, "reset",
		       "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul", NULL));
}

/*
 * The commit is made from an index of our own, which leaves out what the user has staged
 * (`commit --only` fails where a file has become a folder). The user's index comes first, so that
 * it never shows the commit's reverse.
 */
char *checkout_commit(const struct vault *vault, const cJSON *changes, const char *message,
		      GError **err)
{
	g_autofree char *index = g_build_filename(vault->dir, "commit-index", NULL);
	const struct git users = { vault->workspace->root };
	const struct git ours = { users.cwd, .index = index, .input = span_of(message) };
	const char *const commit[] = { "-c",	   "user.name=dshboard",
				       "-c",	   "user.email=dshboard@localhost",
				       "commit",   "--quiet",
				       "--file=-", NULL };
	const bool known = git_ok(git_run(&users, NULL, "var", "GIT_AUTHOR_IDENT", NULL));

	if (stage(users, changes, err) && index_of_head(vault, &ours, err) &&
	    stage(ours, changes, err) && git_ok(git_runv(&ours, commit + (known ? 4 : 0), err)))
		return checkout_head(vault);
	unstage(users.cwd, changes);
	return NULL;
}

char *checkout_head(const struct vault *vault)
{
	return vault->top ? git_line(git_run(&(struct git){ vault->top }, NULL, "rev-parse",
					     "--verify", "--short", "HEAD", NULL))
			  : NULL;
}

char *checkout_branch(const char *root)
{
	int detached = 0;
	g_autofree char *branch =
		git_line(git_run(&(struct git){ root, .status = &detached }, NULL, "symbolic-ref",
				 "--quiet", "--short", "HEAD", NULL));

	return branch && detached ? g_strdup("HEAD") : g_steal_pointer(&branch);
}
