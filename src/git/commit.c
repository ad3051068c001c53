#include "git/commit.h"

#include "base/file.h"
#include "base/text.h"
#include "git/branch.h"
#include "git/checkout.h"
#include "git/user_index.h"

#define MAX_TRIES 8

/* A draft is one try at the commit, on one parent. */
struct draft {
	const struct shadow_repo *repo;
	const struct commit_order *order;
	struct git_head head;
	struct user_index index;
	char *tree;
	char *commit; /* NULL if the parent holds the changes already */
};

static void draft_clear(struct draft *draft)
{
	git_head_clear(&draft->head);
	user_index_clear(&draft->index);
	g_free(draft->tree);
	g_free(draft->commit);
}
AUTOCLEAR(Draft, draft, draft_clear)

/* The modes are given outright, because core.fileMode may keep git from reading them. */
static bool stage(const struct draft *draft, const char *index, GError **err)
{
	const struct git git = { draft->repo->workspace->root, .index = index,
				 .writer_lock = draft->repo->writer_lock };
	g_autoptr(GString) gone = g_string_new(NULL);
	g_autoptr(GString) there = g_string_new(NULL);
	g_autoptr(GString) now_executable = g_string_new(NULL);
	g_autoptr(GString) now_plain = g_string_new(NULL);
	const struct file_changes *changes = draft->order->changes;

	for (guint i = 0; i < changes->count; i++) {
		const struct file_change *change = &changes->items[i];
		if (change->kind == FILE_DELETED)
			git_add_item(gone, change->path);
		else
			git_add_item(there, change->path);
		if (change->mode == GIT_MODE_EXECUTABLE && change->old_mode != GIT_MODE_EXECUTABLE)
			git_add_item(now_executable, change->path);
		if (change->mode == GIT_MODE_PLAIN && change->old_mode == GIT_MODE_EXECUTABLE)
			git_add_item(now_plain, change->path);
	}
	return git_update_index(git, "--force-remove", gone, err) &&
	       git_update_index(git, "--add", there, err) &&
	       git_update_index(git, "--chmod=+x", now_executable, err) &&
	       git_update_index(git, "--chmod=-x", now_plain, err);
}

/* The files are read from the checkout, so that the project's filters and line endings apply. */
static char *write_tree(const struct draft *draft, GError **err)
{
	const struct git git = { draft->repo->top, .index = draft->index.draft,
				 .writer_lock = draft->repo->writer_lock };
	const char *parent = text_or(draft->head.commit, "--empty");

	git_forget_index(git.index);
	if (!git_ok(git_run(&git, err, "read-tree", parent, NULL)) || !stage(draft, git.index, err))
		return NULL;
	/* A partial clone need not have the other files. */
	return git_line(git_run(&git, err, "write-tree", "--missing-ok", NULL));
}

/* Sets `overtaken` to a path of ours that a commit has changed since the landing began, if any. */
static bool find_overtaken(const struct draft *draft, char **overtaken, GError **err)
{
	if (text_is(draft->order->head, draft->head.commit))
		return true;
	g_autoptr(FileChanges) theirs =
		commit_object_changes(draft->repo, draft->order->head, draft->head.commit, err);
	if (!theirs)
		return false;

	g_autoptr(ChangedPaths) ours = changed_paths_new(file_changes_paths(draft->order->changes));
	for (guint i = 0; i < theirs->count; i++) {
		const char *path = theirs->items[i].path;
		if (changed_paths_overlap(ours, checkout_inner_path(draft->repo, path))) {
			*overtaken = g_strdup(path);
			break;
		}
	}
	return true;
}

static char *write_commit(const struct draft *draft, GError **err)
{
	const struct commit_order *order = draft->order;
	g_autofree char *parent = g_strdup(draft->head.commit);

	if (order->earlier_count) {
		text_take(&parent, commit_object_write_steps(draft->repo, parent, order->earlier,
							     order->earlier_count, err));
		if (!parent)
			return NULL;
	}
	return commit_object_write(draft->repo, draft->tree, parent, order->message, err);
}

