#include "git/shadow_repo.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/text.h"

#include <unistd.h>

/* Writes one of the repository's own files, unless it has this content already. */
static bool ensure_file(const struct shadow_repo *repo, const char *name, const char *content,
			GError **err)
{
	g_autofree char *path = g_build_filename(repo->dir, name, NULL);
	g_autoptr(GBytes) old = file_read(path, 1 << 16, NULL);

	if (old && text_is(span_of_bytes(old).start, content))
		return true;
	return file_save(path, span_of(content), FILE_CACHED, err);
}

static bool in_repository(const char *root)
{
	g_autofree char *folder = g_strdup(root);

	for (;;) {
		g_autofree char *mark = g_build_filename(folder, ".git", NULL);
		if (file_exists(mark))
			return true;
		if (text_is(folder, "/"))
			return false;
		text_take(&folder, g_path_get_dirname(folder));
	}
}

static bool is_ignored(const char *folder)
{
	int status = 1;

	git_ok(git_run(&(struct git){ folder, .status = &status }, NULL, "check-ignore", "-q",
		       folder, NULL));
	return status == 0;
}

static bool find_repository(struct shadow_repo *repo, GError **err)
{
	const char *root = repo->workspace->root;

	if (!in_repository(root))
		return true;
	g_autoptr(GString) said = git_run(
		&(struct git){ root }, err, "rev-parse", "--show-object-format", "--show-toplevel",
		"--path-format=absolute", "--git-path", "objects", "--git-dir", NULL);
	if (!said)
		return false;
	g_auto(GStrv) lines = g_strsplit(said->str, "\n", 4);
	if (g_strv_length(lines) < 4)
		return fail(err, ERR_FAILED, "%s is not in a git work tree", root);
	/* A folder that the repository around it ignores is a plain folder. */
	if (text_is(lines[1], root) || !is_ignored(root)) {
		repo->top = g_strdup(lines[1]);
		repo->git_dir = g_strndup(lines[3], strcspn(lines[3], "\n"));
	}
	if (text_is(lines[0], "sha1"))
		repo->objects = g_strdup(lines[2]);
	return true;
}

static bool initialize(const struct shadow_repo *repo, GError **err)
{
	g_autofree char *refs = g_build_filename(repo->dir, "refs", NULL);
	g_autofree char *packs = g_build_filename(repo->dir, "objects/pack", NULL);

	if (!file_make_folder(refs, 0700, err) || !file_make_folder(packs, 0700, err))
		return false;
	return ensure_file(repo, "config", embedded_text("shadow.gitconfig"), err) &&
	       ensure_file(repo, "info/attributes", SHADOW_ATTRIBUTES, err) &&
	       ensure_file(repo, "HEAD", "ref: refs/heads/none\n", err);
}

struct shadow_repo *shadow_open(const struct workspace *workspace, GError **err)
{
	g_autofree char *home = file_real_path(g_get_home_dir());
	g_autoptr(ShadowRepo) repo = g_new0(struct shadow_repo, 1);

	repo->workspace = workspace;
	repo->dir = workspace_path(workspace, "git");
	repo->writer_lock = workspace_path(workspace, "git/refs");
	if (file_is_within(home, workspace->root))
		return fail_null(err, ERR_FAILED,
				 "%s holds your home folder, so no worker may see it; open the "
				 "board in a project",
				 workspace->root);
	if (!initialize(repo, err) || !find_repository(repo, err))
		return NULL;
	return g_steal_pointer(&repo);
}

void shadow_free(struct shadow_repo *repo)
{
	if (!repo)
		return;
	g_free(repo->dir);
	g_free(repo->writer_lock);
	g_free(repo->top);
	g_free(repo->git_dir);
	g_free(repo->objects);
	g_free(repo);
}

int shadow_lock(const struct shadow_repo *repo, GError **err)
{
	const int lock = file_lock(repo->dir, err);

	if (lock >= 0)
		git_await_writers(repo->writer_lock);
	return lock;
}

struct git shadow_git(const struct shadow_repo *repo)
{
	return (struct git){ .cwd = repo->dir, .dir = repo->dir };
}

static bool is_missing(const struct shadow_repo *repo, const char *object)
{
	struct git git = shadow_git(repo);
	int status = 0;

	git.status = &status;
	git_ok(git_run(&git, NULL, "cat-file", "-e", object, NULL));
	return status == 1;
}

bool shadow_git_succeeded(const struct shadow_repo *repo, const GString *said,
			  const char *const trees[2], GError **err)
{
	if (said)
		return true;
	if (!is_missing(repo, trees[0]) && !is_missing(repo, trees[1]))
		return false;
	g_clear_error(err);
	return fail(err, ERR_CONFLICT, "its saved work has been pruned");
}

char *shadow_read(const struct shadow_repo *repo, const char *tree, const char *path, size_t limit)
{
	g_autofree char *name = g_strdup_printf("%s:%s\n", tree, path);
	struct git git = shadow_git(repo);

	git.input = span_of(name);
	g_autoptr(GString) said =
		git_run(&git, NULL, "cat-file", "--batch=%(objecttype)", "--follow-symlinks", NULL);
	if (!said || !g_str_has_prefix(said->str, "blob\n"))
		return NULL;
	g_autofree char *clean =
		text_clean(scan_of(span_of(said->str + strlen("blob\n"))).at, TEXT_BLOCK);
	return text_cut(g_strstrip(clean), limit);
}

