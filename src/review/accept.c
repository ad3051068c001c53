#include "review/accept.h"

#include "base/mask.h"
#include "base/text.h"
#include "config/secrets.h"
#include "forge/binding.h"
#include "plan/report.h"
#include "plan/result.h"
#include "review/edit_result.h"
#include "review/landing.h"
#include "review/undo.h"
#include "review/verify.h"
#include "run/decisions.h"

#define MAX_REVERIFY 3

char *accept_message(const struct board *board, const struct job *job)
{
	const struct task *card = board_find(board, job->id);
	const cJSON *report = json_get(job->result, "report");
	g_auto(Binding) binding = { 0 };
	GString *message = g_string_new(job->spec->title);

	if (!job->spec->run && !text_is(json_string(report, "status"), "unreadable") &&
	    !text_empty(json_string(report, "summary"))) {
		g_autofree char *summary = text_cut(json_string(report, "summary"), 1000);
		g_string_append_printf(message, "\n\n%s", summary);
	}
	if (card && binding_read(&binding, card))
		g_string_append_printf(message, "\n\nCloses #%" G_GINT64_FORMAT, binding.number);

	g_autofree char *raw = g_string_free(message, FALSE);
	return text_clean(raw, TEXT_BLOCK);
}

/* The job, if it still waits in review with the result that the order is for. */
static const struct job *find_ordered(const struct open_plan *open_plan,
				      const struct acceptance_order *order, GError **err)
{
	const struct job *job = result_edit_find(open_plan, order->job, err);

	if (!job)
		return NULL;
	g_autofree char *rev = result_rev(open_plan->run, job, job->results);
	const bool other_rev = order->rev && !text_is(order->rev, rev);
	const bool other_tree = order->tree && !text_is(order->tree, job->tree);
	if (other_rev || other_tree)
		return fail_null(
			err, ERR_CONFLICT,
			"the result of %s has changed since it was shown; look at it again "
			"with 'dshboard %s %s'",
			job->id, job->tree ? "diff" : "result", job->id);
	return job;
}

static bool verify_again(struct open_plan *open_plan, const struct job *job, const char *tree,
			 const struct event *cancel, GError **err)
{
	const struct workspace *w = open_plan->journal->workspace;
	g_auto(GStrv) secrets = secrets_known(w->config);
	g_autofree char *path = journal_log_path(w, open_plan->run->name, job->id);
	g_autoptr(JobLog) log = log_open(path, text_list(secrets), err);
	g_autoptr(CopyPool) pool = log ? copy_pool_open(w, NULL, err) : NULL;

	if (!pool)
		return false;
	log_print(log, LOG_NOTICE, "its files or checks changed, so it is verified again");
	g_autoptr(Copy) copy = copy_new(pool, &(struct copy_order){ COPY_TO_CHECK, tree, NULL,
								    open_plan->run->approval, log,
								    cancel, job->spec->network });
	g_autoptr(cJSON) record = result_edit_record(job);
	checkout_note_uncommitted(pool->repo, tree, record);
	cJSON *checks = verify_run(job->spec, copy, text_list(secrets), err);
	if (!checks)
		return false;
	json_set(record, "checks", checks);
	json_set_string(record, "verified", tree);
	return result_edit_append(open_plan, job, g_steal_pointer(&record), err);
}

static bool check_verified(const struct job *job, const struct acceptance_order *order,
			   GError **err)
{
	const cJSON *failed = checks_failed(result_checks(job));

	if (job->spec->verify && !result_checks(job) && !order->force)
		return fail(err, ERR_FAILED,
			    "the verify commands of %s have not run; dispatch it again, or accept "
			    "it with --force",
			    job->id);
	return !failed || order->force ||
	       fail(err, ERR_FAILED,
		    "verify failed on what would land (%s: %s); reject it, or accept it with "
		    "--force",
		    json_string(failed, "command"), json_string(failed, "outcome"));
}