/* Makes the commit and the user's next index, and changes nothing that the user sees. */
static bool build(struct draft *draft, GError **err)
{
	const char *branch = draft->order->branch;
	const char *under_way = checkout_under_way(draft->repo);
	g_autofree char *overtaken = NULL;

	if (under_way)
		return fail(err, ERR_CONFLICT, "%s", under_way);
	if (!draft->head.branch)
		return fail(err, ERR_FAILED, "git cannot tell which branch is checked out");
	if (branch && !text_is(branch, draft->head.branch))
		return fail(err, ERR_CONFLICT, "the checkout has moved from %s to %s", branch,
			    draft->head.branch);
	draft->tree = write_tree(draft, err);
	if (!draft->tree || !user_index_copy(&draft->index, err) ||
	    !stage(draft, draft->index.draft, err))
		return false;
	/* This comes after git has read the files, so what it read is what was accepted. */
	if (!checkout_holds(draft->repo, draft->order->changes))
		return fail(err, ERR_CONFLICT, "you have edited its files since");

	g_autoptr(FileChanges) made =
		commit_object_changes(draft->repo, draft->head.commit, draft->tree, err);
	if (!made || !find_overtaken(draft, &overtaken, err))
		return false;
	/* The branch holds the changes already, as after a landing that was cut off. */
	if (!made->count && overtaken)
		return true;
	if (!made->count)
		return fail(err, ERR_CONFLICT, "git sees no change in its files");
	if (overtaken)
		return fail(err, ERR_CONFLICT, "another commit has just changed %s", overtaken);
	if (!commit_object_check_accepted(draft->repo, made, draft->order->changes, err))
		return false;
	draft->commit = write_commit(draft, err);
	return draft->commit != NULL;
}

static bool has_head_moved(const struct draft *draft)
{
	g_auto(GitHead) now = { 0 };

	git_head_read(&now, draft->repo);
	return !text_is(now.branch, draft->head.branch) || !text_is(now.commit, draft->head.commit);
}

/* Git refuses unless the branch is at the parent, or has no commit where there is no parent. */
static bool move_branch(const struct draft *draft, GError **err)
{
	const bool is_detached = text_is(draft->head.branch, BRANCH_DETACHED);
	const struct branch_move move = { .branch = is_detached ? NULL : draft->head.branch,
					  .from = draft->head.commit,
					  .to = draft->commit,
					  .why = draft->order->message };

	return branch_update_ref(draft->repo, &move, err);
}

enum publication {
	PUBLISHED,
	OUTDATED, /* the branch or the index has changed since it was read */
	FAILED,
};

/*
 * The branch and the index change under the index's lock, as in `git commit`. Otherwise a commit
 * of the user's that came between the two would take in our change, or revert it.
 */
static enum publication publish(struct draft *draft, GError **err)
{
	g_autoptr(GError) error = NULL;

	if (!user_index_lock(&draft->index, err))
		return FAILED;
	if (user_index_has_changed(&draft->index) || has_head_moved(draft))
		return OUTDATED;
	if (draft->commit && !move_branch(draft, &error)) {
		if (has_head_moved(draft))
			return OUTDATED;
		g_propagate_error(err, g_steal_pointer(&error));
		return FAILED;
	}
	user_index_install(&draft->index);
	return PUBLISHED;
}

/* The change has landed by now, so if git fails here the whole id will do. */
static char *short_id(const struct draft *draft)
{
	const struct git git = { draft->repo->workspace->root };
	const char *whole = text_or(draft->commit, draft->head.commit);
	g_autofree char *id = NULL;

	if (draft->commit) {
		id = git_line(git_run(&git, NULL, "rev-list", "-1", "--abbrev-commit", whole, "--",
				      NULL));
	} else {
		/* We made no commit, so the one to name is the last that changed one of our files.
		 */
		g_autofree char *path =
			g_strconcat(":(literal)", draft->order->changes->items[0].path, NULL);
		id = git_line(git_run(&git, NULL, "rev-list", "-1", "--abbrev-commit", whole, "--",
				      path, NULL));
	}
	return g_strdup(text_or(id, whole));
}

char *commit_changes(const struct shadow_repo *repo, const struct commit_order *order, GError **err)
{
	/* A landing that a crash cut off may find its repository gone. */
	if (!repo->top)
		return fail_null(err, ERR_FAILED, "this is not a git repository");
	for (int tries = 0; tries < MAX_TRIES; tries++) {
		g_auto(Draft) draft = { .repo = repo, .order = order };
		git_head_read(&draft.head, repo);
		user_index_init(&draft.index, repo);
		if (!build(&draft, err))
			return NULL;

		const enum publication publication = publish(&draft, err);
		user_index_unlock(&draft.index);
		if (publication == FAILED)
			return NULL;
		if (publication == PUBLISHED)
			return short_id(&draft);
	}
	return fail_null(err, ERR_CONFLICT, "the repository keeps changing");
}

void commit_remove_leftovers(const struct shadow_repo *repo)
{
	struct user_index index;

	if (!repo->top)
		return;
	user_index_init(&index, repo);
	user_index_clear(&index);
}