char *shadow_commit(const struct shadow_repo *repo, const char *tree, const char *parent,
		    GError **err)
{
	const struct git git = shadow_git(repo);
	GString *said;

	if (parent)
		said = git_run(&git, err, "commit-tree", "-m", "The workspace", tree, "-p", parent,
			       NULL);
	else
		said = git_run(&git, err, "commit-tree", "-m", "The workspace", tree, NULL);
	if (!shadow_git_succeeded(repo, said, (const char *[]){ tree, tree }, err))
		return NULL;
	return git_line(said);
}

bool shadow_keep(const struct shadow_repo *repo, const char *name, const char *base,
		 const char *tree, GError **err)
{
	g_autofree char *parent = shadow_commit(repo, base, NULL, err);

	if (!parent)
		return false;
	g_autofree char *commit = shadow_commit(repo, tree, parent, err);
	if (!commit)
		return false;
	g_autofree char *safe =
		g_strcanon(g_strdup(name), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-/", '_');
	g_autofree char *path = g_strdup_printf("%s/refs/work/%s-%.12s", repo->dir, safe, commit);
	g_autofree char *line = g_strconcat(commit, "\n", NULL);
	g_autofree char *folder = g_path_get_dirname(path);
	/* Git reads any name without ".lock" as a ref, and one that a crash left empty stops its
	 * gc. */
	g_autofree char *temp = g_strdup_printf("%s.%d.lock", path, (int)gettid());
	const struct span content = span_of(line);
	if (!file_make_folder(folder, 0700, err))
		return false;
	return file_replace(&(struct replacement){ path, temp, &content, 1, 0600, FILE_DURABLE },
			    err);
}

bool shadow_compact(const struct shadow_repo *repo, GError **err)
{
	g_autofree char *index = g_build_filename(repo->dir, SHADOW_INDEX, NULL);

	return git_ok(git_run(&(struct git){ repo->dir, repo->dir, .index = index }, err, "gc",
			      "--quiet", "--prune=1.hour.ago", NULL));
}

bool shadow_copy_pack(const struct shadow_repo *repo, const char *tree, const char *folder)
{
	static const char script[] = "cp --reflink=auto \"$1\"-*.pack \"$1\"-*.idx \"$2\"";
	g_autofree char *packs = g_build_filename(repo->dir, "objects/pack", NULL);
	g_auto(GStrv) names = file_list(packs);
	const char *const argv[] = { "/bin/sh", "-c", script, "sh", tree, folder, NULL };
	struct exit exit;

	for (char **name = names; *name; name++)
		if (g_str_has_prefix(*name, tree))
			return process_run(&(struct command){ argv, packs }, &exit, NULL) &&
			       !exit.status;
	return false;
}

static char *reset_paths(struct git git, const char *base, const char *tree, const GString *paths,
			 GError **err)
{
	if (!git_ok(git_run(&git, err, "read-tree", tree, NULL)))
		return NULL;
	git.input = span_of_string(paths);
	if (!git_ok(git_run(&git, err, "reset", "-q", "--no-refresh", "--pathspec-from-file=-",
			    "--pathspec-file-nul", base, NULL)))
		return NULL;
	return git_line(git_run(&git, err, "write-tree", NULL));
}

char *shadow_drop(const struct shadow_repo *repo, const char *base, const char *tree,
		  const char *const *paths, GError **err)
{
	g_autofree char *index = g_strdup_printf("%s/index.%d", repo->dir, (int)gettid());
	g_autoptr(GString) list = g_string_new(NULL);
	const struct git git = { repo->dir, repo->dir, repo->dir, index };

	for (; *paths; paths++)
		git_add_item(list, *paths);

	char *dropped = reset_paths(git, base, tree, list, err);
	unlink(index);
	return dropped;
}

static char *put_entries(struct git git, const char *tree, const GString *entries, GError **err)
{
	if (!git_ok(git_run(&git, err, "read-tree", tree, NULL)))
		return NULL;
	git.input = span_of_string(entries);
	if (!git_ok(git_run(&git, err, "update-index", "-z", "--index-info", NULL)))
		return NULL;
	return git_line(git_run(&git, err, "write-tree", NULL));
}

void shadow_entries_add(GString *entries, unsigned mode, const char *blob, const char *path)
{
	g_string_append_printf(entries, "%o %s\t", mode, blob);
	git_add_item(entries, path);
}

char *shadow_put_entries(const struct shadow_repo *repo, const char *tree, const GString *entries,
			 GError **err)
{
	if (!entries->len)
		return g_strdup(tree);

	g_autofree char *index = g_strdup_printf("%s/index.%d", repo->dir, (int)gettid());
	char *whole = put_entries((struct git){ repo->dir, repo->dir, repo->dir, index }, tree,
				  entries, err);
	unlink(index);
	return whole;
}

char *shadow_store(const struct shadow_repo *repo, struct span content, GError **err)
{
	struct git git = shadow_git(repo);

	git.input = content;
	return git_line(git_run(&git, err, "hash-object", "-w", "--stdin", NULL));
}

char *shadow_put_file(const struct shadow_repo *repo, const char *tree, const char *path,
		      unsigned mode, struct span content, GError **err)
{
	g_autofree char *blob = shadow_store(repo, content, err);
	g_autoptr(GString) entries = g_string_new(NULL);

	if (!blob)
		return NULL;
	shadow_entries_add(entries, mode, blob, path);
	return shadow_put_entries(repo, tree, entries, err);
}

char *shadow_add_file(const struct shadow_repo *repo, const char *tree, const char *path,
		      struct span content, GError **err)
{
	return shadow_put_file(repo, tree, path, GIT_MODE_PLAIN, content, err);
}