/* Without a person, work lands only on the branch that it was approved on. */
static bool check_branch(const struct run *run, const struct acceptance_order *order,
			 const struct git_head *head, GError **err)
{
	const char *approved_on = json_string(run->approval, "branch");

	if (!order->by_policy || text_is(approved_on, head->branch))
		return true;
	return fail(
		err, ERR_WAITING,
		"it was approved on %s, and the checkout is now on %s, so it waits for a person",
		text_or(approved_on, "no branch"), text_or(head->branch, "no branch"));
}

static bool is_verified(const struct job *job, const char *tree)
{
	return result_checks(job) && text_is(tree, json_string(job->result, "verified"));
}

static cJSON *acceptance_record(const struct plan_set *plan_set, const struct open_plan *open_plan,
				const struct shadow_repo *repo,
				const struct acceptance_order *order,
				const struct landing_plan *plan, const struct git_head *head,
				GError **err)
{
	const struct job *job = run_find(open_plan->run, order->job);
	g_autofree char *usual = accept_message(plan_set->plans->board, job);
	cJSON *record = landing_record(repo, open_plan->run, job->id, plan, head,
				       text_or(order->message, usual), err);

	if (record && order->by_policy)
		json_set_bool(record, "byPolicy", true);
	/* They are looked for again, since the user may have committed some after the checks. */
	if (record && is_verified(job, plan->to))
		checkout_note_uncommitted(repo, plan->to, record);
	return record;
}

enum progress {
	LANDED,
	REFUSED,
	UNVERIFIED, /* `plan->to` is what would land */
};

static enum progress try_landing(struct plan_set *plan_set, struct open_plan *open_plan,
				 const struct shadow_repo *repo,
				 const struct acceptance_order *order, struct landing_plan *plan,
				 GError **err)
{
	autofd int lock = shadow_lock(repo, err);
	g_auto(GitHead) head = { 0 };

	journal_read(open_plan->journal);
	const struct job *found = lock >= 0 ? find_ordered(open_plan, order, err) : NULL;
	if (!found)
		return REFUSED;
	const struct job job = *found;
	if (job.landing)
		return landing_resume(open_plan, repo, job.id, err) ? LANDED : REFUSED;
	git_head_read(&head, repo);
	if (!check_branch(open_plan->run, order, &head, err) ||
	    !result_edit_close(open_plan, repo, &job, err) ||
	    !checkout_plan(repo, job.base, job.tree, plan, err))
		return REFUSED;
	if (job.spec->verify && !order->force && !is_verified(&job, plan->to))
		return UNVERIFIED;
	if (!check_verified(&job, order, err))
		return REFUSED;

	autofd int reserve = landing_reserve(plan_set->workspace, err);
	if (reserve < 0)
		return REFUSED;
	cJSON *record = acceptance_record(plan_set, open_plan, repo, order, plan, &head, err);
	if (!record || !result_edit_append(open_plan, &job, record, err))
		return REFUSED;
	return landing_finish(open_plan, repo, job.id, plan, &reserve, err) ? LANDED : REFUSED;
}

/* `conflicts` is set if the cause of a failure is that the merge does. */
static bool land(struct plan_set *plan_set, struct open_plan *open_plan,
		 const struct acceptance_order *order, bool *conflicts, GError **err)
{
	g_autoptr(ShadowRepo) repo = shadow_open(plan_set->workspace, err);

	for (int round = 0; repo && round <= MAX_REVERIFY; round++) {
		g_auto(LandingPlan) plan = { 0 };
		const enum progress progress =
			try_landing(plan_set, open_plan, repo, order, &plan, err);
		*conflicts = plan.conflicts;
		if (progress != UNVERIFIED)
			return progress == LANDED;
		const struct job job = *run_find(open_plan->run, order->job);
		if (order->by_policy && spec_has_network(job.spec))
			return fail(
				err, ERR_WAITING,
				"the checkout has changed since its checks ran, and they have the "
				"network, so it waits for a person");
		if (!verify_again(open_plan, &job, plan.to, order->cancel, err))
			return false;
	}
	return repo && fail(err, ERR_CONFLICT, "the checkout keeps changing while it is verified");
}

