#include "review/accept.h"

#include "base/mask.h"
#include "base/text.h"
#include "forge/binding.h"
#include "plan/edits.h"
#include "plan/pull/job_pull.h"
#include "plan/stack/stack.h"
#include "review/edit_result.h"
#include "review/landing.h"
#include "review/target/branch_target.h"
#include "review/target/checkout_target.h"
#include "review/target/choice.h"
#include "review/target/commit_hook.h"
#include "review/target/messages.h"
#include "review/target/recheck.h"
#include "run/decisions.h"
#include "run/project_checks.h"
#include "run/steps/accept_step.h"

#define MAX_REVERIFY 3
#define MAX_SUMMARY 1000 /* bytes of a report's summary in a commit's message */

static const struct target_steps *const targets[] = {
	[LANDING_IN_CHECKOUT] = &checkout_target,
	[LANDING_ON_BRANCH] = &branch_target,
};

/* A command's summary is only its exit status, and an unreadable one is a whole answer. */
static bool has_useful_summary(const struct job *job)
{
	const struct report *report = job_report(job);

	if (job->spec->run || !report)
		return false;
	return report->status != REPORT_UNREADABLE && !text_empty(report->summary);
}

/* How many of the job's earlier rounds are commits of its open pull request. */
static int rounds_in_request(const struct job *job)
{
	const struct pull *pull = job_pull(job);
	int count = 0;

	if (!pull || pull->state != PULL_OPEN)
		return 0;
	for (const struct result_list *entry = job->accepted_results; entry; entry = entry->earlier)
		if (entry->result != job->result && entry->landing &&
		    text_is(entry->landing->branch, pull->branch))
			count++;
	return count;
}

void accept_mark_follow_up(GString *subject, const struct job *job)
{
	const int earlier = rounds_in_request(job);

	if (earlier)
		g_string_append_printf(subject, " (follow-up %d)", earlier);
}

char *accept_message(const struct board *board, const struct job *job)
{
	const struct task *card = board_find(board, job->spec->id);
	g_auto(Binding) binding = { 0 };
	g_autoptr(GString) message = g_string_new(job->spec->title);

	accept_mark_follow_up(message, job);
	if (has_useful_summary(job)) {
		g_autofree char *redacted = placeholders_redacted(job_report(job)->summary);
		g_autofree char *summary = text_cut(redacted, MAX_SUMMARY);
		g_string_append_printf(message, "\n\n%s", summary);
	}
	if (card && binding_read(&binding, card))
		g_string_append_printf(message, "\n\nCloses #%" G_GINT64_FORMAT, binding.number);
	return text_clean(message->str, TEXT_BLOCK);
}

/* Whoever added a check expects it to count, but no command runs before it is approved. */
static bool has_unapproved_checks(struct plan_set *plan_set, struct open_plan *open_plan,
				  const struct job *job)
{
	const struct plan *current = open_plan_current(plan_set, open_plan, NULL);
	g_auto(GStrv) configured = project_checks_configured(plan_set->workspace->config);
	const bool project_has_checks = job->spec->writes && configured && *configured;

	if (project_has_checks && !run_has_project_checks(open_plan->run, text_list(configured)))
		return true;
	if (!current)
		return false;

	const struct task_spec *spec = plan_find(current, job->id);
	return spec && spec->verify && !cJSON_Compare(spec->verify, job->spec->verify, true);
}

/* Readers change no files, so nothing lands. */
static bool accept_readers(struct open_plan *open_plan, const struct acceptance_order *order,
			   const GPtrArray *jobs, GError **err)
{
	for (guint i = 0; i < jobs->len; i++)
		if (!order_check_verified(order, jobs->pdata[i], err))
			return false;
	for (guint i = 0; i < jobs->len; i++) {
		const struct job *job = jobs->pdata[i];
		const struct record record = { RECORD_PASS, job->id, .reason = "accepted" };
		if (!result_edit_append(open_plan, job, &record, err))
			return false;
	}
	return true;
}

/* A job among these whose landing was cut off, or NULL. */
static const struct job *find_cut_off(const GPtrArray *jobs)
{
	for (guint i = 0; i < jobs->len; i++) {
		const struct job *job = jobs->pdata[i];
		if (job->landing)
			return job;
	}
	return NULL;
}

