/* A task's rounds: its report, the diff that we compute, and our own checks. */
#include "scheduler/attempt_run.h"

#include "base/text.h"
#include "git/keeping.h"
#include "git/state.h"
#include "plan/edits.h"
#include "plan/report_json.h"
#include "plan/verdict.h"
#include "review/verify.h"
#include "run/upkeep/recovery.h"
#include "scheduler/stack/base.h"
#include "scheduler/stack/carry.h"
#include "scheduler/stack/conflicts.h"
#include "worker/check_feedback.h"

/*
 * Work is saved to a ref whatever became of the round, since its copy is removed next. That goes on
 * beside the checks, so pass `keeping` to finish_saving() even if this fails.
 */
static bool start_saving(struct attempt *attempt, struct keeping **keeping, GError **err)
{
	const struct shadow_repo *repo = attempt->work.pool->repo;
	struct result *result = &attempt->end->result;
	g_autoptr(GPtrArray) ignored = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *name = g_strdup_printf("%s/%s", attempt->journal, attempt->job.id);
	g_autofree char *tree = copy_collect(attempt->work.copy, ignored, err);

	text_take(&result->base, g_strdup(attempt->base));
	g_clear_pointer(&result->tree, g_free);
	g_clear_pointer(&result->files, file_changes_free);
	g_strfreev(result->ignored);
	g_ptr_array_add(ignored, NULL);
	result->ignored = g_strdupv((char **)ignored->pdata);
	if (!tree)
		return false;
	*keeping = keeping_start(repo, name, attempt->base, tree);
	result->files = shadow_changes(repo, attempt->base, tree, err);
	if (!result->files)
		return false;
	result->tree = g_steal_pointer(&tree);
	return true;
}

/* Work without a ref is not handed in, so its copy stays. That error replaces any other. */
static bool finish_saving(struct result *result, struct keeping *keeping, GError **err)
{
	GError *error = NULL;

	if (!keeping || keeping_finish(keeping, &error))
		return true;
	g_clear_pointer(&result->tree, g_free);
	g_clear_pointer(&result->files, file_changes_free);
	g_clear_error(err);
	g_propagate_error(err, error);
	return false;
}

/* The trees of a result that is checked. */
struct checked_trees {
	char *before, *after;
};

static void checked_trees_clear(struct checked_trees *trees)
{
	g_free(trees->before);
	g_free(trees->after);
}
AUTOCLEAR(CheckedTrees, checked_trees, checked_trees_clear)

/*
 * A writer's result is merged into the checkout of this moment, after the results that it stands
 * on. If that conflicts, it is checked as its worker left it.
 */
static bool find_trees(const struct attempt *attempt, struct checked_trees *trees, GError **err)
{
	const struct shadow_repo *repo = attempt->work.pool->repo;
	const char *tree = attempt->end->result.tree;
	g_auto(MergeResult) merge = { 0 };

	if (!tree) {
		trees->after = g_strdup(attempt->base);
		return true;
	}
	g_autofree char *snapshot = shadow_snapshot(repo, err);
	if (!snapshot)
		return false;
	g_autofree char *now = stack_base_tree(attempt->source, repo, snapshot, NULL);
	if (now && !shadow_merge(repo, attempt->base, now, tree, &merge, err))
		return false;

	const bool merges = now && !merge.conflicts;
	trees->before = g_strdup(merges ? now : attempt->base);
	trees->after = g_strdup(merges ? merge.tree : tree);
	return true;
}

/* A further round must not repeat an effect outside the copy, or work over a person's edits. */
static bool may_retry_unasked(const struct job *job)
{
	return !spec_has_network(job->spec) && !job->edited_by_person;
}

/* Whether failed checks go back to the worker. */
static bool has_checks_to_mend(const struct attempt *attempt, gint64 retries_left)
{
	const struct task_spec *spec = attempt->work.spec;
	const bool can_mend = spec->writes && !spec->run;

	if (!retries_left || !can_mend || !may_retry_unasked(&attempt->job))
		return false;
	return checks_failed_by_worker(attempt->end->result.checks) != NULL;
}

static bool verify(struct attempt *attempt, struct verifier *verifier, gint64 retries_left,
		   GError **err)
{
	struct worker_context *work = &attempt->work;
	struct result *result = &attempt->end->result;
	g_auto(CheckedTrees) trees = { 0 };

	if (!find_trees(attempt, &trees, err))
		return false;
	work->hooks->activity(work, "verifying");
	uncommitted_clear(&result->uncommitted);
	if (start_point_is_checkout(&attempt->source->start, work->pool->repo))
		result->uncommitted = checkout_find_uncommitted(work->pool->repo, trees.after);
	log_print(work->log, LOG_NOTICE, "verifying in a new copy");

	const struct checked_change change = { trees.before, trees.after, result->files };
	result->verified = g_strdup(trees.after);
	result->checks = verifier_check(verifier, &change, err);
	if (!result->checks)
		return false;
	/* Nobody will see a result that goes back to its worker. */
	if (has_checks_to_mend(attempt, retries_left))
		return true;
	return verifier_compare_tests(verifier, &change, result->checks, err);
}

