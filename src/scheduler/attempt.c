/* A running job's life: its start, its thread, and its end. */
#include "scheduler/internal.h"

#include "base/text.h"
#include "base/thread.h"
#include "scheduler/brief_inputs.h"

static void mark_finished(struct attempt *attempt)
{
	pthread_mutex_lock(&attempt->scheduler->mutex);
	attempt->finished = true;
	attempt_release_lane(attempt);
	pthread_mutex_unlock(&attempt->scheduler->mutex);
}

/*
 * The record comes first, so that the tasks which it releases compete for the slot. But other
 * plans do not wait for the slot while somebody keeps this journal locked.
 */
static bool record_finish(struct attempt *attempt, const struct attempt_end *end)
{
	const struct record record = { RECORD_FINISH, .reason = end->reason,
				       .finish = end->finish };
	enum journal_outcome outcome = attempt_post(attempt, &record, JOURNAL_PATIENCE_MS);

	mark_finished(attempt);
	if (outcome == JOURNAL_BUSY)
		outcome = attempt_post(attempt, &record, FILE_WAIT_FOR_EVER);
	return outcome == JOURNAL_DONE;
}

static void *attempt_thread(void *data)
{
	struct attempt *attempt = data;
	struct scheduler *scheduler = attempt->scheduler;
	struct attempt_end end = { .finish = { .state = STATE_FAILED, .result = &end.result } };

	process_give_way();
	attempt_run(attempt, &end);
	if (record_finish(attempt, &end))
		attempt_follow_up(attempt, &end);
	else
		attempt_follow_up(attempt, NULL);
	result_clear(&end.result);
	g_free(end.reason);

	pthread_mutex_lock(&scheduler->mutex);
	attempt->ended_by = scheduler->readings_begun + 1;
	scheduler->running--;
	pthread_mutex_unlock(&scheduler->mutex);
	event_raise(&scheduler->wake);
	return NULL;
}

static void attempt_free(struct attempt *attempt)
{
	attempt->open_plan->pin_count--;
	job_snapshot_free(attempt->source);
	arena_unref(attempt->arena);
	scheduler_config_unref(attempt->config);
	event_clear(&attempt->cancel);
	event_clear(&attempt->person_spoke);
	g_clear_error(&attempt->failure);
	g_free(attempt->activity);
	g_free(attempt->waiting);
	g_free(attempt);
}

/* With the mutex held. */
static void take_failure(struct attempt *attempt)
{
	if (attempt->failure)
		scheduler_fail(attempt->scheduler, attempt->open_plan->run, attempt->failure);
	g_clear_error(&attempt->failure);
}

void attempts_collect(struct scheduler *scheduler)
{
	pthread_mutex_lock(&scheduler->mutex);
	scheduler->readings_begun++;
	for (guint i = 0; i < scheduler->attempts->len; i++) {
		struct attempt *attempt = scheduler->attempts->pdata[i];
		take_failure(attempt);
		if (attempt->finished)
			attempt_release_slot(attempt);
	}
	pthread_mutex_unlock(&scheduler->mutex);
}

/* A model's message waits for a command to end, since a model may not cut one short. */
static void update_person_spoke(struct attempt *attempt)
{
	const struct job *job = &attempt->standing.job;
	const bool is_unheard = job->heard < job->said_by_person;

	if (is_unheard == event_raised(&attempt->person_spoke))
		return;
	if (is_unheard)
		event_raise(&attempt->person_spoke);
	else
		event_lower(&attempt->person_spoke);
}

/* With the mutex held. */
static void update_standing(struct attempt *attempt)
{
	const struct run *run = attempt->open_plan->run;
	const struct job *job = run_find(run, attempt->job.id);

	if (job)
		attempt->standing.job = *job;
	update_person_spoke(attempt);
	/* The allowance is its plan's, so it follows the current configuration. */
	attempt->standing.allowance =
		ready_allowance(attempt->scheduler->config->workspace.config, run);
	attempt->standing.offset = attempt->open_plan->journal->offset;
	/*
	 * After a merge has changed its ids, a journal is rewritten as soon as the last round is
	 * recorded, which can be before we have read that record.
	 */
	const struct journal *journal = attempt->open_plan->journal;
	const bool has_moved_on = run->voided && journal->outdated && !journal->deleted;
	if (run->problem && !has_moved_on && !attempt->broken) {
		attempt->broken = true;
		error_set(&attempt->failure, ERR_FAILED, "cannot go on with %s: %s", run->id,
			  run->problem);
		take_failure(attempt);
	}
	if (!job || job->stopping || attempt->broken || event_raised(&attempt->scheduler->stop))
		event_raise(&attempt->cancel);
}

void attempts_inform(struct scheduler *scheduler)
{
	g_autoptr(GPtrArray) ended = g_ptr_array_new();

	pthread_mutex_lock(&scheduler->mutex);
	scheduler->readings_done = scheduler->readings_begun;
	for (guint i = scheduler->attempts->len; i-- > 0;) {
		struct attempt *attempt = scheduler->attempts->pdata[i];
		if (attempt->ended_by && attempt->ended_by <= scheduler->readings_done)
			g_ptr_array_add(ended, g_ptr_array_steal_index(scheduler->attempts, i));
		else
			update_standing(attempt);
	}
	pthread_cond_broadcast(&scheduler->granted);
	pthread_mutex_unlock(&scheduler->mutex);

	for (guint i = 0; i < ended->len; i++) {
		struct attempt *attempt = ended->pdata[i];
		pthread_join(attempt->thread, NULL);
		if (attempt->config != scheduler->config)
			scheduler_drop_old_endpoints(scheduler);
		attempt_free(attempt);
	}
}

