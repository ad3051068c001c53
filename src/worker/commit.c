/* The user's repository: whether a landing can be committed, and its commit. */
#include "worker/checkout.h"

#include "base/file.h"
#include "base/text.h"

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

	g_autoptr(GHashTable) touched = changes_paths(changes, NULL);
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
		git_add_item(change_is(change, "D") ? gone : there, json_string(change, "path"));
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
