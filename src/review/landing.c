#include "review/landing.h"

#include "base/text.h"
#include "git/commit.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define RESERVE_BYTES (128L * 1024) /* for the journal's record and the step that undoes it */

GQuark landing_domain(void)
{
	return g_quark_from_static_string("dshboard-landing");
}

/* If the user has made a part of the change and not committed it, a commit would lack that part. */
static const char *why_no_commit(const struct shadow_repo *repo, const struct landing_plan *plan)
{
	g_autoptr(FileChanges) both = file_changes_new();

	for (guint i = 0; i < plan->changes->count; i++)
		file_changes_add(both, &plan->changes->items[i]);
	for (guint i = 0; i < plan->accepted->count; i++)
		file_changes_add(both, &plan->accepted->items[i]);
	return checkout_why_no_commit(repo, both);
}

bool landing_prepare(struct landing *landing, const struct shadow_repo *repo, const struct run *run,
		     const char *id, const struct landing_plan *plan, const struct git_head *head,
		     GError **err)
{
	g_autofree char *name = g_strdup_printf("%s/%s-landing", run->name, id);
	g_autofree char *branch = NULL;

	landing->from = plan->from;
	landing->to = plan->to;
	landing->branch = head->branch;
	landing->head = head->commit;
	landing->why_no_commit = why_no_commit(repo, plan);
	/* The trees get a ref, because undo and recovery need them. */
	if (!shadow_keep(repo, name, plan->from, plan->to, err))
		return false;
	if (repo->top)
		branch = checkout_branch(repo->top);
	if (!text_is(branch, head->branch))
		return fail(err, ERR_CONFLICT, "the checkout has just moved to %s; try again",
			    text_or(branch, "another branch"));
	return true;
}

int landing_reserve(const struct workspace *workspace, GError **err)
{
	g_autofree char *board = store_real_path(workspace->store);
	g_autofree char *path = workspace_path(workspace, "reserve");
	off_t size = RESERVE_BYTES;
	struct stat st;

	/* Moving the card writes the board, and may write a copy of it. */
	if (board && stat(board, &st) == 0)
		size += 2 * st.st_size;
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	if (fd >= 0) {
		unlink(path);
		errno = posix_fallocate(fd, 0, size);
		if (!errno)
			return fd;
	}
	error_set_errno(err, "nothing was changed, since %s has no room to record it",
			workspace->state);
	file_close(&fd);
	return -1;
}

static char *not_committed(const char *cause)
{
	return g_strconcat("applied but not committed, since ", cause, NULL);
}

/* Commits the files that were just written, and says what became of them; NULL if there are none.
 */
static char *commit(const struct shadow_repo *repo, const struct landing *landing,
		    const struct landing_plan *written)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(FileChanges) changes =
		shadow_changes_uncounted(repo, landing->from, landing->to, &error);

	if (!changes)
		return not_committed(error->message);
	if (!changes->count && !written->changes->count)
		return NULL;
	if (!changes->count)
		return not_committed("git does not track its files");
	if (landing->why_no_commit)
		return not_committed(landing->why_no_commit);

	const struct commit_order order = { .changes = changes,
					    .message = landing->message,
					    .branch = landing->branch,
					    .head = landing->head };
	g_autofree char *id = commit_changes(repo, &order, &error);
	if (!id)
		return not_committed(error->message);
	return g_strconcat("committed as ", id, NULL);
}

/* `done` is NULL if no file had to change. */
static char *reason_of(const struct landing *landing, const char *done)
{
	g_autofree char *uncommitted = uncommitted_describe(&landing->uncommitted);

	if (landing->undo) {
		if (done)
			return g_strconcat("its acceptance was undone; the reverse is ", done,
					   NULL);
		return g_strdup("it is back in review; the checkout did not hold its change, so no "
				"file was changed and no commit was reverted");
	}
	if (!done)
		return g_strdup("accepted; it changes nothing");
	if (uncommitted)
		return g_strdup_printf("accepted; %s; it was checked with your uncommitted %s",
				       done, uncommitted);
	return g_strconcat("accepted; ", done, NULL);
}

/* Records that the landing is given up, and passes the cause on. */
static bool give_up(struct open_plan *open_plan, const char *id, GError *cause, GError **err)
{
	g_autofree char *reason = g_strconcat("could not be brought in: ", cause->message, NULL);
	const struct record record = { RECORD_LANDING, id, .reason = reason, .landing = NULL };

	journal_append(open_plan->journal, &record, FILE_DURABLE, NULL);
	g_propagate_error(err, cause);
	return false;
}

bool landing_finish(struct open_plan *open_plan, const struct shadow_repo *repo, const char *id,
		    const struct landing_plan *plan, int *reserve, GError **err)
{
	const struct landing *landing = run_find(open_plan->run, id)->landing;
	g_autoptr(GError) error = NULL;

	if (!checkout_apply(repo, plan->changes, &error)) {
		file_close(reserve);
		checkout_take_back(repo, landing->from, landing->to);
		return give_up(open_plan, id, g_steal_pointer(&error), err);
	}
	g_autofree char *done = commit(repo, landing, plan);
	g_autofree char *reason = reason_of(landing, done);
	const struct record record = { landing->undo ? RECORD_UNPASS : RECORD_PASS, id,
				       .reason = reason };

	file_close(reserve);
	if (journal_append(open_plan->journal, &record, FILE_DURABLE, &error))
		return true;
	g_set_error(err, landing_domain(), LANDING_UNRECORDED,
		    "%s. That could not be recorded (%s); the next 'dshboard run' records it",
		    reason, error->message);
	return false;
}

bool landing_resume(struct open_plan *open_plan, const struct shadow_repo *repo, const char *id,
		    GError **err)
{
	const struct landing *landing = run_find(open_plan->run, id)->landing;
	const char *begun_on = landing->branch;
	g_autofree char *branch = checkout_branch(repo->workspace->root);
	g_auto(LandingPlan) rest = { 0 };
	g_autoptr(GError) error = NULL;

	if (begun_on && !text_is(begun_on, branch) && checkout_has_branch(repo, begun_on))
		return fail(err, ERR_CONFLICT,
			    "its landing on %s was cut off; switch to %s, and try again", begun_on,
			    begun_on);
	autofd int reserve = landing_reserve(repo->workspace, err);
	if (reserve < 0)
		return false;
	if (checkout_plan(repo, landing->from, landing->to, &rest, &error))
		return landing_finish(open_plan, repo, id, &rest, &reserve, err);
	file_close(&reserve);
	g_prefix_error(&error,
		       "its landing was cut off, and some or all of it may be in the checkout "
		       "already; now ");
	return give_up(open_plan, id, g_steal_pointer(&error), err);
}
