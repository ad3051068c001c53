/* A running job's life: its start, its thread and records, and its end. */
#include "scheduler/internal.h"

#include "base/text.h"
#include "scheduler/brief_inputs.h"

enum journal_outcome attempt_post(struct attempt *a, const struct record *record, int patience_ms)
{
	struct scheduler *scheduler = a->scheduler;
	GError *error = NULL;

	pthread_mutex_lock(&scheduler->mutex);
	const bool broken = a->broken;
	pthread_mutex_unlock(&scheduler->mutex);
	if (broken)
		return JOURNAL_FAILED;

	struct record own = *record;
	own.job = a->job.id;
	const enum journal_outcome outcome =
		journal_post(scheduler->workspace, a->journal, &own, patience_ms, &error);
	if (outcome != JOURNAL_FAILED)
		return outcome;

	pthread_mutex_lock(&scheduler->mutex);
	a->broken = true;
	a->failure = error;
	pthread_mutex_unlock(&scheduler->mutex);
	event_raise(&a->cancel);
	event_raise(&scheduler->wake);
	return JOURNAL_FAILED;
}

bool attempt_record(struct attempt *a, const struct record *record)
{
	const enum journal_outcome outcome = attempt_post(a, record, JOURNAL_PATIENCE_MS);

	if (outcome != JOURNAL_BUSY)
		return outcome == JOURNAL_DONE;
	/* No request is open now, so other plans may as well have the lane. */
	pthread_mutex_lock(&a->scheduler->mutex);
	attempt_release_lane(a);
	pthread_mutex_unlock(&a->scheduler->mutex);
	return attempt_post(a, record, FILE_WAIT_FOR_EVER) == JOURNAL_DONE;
}

void attempt_release_slot(struct attempt *a)
{
	a->scheduler->capacity.slots_used -= a->has_slot;
	a->has_slot = false;
}

static void make_room(struct attempt *a)
{
	pthread_mutex_lock(&a->scheduler->mutex);
	a->finished = true;
	attempt_release_lane(a);
	pthread_mutex_unlock(&a->scheduler->mutex);
}

/*
 * The record comes first, so that the tasks which it releases compete for the slot. But other
 * plans do not wait for the slot while somebody keeps this journal locked.
 */
static bool record_finish(struct attempt *a, const struct attempt_end *end)
{
	const struct record record = { RECORD_FINISH, .reason = end->reason,
				       .finish = end->finish };
	enum journal_outcome outcome = attempt_post(a, &record, JOURNAL_PATIENCE_MS);

	make_room(a);
	if (outcome == JOURNAL_BUSY)
		outcome = attempt_post(a, &record, FILE_WAIT_FOR_EVER);
	return outcome == JOURNAL_DONE;
}

static void *perform(void *data)
{
	struct attempt *a = data;
	struct scheduler *scheduler = a->scheduler;
	struct attempt_end end = { .finish = { .state = STATE_FAILED, .result = &end.result } };

	process_give_way();
	attempt_run(a, &end);
	if (record_finish(a, &end))
		attempt_follow_up(a, &end);
	else
		attempt_follow_up(a, NULL);
	result_clear(&end.result);
	g_free(end.reason);

	pthread_mutex_lock(&scheduler->mutex);
	a->ended_by = scheduler->readings_begun + 1;
	scheduler->running--;
	pthread_mutex_unlock(&scheduler->mutex);
	event_raise(&scheduler->wake);
	return NULL;
}

static void attempt_free(struct attempt *a)
{
	a->open_plan->users--;
	job_snapshot_free(a->source);
	arena_unref(a->arena);
	event_clear(&a->cancel);
	g_clear_error(&a->failure);
	g_free(a->activity);
	g_free(a->waiting);
	g_free(a);
}

/* With the mutex held. */
static void take_failure(struct attempt *a)
{
	if (a->failure)
		scheduler_fail(a->scheduler, a->open_plan->run, a->failure);
	g_clear_error(&a->failure);
}

void attempts_collect(struct scheduler *scheduler)
{
	pthread_mutex_lock(&scheduler->mutex);
	scheduler->readings_begun++;
	for (guint i = 0; i < scheduler->attempts->len; i++) {
		struct attempt *a = scheduler->attempts->pdata[i];
		take_failure(a);
		if (a->finished)
			attempt_release_slot(a);
	}
	pthread_mutex_unlock(&scheduler->mutex);
}

/* With the mutex held. */
static void inform(struct attempt *a)
{
	const struct run *run = a->open_plan->run;
	const struct job *job = run_find(run, a->job.id);

	if (job)
		a->standing.job = *job;
	a->standing.allowance = ready_allowance(a->work.workspace->config, run);
	a->standing.offset = a->open_plan->journal->offset;
	if (run->problem && !a->broken) {
		a->broken = true;
		error_set(&a->failure, ERR_FAILED, "cannot go on with %s: %s", run->id,
			  run->problem);
		take_failure(a);
	}
	if (!job || job->stopping || a->broken || event_raised(&a->scheduler->stop))
		event_raise(&a->cancel);
}

