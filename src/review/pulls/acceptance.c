#include "review/pulls/acceptance.h"

#include "base/text.h"
#include "review/accept.h"
#include "review/pulls/fork.h"
#include "review/pulls/outlook.h"
#include "review/pulls/publish.h"
#include "review/start_tree.h"

void pull_acceptance_clear(struct pull_acceptance *acceptance)
{
	g_clear_pointer(&acceptance->session, pull_session_free);
	pull_target_clear(&acceptance->target);
	g_clear_pointer(&acceptance->advice, g_free);
}

static const char *subject_of(const struct pull_acceptance *acceptance)
{
	return text_or(acceptance->task, acceptance->open_plan->run->id);
}

/* Another process may have pushed while we waited for the lock, so the journal is read again. */
static bool open_session(struct pull_acceptance *acceptance, GError **err)
{
	struct journal *journal = acceptance->open_plan->journal;

	if (acceptance->session)
		return true;
	acceptance->session = pull_session_new(acceptance->cancel);
	if (!pull_session_connect(acceptance->session, journal->workspace, err) ||
	    !pull_session_find_fork(acceptance->session, err) ||
	    !pull_session_lock(acceptance->session, journal->workspace, err))
		return false;
	journal_read(journal);
	return true;
}

static bool is_in_question(const struct pull_acceptance *acceptance, const struct job *job)
{
	return !acceptance->task || text_is(job->id, acceptance->task);
}

/* The first of the tasks in question for which the condition holds, or NULL. */
static const struct job *find_task(const struct pull_acceptance *acceptance,
				   bool (*condition)(const struct job *job))
{
	const struct run *run = acceptance->open_plan->run;

	for (guint i = 0; i < run->tasks; i++) {
		const struct job *job = run_job(run, i);
		if (is_in_question(acceptance, job) && condition(job))
			return job;
	}
	return NULL;
}

static bool explain_unfinished(const struct pull_acceptance *acceptance, const char *branch,
			       const GError *cause, GError **err)
{
	const struct run *run = acceptance->open_plan->run;
	const char *id = subject_of(acceptance);
	const char *missing = "and pushed, but its pull request is not open";

	if (pull_last_unpushed(acceptance->session->repo, run, run_find_pull(run, branch)))
		missing = "here, but not pushed";
	return fail(err, error_code(cause),
		    "%s is accepted, and on the branch %s %s: %s. 'accept %s' finishes that", id,
		    branch, missing, cause->message, id);
}

/* Only the landing on top of the branch can be taken back without a trace. */
static bool may_take_back(const struct pull_acceptance *acceptance, const struct job *job)
{
	const struct landing *top = pull_last_unpushed(acceptance->session->repo,
						       acceptance->open_plan->run, job_pull(job));

	return top && job->landed == top;
}

static bool finish_one(struct pull_acceptance *acceptance, const char *id, GError **err)
{
	struct open_plan *open_plan = acceptance->open_plan;
	const char *branch = job_pull(run_find(open_plan->run, id))->branch;
	g_autoptr(GError) error = NULL;

	if (pull_publish(acceptance->session, open_plan, branch, acceptance->said, &error))
		return true;
	if (error_code(error) != ERR_CONFLICT ||
	    !may_take_back(acceptance, run_find(open_plan->run, id)))
		return explain_unfinished(acceptance, branch, error, err);
	if (acceptance->task && run_find(open_plan->run, id)->landed->part_count > 1)
		return fail(err, ERR_CONFLICT,
			    "%s, and %s was accepted with the rest of its plan; 'accept %s' lands "
			    "them afresh",
			    error->message, id, open_plan->run->id);
	g_string_append_printf(acceptance->notice, "%s, so %s lands afresh\n", error->message,
			       subject_of(acceptance));
	acceptance->wish.pull = true;
	return accept_undo(open_plan, id, err);
}

static bool has_result_to_accept(const struct job *job)
{
	return job->state == STATE_REVIEW;
}

static bool asks_for_other_target(const struct target_wish *wish, const struct pull *pull)
{
	return wish->checkout || (wish->branch && !text_is(wish->branch, pull->branch));
}

static bool has_steps_left(const struct job *job)
{
	return job_awaits_push(job) || (job_awaits_merge(job) && job_pull(job)->stale_body);
}

bool pull_acceptance_finish_earlier(struct pull_acceptance *acceptance, bool *finished,
				    GError **err)
{
	const struct run *run = acceptance->open_plan->run;
	const struct job *unfinished = find_task(acceptance, job_awaits_push);
	const struct job *accepted = find_task(acceptance, job_awaits_merge);

	*finished = false;
	if (unfinished && asks_for_other_target(&acceptance->wish, job_pull(unfinished)))
		return fail(
			err, ERR_CONFLICT,
			"%s is accepted for a pull request from %s; 'undo' takes that back, unless "
			"it has been pushed",
			unfinished->id, job_pull(unfinished)->branch);
	if (!accepted || asks_for_other_target(&acceptance->wish, job_pull(accepted)))
		return true;
	if (find_task(acceptance, has_steps_left) && !open_session(acceptance, err))
		return false;
	for (guint i = 0; i < run->tasks; i++) {
		const struct job *job = run_job(run, i);
		if (is_in_question(acceptance, job) && has_steps_left(job) &&
		    !finish_one(acceptance, job->id, err))
			return false;
	}
	*finished = !find_task(acceptance, has_result_to_accept);
	return true;
}

