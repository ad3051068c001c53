/* Runs one attempt of any kind of job: it makes the copy and the worker, and cleans up after. */
#include "scheduler/attempt_run.h"

#include "base/text.h"
#include "git/left_out.h"
#include "review/accept.h"
#include "scheduler/brief_inputs.h"
#include "worker/unmask.h"

/* A writer that goes on takes its work along onto the checkout as it is now. */
static bool carry_work(struct round *round, const char *name, GError **err)
{
	const struct job *job = &round->attempt->job;
	struct worker_context *work = &round->attempt->work;
	g_auto(MergeResult) merge = { 0 };

	if (job->spec->run && copy_survives(work->workspace, name))
		copy_pool_rescue(work->pool, name);
	if (job->spec->run || !job->base)
		return true;
	if (copy_survives(work->workspace, name)) {
		text_take(&round->base, g_strdup(job->base));
		text_take(&round->tree, g_strdup(job->tree));
		return true;
	}
	if (!shadow_merge(work->pool->repo, job->base, round->base, job->tree, &merge, err))
		return false;
	text_take(&round->tree, g_steal_pointer(&merge.tree));
	if (merge.conflicts)
		round->message = g_strdup_printf(
			"The project changed meanwhile. Resolve the conflict markers in: %s",
			merge.conflicts);
	else if (job->unsaved && job->resumes)
		round->message = g_strdup("The run was interrupted, and your latest edits may be "
					  "gone. Check the files.");
	return true;
}

static bool make_copy(struct round *round, GError **err)
{
	struct attempt *a = round->attempt;
	struct worker_context *work = &a->work;
	g_autofree char *name = job_copy_name(a->journal, &a->job);
	g_autofree char *snapshot = scheduler_snapshot(a->scheduler, a->epoch, err);

	work->pool = snapshot ? scheduler_pool(a->scheduler, err) : NULL;
	round->base = work->pool ? brief_tree(a->source, work->pool->repo, snapshot, err) : NULL;
	round->tree = g_strdup(round->base);
	if (!round->base || (work->spec->writes && !carry_work(round, name, err)))
		return false;
	if (work->spec->writes)
		attempt_record(
			a, &(struct record){ RECORD_BASE, .base = { round->base, round->tree } });

	const enum copy_use use = work->spec->writes ? COPY_TO_WRITE
				  : work->endpoint   ? COPY_TO_READ
				  : work->agent	     ? COPY_TO_CHECK
						     : COPY_TO_RUN;
	work->copy = copy_new(work->pool,
			      &(struct copy_order){ use, round->tree, name, a->copy_setup,
						    work->log, work->cancel, work->spec->network });
	return true;
}

static void announce(const struct attempt *a)
{
	const struct worker_context *work = &a->work;
	const char *who = work->endpoint ? work->endpoint->name
			  : work->agent	 ? work->agent->string
					 : NULL;

	if (a->job.kind == JOB_CHAT)
		return;
	if (a->job.resumes)
		log_print(work->log, LOG_NOTICE,
			  work->spec->run ? "starting again after an interruption" : "going on");
	else if (a->job.attempts || who)
		log_print(work->log, LOG_NOTICE, "round %d%s%s", a->job.attempts + 1,
			  !who		   ? ""
			  : work->endpoint ? ", model "
					   : ", agent ",
			  text_or(who, ""));
}

static void announce_secrets(const struct round *round)
{
	const struct attempt *a = round->attempt;
	const struct shadow_repo *repo = a->work.pool->repo;
	g_autofree char *left_out = leftout_names(repo, round->tree, a->source->copy_ignored);
	g_autofree char *brought = leftout_brought(repo, round->tree, a->source->copy_ignored);

	if (left_out)
		log_print(a->work.log, LOG_NOTICE,
			  "left out of the copy as secrets: %s; to let one in, track it in git or "
			  "name it in copyIgnored",
			  left_out);
	if (brought)
		log_print(a->work.log, LOG_NOTICE, "copyIgnored lets in what look like secrets: %s",
			  brought);
}

static void *meet_endpoint(void *data)
{
	struct worker_context *work = data;
	g_autoptr(Http) http = http_new(NULL);

	if (http)
		work->hooks->limits(work, http);
	return NULL;
}

/* Loading libcurl and asking the server take as long as the snapshot, so they go beside it. */
static bool get_ready(struct round *round, GError **err)
{
	struct worker_context *work = &round->attempt->work;
	pthread_t thread;
	const bool meeting =
		work->endpoint && pthread_create(&thread, NULL, meet_endpoint, work) == 0;

	const bool ok = make_copy(round, err);
	if (meeting)
		pthread_join(thread, NULL);
	return ok;
}

/* Takes the changes of these files out of the result. The work as it was stays saved. */
static bool drop_files(struct round *round, const char *const *paths, GError **err)
{
	const struct attempt *a = round->attempt;
	const struct shadow_repo *repo = a->work.pool->repo;
	struct result *result = &round->end->result;
	g_autofree char *name = g_strdup_printf("%s/%s", a->journal, a->job.id);
	g_autofree char *tree = shadow_drop(repo, result->base, result->tree, paths, err);

	if (!tree || !shadow_keep(repo, name, result->base, tree, err))
		return false;
	text_take(&result->tree, g_steal_pointer(&tree));
	file_changes_free(result->files);
	result->files = shadow_changes(repo, result->base, result->tree, err);
	return result->files != NULL;
}