void attempts_inform(struct scheduler *scheduler)
{
	g_autoptr(GPtrArray) ended = g_ptr_array_new();

	pthread_mutex_lock(&scheduler->mutex);
	scheduler->readings_done = scheduler->readings_begun;
	for (guint i = scheduler->attempts->len; i-- > 0;) {
		struct attempt *a = scheduler->attempts->pdata[i];
		if (a->ended_by && a->ended_by <= scheduler->readings_done)
			g_ptr_array_add(ended, g_ptr_array_steal_index(scheduler->attempts, i));
		else
			inform(a);
	}
	pthread_cond_broadcast(&scheduler->granted);
	pthread_mutex_unlock(&scheduler->mutex);

	for (guint i = 0; i < ended->len; i++) {
		struct attempt *a = ended->pdata[i];
		pthread_join(a->thread, NULL);
		attempt_free(a);
	}
}

/* Any plan's acceptance, approval or dispatch calls for a new snapshot. */
static guint epoch_of(struct scheduler *scheduler)
{
	for (guint i = 0; i < scheduler->plan_set->open_plans->len; i++) {
		struct open_plan *open_plan = plan_set_at(scheduler->plan_set, i);
		scheduler->epoch += open_plan->epoch != open_plan->run->epoch;
		open_plan->epoch = open_plan->run->epoch;
	}
	return scheduler->epoch;
}

/* False if the journal is locked, or has moved since the job was chosen. */
static bool record_start(struct attempt *a)
{
	struct journal *journal = a->open_plan->journal;
	const guint seen = journal->run->changes;
	const char *worker = a->work.agent ? a->work.agent->string : NULL;
	g_autoptr(GError) error = NULL;

	if (a->work.endpoint)
		worker = a->work.endpoint->name;
	if (!scheduler_lock_journal(a->scheduler, a->open_plan))
		return false;

	const bool started =
		journal->run->changes == seen &&
		journal_append(journal,
			       &(struct record){ RECORD_START, a->job.id, .worker = worker },
			       FILE_CACHED, &error);
	journal_unlock(journal);
	if (error)
		scheduler_fail(a->scheduler, journal->run, error);
	return started;
}

/* Its plan's other attempts are informed too, since all count from one allowance. */
static void enlist(struct attempt *a)
{
	struct scheduler *scheduler = a->scheduler;

	pthread_mutex_lock(&scheduler->mutex);
	g_ptr_array_add(scheduler->attempts, a);
	scheduler->running++;
	for (guint i = 0; i < scheduler->attempts->len; i++)
		inform(scheduler->attempts->pdata[i]);
	pthread_mutex_unlock(&scheduler->mutex);
}

/* The job is recorded as running, so the scheduler's next try finds it interrupted. */
static void end_without_thread(struct attempt *a, int cause)
{
	g_autoptr(GError) error = NULL;

	error_set(&error, ERR_FAILED, "cannot start a thread for %s: %s", a->job.id,
		  g_strerror(cause));
	scheduler_fail(a->scheduler, a->open_plan->run, error);
	a->scheduler->running--;
}

static void withdraw(struct attempt *a)
{
	struct scheduler *scheduler = a->scheduler;

	pthread_mutex_lock(&scheduler->mutex);
	g_ptr_array_remove(scheduler->attempts, a);
	attempt_release_lane(a);
	attempt_release_slot(a);
	pthread_mutex_unlock(&scheduler->mutex);
	attempt_free(a);
}

void attempt_start(struct scheduler *scheduler, struct open_plan *open_plan,
		   const struct admit_request *request, const struct assignment *assignment)
{
	const struct run *run = open_plan->run;
	const struct endpoint *endpoint =
		request->pool ? catalog_endpoint(scheduler->catalog, request->endpoint) : NULL;
	struct attempt *a = g_new(struct attempt, 1);

	*a = (struct attempt){
		.work = { .workspace = scheduler->workspace,
			  .hooks = &attempt_hooks,
			  .spec = request->job->spec,
			  .cancel = &a->cancel,
			  .secrets = text_list(scheduler->catalog->secrets),
			  .endpoint = endpoint,
			  .agent = assignment->agent,
			  .budget = request->job->budget },
		.scheduler = scheduler,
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
	event_init(&a->cancel);
	open_plan->users++;
	if (!record_start(a)) {
		withdraw(a);
		return;
	}
	enlist(a);

	const int cause = pthread_create(&a->thread, NULL, perform, a);
	if (cause) {
		end_without_thread(a, cause);
		withdraw(a);
	}
}