static bool changes_files(const struct run *run, const struct acceptance_order *order)
{
	for (guint i = 0; i < order->count; i++)
		if (run_find(run, order->results[i].job)->tree)
			return true;
	return false;
}

static bool is_wanted(const struct pull_acceptance *acceptance, const struct landing_target *target)
{
	const struct config *config = acceptance->open_plan->journal->workspace->config;
	const struct run *run = acceptance->open_plan->run;
	const struct target_wish *wish = &acceptance->wish;

	if (wish->pull)
		return true;
	if (wish->checkout || wish->branch || (wish->base && config->land != LAND_PULL))
		return false;

	const struct job *job = run_find(run, acceptance->task);
	return push_outlook_of(config, run, job, target->branch).kind == PUSH_BY_DEFAULT;
}

/* A branch that has a request takes no work without it, or the next push would bring that along. */
static bool check_no_request(const struct pull_acceptance *acceptance, const char *branch,
			     GError **err)
{
	const struct pull *pull = pushed_request(acceptance->open_plan->run, branch);

	if (!pull)
		return true;
	if (pull->state == PULL_MERGED)
		return fail(err, ERR_CONFLICT,
			    "%s of the branch %s has been merged; name another branch", pull->label,
			    branch);
	return fail(err, ERR_WAITING,
		    "%s would join the pull request %s; " PR_PUSHES_THERE
		    ", and --branch with another name pushes nothing",
		    subject_of(acceptance), request_name(pull));
}

/* A landing that was cut off ends where it was begun, and nothing is prepared for it again. */
static bool is_being_landed(const struct job *job)
{
	return job->landing != NULL;
}

static bool prepare_for_cut_off(struct pull_acceptance *acceptance, const struct landing *landing,
				GError **err)
{
	if (!landing->target.for_pull)
		return true;
	if (!open_session(acceptance, err))
		return false;
	acceptance->target.pull =
		pull_copy(run_find_pull(acceptance->open_plan->run, landing->branch));
	return true;
}

/* The branch that holds the earlier work which the results need, or NULL. */
static const char *branch_below(const struct pull_acceptance *acceptance)
{
	const struct config *config = acceptance->open_plan->journal->workspace->config;
	const struct run *run = acceptance->open_plan->run;
	const struct job *job = run_find(run, acceptance->task);
	const char *branch = start_branch(acceptance->session->repo, run, job);
	const struct pull *request = push_outlook_of(config, run, job, branch).request;

	return request ? request->branch : branch;
}

bool pull_acceptance_prepare(struct pull_acceptance *acceptance, struct acceptance_order *order,
			     GError **err)
{
	const struct run *run = acceptance->open_plan->run;
	const struct job *cut_off = find_task(acceptance, is_being_landed);
	struct pull_target *target = &acceptance->target;

	if (cut_off)
		return prepare_for_cut_off(acceptance, cut_off->landing, err);
	if (!changes_files(run, order))
		return true;
	if (!is_wanted(acceptance, &order->target))
		return check_no_request(acceptance, order->target.branch, err);
	if (!open_session(acceptance, err))
		return false;

	const struct pull_order pull_order = { order, acceptance->task, &acceptance->wish,
					       branch_below(acceptance) };
	if (!pull_prepare(target, acceptance->session, acceptance->open_plan, &pull_order, err)) {
		g_prefix_error(err, "cannot accept %s: ", subject_of(acceptance));
		return false;
	}
	order->target = (struct landing_target){ LANDING_ON_BRANCH, target->pull->branch,
						 target->start, .for_pull = true };
	if (target->unpushed && !acceptance->wish.with_unpushed)
		order->advice = acceptance->advice = g_strdup_printf(
			"It may need %s, which " WITH_UNPUSHED " pushes too", target->unpushed);
	return true;
}

bool pull_acceptance_publish(struct pull_acceptance *acceptance, GError **err)
{
	const struct pull *pull = acceptance->target.pull;
	g_autoptr(GError) error = NULL;

	if (!pull)
		return true;
	if (!pull_publish(acceptance->session, acceptance->open_plan, pull->branch,
			  acceptance->said, &error))
		return explain_unfinished(acceptance, pull->branch, error, err);
	if (!acceptance->said->len)
		g_string_append(acceptance->notice, "there is no commit, so nothing was pushed\n");
	else if (acceptance->target.unpushed)
		g_string_append_printf(acceptance->notice, "%s %s along\n",
				       acceptance->target.unpushed,
				       acceptance->wish.with_unpushed ? "went" : "did not go");
	return true;
}
