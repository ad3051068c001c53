#include "board/worktree.h"

#include "base/file.h"
#include "base/text.h"

#define LARGEST_POINTER 8192

/* The real path that a file holds after `prefix`, or NULL. */
static char *read_pointer(const char *folder, const char *name, const char *prefix)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	g_autofree char *text = file_read_text(path, LARGEST_POINTER, NULL);

	if (!text || !g_str_has_prefix(text, prefix))
		return NULL;

	g_autofree char *target =
		g_canonicalize_filename(g_strchomp(text) + strlen(prefix), folder);
	return file_real_path(target);
}

static char *find_top(const char *root, struct stat *git)
{
	g_autofree char *folder = g_strdup(root);

	for (;; text_take(&folder, g_path_get_dirname(folder))) {
		g_autofree char *path = g_build_filename(folder, ".git", NULL);
		if (stat(path, git) == 0)
			return g_steal_pointer(&folder);
		if (text_is(folder, "/"))
			return NULL;
	}
}

static char *find_own_dir(const char *top, const struct stat *git)
{
	if (S_ISDIR(git->st_mode))
		return g_build_filename(top, ".git", NULL);
	return read_pointer(top, ".git", "gitdir: ");
}

static char *find_common_dir(const char *top, const struct stat *git)
{
	g_autofree char *own = find_own_dir(top, git);

	if (!own)
		return NULL;

	char *common = read_pointer(own, "commondir", "");
	return common ? common : g_steal_pointer(&own);
}

bool worktree_find(struct worktree *worktree, const char *root)
{
	struct stat git;
	g_autofree char *top = find_top(root, &git);

	if (!top)
		return false;

	g_autofree char *common = find_common_dir(top, &git);
	if (!common)
		return false;

	g_autofree char *linked = g_build_filename(common, "worktrees", NULL);
	if (!file_exists(linked))
		return false;
	worktree->subfolder = g_strdup(root + strlen(top));
	if (g_str_has_suffix(common, "/.git")) {
		g_autofree char *main_top = g_path_get_dirname(common);
		worktree->main_root = g_strconcat(main_top, worktree->subfolder, NULL);
	}
	worktree->git_dir = g_steal_pointer(&common);
	return true;
}

void worktree_clear(struct worktree *worktree)
{
	g_free(worktree->git_dir);
	g_free(worktree->subfolder);
	g_free(worktree->main_root);
	*worktree = (struct worktree){ 0 };
}

bool worktree_is_rebasing(const char *path)
{
	struct stat git;
	g_autofree char *top = find_top(path, &git);
	g_autofree char *own = top ? find_own_dir(top, &git) : NULL;

	if (!own)
		return false;

	g_autofree char *merging = g_build_filename(own, "rebase-merge", NULL);
	g_autofree char *applying = g_build_filename(own, "rebase-apply", NULL);
	return file_exists(merging) || file_exists(applying);
}
