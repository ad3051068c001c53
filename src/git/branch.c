#include "git/branch.h"

#include "base/file.h"
#include "base/text.h"

#include <unistd.h>

#define MAX_NAME 200 /* bytes; git keeps a branch as a file of its name */
#define MAX_WHY 200  /* bytes of a reflog's entry */
#define LOCK_PATIENCE "core.filesRefLockTimeout=1000" /* ms */
/* This file in the shadow repository has a line "COMMIT BRANCH" for each move that we began. */
#define MOVES "branch-moves"

static char *ref_of(const char *branch)
{
	return g_strconcat("refs/heads/", branch, NULL);
}

bool branch_check_name(const struct shadow_repo *repo, const char *branch, GError **err)
{
	g_autofree char *ref = ref_of(branch);
	g_autofree char *visible = text_visible(branch);
	/* Git allows these as refs, but its commands would take them for something else. */
	const bool is_ambiguous = *branch == '-' || text_is(branch, "HEAD") ||
				  text_is(branch, "@") || g_str_has_prefix(branch, "refs/");

	if (strlen(branch) > MAX_NAME)
		return fail(err, ERR_USAGE, "a branch's name may have at most %d bytes", MAX_NAME);
	if (is_ambiguous || !text_is(visible, branch) ||
	    !git_ok(git_run(&(struct git){ repo->top }, NULL, "check-ref-format", ref, NULL)))
		return fail(err, ERR_USAGE,
			    "'%s' is no valid name for a branch; see git-check-ref-format(1)",
			    visible);
	return true;
}

char *branch_tip(const struct shadow_repo *repo, const char *branch)
{
	g_autofree char *ref = ref_of(branch);

	return git_line(git_run(&(struct git){ repo->top }, NULL, "show-ref", "--verify", "--hash",
				ref, NULL));
}

/* A rebase detaches HEAD, and moves the branch when it ends. */
static bool is_being_rebased(const char *work_tree, const char *ref)
{
	static const char *const marks[] = { "rebase-merge/head-name", "rebase-apply/head-name" };
	g_autofree char *dir = git_line(
		git_run(&(struct git){ work_tree }, NULL, "rev-parse", "--absolute-git-dir", NULL));

	for (size_t i = 0; dir && i < COUNT(marks); i++) {
		g_autofree char *path = g_build_filename(dir, marks[i], NULL);
		g_autofree char *rebased = file_read_text(path, 1024, NULL);
		if (rebased && text_is(g_strchomp(rebased), ref))
			return true;
	}
	return false;
}

bool branch_check_unused(const struct shadow_repo *repo, const char *branch, GError **err)
{
	g_autofree char *ref = ref_of(branch);
	g_autofree char *checked_out = g_strconcat("branch ", ref, NULL);
	g_autoptr(GString) list = git_run(&(struct git){ repo->top }, err, "worktree", "list",
					  "--porcelain", "-z", NULL);
	const char *work_tree = repo->top;

	if (!list)
		return false;
	for (const char *item = NULL; git_next(list, &item);) {
		if (g_str_has_prefix(item, "worktree "))
			work_tree = item + strlen("worktree ");
		if (text_is(item, checked_out) && text_is(work_tree, repo->top))
			return fail(
				err, ERR_CONFLICT,
				"the branch %s is checked out here, so it cannot change without "
				"your files",
				branch);
		if (text_is(item, checked_out))
			return fail(err, ERR_CONFLICT, "the branch %s is checked out in %s", branch,
				    work_tree);
		if (text_is(item, "detached") && is_being_rebased(work_tree, ref))
			return fail(err, ERR_CONFLICT, "the branch %s is being rebased in %s",
				    branch, work_tree);
	}
	return true;
}

char *commit_resolve(const char *root, const char *ref, GError **err)
{
	g_autofree char *name = g_strconcat(ref, "^{commit}", NULL);
	g_autofree char *visible = text_visible(ref);
	g_autofree char *commit = git_line(git_run(&(struct git){ root }, NULL, "rev-parse",
						   "--verify", "--end-of-options", name, NULL));

	/* For "^REF", git prints the caret too. */
	if (!commit || !g_ascii_isxdigit(*commit))
		return fail_null(err, ERR_USAGE, "'%s' names no commit in %s", visible, root);
	return g_steal_pointer(&commit);
}