/* A landing that was cut off ends where it was begun, whatever target the order has. */
static bool resume_for(struct open_plan *open_plan, const struct shadow_repo *repo,
		       const GPtrArray *jobs, const struct job *cut_off, GError **err)
{
	for (guint i = 0; i < jobs->len; i++) {
		const struct job *job = jobs->pdata[i];
		if (job->landing != cut_off->landing)
			return fail(err, ERR_CONFLICT,
				    "the landing of %s was cut off; 'accept %s' finishes it",
				    cut_off->id, cut_off->id);
	}
	return targets[cut_off->landing->target.kind]->resume(open_plan, repo, cut_off->id, err);
}

static void add_advice(const struct acceptance_order *order, GError **err)
{
	if (order->advice && err && *err)
		text_take(&(*err)->message,
			  g_strdup_printf("%s. %s", (*err)->message, order->advice));
}

enum landing_try {
	LANDED,
	REFUSED,
	UNJUDGED,   /* it could land, but the hook has not seen its messages */
	UNVERIFIED, /* `planned` is what would land, and the checks have not run on it */
};

static enum landing_try try_landing(struct open_plan *open_plan, const struct shadow_repo *repo,
				    const struct acceptance_order *order, bool awaits_hook,
				    struct planned_landing *planned, GError **err)
{
	const struct target_steps *target = targets[order->target.kind];
	autofd int lock = shadow_lock(repo, err);

	if (lock < 0)
		return REFUSED;
	journal_read(open_plan->journal);
	if (!planned_init(planned, order, open_plan, err))
		return REFUSED;

	const struct job *cut_off = find_cut_off(planned->jobs);
	if (cut_off)
		return resume_for(open_plan, repo, planned->jobs, cut_off, err) ? LANDED : REFUSED;
	for (guint i = 0; i < planned->writers->len; i++)
		if (!result_edit_close(open_plan, repo, planned->writers->pdata[i], err))
			return REFUSED;
	if (!target->plan(open_plan, repo, order, planned, err) ||
	    !target_check_dependencies(repo, open_plan->run, order, planned, err))
		return REFUSED;
	if (awaits_hook && planned->plan.changes->count)
		return UNJUDGED;
	if (!order->force && !recheck_is_done(open_plan->run, planned))
		return UNVERIFIED;
	if (!recheck_allows(open_plan->run, order, planned, err)) {
		planned_blame_uncommitted(planned, repo, order, err);
		add_advice(order, err);
		return REFUSED;
	}
	return target->land(open_plan, repo, order, planned, err) ? LANDED : REFUSED;
}

static void advise_on_conflict(const struct run *run, const struct shadow_repo *repo,
			       const struct acceptance_order *order,
			       const struct planned_landing *planned, GError **err)
{
	g_autoptr(GError) conflict = g_steal_pointer(err);
	const struct job *job = planned_conflicting_job(planned);
	g_autofree char *resolve = g_strdup_printf("'resolve' %s", job_resolve_effect(job));
	const char *advice =
		job_is_merged_by_hand(job) ? resolve : "rejecting it lets the worker merge";
	g_autofree char *after_pull = g_strconcat("once you have pulled, ", advice, NULL);
	const bool is_for_worker = target_conflict_is_for_worker(repo, run, order, planned);

	if (is_for_worker && order->target.kind == LANDING_IN_CHECKOUT)
		advice = resolve;
	else if (!is_for_worker && order->target.for_pull)
		advice = after_pull;
	else if (!is_for_worker)
		advice = "its worker starts from other files, so accept it to a new branch, and "
			 "merge that with git";
	error_set(err, error_code(conflict), "%s. Nothing was changed; %s", conflict->message,
		  advice);
	add_advice(order, err);
}

/*
 * The hook and the checks may take long, so they run without the lock, and the target may change
 * meanwhile.
 */
