/* Runs one attempt of any kind of job: it makes the copy and the worker, and cleans up after. */
#include "scheduler/attempt_run.h"

#include "base/text.h"
#include "base/thread.h"
#include "git/left_out.h"
#include "review/stack/by_checks.h"
#include "review/whole/keep_diffs.h"
#include "run/preparation.h"
#include "scheduler/brief_inputs.h"
#include "scheduler/review_inputs.h"
#include "scheduler/stack/base.h"
#include "scheduler/stack/carry.h"
#include "worker/unmask.h"

static enum copy_use copy_use_of(const struct worker_context *work)
{
	if (work->spec->writes)
		return COPY_TO_WRITE;
	if (work->endpoint)
		return COPY_TO_READ;
	if (work->agent)
		return COPY_TO_CHECK;
	return COPY_TO_RUN;
}

/*
 * The setup command has the network, so a model that only reads has it only if a person agreed, and
 * a job that is no task never has it.
 */
static struct copy_setup choose_copy_setup(const struct attempt *attempt)
{
	const bool is_approved_task = attempt->work.approved_by_person;
	const struct copy_setup *approved = attempt->copy_setup;

	if (attempt->job.kind == JOB_TASK && copy_use_of(&attempt->work) != COPY_TO_READ)
		return copy_setup_duplicate(approved);
	/* A plan without writers or commands was shown no preparation. */
	if (is_approved_task && (approved->command || approved->copy_ignored || approved->warm))
		return copy_setup_duplicate(approved);
	return preparation_for_unapproved(attempt->work.workspace);
}

static struct copy *new_copy(const struct attempt *attempt, const char *name)
{
	const struct worker_context *work = &attempt->work;
	struct copy_order order = { .use = copy_use_of(work),
				    .tree = attempt->tree,
				    .head = attempt->head,
				    .name = name,
				    .copy_setup = &attempt->own_setup,
				    .log = work->log,
				    .cancel = work->cancel,
				    .network = work->spec->network,
				    .staging = STAGE_AS_CHECKOUT };

	/* A model that only reads reaches no host, and runs nothing in the files that it shares. */
	if (order.use == COPY_TO_READ)
		order.network = network_only_services(order.network);
	else
		order.epoch = attempt->epoch;
	return copy_new(work->pool, &order);
}

static bool find_base(struct attempt *attempt, GError **err)
{
	struct worker_context *work = &attempt->work;
	g_autofree char *snapshot = attempt_snapshot(attempt, err);

	if (!snapshot)
		return false;
	work->pool = scheduler_pool(attempt->scheduler, attempt->config, err);
	if (!work->pool)
		return false;
	text_take(&attempt->head,
		  start_point_commit(&attempt->source->start, work->pool->repo, snapshot));
	attempt->base = stack_base_tree(attempt->source, work->pool->repo, snapshot, err);
	if (!attempt->base && error_code(*err) == ERR_CONFLICT)
		attempt->end->finish.stack_conflicts = true;
	return attempt->base != NULL;
}

static bool make_copy(struct attempt *attempt, GError **err)
{
	struct worker_context *work = &attempt->work;
	g_autofree char *name = job_copy_name(attempt->journal, &attempt->job);

	if (!attempt->base && !find_base(attempt, err))
		return false;
	attempt->tree = review_inputs_tree(attempt->source, work->pool->repo, attempt->base, err);
	if (!attempt->tree)
		return false;
	/* What a reviewer that writes was given must not count as its own change. */
	if (work->spec->writes)
		text_take(&attempt->base, g_strdup(attempt->tree));
	if (work->spec->writes && !carry_work(attempt, name, err))
		return false;

	work->copy = new_copy(attempt, name);
	return true;
}

static void log_start(const struct attempt *attempt)
{
	const struct worker_context *work = &attempt->work;
	const int number = attempt->job.attempts + 1;

	if (attempt->job.kind == JOB_CHAT)
		return;
	if (attempt->job.outdated && attempt->job.resumes)
		log_print(work->log, LOG_NOTICE, "the work that it stands on has changed");
	else if (attempt->job.resumes && work->spec->run)
		log_print(work->log, LOG_NOTICE, "starting again after an interruption");
	else if (attempt->job.resumes)
		log_print(work->log, LOG_NOTICE, "going on");
	else if (work->endpoint)
		log_print(work->log, LOG_NOTICE, "round %d, model %s", number,
			  work->endpoint->name);
	else if (work->agent)
		log_print(work->log, LOG_NOTICE, "round %d, agent %s", number, work->agent->string);
	else if (attempt->job.attempts)
		log_print(work->log, LOG_NOTICE, "round %d", number);
}