bool commit_is_in(const struct shadow_repo *repo, const char *commit, const char *tip)
{
	if (!commit || !tip)
		return false;
	return git_ok(git_run(&(struct git){ repo->top }, NULL, "merge-base", "--is-ancestor",
			      commit, tip, NULL));
}

enum branch_owner branch_owner(const struct shadow_repo *repo, const char *branch, const char *tip)
{
	g_autofree char *path = g_build_filename(repo->dir, MOVES, NULL);
	g_autofree char *moves = file_read_text(path, G_MAXINT, NULL);
	g_autofree char *any_move = g_strdup_printf(" %s\n", branch);
	g_autofree char *move_to_tip = g_strconcat(tip, any_move, NULL);

	if (!moves || !strstr(moves, any_move))
		return BRANCH_FOREIGN;
	if (strstr(moves, move_to_tip))
		return BRANCH_AS_LANDED;
	return BRANCH_MOVED;
}

static bool note_move(const struct shadow_repo *repo, const struct branch_move *move, GError **err)
{
	g_autofree char *path = g_build_filename(repo->dir, MOVES, NULL);
	g_autofree char *line = g_strdup_printf("%s %s", move->to, move->branch);
	autofd int fd = file_open_log(path, err);

	return fd >= 0 && file_append_line(fd, span_of(line), FILE_DURABLE, err);
}

/* A lock that holds our commit was left by a git of ours, which was killed during this move. */
static bool remove_own_lock(const struct shadow_repo *repo, const char *ref, const char *commit)
{
	g_autofree char *name = g_strconcat(ref, ".lock", NULL);
	g_autofree char *lock =
		git_line(git_run(&(struct git){ repo->top }, NULL, "rev-parse",
				 "--path-format=absolute", "--git-path", name, NULL));
	g_autofree char *content = lock ? file_read_text(lock, 1024, NULL) : NULL;

	return content && commit && g_str_has_prefix(content, commit) && unlink(lock) == 0;
}

bool branch_update_ref(const struct shadow_repo *repo, const struct branch_move *move, GError **err)
{
	const struct git git = { repo->top, .writer_lock = repo->writer_lock };
	g_autofree char *ref = move->branch ? ref_of(move->branch) : g_strdup("HEAD");
	g_autofree char *why = g_strdup_printf(
		"commit: %.*s", (int)MIN(strcspn(move->why, "\n"), MAX_WHY), move->why);

	if (!move->to)
		return git_ok(git_run(&git, err, "-c", LOCK_PATIENCE, "update-ref", "--no-deref",
				      "-d", ref, move->from, NULL));
	return git_ok(git_run(&git, err, "-c", LOCK_PATIENCE, "update-ref", "--no-deref", "-m", why,
			      ref, move->to, text_or(move->from, ""), NULL));
}

bool branch_move(const struct shadow_repo *repo, const struct branch_move *move, GError **err)
{
	g_autofree char *ref = ref_of(move->branch);
	g_autoptr(GError) error = NULL;

	if (move->to && !note_move(repo, move, err))
		return false;
	if (branch_update_ref(repo, move, &error))
		return true;
	if (remove_own_lock(repo, ref, move->to))
		return branch_update_ref(repo, move, err);
	g_propagate_error(err, g_steal_pointer(&error));
	return false;
}

bool branch_shares_commits(const struct shadow_repo *repo, const char *branch, const char *parent,
			   const char *commit)
{
	const struct git git = { repo->top };
	g_autofree char *range = g_strdup(commit);
	g_autofree char *but_own = g_strconcat("--exclude=refs/heads/", branch, NULL);

	if (parent)
		text_take(&range, g_strdup_printf("%s..%s", parent, commit));
	g_autofree char *all = git_line(git_run(&git, NULL, "rev-list", "--count", range, NULL));
	g_autofree char *unshared = git_line(
		git_run(&git, NULL, "rev-list", "--count", range, "--not", but_own, "--all", NULL));
	return !all || !text_is(all, unshared);
}