static bool land(struct open_plan *open_plan, struct worded_order *worded, GError **err)
{
	const struct acceptance_order *order = &worded->order;
	g_autoptr(ShadowRepo) repo = shadow_open(open_plan->journal->workspace, err);

	if (!repo)
		return false;
	g_autofree char *hook = order->skip_hook ? NULL : commit_hook_find(repo);
	for (int rechecks = 0; rechecks <= MAX_REVERIFY;) {
		g_auto(PlannedLanding) planned = { 0 };
		const enum landing_try outcome =
			try_landing(open_plan, repo, order, hook != NULL, &planned, err);
		switch (outcome) {
		case LANDED:
			return true;
		case REFUSED:
			if (planned.plan.conflicts)
				advise_on_conflict(open_plan->run, repo, order, &planned, err);
			return false;
		case UNJUDGED:
			if (!worded_order_judge(worded, repo, hook, err))
				return false;
			g_clear_pointer(&hook, g_free);
			break;
		case UNVERIFIED:
			if (!recheck_run(open_plan, order, &planned, err))
				return false;
			rechecks++;
			break;
		}
	}
	return fail(err, ERR_CONFLICT, "the %s keeps changing while it is verified",
		    order->target.branch ? "branch" : "checkout");
}

static bool accept_files(const struct plan_set *plan_set, struct open_plan *open_plan,
			 const struct acceptance_order *order, const GPtrArray *jobs, GError **err)
{
	const char *subject = order->count > 1 ? open_plan->run->id : order->results[0].job;
	g_auto(WordedOrder) worded = worded_order_copy(order);
	g_autoptr(GError) error = NULL;

	for (guint i = 0; i < jobs->len; i++) {
		const struct job *job = jobs->pdata[i];
		if (!job->tree)
			worded_order_set(&worded, i, NULL);
		else if (text_empty(order->results[i].message))
			worded_order_set(&worded, i, accept_message(plan_set->plans->board, job));
	}
	if (land(open_plan, &worded, &error))
		return true;
	if (accept_has_landed(error)) {
		g_propagate_error(err, g_steal_pointer(&error));
		return false;
	}
	return fail(err, error_code(error), "cannot accept %s: %s", subject, error->message);
}

/* Whatever is on the branch of a pull request is pushed sooner or later. */
static bool check_person_accepts_pull(const struct open_plan *open_plan,
				      const struct acceptance_order *order, GError **err)
{
	const char *branch = order->target.branch;

	if (!order->by_policy || !branch)
		return true;
	if (open_plan->journal->workspace->config->land == LAND_PULL ||
	    run_find_pull(open_plan->run, branch))
		return fail(err, ERR_WAITING, "it is for a pull request, so it waits for a person");
	return true;
}

static bool check_cards_are_there(const struct run *run, const struct acceptance_order *order,
				  GError **err)
{
	for (guint i = 0; i < order->count; i++) {
		const struct job *job = run_find(run, order->results[i].job);
		if (job && !gate_allows_cards(run, job, err))
			return false;
	}
	return true;
}

bool accept_result(struct plan_set *plan_set, struct open_plan *open_plan,
		   const struct acceptance_order *order, GError **err)
{
	if (!check_cards_are_there(open_plan->run, order, err))
		return false;

	g_autoptr(GPtrArray) jobs = order_find_jobs(order, open_plan, err);
	bool has_files = false;
	if (!jobs)
		return false;
	for (guint i = 0; i < jobs->len; i++) {
		const struct job *job = jobs->pdata[i];
		if (!gate_allows_changes(job, err))
			return false;
		if (!order->force && has_unapproved_checks(plan_set, open_plan, job))
			return fail(err, ERR_WAITING,
				    "the verify commands of %s have changed; 'dshboard approve %s' "
				    "lets "
				    "them run",
				    job->id, open_plan->run->id);
		if (job->tree || job->landing)
			has_files = true;
	}
	if (!has_files)
		return accept_readers(open_plan, order, jobs, err);
	return check_person_accepts_pull(open_plan, order, err) &&
	       accept_files(plan_set, open_plan, order, jobs, err);
}

bool accept_has_landed(const GError *error)
{
	return g_error_matches(error, landing_domain(), LANDING_UNRECORDED);
}

/* Results that landed together are undone together, so none of them may have gone on since. */
static bool check_still_landed(const struct run *run, const struct landing *landed, GError **err)
{
	for (guint i = 0; i < landed->part_count; i++) {
		const struct job *job = run_find(run, landed->parts[i].job);
		if (!job || job->landed != landed || job->state != STATE_PASSED)
			return fail(err, ERR_CONFLICT, "%s has changed meanwhile",
				    landed->parts[i].job);
	}
	return true;
}