/* Whoever added a check expects it to count, but no command runs before it is approved. */
static bool has_unapproved_checks(struct plan_set *plan_set, struct open_plan *open_plan,
				  const struct job *job)
{
	const struct plan *current = open_plan_current(plan_set, open_plan, NULL);
	const struct task_spec *spec = current ? plan_find(current, job->id) : NULL;

	return spec && spec->verify && !cJSON_Compare(spec->verify, job->spec->verify, true);
}

bool accept_result(struct plan_set *plan_set, struct open_plan *open_plan,
		   const struct acceptance_order *order, GError **err)
{
	const struct job *found = find_ordered(open_plan, order, err);
	g_autoptr(GError) error = NULL;

	if (!found)
		return false;
	const struct job job = *found;
	g_autofree char *outside = result_outside(&job);
	if (outside)
		return fail(err, ERR_FAILED,
			    "%s changed files outside its scopes: %s. Drop them ('dshboard drop %s "
			    "PATH'), widen its scopes and approve the plan again, or reject it",
			    job.id, outside, job.id);
	if (!order->force && has_unapproved_checks(plan_set, open_plan, &job))
		return fail(err, ERR_WAITING,
			    "the verify commands of %s have changed; 'dshboard approve %s' lets "
			    "them run",
			    job.id, open_plan->run->id);
	if (!job.tree)
		return check_verified(&job, order, err) &&
		       result_edit_append(
			       open_plan, &job,
			       json_object("e", "pass", "job", job.id, "reason", "accepted", NULL),
			       err);

	bool conflicts = false;
	if (land(plan_set, open_plan, order, &conflicts, &error))
		return true;
	if (accept_has_landed(error)) {
		g_propagate_error(err, g_steal_pointer(&error));
		return false;
	}
	return fail(err, error_code(error), "cannot accept %s: %s%s", job.id, error->message,
		    conflicts ? ". Nothing was changed; rejecting it lets the worker merge" : "");
}

bool accept_has_landed(const GError *error)
{
	return g_error_matches(error, landing_domain(), LANDING_UNRECORDED);
}

static bool refuse_branch(const char *id, const char *accepted_on, const struct git_head *head,
			  GError **err)
{
	return fail(err, ERR_CONFLICT,
		    "%s was accepted on %s, and the checkout is now on %s; switch back first", id,
		    text_is(accepted_on, BRANCH_DETACHED) ? "a detached HEAD" : accepted_on,
		    text_or(head->branch, "no branch"));
}

/*
 * An acceptance is undone on the branch that it was made on. If that has been renamed, or merged
 * and deleted, or is not known, any branch that holds the change will do.
 */
static bool plan_reverse(const struct shadow_repo *repo, const struct run *run,
			 const struct job *job, const struct git_head *head,
			 struct landing_plan *plan, GError **err)
{
	const char *from = json_string(job->landed, "from"), *to = json_string(job->landed, "to");
	const char *recorded = json_string(job->landed, "branch");
	const char *accepted_on = text_or(recorded, json_string(run->approval, "branch"));
	const bool moved = accepted_on && !text_is(accepted_on, head->branch) && !text_is(from, to);

	if (moved && recorded && checkout_has_branch(repo, recorded))
		return refuse_branch(job->id, accepted_on, head, err);
	if (!checkout_plan(repo, to, from, plan, err))
		return false;
	if (moved && !plan->changes->child)
		return refuse_branch(job->id, accepted_on, head, err);
	return true;
}