/* Any plan's acceptance, approval or dispatch calls for a new snapshot. */
static guint epoch_of(struct scheduler *scheduler)
{
	for (guint i = 0; i < scheduler->plan_set->open_plans->len; i++) {
		struct open_plan *open_plan = plan_set_at(scheduler->plan_set, i);
		if (open_plan->epoch != open_plan->run->epoch)
			scheduler->epoch++;
		open_plan->epoch = open_plan->run->epoch;
	}
	return scheduler->epoch;
}

/* False if the journal is locked, or has moved since the job was chosen. */
static bool record_start(struct attempt *attempt)
{
	struct journal *journal = attempt->open_plan->journal;
	const guint seen = journal->run->changes;
	const char *worker = NULL;
	g_autoptr(GError) error = NULL;

	if (attempt->work.endpoint)
		worker = attempt->work.endpoint->name;
	else if (attempt->work.agent)
		worker = attempt->work.agent->string;
	if (!scheduler_lock_journal(attempt->scheduler, attempt->open_plan))
		return false;

	const bool started =
		journal->run->changes == seen &&
		journal_append(journal,
			       &(struct record){ RECORD_START, attempt->job.id, .worker = worker },
			       FILE_CACHED, &error);
	journal_unlock(journal);
	if (error)
		scheduler_fail(attempt->scheduler, journal->run, error);
	return started;
}

/* Its plan's other attempts are informed too, since all count from one allowance. */
static void add_to_running(struct attempt *attempt)
{
	struct scheduler *scheduler = attempt->scheduler;

	pthread_mutex_lock(&scheduler->mutex);
	g_ptr_array_add(scheduler->attempts, attempt);
	scheduler->running++;
	for (guint i = 0; i < scheduler->attempts->len; i++)
		update_standing(scheduler->attempts->pdata[i]);
	pthread_mutex_unlock(&scheduler->mutex);
}

/* The job is recorded as running, so the scheduler's next try finds it interrupted. */
static void end_without_thread(struct attempt *attempt, int cause)
{
	g_autoptr(GError) error = NULL;

	error_set(&error, ERR_FAILED, "cannot start a thread for %s: %s", attempt->job.id,
		  g_strerror(cause));
	scheduler_fail(attempt->scheduler, attempt->open_plan->run, error);
	attempt->scheduler->running--;
}

static void abandon(struct attempt *attempt)
{
	struct scheduler *scheduler = attempt->scheduler;

	pthread_mutex_lock(&scheduler->mutex);
	g_ptr_array_remove(scheduler->attempts, attempt);
	attempt_release_lane(attempt);
	attempt_release_slot(attempt);
	pthread_mutex_unlock(&scheduler->mutex);
	attempt_free(attempt);
}

/* An approval is of a plan's tasks, and not of its planner or of an advisor. */
static bool is_approved_by_person(const struct run *run, const struct job *job)
{
	return job->kind == JOB_TASK && run->approval && !run->approval->by_policy;
}

void attempt_start(struct scheduler *scheduler, struct open_plan *open_plan,
		   const struct admit_request *request, const struct assignment *assignment)
{
	const struct run *run = open_plan->run;
	const struct endpoint *endpoint = NULL;
	struct attempt *attempt = g_new(struct attempt, 1);

	if (request->pool)
		endpoint = catalog_endpoint(scheduler->config->catalog, request->endpoint);

	*attempt = (struct attempt){
		.work = { .workspace = &scheduler->config->workspace,
			  .hooks = &attempt_hooks,
			  .spec = request->job->spec,
			  .kind = request->job->kind,
			  .approved_by_person = is_approved_by_person(run, request->job),
			  .cancel = &attempt->cancel,
			  .person_spoke = &attempt->person_spoke,
			  .secrets = text_list(scheduler->config->catalog->secrets),
			  .endpoint = endpoint,
			  .agent = assignment->agent,
			  .budget = request->job->budget },
		.scheduler = scheduler,
		.config = scheduler_config_ref(scheduler->config),
		.open_plan = open_plan,
		.arena = arena_ref(run->arena),
		.plan = run->id,
		.journal = run->name,
		.job = *request->job,
		.source = job_snapshot_new(run, request->job),
		.copy_setup = run->approval ? &run->approval->copy_setup : NULL,
		.made = run->made,
		.epoch = epoch_of(scheduler),
		.request = *request,
		.has_lane = endpoint,
		.reserved = endpoint,
		.has_slot = request->needs_slot,
		.endpoint = request->endpoint,
	};
	event_init(&attempt->cancel);
	event_init(&attempt->person_spoke);
	open_plan->pin_count++;
	if (!record_start(attempt)) {
		abandon(attempt);
		return;
	}
	add_to_running(attempt);

	const int cause = thread_start(&attempt->thread, attempt_thread, attempt);
	if (cause) {
		end_without_thread(attempt, cause);
		abandon(attempt);
	}
}