/*
 * The built-in tools refuse to write the mask of a secret, but an agent or a command can. Every
 * result passes here. If it cannot be examined, it is not handed in, and its copy stays.
 */
static void keep_masks_out(struct round *round, GError **err)
{
	const struct attempt *a = round->attempt;
	struct result *result = &round->end->result;

	if (!result->files || !result->files->count)
		return;
	g_auto(GStrv) masked =
		unmask_find_masked(a->work.pool->repo, result->base, result->tree, err);
	if (masked && !*masked)
		return;
	round->end->finish.lands = false;
	g_clear_pointer(&result->checks, checks_free);
	g_clear_pointer(&result->verified, g_free);
	if (!masked || !drop_files(round, text_list(masked), err)) {
		g_clear_pointer(&result->tree, g_free);
		g_clear_pointer(&result->files, file_changes_free);
		return;
	}
	g_autofree char *names = g_strjoinv(", ", masked);
	g_autofree char *reason = g_strdup_printf(
		"it wrote the mask of a secret into %s, so that change is not in its result; "
		"'reject %s' with a note has it try again",
		names, a->job.id);
	round_end(round, STATE_FAILED, reason);
}

static void perform(struct round *round, GError **err)
{
	static void (*const runners[])(struct round *) = {
		[JOB_TASK] = job_task_run,	 [JOB_PLANNER] = job_planner_run,
		[JOB_ADVISOR] = job_advisor_run, [JOB_CHAT] = job_chat_run,
		[JOB_SUBAGENT] = job_chat_run,
	};
	struct attempt *a = round->attempt;
	struct worker_context *work = &a->work;
	g_autofree char *conversation_path =
		journal_conversation_path(work->workspace, a->journal, &a->job);
	g_auto(InitialMessages) initial = { 0 };

	announce(a);
	if (!get_ready(round, err))
		return;
	if (a->copy_setup)
		a->source->copy_ignored = a->copy_setup->copy_ignored;
	/* A chat would repeat it at every turn. */
	if (a->job.kind != JOB_CHAT || !a->job.attempts)
		announce_secrets(round);
	if (!work->spec->run && !(brief_initial_messages(a->source, work->pool->repo, round->tree,
							 conversation_path, &initial, err) &&
				  brief_keep_messages(&initial, conversation_path, err)))
		return;
	work->conversation_path = conversation_path;
	work->toolbox = a->job.kind == JOB_CHAT ? a->scheduler->toolbox : NULL;
	work->system = initial.system;
	work->brief = initial.brief;
	work->time_limit = a->job.kind == JOB_PLANNER || a->job.kind == JOB_ADVISOR
				   ? work->workspace->config->plan_timeout_ms
				   : 0;
	round->worker = worker_new(work, err);
	if (!round->worker)
		return;
	runners[a->job.kind](round);
	round->worker->free(round->worker);
	keep_masks_out(round, err);
}

static void log_end(const struct attempt *a, const struct attempt_end *end)
{
	const enum state state = event_raised(&a->cancel) ? STATE_STOPPED : end->finish.state;
	const enum log_kind kind = state == STATE_FAILED ? LOG_ERROR : LOG_NOTICE;
	/* How a command ended is in the log already. */
	const bool reason_is_logged = a->work.spec->run && end->result.report;

	if (a->job.kind == JOB_CHAT && state == STATE_PASSED)
		return;
	/* A review is decided later, and the log's last words must stay true. */
	if (state == STATE_REVIEW)
		log_print(a->work.log, kind, "handed in for review");
	else if (end->reason && !reason_is_logged)
		log_print(a->work.log, kind, "%s: %s", state_names[state], end->reason);
	else
		log_print(a->work.log, kind, "%s", state_names[state]);
}

void attempt_run(struct attempt *a, struct attempt_end *end)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *path = journal_log_path(a->work.workspace, a->journal, a->job.id);
	struct round round = { a, .end = end };

	a->work.log = log_open(path, a->work.secrets, &error);
	if (a->work.log)
		perform(&round, &error);
	if (error)
		round_pause(&round, error_code(error) == ERR_FAILED ? STATE_FAILED : STATE_BLOCKED,
			    error->message);

	if (a->work.log)
		log_end(a, end);
	g_clear_pointer(&a->work.log, log_close);
	g_free(round.base);
	g_free(round.tree);
	g_free(round.message);
}

static void land(struct attempt *a, const char *tree)
{
	g_autoptr(PlanSet) plan_set = plan_set_open(a->work.workspace, PLAN_SET_NAMED, NULL);
	g_autoptr(GError) error = NULL;

	if (!plan_set)
		return;
	struct open_plan *open_plan = plan_set_by_journal(plan_set, a->journal);
	if (accept_result(plan_set, open_plan,
			  &(struct acceptance_order){ a->job.id, .tree = tree, .cancel = &a->cancel,
						      .by_policy = true },
			  &error))
		accept_note_step(plan_set, open_plan, a->job.id, BY_CHECKS, NULL);
	else if (run_find(open_plan->run, a->job.id)->state == STATE_REVIEW)
		attempt_record(a, &(struct record){ RECORD_WAIT, .reason = error->message });
}

void attempt_follow_up(struct attempt *a, const struct attempt_end *end)
{
	if (a->work.copy && end && end->result.tree)
		copy_discard(a->work.copy);
	g_clear_pointer(&a->work.copy, copy_free);
	if (end && end->finish.lands)
		land(a, end->result.tree);
}