static void log_secret_files(const struct attempt *attempt)
{
	const struct shadow_repo *repo = attempt->work.pool->repo;
	g_autofree char *left_out =
		leftout_names(repo, attempt->tree, attempt->source->copy_ignored, LEFTOUT_ALL);
	g_autofree char *brought =
		leftout_brought(repo, attempt->tree, attempt->source->copy_ignored);
	g_autofree char *edited = leftout_edits(repo);

	if (left_out)
		log_print(attempt->work.log, LOG_NOTICE,
			  "left out of the copy as secrets: %s; to let one in, commit it or "
			  "name it in copyIgnored",
			  left_out);
	if (edited)
		log_print(attempt->work.log, LOG_NOTICE,
			  "the copy has the committed version of %s, since yours holds a secret; "
			  "to let yours in, name it in copyIgnored",
			  edited);
	if (brought)
		log_print(attempt->work.log, LOG_NOTICE,
			  "copyIgnored lets in what look like secrets: %s", brought);
}

static void *probe_endpoint(void *data)
{
	struct worker_context *work = data;
	g_autoptr(Http) http = http_new(NULL);

	if (http)
		work->hooks->limits(work, http);
	return NULL;
}

/* Loading libcurl and asking the server take as long as the snapshot, so both run at once. */
static bool make_copy_and_probe(struct attempt *attempt, GError **err)
{
	struct worker_context *work = &attempt->work;
	pthread_t thread;
	const bool is_probing = work->endpoint && thread_start(&thread, probe_endpoint, work) == 0;

	const bool ok = make_copy(attempt, err);
	if (is_probing)
		pthread_join(thread, NULL);
	return ok;
}

