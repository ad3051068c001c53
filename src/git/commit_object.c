#include "git/commit_object.h"

#include "base/file.h"
#include "base/text.h"
#include "git/state.h"

struct file_changes *commit_object_changes(const struct shadow_repo *repo, const char *from,
					   const char *to, GError **err)
{
	const struct git git = { repo->top };
	g_autofree char *empty = NULL;

	if (!from || !to) {
		empty = git_line(
			git_run(&git, err, "hash-object", "-t", "tree", "/dev/null", NULL));
		if (!empty)
			return NULL;
	}
	g_autoptr(GString) said =
		git_run(&git, err, "diff-tree", "-r", "-z", "--raw", "--no-renames",
			"--ignore-submodules=none", text_or(from, empty), text_or(to, empty), NULL);
	if (!said)
		return NULL;
	return git_parse_changes(said);
}

static bool changes_mode(const struct file_change *change)
{
	return change->mode != change->old_mode;
}

/* The content is not compared, because the project's filters may have changed it. */
static bool is_same_kind(const struct file_change *made, const struct file_change *accepted)
{
	if (!accepted || made->kind != accepted->kind)
		return false;
	if (!changes_mode(made))
		return true;
	return changes_mode(accepted) && made->mode == accepted->mode;
}

bool commit_object_check_accepted(const struct shadow_repo *repo, const struct file_changes *made,
				  const struct file_changes *accepted, GError **err)
{
	g_autoptr(GHashTable) by_path = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < accepted->count; i++)
		g_hash_table_insert(by_path, accepted->items[i].path, &accepted->items[i]);
	for (guint i = 0; i < made->count; i++) {
		const struct file_change *change = &made->items[i];
		const char *inner = checkout_inner_path(repo, change->path);
		if (!inner || !is_same_kind(change, g_hash_table_lookup(by_path, inner)))
			return fail(err, ERR_CONFLICT,
				    "the commit would change %s in a way that was not accepted",
				    change->path);
	}
	return true;
}

char *commit_object_write(const struct shadow_repo *repo, const char *tree, const char *parent,
			  const char *message, GError **err)
{
	struct git git = { repo->top };
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_autofree char *signs =
		git_line(git_run(&git, NULL, "config", "--type=bool", "commit.gpgSign", NULL));

	if (!git_ok(git_run(&git, NULL, "var", "GIT_AUTHOR_IDENT", NULL)))
		g_strv_builder_add_many(builder, "-c", "user.name=dshboard", "-c",
					"user.email=dshboard@localhost", NULL);
	g_strv_builder_add_many(builder, "commit-tree", tree, NULL);
	if (parent)
		g_strv_builder_add_many(builder, "-p", parent, NULL);
	if (text_is(signs, "true"))
		g_strv_builder_add(builder, "-S");
	g_auto(GStrv) args = g_strv_builder_end(builder);

	git.input = span_of(message);
	g_autoptr(GString) tidied = git_run(&git, err, "stripspace", NULL);
	if (!tidied)
		return NULL;
	git.input = span_of_string(tidied);
	return git_line(git_runv(&git, text_list(args), err));
}

/* `path` is from the repository's top. */
static bool is_committed_as(const struct shadow_repo *repo, const char *parent, const char *path,
			    const char *blob)
{
	if (!parent)
		return false;

	g_autofree char *name = g_strdup_printf("%s:%s", parent, path);
	g_autofree char *committed = git_line(
		git_run(&(struct git){ repo->top }, NULL, "rev-parse", "--verify", name, NULL));
	return text_is(committed, blob);
}

/* Copies the new content of a file into the user's repository, as `git add` would store it. */
static char *store_content(const struct shadow_repo *repo, const char *parent, const char *path,
			   const struct file_change *change, GError **err)
{
	const struct git shadow = shadow_git(repo);
	g_autoptr(GString) content = git_run(&shadow, err, "cat-file", "blob", change->blob, NULL);

	if (!content)
		return NULL;
	const struct git git = { repo->top, .input = span_of_string(content) };
	/* `git add` leaves the line endings of a file that was committed with CRLF; this would not.
	 */
	const bool keeps_line_endings = memchr(content->str, '\r', content->len) &&
					is_committed_as(repo, parent, path, change->old_blob);
	g_autofree char *conversion = g_strconcat("--path=", path, NULL);
	if (change->mode == GIT_MODE_SYMLINK || keeps_line_endings)
		text_take(&conversion, g_strdup("--no-filters"));
	return git_line(git_run(&git, err, "hash-object", "-w", conversion, "--stdin", NULL));
}

static bool stage(const struct shadow_repo *repo, struct git git, const char *parent,
		  const struct file_changes *changes, GError **err)
{
	g_autoptr(GString) gone = g_string_new(NULL);
	g_autoptr(GString) entries = g_string_new(NULL);

	for (guint i = 0; i < changes->count; i++) {
		const struct file_change *change = &changes->items[i];
		g_autofree char *path = g_build_filename(checkout_folder(repo), change->path, NULL);
		if (change->kind == FILE_DELETED) {
			git_add_item(gone, path);
			continue;
		}
		g_autofree char *blob = store_content(repo, parent, path, change, err);
		if (!blob)
			return false;
		g_autofree char *entry = g_strdup_printf("%o %s\t%s", change->mode, blob, path);
		git_add_item(entries, entry);
	}
	if (!git_update_index(git, "--force-remove", gone, err))
		return false;
	git.input = span_of_string(entries);
	return git_ok(git_run(&git, err, "update-index", "-z", "--index-info", NULL));
}

static char *write_tree(const struct shadow_repo *repo, const char *parent,
			const struct file_changes *changes, GError **err)
{
	g_autofree char *index = g_build_filename(repo->dir, "commit-index", NULL);
	const struct git git = { repo->top, .index = index };
	char *tree = NULL;

	git_forget_index(index);
	/* A partial clone need not have the other files. */
	if (git_ok(git_run(&git, err, "read-tree", text_or(parent, "--empty"), NULL)) &&
	    stage(repo, git, parent, changes, err))
		tree = git_line(git_run(&git, err, "write-tree", "--missing-ok", NULL));
	git_forget_index(index);
	return tree;
}

static char *write_step(const struct shadow_repo *repo, const char *parent,
			const struct commit_step *step, GError **err)
{
	g_autoptr(FileChanges) accepted = shadow_changes_uncounted(repo, step->from, step->to, err);

	if (!accepted)
		return NULL;
	g_autofree char *tree = write_tree(repo, parent, accepted, err);
	if (!tree)
		return NULL;
	g_autoptr(FileChanges) made = commit_object_changes(repo, parent, tree, err);
	if (!made || !commit_object_check_accepted(repo, made, accepted, err))
		return NULL;
	return commit_object_write(repo, tree, parent, step->message, err);
}

char *commit_object_write_steps(const struct shadow_repo *repo, const char *parent,
				const struct commit_step *steps, guint count, GError **err)
{
	g_autofree char *commit = g_strdup(parent);

	for (guint i = 0; i < count; i++) {
		text_take(&commit, write_step(repo, commit, &steps[i], err));
		if (!commit)
			return NULL;
	}
	return g_steal_pointer(&commit);
}
