#include "run/approve_plan.h"

#include "base/text.h"
#include "git/checkout.h"
#include "plan/edits.h"
#include "run/approval.h"
#include "run/preparation.h"
#include "run/project_checks.h"
#include "worker/catalog.h"

cJSON *decide_preparation(const struct workspace *workspace, const struct plan *plan)
{
	if (!approval_covers_copies(plan))
		return cJSON_CreateObject();
	return preparation_propose(workspace);
}

static bool choose_copy_setup(const struct workspace *workspace, const struct plan *plan,
			      const struct approval *approval, struct copy_setup *setup,
			      GError **err)
{
	/* Nothing is proposed for a plan without commands, so nothing new is remembered. */
	const bool was_asked = approval_covers_copies(plan) || approval->preparation;

	if (approval->by == APPROVED_BY_PERSON && was_asked)
		return preparation_approve(workspace, approval->preparation, setup, err);
	if (approval_covers_copies(plan))
		*setup = preparation_remembered(workspace);
	return true;
}

static bool passes_gate(const struct workspace *workspace, const struct run *run,
			const struct plan *plan, const struct approval *approval, GError **err)
{
	g_autoptr(WorkerCatalog) catalog = catalog_new(workspace->config);
	const struct job *planner = run_find(run, run->id);
	const char *why = ready_gate(workspace->config, plan, catalog_other_agent(catalog, plan),
				     approval->consent);

	if (approval->rev && !text_is(approval->rev, plan->rev))
		return fail(err, ERR_CONFLICT,
			    "%s has changed since it was shown; 'status %s' shows it again",
			    run->id, run->id);
	if (approval->by == APPROVED_BY_PERSON && planner && !state_has_ended(planner->state) &&
	    planner->heard)
		return fail(err, ERR_CONFLICT,
			    "%s is being revised; wait for the planner, or stop it", run->id);
	if (!catalog_check(catalog, plan, err))
		return false;
	if (approval->by != APPROVED_BY_POLICY)
		return true;

	/* A person who has approved it knows that it writes, and needs to hear what is new. */
	const bool person_has_decided = run->plan && (run->discarded || !run->approval->by_policy);
	if (person_has_decided && (!why || run->voided))
		why = "it changed after its approval";
	if (why)
		return fail(
			err, ERR_WAITING,
			"%s waits for a person, since %s: 'dshboard approve %s', or i on the board",
			run->id, why, run->id);
	return true;
}

/* A model's next round goes on from the edited files, but a command in its place would not. */
static bool becomes_command_mid_round(const struct job *job, const struct plan *plan)
{
	if (job->spec->run || job->state == STATE_REVIEW || job->rechecks)
		return false;
	return job_is_in_plan(job, plan) && plan_find(plan, job->id)->run;
}

/* An approval forgets the work of the tasks that have left the plan, and cannot be undone. */
static bool check_plan_keeps_edits(const struct run *run, const struct plan *plan, GError **err)
{
	for (guint i = 0; i < run->tasks; i++) {
		const struct job *job = run_job(run, i);
		if (!job_is_in_plan(job, plan) && edits_holder(run, job))
			return fail(err, ERR_CONFLICT,
				    "%s has left %s, and an approval would lose the edits to its "
				    "result; undo its removal, or discard them with 'stop %s'",
				    job->id, run->id, job->id);
		if (job_holds_edits(job) && becomes_command_mid_round(job, plan))
			return fail(err, ERR_CONFLICT,
				    "%s would run as a command, and lose the edits to its result; "
				    "undo that change, or discard them with 'stop %s'",
				    job->id, job->id);
	}
	return true;
}

static bool record_approval(const struct plan_set *plan_set, struct open_plan *open_plan,
			    const struct plan *plan, const struct approval_terms *terms,
			    enum approver by, GError **err)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

	for (guint i = 0; i < plan->count; i++)
		if (board_find_summary(plan_set->plans->board, plan->tasks[i].id)->status ==
		    STATUS_DONE)
			g_strv_builder_add(builder, plan->tasks[i].id);

	g_auto(GStrv) done = g_strv_builder_end(builder);
	const struct record record = { RECORD_APPROVE, .approve = { .plan = plan,
								    .terms = terms,
								    .edit = by == APPROVED_EDIT,
								    .done = text_list(done) } };
	if (!journal_append(open_plan->journal, &record, FILE_DURABLE, err))
		return false;
	open_plan->run->voided = false;
	return true;
}

static bool is_in_force(const struct run *run, const struct plan *plan,
			const struct approval *approval)
{
	if (plan != run->plan || run->discarded || approval->preparation)
		return false;
	return !approval->rev || text_is(approval->rev, plan->rev);
}

/* A person may approve a plan again only to change the project's checks for it. */
static bool changes_checks(const struct workspace *workspace, const struct run *run,
			   const struct approval *approval)
{
	if (approval->project_checks)
		return true;
	if (approval->by != APPROVED_BY_PERSON)
		return false;

	g_auto(GStrv) agreed = project_checks_agreed(workspace);
	return !run_has_project_checks(run, text_list(agreed));
}

bool decide_approve(struct plan_set *plan_set, struct open_plan *open_plan,
		    const struct approval *approval, GError **err)
{
	const struct run *run = open_plan->run;
	const struct plan *plan = open_plan_current(plan_set, open_plan, err);

	if (!plan)
		return false;
	/* An approval would record the running tasks again under their new ids, to run twice. */
	if (open_plan->pending_move)
		return pending_move_refuse(open_plan->pending_move, err);
	if (is_in_force(run, plan, approval) && !changes_checks(plan_set->workspace, run, approval))
		return true;
	if (!passes_gate(plan_set->workspace, run, plan, approval, err) ||
	    !check_plan_keeps_edits(run, plan, err))
		return false;
	if (approval->by == APPROVED_EDIT)
		return record_approval(plan_set, open_plan, plan, run->approval, approval->by, err);

	g_auto(CopySetup) setup = { 0 };
	if (!choose_copy_setup(plan_set->workspace, plan, approval, &setup, err))
		return false;

	if (approval->project_checks &&
	    !project_checks_remember(plan_set->workspace, approval->project_checks, err))
		return false;

	g_auto(GStrv) checks = project_checks_agreed(plan_set->workspace);
	g_autofree char *branch = NULL;
	if (approval_covers_copies(plan))
		branch = checkout_branch(plan_set->workspace->root);
	g_autofree char *detached_at = NULL;
	if (text_is(branch, BRANCH_DETACHED))
		detached_at = checkout_commit_id(plan_set->workspace->root);
	const struct approval_terms terms = { .by_policy = approval->by == APPROVED_BY_POLICY,
					      .stacks = true,
					      .branch = branch,
					      .detached_at = detached_at,
					      .copy_setup = setup,
					      .project_checks = *checks ? checks : NULL };
	return record_approval(plan_set, open_plan, plan, &terms, approval->by, err);
}