/* The shadow repository is locked. */
static bool land_reverse(struct open_plan *open_plan, const struct shadow_repo *repo,
			 const struct job *job, GError **err)
{
	const char *id = job->id, *message = json_string(job->landed, "message");
	g_autofree char *revert =
		g_strdup_printf("Revert \"%.*s\"", (int)strcspn(message, "\n"), message);
	g_auto(LandingPlan) plan = { 0 };
	g_auto(GitHead) head = { 0 };

	git_head_read(&head, repo);
	if (!plan_reverse(repo, open_plan->run, job, &head, &plan, err))
		return false;
	autofd int reserve = landing_reserve(repo->workspace, err);
	if (reserve < 0)
		return false;
	cJSON *record = landing_record(repo, open_plan->run, id, &plan, &head, revert, err);
	if (!record)
		return false;
	json_set_bool(record, "undo", true);
	if (json_has(job->landed, "noCommit"))
		json_set_string(record, "noCommit", "the change itself was not");
	return journal_append(open_plan->journal, record, FILE_DURABLE, err) &&
	       landing_finish(open_plan, repo, id, &plan, &reserve, err);
}

bool accept_undo(struct open_plan *open_plan, const char *id, GError **err)
{
	const struct job *job = decide_find(open_plan, id, err);

	if (!job || job->state != STATE_PASSED)
		return job && fail(err, ERR_CONFLICT, "%s is %s now", id, state_names[job->state]);
	if (!job->landed)
		return journal_append(open_plan->journal,
				      json_object("e", "unpass", "job", id, "reason",
						  "its acceptance was undone", NULL),
				      FILE_DURABLE, err);

	const cJSON *landed = job->landed;
	const bool begun = job->landing;
	g_autoptr(ShadowRepo) repo = shadow_open(open_plan->journal->workspace, err);
	autofd int lock = repo ? shadow_lock(repo, err) : -1;
	if (lock < 0)
		return false;
	journal_read(open_plan->journal);
	job = run_find(open_plan->run, id);
	if (job->landed != landed)
		return begun || fail(err, ERR_CONFLICT, "%s has changed meanwhile", id);
	if (job->landing)
		return landing_resume(open_plan, repo, id, err);
	return land_reverse(open_plan, repo, job, err);
}

/* True if it was an acceptance, and is now complete. */
static bool recover(struct open_plan *open_plan, const char *id)
{
	g_autoptr(ShadowRepo) repo = shadow_open(open_plan->journal->workspace, NULL);
	autofd int lock = repo ? shadow_lock(repo, NULL) : -1;

	journal_read(open_plan->journal);
	const struct job *job = run_find(open_plan->run, id);
	return lock >= 0 && job && job->landing && landing_resume(open_plan, repo, id, NULL) &&
	       run_find(open_plan->run, id)->state == STATE_PASSED;
}

struct recovered {
	struct open_plan *open_plan;
	const char *id;
	const char *by;
};

void accept_recover(struct plan_set *plan_set)
{
	g_autoptr(GArray) accepted = g_array_new(FALSE, FALSE, sizeof(struct recovered));

	for (guint i = 0; i < plan_set->open_plans->len; i++) {
		struct open_plan *open_plan = plan_set_at(plan_set, i);
		for (guint place = 0; place < open_plan->run->tasks; place++) {
			const struct job *job = run_job(open_plan->run, place);
			const bool by_policy = json_bool(job->landing, "byPolicy", false);
			const struct recovered one = { open_plan, job->id,
						       by_policy ? BY_CHECKS : BY_USER };
			if (job->landing && recover(open_plan, one.id)) {
				open_plan->users++;
				g_array_append_val(accepted, one);
			}
		}
	}
	/* Noting a step updates the plan set, so it waits until the loop over its open plans is
	 * done. */
	for (guint i = 0; i < accepted->len; i++) {
		const struct recovered *one = &g_array_index(accepted, struct recovered, i);
		undo_note_acceptance(plan_set, one->open_plan, one->id, one->by, NULL);
		one->open_plan->users--;
	}
}
