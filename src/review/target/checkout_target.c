#include "review/target/checkout_target.h"

#include "base/text.h"
#include "git/commit.h"
#include "review/landing.h"
#include "review/target/recheck.h"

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

/* Fills in `landing`. `head` is where the checkout was before `plan` was made. It borrows both. */
static bool prepare(struct landing *landing, const struct shadow_repo *repo, const struct run *run,
		    const struct landing_plan *plan, const struct git_head *head, GError **err)
{
	g_autofree char *branch = NULL;

	landing->from = plan->from;
	landing->to = plan->to;
	landing->branch = head->branch;
	landing->head = head->commit;
	landing->why_no_commit = why_no_commit(repo, plan);
	if (!landing_keep_trees(landing, repo, run, err))
		return false;
	if (repo->top)
		branch = checkout_branch(repo->top);
	if (!text_is(branch, head->branch))
		return fail(err, ERR_CONFLICT, "the checkout has just moved to %s; try again",
			    text_or(branch, "another branch"));
	return true;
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
	/* The user's uncommitted edit was the reverse of this change. */
	if (landing->why_no_commit && !landing->undo && !checkout_why_no_commit(repo, changes))
		return g_strdup("applied; it needs no commit, since the branch has it already");
	if (landing->why_no_commit)
		return not_committed(landing->why_no_commit);

	g_autoptr(GArray) steps = landing_commits(landing);
	const struct commit_step *earlier = &g_array_index(steps, struct commit_step, 0);
	const struct commit_order order = { .changes = changes,
					    .message = earlier[steps->len - 1].message,
					    .earlier = earlier,
					    .earlier_count = steps->len - 1,
					    .branch = landing->branch,
					    .head = landing->head };
	g_autofree char *id = commit_changes(repo, &order, &error);
	if (!id)
		return not_committed(error->message);
	if (steps->len > 1)
		return g_strdup_printf("committed as %u commits, up to %s", steps->len, id);
	return g_strconcat("committed as ", id, NULL);
}

static char *reason_of_acceptance(const struct uncommitted *uncommitted, const char *done)
{
	g_autofree char *included = uncommitted_describe(uncommitted);
	g_autofree char *held_back = uncommitted_describe_held_back(uncommitted);
	GString *reason = g_string_new(NULL);

	g_string_printf(reason, "accepted; %s", done);
	if (included)
		g_string_append_printf(reason, "; it was checked with your uncommitted %s",
				       included);
	if (held_back)
		g_string_append_printf(reason, "; it was checked with %s", held_back);
	return g_string_free(reason, FALSE);
}

/* `done` is NULL if no file had to change. */
static char *reason_of(const struct landing *landing, const char *done)
{
	if (landing->undo) {
		if (done)
			return g_strconcat("its acceptance was undone; the reverse is ", done,
					   NULL);
		return g_strdup("it is back in review; the checkout did not hold its change, so no "
				"file was changed and no commit was reverted");
	}
	if (!done)
		return g_strdup("accepted; it changes nothing");
	return reason_of_acceptance(&landing->uncommitted, done);
}

/* If the files cannot be put back, that is added to `cause`. */
static void take_back(const struct shadow_repo *repo, const struct landing *landing, GError *cause)
{
	g_autoptr(GError) error = NULL;

	if (checkout_take_back(repo, landing->from, landing->to, &error))
		return;
	text_take(&cause->message,
		  g_strdup_printf("%s. Part of the change may be left in the checkout, since it "
				  "could not be taken back: %s",
				  cause->message, error->message));
}

/* Carries out the landing that the job's record began, and closes `reserve` when it is needed. */
static bool carry_out(struct open_plan *open_plan, const struct shadow_repo *repo, const char *id,
		      const struct landing_plan *plan, int *reserve, GError **err)
{
	const struct landing *landing = run_find(open_plan->run, id)->landing;
	g_autoptr(GError) error = NULL;

	if (!checkout_apply(repo, plan, &error)) {
		file_close(reserve);
		take_back(repo, landing, error);
		return landing_give_up(open_plan, id, g_steal_pointer(&error), err);
	}
	g_autofree char *done = commit(repo, landing, plan);
	g_autofree char *reason = reason_of(landing, done);

	file_close(reserve);
	return landing_end(open_plan, id, reason, err);
}

/* Without a person, work lands only on the branch that it was approved on. */
static bool check_branch(const struct shadow_repo *repo, const struct run *run,
			 const struct acceptance_order *order, const struct git_head *head,
			 GError **err)
{
	const char *approved_on = run->approval->branch;
	const char *detached_at = run->approval->detached_at;

	if (!order->by_policy)
		return true;
	/* A detached HEAD has no name, so only its history shows that it is the same one. */
	if (detached_at && !checkout_descends_from(repo->top, detached_at))
		return fail(
			err, ERR_WAITING,
			"it was approved at commit %.7s, which the checkout has left, so it waits "
			"for a person",
			detached_at);
	if (text_is(approved_on, head->branch))
		return true;
	return fail(
		err, ERR_WAITING,
		"it was approved on %s, and the checkout is now on %s, so it waits for a person",
		text_or(approved_on, "no branch"), text_or(head->branch, "no branch"));
}

static bool check_keeps_edits(const struct shadow_repo *repo, const struct acceptance_order *order,
			      const struct landing_plan *plan, GError **err)
{
	const char *path = order->by_policy ? checkout_edit_lost_to(repo, plan->changes) : NULL;

	if (!path)
		return true;
	return fail(err, ERR_WAITING,
		    "it would take away your uncommitted work in %s, so it waits for a person",
		    path);
}