static bool claims_done(const struct task_spec *spec, const struct report *report)
{
	struct verdict verdict = report_judge(spec, report, NULL, ACCEPT_ALL);

	g_free(verdict.reason);
	return verdict.state == STATE_REVIEW;
}

static void judge(struct attempt *attempt, const struct report *report)
{
	const struct worker_context *work = &attempt->work;
	const enum acceptance policy =
		plan_acceptance(work->workspace->config, attempt->source->plan);
	const struct verdict verdict =
		report_judge(work->spec, report, attempt->end->result.checks, policy);
	g_autofree char *reason = verdict.reason;

	attempt_end_as(attempt, verdict.state, reason);
	if (verdict.lands && !attempt->job.redone_by_model && !attempt->job.edited_by_person)
		attempt->end->finish.lands = true;
}

/* A command that only reads is a check in itself, so a pass that is in doubt releases nothing. */
static void note_doubt_of_command(struct attempt *attempt)
{
	const struct worker_context *work = &attempt->work;
	struct result *result = &attempt->end->result;

	if (!work->spec->run || work->spec->writes || !copy_doubt(work->copy))
		return;
	if (!result->checks)
		result->checks = checks_new();
	checks_add_concern(result->checks, CONCERN_DOUBT, copy_doubt(work->copy));
}

/*
 * Whether the result still holds a conflict with the checkout, or with older work below it. It then
 * sets the message for another turn, or ends the attempt as failed.
 */
static bool refuse_unresolved(struct attempt *attempt, gint64 retries_left)
{
	const struct result *result = &attempt->end->result;
	g_auto(Unresolved) unresolved =
		conflicts_find_unresolved(attempt->work.pool->repo, text_list(attempt->conflicts),
					  result->tree, result->files);

	if (!unresolved.paths)
		return false;
	if (retries_left && may_retry_unasked(&attempt->job)) {
		attempt->message = g_strdup_printf(
			"A conflict is still there. Keep no old work of a task before yours. %s",
			unresolved.advice);
		return true;
	}
	g_autofree char *reason = g_strdup_printf(
		"its conflict in %s is not resolved; 'reject %s' with a note has it try again, and "
		"'dispatch %s' starts it afresh",
		unresolved.paths, attempt->job.spec->id, attempt->job.spec->id);
	attempt_end_as(attempt, STATE_FAILED, reason);
	return true;
}

/*
 * Whether the worker is asked about files outside its scopes, which would hold up the plan until a
 * person came. It is asked only in the first turn, since it may have a reason to keep them.
 */
static bool ask_about_outside(struct attempt *attempt, gint64 retries_left)
{
	const struct task_spec *spec = attempt->work.spec;
	const bool is_first_turn =
		retries_left == attempt->work.workspace->config->max_verify_retries;

	if (!retries_left || !is_first_turn || spec->run || !may_retry_unasked(&attempt->job))
		return false;
	g_autofree char *outside = changes_outside(spec, attempt->end->result.files);
	if (!outside)
		return false;
	attempt->message = g_strdup_printf(
		"You changed files outside your scopes: %s. Remove or restore them, and report "
		"again. If the task cannot be done without them, keep them and say why; a person "
		"then decides.",
		outside);
	return true;
}

/* Checks the work if its report says that it is done. False if it is not to be judged. */
static bool check_work(struct attempt *attempt, struct verifier *verifier, gint64 retries_left,
		       GError **err)
{
	const struct report *report = attempt->end->result.report;

	if (report_wants_context(report) >= 0 && may_retry_unasked(&attempt->job) &&
	    attempt_escalate(attempt, report_wants_context(report)))
		return false;
	if (!claims_done(attempt->work.spec, report))
		return true;
	if (refuse_unresolved(attempt, retries_left) || ask_about_outside(attempt, retries_left))
		return false;
	if (job_has_checks(&attempt->job))
		return verify(attempt, verifier, retries_left, err);
	verifier_fetch_dependencies(verifier, &attempt->end->result);
	return true;
}

