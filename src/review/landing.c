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
	g_autoptr(cJSON) both = cJSON_Duplicate(plan->changes, true);
	const cJSON *change;

	cJSON_ArrayForEach(change, plan->accepted)
		cJSON_AddItemToArray(both, cJSON_Duplicate(change, true));
	return checkout_why_no_commit(repo, both);
}

/* Its trees get a ref, since undo and recovery need them. */
cJSON *landing_record(const struct shadow_repo *repo, const struct run *run, const char *id,
		      const struct landing_plan *plan, const struct git_head *head,
		      const char *message, GError **err)
{
	g_autofree char *name = g_strdup_printf("%s/%s-landing", run->name, id);
	const char *why_not = why_no_commit(repo, plan);

	if (!shadow_keep(repo, name, plan->from, plan->to, err))
		return NULL;
	g_autofree char *branch = repo->top ? checkout_branch(repo->top) : NULL;
	if (!text_is(branch, head->branch))
		return fail_null(err, ERR_CONFLICT, "the checkout has just moved to %s; try again",
				 text_or(branch, "another branch"));
	return json_object("e", "landing", "job", id, "from", plan->from, "to", plan->to, "branch",
			   head->branch, "head", head->commit, "message", message, "noCommit",
			   why_not, NULL);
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

/* What became of the files that were just written, in words. */
static char *commit(const struct shadow_repo *repo, const cJSON *landing,
		    const struct landing_plan *written)
{
	const char *why_not = json_string(landing, "noCommit");
	g_autoptr(GError) error = NULL;
	g_autoptr(cJSON) changes = shadow_changes_uncounted(repo, json_string(landing, "from"),
							    json_string(landing, "to"), &error);

	if (changes && !changes->child) {
		if (!written->changes->child)
			return NULL;
		why_not = "git does not track its files";
	}
	if (changes && !why_not) {
		const struct commit_order order = { changes, json_string(landing, "message"),
						    json_string(landing, "branch"),
						    json_string(landing, "head") };
		g_autofree char *id = commit_changes(repo, &order, &error);
		if (id)
			return g_strconcat("committed as ", id, NULL);
	}
	return g_strconcat("applied but not committed, since ", error ? error->message : why_not,
			   NULL);
}

/* `done` is NULL if no file had to change. */
static char *reason_of(const cJSON *landing, const char *done)
{
	g_autofree char *uncommitted = uncommitted_describe(landing);

	if (json_bool(landing, "undo", false)) {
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

	journal_append(open_plan->journal,
		       json_object("e", "landing", "job", id, "reason", reason, NULL), FILE_DURABLE,
		       NULL);
	g_propagate_error(err, cause);
	return false;
}

bool landing_finish(struct open_plan *open_plan, const struct shadow_repo *repo, const char *id,
		    const struct landing_plan *plan, int *reserve, GError **err)
{
	const cJSON *landing = run_find(open_plan->run, id)->landing;
	const bool undoing = json_bool(landing, "undo", false);
	g_autoptr(GError) error = NULL;

	if (!checkout_apply(repo, plan->changes, &error)) {
		file_close(reserve);
		checkout_take_back(repo, json_string(landing, "from"), json_string(landing, "to"));
		return give_up(open_plan, id, g_steal_pointer(&error), err);
	}
	g_autofree char *done = commit(repo, landing, plan);
	g_autofree char *reason = reason_of(landing, done);
	cJSON *record =
		json_object("e", undoing ? "unpass" : "pass", "job", id, "reason", reason, NULL);

	file_close(reserve);
	if (journal_append(open_plan->journal, record, FILE_DURABLE, &error))
		return true;
	g_set_error(err, landing_domain(), LANDING_UNRECORDED,
		    "%s. That could not be recorded (%s); the next 'dshboard run' records it",
		    reason, error->message);
	return false;
}

bool landing_resume(struct open_plan *open_plan, const struct shadow_repo *repo, const char *id,
		    GError **err)
{
	const cJSON *landing = run_find(open_plan->run, id)->landing;
	const char *begun_on = json_string(landing, "branch");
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
	if (checkout_plan(repo, json_string(landing, "from"), json_string(landing, "to"), &rest,
			  &error))
		return landing_finish(open_plan, repo, id, &rest, &reserve, err);
	file_close(&reserve);
	g_prefix_error(&error,
		       "its landing was cut off, and some or all of it may be in the checkout "
		       "already; now ");
	return give_up(open_plan, id, g_steal_pointer(&error), err);
}