static bool plan_landing(struct open_plan *open_plan, const struct shadow_repo *repo,
			 const struct acceptance_order *order, struct planned_landing *planned,
			 GError **err)
{
	struct landing_plan *plan = &planned->plan;

	git_head_read(&planned->head, repo);
	if (!check_branch(repo, open_plan->run, order, &planned->head, err))
		return false;
	plan->from = shadow_snapshot_locked(repo, err);
	if (!plan->from)
		return false;
	if (!planned_merge(planned, repo, order, "the checkout", err)) {
		if (plan->conflicts)
			checkout_blame_secret(repo, planned_conflicting_job(planned)->result->files,
					      plan, err);
		return false;
	}
	if (!checkout_fit_plan(repo, plan, err))
		return false;
	for (guint i = 0; i < planned->writers->len; i++) {
		const struct job *job = planned->writers->pdata[i];
		if (!checkout_check_held_back(repo, plan, job->base, job->tree, err))
			return false;
	}
	return check_keeps_edits(repo, order, plan, err);
}

static bool land(struct open_plan *open_plan, const struct shadow_repo *repo,
		 const struct acceptance_order *order, const struct planned_landing *planned,
		 GError **err)
{
	const struct landing_plan *plan = &planned->plan;
	const struct job *writer = planned->writers->pdata[0];
	struct landing landing = planned_describe(planned, order);
	g_auto(Uncommitted) uncommitted = { 0 };
	autofd int reserve = landing_reserve(repo->workspace, err);

	if (reserve < 0)
		return false;
	if (!prepare(&landing, repo, open_plan->run, plan, &planned->head, err))
		return false;
	/* They are looked for again, since the user may have committed some after the checks. */
	if (job_has_checks(writer) && recheck_is_done(open_plan->run, planned))
		uncommitted = checkout_find_uncommitted(repo, plan->to);
	landing.uncommitted = uncommitted;
	if (!landing_begin(open_plan, planned->jobs, &landing, err))
		return false;
	return carry_out(open_plan, repo, writer->id, plan, &reserve, err);
}

static bool refuse_branch(const char *id, const char *accepted_on, const struct git_head *head,
			  GError **err)
{
	if (text_is(accepted_on, BRANCH_DETACHED))
		return fail(
			err, ERR_CONFLICT,
			"%s was accepted on a detached HEAD, and what is checked out now does not "
			"hold its change; switch back first",
			id);
	return fail(err, ERR_CONFLICT,
		    "%s was accepted on %s, and the checkout is now on %s; switch back first", id,
		    accepted_on, text_or(head->branch, "no branch"));
}

/*
 * An acceptance is undone on the branch that it was made on. If that has been renamed, or merged
 * and deleted, or is not known, any branch that holds the change will do.
 */
static bool plan_reverse(const struct shadow_repo *repo, const struct run *run,
			 const struct job *job, const struct git_head *head,
			 struct landing_plan *plan, GError **err)
{
	const struct landing *landed = job->landed;
	const char *accepted_on = text_or(landed->branch, run->approval->branch);
	const bool changed_files = !text_is(landed->from, landed->to);
	const bool same_branch =
		text_is(accepted_on, head->branch) && !text_is(accepted_on, BRANCH_DETACHED);
	const bool moved = changed_files && accepted_on && !same_branch;

	if (moved && landed->branch && checkout_has_branch(repo, landed->branch))
		return refuse_branch(job->id, accepted_on, head, err);
	if (!checkout_plan(repo, landed->to, landed->from, plan, err))
		return false;
	if (moved && !plan->changes->count)
		return refuse_branch(job->id, accepted_on, head, err);
	return true;
}

static bool undo(struct open_plan *open_plan, const struct shadow_repo *repo, const struct job *job,
		 GError **err)
{
	const char *id = job->id;
	g_autofree char *message = landing_revert_message(job->landed);
	struct landing landing = landing_reverse(job->landed, message);
	g_auto(LandingPlan) plan = { 0 };
	g_auto(GitHead) head = { 0 };

	git_head_read(&head, repo);
	if (!plan_reverse(repo, open_plan->run, job, &head, &plan, err))
		return false;
	autofd int reserve = landing_reserve(repo->workspace, err);
	if (reserve < 0)
		return false;
	if (!prepare(&landing, repo, open_plan->run, &plan, &head, err))
		return false;
	if (job->landed->why_no_commit)
		landing.why_no_commit = "the change itself was not";
	if (!landing_begin(open_plan, NULL, &landing, err))
		return false;
	return carry_out(open_plan, repo, id, &plan, &reserve, err);
}

static bool resume(struct open_plan *open_plan, const struct shadow_repo *repo, const char *id,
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
	commit_remove_leftovers(repo);
	if (checkout_recover(repo, landing->from, landing->to, &error) &&
	    checkout_plan(repo, landing->from, landing->to, &rest, &error))
		return carry_out(open_plan, repo, id, &rest, &reserve, err);
	file_close(&reserve);
	g_prefix_error(&error,
		       "its landing was cut off, and some or all of it may be in the checkout "
		       "already; now ");
	return landing_give_up(open_plan, id, g_steal_pointer(&error), err);
}

const struct target_steps checkout_target = { plan_landing, land, undo, resume };