static bool undo_landing(struct open_plan *open_plan, const char *id, GError **err)
{
	const struct job seen = *run_find(open_plan->run, id);
	const struct target_steps *target = targets[seen.landed->target.kind];
	g_autoptr(ShadowRepo) repo = shadow_open(open_plan->journal->workspace, err);

	if (!repo)
		return false;
	autofd int lock = shadow_lock(repo, err);
	if (lock < 0)
		return false;
	journal_read(open_plan->journal);

	const struct job job = *run_find(open_plan->run, id);
	/* The reverse had been begun, and another process has finished it while we waited. */
	if (job.landed != seen.landed && seen.landing)
		return true;
	if (!check_still_landed(open_plan->run, seen.landed, err))
		return false;
	if (job.landing)
		return target->resume(open_plan, repo, id, err);
	return target->undo(open_plan, repo, &job, err);
}

/* A push cannot be taken back without forcing, and its CI has run. */
static bool check_not_pushed(const struct run *run, const struct job *job, GError **err)
{
	const struct landing *landed = job->landed;

	if (!landed || !landed->target.for_pull)
		return true;

	const struct pull *pull = run_find_pull(run, landed->branch);
	if (!pull || text_is(landed->from, landed->to))
		return true;
	if (pull_has_shared(pull, landed->commit))
		return fail(err, ERR_CONFLICT,
			    "it was pushed to origin's %s, which undo cannot take back; close its "
			    "pull request, or have it changed with 'say %s'",
			    landed->branch, job->id);
	if (pull->pushing)
		return fail(err, ERR_CONFLICT, "it may have been pushed; 'accept %s' finds out",
			    job->id);
	return true;
}

bool accept_undo(struct open_plan *open_plan, const char *id, GError **err)
{
	const struct job *job = decide_find(open_plan, id, err);

	if (!job)
		return false;
	if (job->state != STATE_PASSED)
		return fail(err, ERR_CONFLICT, "%s is %s now", id, state_names[job->state]);
	if (!check_not_pushed(open_plan->run, job, err))
		return false;
	if (job->landed)
		return undo_landing(open_plan, id, err);

	const struct record record = { RECORD_UNPASS, id, .reason = "its acceptance was undone" };
	return journal_append(open_plan->journal, &record, FILE_DURABLE, err);
}

/* An acceptance that was cut off and is now complete. */
struct recovered {
	struct open_plan *open_plan;
	const char *id;
	const char *by;
};

/* False if finishing the job's landing fails, or another process has finished it. */
static bool resume(struct open_plan *open_plan, const char *id)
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
	return targets[job->landing->target.kind]->resume(open_plan, repo, id, NULL);
}

static void recover_plan(struct open_plan *open_plan, GArray *accepted)
{
	for (guint place = 0; place < open_plan->run->tasks; place++) {
		const struct job *job = run_job(open_plan->run, place);
		const struct landing *landing = job->landing;
		if (!landing)
			continue;
		const struct recovered recovered = { open_plan, job->id,
						     landing->by_policy ? BY_CHECKS : BY_USER };
		if (!resume(open_plan, recovered.id))
			continue;
		/* A resumed undo adds no step to the history. */
		if (run_find(open_plan->run, recovered.id)->state != STATE_PASSED)
			continue;
		open_plan->pin_count++;
		g_array_append_val(accepted, recovered);
	}
}

void accept_recover(struct plan_set *plan_set)
{
	g_autoptr(GArray) accepted = g_array_new(FALSE, FALSE, sizeof(struct recovered));

	for (guint i = 0; i < plan_set->open_plans->len; i++)
		recover_plan(plan_set_at(plan_set, i), accepted);
	/* Noting a step changes the set of open plans, so it waits until that loop is done. */
	for (guint i = 0; i < accepted->len; i++) {
		const struct recovered *recovered = &g_array_index(accepted, struct recovered, i);
		accept_step_write(plan_set, recovered->open_plan, recovered->id, recovered->by,
				  NULL);
		recovered->open_plan->pin_count--;
	}
}
