#include "review/checkout_target.h"

#include "base/mask.h"
#include "base/text.h"
#include "config/secrets.h"
#include "review/edit_result.h"
#include "review/landing.h"
#include "review/verify.h"

#define MAX_REVERIFY 3

/* A person has decided on what they were shown, so they must first see a concern that is new. */
static bool refuse_new_concern(const struct job *job, const struct checks *checks, GError **err)
{
	if (checks_failed(checks))
		return true;
	for (guint i = 0; i < checks->concern_count; i++)
		if (!checks_have_concern(job->result->checks, checks->concerns[i].cause))
			return fail(err, ERR_CONFLICT,
				    "it was checked again and needs a person's look, because %s",
				    checks->concerns[i].text);
	return true;
}

/* Runs the job's checks on what would land, and records them in its result. */
static bool verify_again(struct open_plan *open_plan, const struct job *job,
			 const struct landing_plan *plan, const struct event *cancel, GError **err)
{
	const struct workspace *workspace = open_plan->journal->workspace;
	g_auto(GStrv) secrets = secrets_known(workspace->config);
	g_autofree char *path = journal_log_path(workspace, open_plan->run->name, job->id);
	g_autoptr(JobLog) log = log_open(path, text_list(secrets), err);

	if (!log)
		return false;
	g_autoptr(CopyPool) pool = copy_pool_open(workspace, NULL, err);
	if (!pool)
		return false;
	log_print(log, LOG_NOTICE, "its files or checks changed, so it is verified again");

	const struct verify_order order = { .pool = pool,
					    .job = job,
					    .copy_setup = &open_plan->run->approval->copy_setup,
					    .log = log,
					    .cancel = cancel,
					    .secrets = text_list(secrets) };
	const struct checked_change change = { plan->from, plan->to, plan->changes };
	g_autoptr(Verifier) verifier = verifier_new(&order);
	g_auto(Uncommitted) uncommitted = checkout_find_uncommitted(pool->repo, plan->to);
	g_autoptr(Checks) checks = verifier_check(verifier, &change, err);
	if (!checks || !verifier_compare_tests(verifier, &change, checks, err))
		return false;

	struct result amended = result_borrow(job);
	amended.checks = checks;
	amended.verified = plan->to;
	amended.uncommitted = uncommitted;
	const struct record record = { RECORD_AMEND, job->id, .amended = &amended };
	if (!result_edit_append(open_plan, job, &record, err))
		return false;
	return refuse_new_concern(job, checks, err);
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

static bool is_verified(const struct job *job, const char *tree)
{
	return result_checks(job) && text_is(tree, job->result->verified);
}

/* Records the landing, and carries it out. The shadow repository is locked. */
static bool land_planned(struct open_plan *open_plan, const struct shadow_repo *repo,
			 const struct acceptance_order *order, const struct job *job,
			 const struct landing_plan *plan, const struct git_head *head, GError **err)
{
	struct landing landing = { .target = order->target,
				   .message = order->message,
				   .by_policy = order->by_policy };
	g_auto(Uncommitted) uncommitted = { 0 };
	autofd int reserve = landing_reserve(repo->workspace, err);

	if (reserve < 0)
		return false;
	if (!landing_prepare(&landing, repo, open_plan->run, job->id, plan, head, err))
		return false;
	/* They are looked for again, since the user may have committed some after the checks. */
	if (is_verified(job, plan->to))
		uncommitted = checkout_find_uncommitted(repo, plan->to);
	landing.uncommitted = uncommitted;

	const struct record record = { RECORD_LANDING, job->id, .landing = &landing };
	if (!result_edit_append(open_plan, job, &record, err))
		return false;
	return landing_finish(open_plan, repo, job->id, plan, &reserve, err);
}

enum landing_try {
	LANDED,
	REFUSED,
	UNVERIFIED, /* `plan->to` is what would land, and the checks have not run on it */
};

static enum landing_try try_landing(struct open_plan *open_plan, const struct shadow_repo *repo,
				    const struct acceptance_order *order, struct landing_plan *plan,
				    GError **err)
{
	autofd int lock = shadow_lock(repo, err);
	g_auto(GitHead) head = { 0 };

	if (lock < 0)
		return REFUSED;
	journal_read(open_plan->journal);
	const struct job *found = order_find_job(order, open_plan, err);
	if (!found)
		return REFUSED;

	/* The job is copied, because reading the journal may move it. */
	const struct job job = *found;
	if (job.landing)
		return landing_resume(open_plan, repo, job.id, err) ? LANDED : REFUSED;
	git_head_read(&head, repo);
	if (!check_branch(repo, open_plan->run, order, &head, err))
		return REFUSED;
	if (!result_edit_close(open_plan, repo, &job, err))
		return REFUSED;
	if (!checkout_plan(repo, job.base, job.tree, plan, err))
		return REFUSED;
	if (!check_keeps_edits(repo, order, plan, err))
		return REFUSED;
	if (job_has_checks(&job) && !order->force && !is_verified(&job, plan->to))
		return UNVERIFIED;
	if (!order_check_verified(order, &job, err))
		return REFUSED;
	if (!land_planned(open_plan, repo, order, &job, plan, &head, err))
		return REFUSED;
	return LANDED;
}

/* Checks may take long, so they run without the lock, and the checkout may change meanwhile. */
bool checkout_target_land(struct open_plan *open_plan, const struct acceptance_order *order,
			  bool *conflicts, GError **err)
{
	g_autoptr(ShadowRepo) repo = shadow_open(open_plan->journal->workspace, err);

	if (!repo)
		return false;
	for (int tries = 0; tries <= MAX_REVERIFY; tries++) {
		g_auto(LandingPlan) plan = { 0 };
		const enum landing_try outcome = try_landing(open_plan, repo, order, &plan, err);
		*conflicts = plan.conflicts;
		if (outcome != UNVERIFIED)
			return outcome == LANDED;
		const struct job job = *run_find(open_plan->run, order->job);
		if (order->by_policy && spec_has_network(job.spec))
			return fail(
				err, ERR_WAITING,
				"the checkout has changed since its checks ran, and they have the "
				"network, so it waits for a person");
		if (!verify_again(open_plan, &job, &plan, order->cancel, err))
			return false;
	}
	return fail(err, ERR_CONFLICT, "the checkout keeps changing while it is verified");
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

/* The shadow repository is locked. */
static bool land_reverse(struct open_plan *open_plan, const struct shadow_repo *repo,
			 const struct job *job, GError **err)
{
	const char *id = job->id, *original = text_or(job->landed->message, "");
	g_autofree char *message =
		g_strdup_printf("Revert \"%.*s\"", (int)strcspn(original, "\n"), original);
	struct landing landing = { .target = job->landed->target,
				   .message = message,
				   .undo = true };
	g_auto(LandingPlan) plan = { 0 };
	g_auto(GitHead) head = { 0 };

	git_head_read(&head, repo);
	if (!plan_reverse(repo, open_plan->run, job, &head, &plan, err))
		return false;
	autofd int reserve = landing_reserve(repo->workspace, err);
	if (reserve < 0)
		return false;
	if (!landing_prepare(&landing, repo, open_plan->run, id, &plan, &head, err))
		return false;
	if (job->landed->why_no_commit)
		landing.why_no_commit = "the change itself was not";

	const struct record record = { RECORD_LANDING, id, .landing = &landing };
	if (!journal_append(open_plan->journal, &record, FILE_DURABLE, err))
		return false;
	return landing_finish(open_plan, repo, id, &plan, &reserve, err);
}

bool checkout_target_undo(struct open_plan *open_plan, const char *id, GError **err)
{
	const struct job seen = *run_find(open_plan->run, id);
	g_autoptr(ShadowRepo) repo = shadow_open(open_plan->journal->workspace, err);

	if (!repo)
		return false;
	autofd int lock = shadow_lock(repo, err);
	if (lock < 0)
		return false;
	journal_read(open_plan->journal);

	const struct job *job = run_find(open_plan->run, id);
	/* The reverse had been begun, and another process has finished it while we waited. */
	if (job->landed != seen.landed && seen.landing)
		return true;
	if (job->landed != seen.landed)
		return fail(err, ERR_CONFLICT, "%s has changed meanwhile", id);
	if (job->landing)
		return landing_resume(open_plan, repo, id, err);
	return land_reverse(open_plan, repo, job, err);
}

bool checkout_target_resume(struct open_plan *open_plan, const char *id)
{
	g_autoptr(ShadowRepo) repo = shadow_open(open_plan->journal->workspace, NULL);

	if (!repo)
		return false;
	autofd int lock = shadow_lock(repo, NULL);
	if (lock < 0)
		return false;
	journal_read(open_plan->journal);

	const struct job *job = run_find(open_plan->run, id);
	if (!job || !job->landing)
		return false;
	return landing_resume(open_plan, repo, id, NULL);
}