/* Takes the changes of these files out of the result. The work as it was stays saved. */
static bool drop_files(struct attempt *attempt, const char *const *paths, GError **err)
{
	const struct shadow_repo *repo = attempt->work.pool->repo;
	struct result *result = &attempt->end->result;
	g_autofree char *name = g_strdup_printf("%s/%s", attempt->journal, attempt->job.id);
	g_autofree char *tree = shadow_drop_files(repo, result->base, result->tree, paths, err);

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
static void keep_masks_out(struct attempt *attempt, GError **err)
{
	struct result *result = &attempt->end->result;

	if (!result->files || !result->files->count)
		return;
	g_auto(GStrv) masked =
		unmask_find_masked(attempt->work.pool->repo, result->base, result->tree, err);
	if (masked && !*masked)
		return;
	attempt->end->finish.lands = false;
	g_clear_pointer(&result->checks, checks_free);
	g_clear_pointer(&result->verified, g_free);
	if (!masked || !drop_files(attempt, text_list(masked), err)) {
		g_clear_pointer(&result->tree, g_free);
		g_clear_pointer(&result->files, file_changes_free);
		return;
	}
	g_autofree char *names = g_strjoinv(", ", masked);
	g_autofree char *reason = g_strdup_printf(
		"it wrote the mask of a secret into %s, so that change is not in its result; "
		"'reject %s' with a note has it try again",
		names, attempt->job.spec->id);
	attempt_end_as(attempt, STATE_FAILED, reason);
}

/* No request is open while the checks run, so another job may as well have the lane. */
static bool recheck_needs_worker(struct attempt *attempt, GError **err)
{
	pthread_mutex_lock(&attempt->scheduler->mutex);
	attempt_release_lane(attempt);
	pthread_mutex_unlock(&attempt->scheduler->mutex);
	return find_base(attempt, err) && job_task_recheck(attempt);
}

static void run_worker(struct attempt *attempt, GError **err)
{
	static void (*const runners[])(struct attempt *) = {
		[JOB_TASK] = job_task_run,	 [JOB_PLANNER] = job_planner_run,
		[JOB_ADVISOR] = job_advisor_run, [JOB_CHAT] = job_chat_run,
		[JOB_SUBAGENT] = job_chat_run,
	};
	struct worker_context *work = &attempt->work;
	g_autofree char *conversation_path =
		journal_conversation_path(work->workspace, attempt->journal, &attempt->job);
	g_auto(InitialMessages) initial = { 0 };

	log_start(attempt);
	attempt->own_setup = choose_copy_setup(attempt);
	work->conversation_path = conversation_path;
	if (attempt->job.rechecks && !recheck_needs_worker(attempt, err))
		return;
	if (!make_copy_and_probe(attempt, err))
		return;
	attempt->source->copy_ignored = attempt->own_setup.copy_ignored;
	attempt->source->budget = attempt->budget;
	/* A chat would repeat it at every turn. */
	if (attempt->job.kind != JOB_CHAT || !attempt->job.attempts)
		log_secret_files(attempt);
	if (!work->spec->run) {
		if (!brief_initial_messages(attempt->source, work->pool->repo, attempt->tree,
					    conversation_path, &initial, err))
			return;
		if (!brief_keep_messages(&initial, conversation_path, err))
			return;
	}
	if (attempt->job.kind == JOB_CHAT)
		work->toolbox = attempt->scheduler->toolbox;
	work->system = initial.system;
	work->brief = initial.brief;
	if (attempt->job.kind == JOB_PLANNER || attempt->job.kind == JOB_ADVISOR)
		work->time_limit = work->workspace->config->plan_timeout_ms;
	attempt->worker = worker_new(work, err);
	if (!attempt->worker)
		return;
	runners[attempt->job.kind](attempt);
	attempt->worker->free(attempt->worker);
	keep_masks_out(attempt, err);
}

static void log_end(const struct attempt *attempt, const struct attempt_end *end)
{
	const enum state state = event_raised(&attempt->cancel) ? STATE_STOPPED : end->finish.state;
	const enum log_kind kind = state == STATE_FAILED ? LOG_ERROR : LOG_NOTICE;
	/* How a command ended is in the log already. */
	const bool reason_is_logged = attempt->work.spec->run && end->result.report;

	if (attempt->job.kind == JOB_CHAT && state == STATE_PASSED)
		return;
	/* A review is decided later, and the log's last words must stay true. */
	if (state == STATE_REVIEW)
		log_print(attempt->work.log, kind, "handed in for review");
	else if (end->reason && !reason_is_logged)
		log_print(attempt->work.log, kind, "%s: %s", state_names[state], end->reason);
	else
		log_print(attempt->work.log, kind, "%s", state_names[state]);
}

void attempt_run(struct attempt *attempt, struct attempt_end *end)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *path = journal_log_path(attempt->work.workspace, attempt->journal,
						 job_files_id(&attempt->job));
	attempt->end = end;
	attempt->work.log = log_open(path, attempt->work.secrets, &error);
	if (attempt->work.log && attempt->job.kind == JOB_CHECKS)
		job_checks_run(attempt);
	else if (attempt->work.log)
		run_worker(attempt, &error);
	if (error)
		attempt_pause(attempt,
			      error_code(error) == ERR_FAILED ? STATE_FAILED : STATE_BLOCKED,
			      error->message);

	if (attempt->work.log && !attempt_send_findings_back(attempt))
		log_end(attempt, end);
	g_clear_pointer(&attempt->work.log, log_close);
	g_clear_pointer(&attempt->base, g_free);
	g_clear_pointer(&attempt->tree, g_free);
	g_clear_pointer(&attempt->head, g_free);
	g_clear_pointer(&attempt->conflicts, g_strfreev);
	g_clear_pointer(&attempt->message, g_free);
	copy_setup_clear(&attempt->own_setup);
}

void attempt_follow_up(struct attempt *attempt, const struct attempt_end *end)
{
	const struct workspace *workspace = attempt->work.workspace;

	if (attempt->work.copy && end && end->result.tree)
		copy_discard(attempt->work.copy);
	g_clear_pointer(&attempt->work.copy, copy_free);
	if (!end)
		return;

	/* The last try to end decides which is the best, and that one may land. */
	const bool may_land = end->finish.lands || attempt->job.try_number;
	if (!may_land && !end->result.tree)
		return;
	g_autoptr(PlanSet) plan_set = plan_set_open(workspace, PLAN_SET_NAMED, NULL);
	if (!plan_set)
		return;
	if (may_land)
		accept_by_checks(plan_set, plan_set_by_journal(plan_set, attempt->journal),
				 attempt->job.spec->id, &attempt->cancel, NULL);
	if (end->result.tree && !event_raised(&attempt->cancel))
		keep_diffs_after(workspace, plan_set_by_journal(plan_set, attempt->journal)->run,
				 attempt->job.id);
}
