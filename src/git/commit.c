#include "git/commit.h"

#include "base/file.h"
#include "base/text.h"
#include "git/checkout.h"
#include "git/user_index.h"

#define MAX_TRIES 8

/* One try, on one parent. */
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

static bool is_executable(const cJSON *change, const char *side)
{
	return text_is(json_string(change, side), "100755");
}

/* The modes are given outright, because core.fileMode may keep git from reading them. */
static bool stage(const struct draft *draft, const char *index, GError **err)
{
	const struct git git = { draft->repo->workspace->root, .index = index };
	g_autoptr(GString) gone = g_string_new(NULL);
	g_autoptr(GString) there = g_string_new(NULL);
	g_autoptr(GString) now_executable = g_string_new(NULL);
	g_autoptr(GString) now_plain = g_string_new(NULL);
	const cJSON *change;

	cJSON_ArrayForEach(change, draft->order->changes) {
		const char *path = json_string(change, "path");
		git_add_item(change_is(change, "D") ? gone : there, path);
		if (is_executable(change, "mode") && !is_executable(change, "oldMode"))
			git_add_item(now_executable, path);
		if (is_executable(change, "oldMode") &&
		    text_is(json_string(change, "mode"), "100644"))
			git_add_item(now_plain, path);
	}
	return git_update_index(git, "--force-remove", gone, err) &&
	       git_update_index(git, "--add", there, err) &&
	       git_update_index(git, "--chmod=+x", now_executable, err) &&
	       git_update_index(git, "--chmod=-x", now_plain, err);
}

/* The files are read from the checkout, so that the project's filters and line endings apply. */
static char *write_tree(const struct draft *draft, GError **err)
{
	const struct git git = { draft->repo->top, .index = draft->index.draft };
	const char *parent = text_or(draft->head.commit, "--empty");

	git_forget_index(git.index);
	if (!git_ok(git_run(&git, err, "read-tree", parent, NULL)) || !stage(draft, git.index, err))
		return NULL;
	/* A partial clone need not have the other files. */
	return git_line(git_run(&git, err, "write-tree", "--missing-ok", NULL));
}

/* As shadow_changes(), in the user's repository. NULL stands for the time before any commit. */
static cJSON *changes_between(const struct shadow_repo *repo, const char *from, const char *to,
			      GError **err)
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
	return said ? changes_parse(said) : NULL;
}

static bool changes_mode(const cJSON *change)
{
	return !text_is(json_string(change, "mode"), json_string(change, "oldMode"));
}

static bool is_same_kind(const cJSON *made, const cJSON *accepted)
{
	if (!accepted || !change_is(made, json_string(accepted, "status")))
		return false;
	return !changes_mode(made) ||
	       (changes_mode(accepted) &&
		text_is(json_string(made, "mode"), json_string(accepted, "mode")));
}

/* Whatever the earlier checks have missed, no change gets into a commit unless it was accepted. */
static bool check_only_accepted(const struct draft *draft, const cJSON *made, GError **err)
{
	g_autoptr(GHashTable) accepted = g_hash_table_new(g_str_hash, g_str_equal);
	const cJSON *change;

	cJSON_ArrayForEach(change, draft->order->changes)
		g_hash_table_insert(accepted, (char *)json_string(change, "path"), (cJSON *)change);
	cJSON_ArrayForEach(change, made) {
		const char *path = json_string(change, "path");
		const char *inner = checkout_inner_path(draft->repo, path);
		if (!inner || !is_same_kind(change, g_hash_table_lookup(accepted, inner)))
			return fail(err, ERR_CONFLICT,
				    "the commit would change %s in a way that was not accepted",
				    path);
	}
	return true;
}

/* Sets `overtaken` to a path of ours that a commit has changed since the landing began, if any. */
static bool find_overtaken(const struct draft *draft, char **overtaken, GError **err)
{
	const cJSON *change;

	if (text_is(draft->order->head, draft->head.commit))
		return true;
	g_autoptr(ChangedPaths) ours = changed_paths_new(draft->order->changes, NULL);
	g_autoptr(cJSON) theirs =
		changes_between(draft->repo, draft->order->head, draft->head.commit, err);
	cJSON_ArrayForEach(change, theirs) {
		const char *path = json_string(change, "path");
		if (changed_paths_overlap(ours, checkout_inner_path(draft->repo, path))) {
			*overtaken = g_strdup(path);
			break;
		}
	}
	return theirs != NULL;
}

static char *write_commit(const struct draft *draft, GError **err)
{
	struct git git = { draft->repo->top };
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_autofree char *signs =
		git_line(git_run(&git, NULL, "config", "--type=bool", "commit.gpgSign", NULL));

	if (!git_ok(git_run(&git, NULL, "var", "GIT_AUTHOR_IDENT", NULL)))
		g_strv_builder_add_many(builder, "-c", "user.name=dshboard", "-c",
					"user.email=dshboard@localhost", NULL);
	g_strv_builder_add_many(builder, "commit-tree", draft->tree, NULL);
	if (draft->head.commit)
		g_strv_builder_add_many(builder, "-p", draft->head.commit, NULL);
	if (text_is(signs, "true"))
		g_strv_builder_add(builder, "-S");
	g_auto(GStrv) args = g_strv_builder_end(builder);

	git.input = span_of(draft->order->message);
	g_autoptr(GString) message = git_run(&git, err, "stripspace", NULL);
	if (!message)
		return NULL;
	git.input = span_of_string(message);
	return git_line(git_runv(&git, text_list(args), err));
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

	g_autoptr(cJSON) made = changes_between(draft->repo, draft->head.commit, draft->tree, err);
	if (!made || !find_overtaken(draft, &overtaken, err))
		return false;
	if (!made->child)
		return overtaken || fail(err, ERR_CONFLICT, "git sees no change in its files");
	if (overtaken)
		return fail(err, ERR_CONFLICT, "another commit has just changed %s", overtaken);
	if (!check_only_accepted(draft, made, err))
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
	const char *message = draft->order->message;
	const bool detached = text_is(draft->head.branch, BRANCH_DETACHED);
	g_autofree char *ref =
		detached ? g_strdup("HEAD") : g_strconcat("refs/heads/", draft->head.branch, NULL);
	g_autofree char *why =
		g_strdup_printf("commit: %.*s", (int)MIN(strcspn(message, "\n"), 200), message);

	return git_ok(git_run(&(struct git){ draft->repo->top }, err, "update-ref", "--no-deref",
			      "-m", why, ref, draft->commit, text_or(draft->head.commit, ""),
			      NULL));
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
	const char *first = json_string(draft->order->changes->child, "path");
	const char *whole = text_or(draft->commit, draft->head.commit);
	g_autofree char *path = g_strconcat(":(literal)", first, NULL);
	g_autofree char *id = git_line(git_run(&git, NULL, "rev-list", "-1", "--abbrev-commit",
					       whole, "--", draft->commit ? NULL : path, NULL));

	return g_strdup(text_or(id, whole));
}

char *commit_changes(const struct shadow_repo *repo, const struct commit_order *order, GError **err)
{
	for (int tries = 0; tries < MAX_TRIES; tries++) {
		g_auto(Draft) draft = { .repo = repo, .order = order };
		git_head_read(&draft.head, repo);
		if (!user_index_init(&draft.index, repo, err) || !build(&draft, err))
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