/* True if the result goes back to the worker. `earlier` describes its work so far, if any. */
static bool take_turn(struct attempt *attempt, struct verifier *verifier,
		      const struct report *earlier, gint64 retries_left, GError **err)
{
	const struct worker_context *work = &attempt->work;
	struct result *result = &attempt->end->result;
	g_autoptr(Report) given = attempt_converse_for_report(attempt);
	struct keeping *keeping = NULL;
	bool is_to_be_judged = false;

	if ((!work->spec->writes || start_saving(attempt, &keeping, err)) && given) {
		if (!work->spec->run && work->spec->role != AS_REVIEWER)
			report_add_earlier(given, earlier,
					   (size_t)work->workspace->config->max_handoff_chars / 2);
		result->report = g_steal_pointer(&given);
		is_to_be_judged = check_work(attempt, verifier, retries_left, err);
	}
	if (!finish_saving(result, keeping, err))
		return false;
	if (!is_to_be_judged)
		return attempt->message != NULL;

	if (!has_checks_to_mend(attempt, retries_left)) {
		note_doubt_of_command(attempt);
		judge(attempt, result->report);
		return false;
	}
	attempt->message = check_feedback_write(&attempt->work, result->checks,
						verifier_whole_outputs(verifier));
	return true;
}

static void forget_answer(struct result *result)
{
	g_clear_pointer(&result->report, report_free);
	g_clear_pointer(&result->checks, checks_free);
	g_clear_pointer(&result->verified, g_free);
}

/* `folder` must outlive the verifier. */
static struct verifier *verifier_for(const struct attempt *attempt, const char *folder)
{
	const struct worker_context *work = &attempt->work;

	return verifier_new(&(struct verify_order){ .pool = work->pool,
						    .job = &attempt->job,
						    .copy_setup = attempt->copy_setup,
						    .log = work->log,
						    .cancel = work->cancel,
						    .secrets = work->secrets,
						    .whole_output_folder = folder });
}

static void end_by_error(struct attempt *attempt, const GError *error)
{
	const struct worker_context *work = &attempt->work;

	if (event_raised(work->cancel) && spec_has_network(work->spec))
		attempt_pause(attempt, STATE_BLOCKED, RECOVERY_CUT_OFF);
	else if (event_raised(work->cancel))
		attempt_pause(attempt, STATE_QUEUED, NULL);
	else
		attempt_pause(attempt,
			      error_code(error) == ERR_WAITING ? STATE_BLOCKED : STATE_FAILED,
			      error->message);
}

void job_task_run(struct attempt *attempt)
{
	const struct worker_context *work = &attempt->work;
	g_autofree char *folder = g_path_get_dirname(work->conversation_path);
	g_autoptr(Verifier) verifier = verifier_for(attempt, folder);
	const struct report *earlier = attempt->job.work_report;
	g_autoptr(Report) sent_back = NULL;
	g_autoptr(GError) error = NULL;

	if (work->spec->writes)
		verifier_start_before(verifier, attempt->base);
	for (gint64 left = work->workspace->config->max_verify_retries;
	     take_turn(attempt, verifier, earlier, left, &error); left--) {
		report_free(sent_back);
		sent_back = g_steal_pointer(&attempt->end->result.report);
		earlier = sent_back;
		forget_answer(&attempt->end->result);
	}
	if (!error)
		return;
	forget_answer(&attempt->end->result);
	end_by_error(attempt, error);
}

/* The result goes back to review on its old base and without checks, until a person merges it. */
static void keep_unmerged(struct attempt *attempt)
{
	const struct result *old = attempt->job.result;
	struct result *result = &attempt->end->result;

	result->base = g_strdup(old->base);
	result->tree = g_strdup(old->tree);
	result->files = file_changes_duplicate(old->files);
	result->ignored = g_strdupv(old->ignored);
	judge(attempt, result->report);
}

/* True if the worker is needed. */
static bool merge_and_check(struct attempt *attempt, GError **err)
{
	struct result *result = &attempt->end->result;
	g_autofree char *folder = g_path_get_dirname(attempt->work.conversation_path);
	g_autoptr(Verifier) verifier = verifier_for(attempt, folder);
	g_autofree char *conflicts = NULL;

	if (attempt->job.tree && !carry_result(attempt, &conflicts, err))
		return false;
	if (conflicts && !job_is_merged_by_hand(&attempt->job))
		return true;

	g_autoptr(cJSON) report = report_json(job_report(&attempt->job));
	result->report = report_from_json(report);
	if (conflicts) {
		keep_unmerged(attempt);
		return false;
	}
	if (job_has_checks(&attempt->job) && !verify(attempt, verifier, 1, err))
		return false;

	const bool worker_may_mend = attempt->job.spec->writes && may_retry_unasked(&attempt->job);
	if (!worker_may_mend || !checks_failed_by_worker(result->checks)) {
		judge(attempt, result->report);
		return false;
	}
	log_print(attempt->work.log, LOG_NOTICE, "its checks fail now, so its worker goes on");
	attempt->message = check_feedback_write(&attempt->work, result->checks,
						verifier_whole_outputs(verifier));
	return true;
}

bool job_task_recheck(struct attempt *attempt)
{
	g_autoptr(GError) error = NULL;
	const bool needs_worker = merge_and_check(attempt, &error);

	/* The job's old result stays the one to go on from. */
	if (needs_worker || error)
		result_clear(&attempt->end->result);
	if (error)
		end_by_error(attempt, error);
	return needs_worker;
}
