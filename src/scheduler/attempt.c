/* A running job's life: its start, its thread and records, and its end. */
#include "scheduler/internal.h"

#include "base/text.h"
#include "scheduler/brief_inputs.h"

enum journal_outcome attempt_post(struct attempt *a, cJSON *record, int patience_ms)
{
	struct engine *e = a->engine;
	GError *error = NULL;

	pthread_mutex_lock(&e->mutex);
	const bool broken = a->broken;
	pthread_mutex_unlock(&e->mutex);
	if (broken)
		return JOURNAL_FAILED;

	json_set_string(record, "job", a->job.id);
	const enum journal_outcome outcome =
		journal_post(e->workspace, a->journal, record, patience_ms, &error);
	if (outcome != JOURNAL_FAILED)
		return outcome;

	pthread_mutex_lock(&e->mutex);
	a->broken = true;
	a->failure = error;
	pthread_mutex_unlock(&e->mutex);
	flag_raise(&a->cancel);
	flag_raise(&e->wake);
	return JOURNAL_FAILED;
}

bool attempt_record(struct attempt *a, cJSON *record)
{
	g_autoptr(cJSON) owned = record;
	const enum journal_outcome outcome = attempt_post(a, owned, JOURNAL_PATIENCE_MS);

	if (outcome != JOURNAL_BUSY)
		return outcome == JOURNAL_DONE;
	/* No request is open now, so other plans may as well have the lane. */
	pthread_mutex_lock(&a->engine->mutex);
	attempt_release_lane(a);
	pthread_mutex_unlock(&a->engine->mutex);
	return attempt_post(a, owned, FILE_WAIT_FOR_EVER) == JOURNAL_DONE;
}

void attempt_release_slot(struct attempt *a)
{
	a->engine->capacity.slots_used -= a->has_slot;
	a->has_slot = false;
}

static void make_room(struct attempt *a)
{
	pthread_mutex_lock(&a->engine->mutex);
	a->finished = true;
	attempt_release_lane(a);
	pthread_mutex_unlock(&a->engine->mutex);
}

/*
 * The record comes first, so that the tasks which it releases compete for the slot. But other
 * plans do not wait for the slot while somebody keeps this journal locked.
 */
static bool record_finish(struct attempt *a, const cJSON *finish)
{
	g_autoptr(cJSON) record = cJSON_Duplicate(finish, true);
	enum journal_outcome outcome = attempt_post(a, record, JOURNAL_PATIENCE_MS);

	make_room(a);
	if (outcome == JOURNAL_BUSY)
		outcome = attempt_post(a, record, FILE_WAIT_FOR_EVER);
	return outcome == JOURNAL_DONE;
}

static void *perform(void *data)
{
	struct attempt *a = data;
	struct engine *e = a->engine;

	process_give_way();
	g_autoptr(cJSON) record = duty_perform(a);
	duty_follow_up(a, record_finish(a, record) ? record : NULL);

	pthread_mutex_lock(&e->mutex);
	a->ended_by = e->readings_begun + 1;
	e->running--;
	pthread_mutex_unlock(&e->mutex);
	flag_raise(&e->wake);
	return NULL;
}

static void attempt_free(struct attempt *a)
{
	a->docket->users--;
	briefing_source_free(a->source);
	archive_unref(a->archive);
	flag_clear(&a->cancel);
	g_clear_error(&a->failure);
	g_free(a->activity);
	g_free(a->waiting);
	g_free(a);
}

/* With the mutex held. */
static void take_failure(struct attempt *a)
{
	if (a->failure)
		engine_fail(a->engine, a->docket->run, a->failure);
	g_clear_error(&a->failure);
}

void attempts_collect(struct engine *e)
{
	pthread_mutex_lock(&e->mutex);
	e->readings_begun++;
	for (guint i = 0; i < e->attempts->len; i++) {
		struct attempt *a = e->attempts->pdata[i];
		take_failure(a);
		if (a->finished)
			attempt_release_slot(a);
	}
	pthread_mutex_unlock(&e->mutex);
}

/* With the mutex held. */
static void inform(struct attempt *a)
{
	const struct run *run = a->docket->run;
	const struct job *job = run_find(run, a->job.id);

	if (job)
		a->standing.job = *job;
	a->standing.allowance = ready_allowance(a->work.workspace->config, run);
	a->standing.offset = a->docket->journal->offset;
	if (run->problem && !a->broken) {
		a->broken = true;
		error_set(&a->failure, ERR_FAILED, "cannot go on with %s: %s", run->id,
			  run->problem);
		take_failure(a);
	}
	if (!job || job->stopping || a->broken || flag_raised(&a->engine->stop))
		flag_raise(&a->cancel);
}

void attempts_inform(struct engine *e)
{
	g_autoptr(GPtrArray) ended = g_ptr_array_new();

	pthread_mutex_lock(&e->mutex);
	e->readings_done = e->readings_begun;
	for (guint i = e->attempts->len; i-- > 0;) {
		struct attempt *a = e->attempts->pdata[i];
		if (a->ended_by && a->ended_by <= e->readings_done)
			g_ptr_array_add(ended, g_ptr_array_steal_index(e->attempts, i));
		else
			inform(a);
	}
	pthread_cond_broadcast(&e->granted);
	pthread_mutex_unlock(&e->mutex);

	for (guint i = 0; i < ended->len; i++) {
		struct attempt *a = ended->pdata[i];
		pthread_join(a->thread, NULL);
		attempt_free(a);
	}
}

/* Any plan's acceptance, approval or dispatch calls for a new snapshot. */
static guint epoch_of(struct engine *e)
{
	for (guint i = 0; i < e->desk->dockets->len; i++) {
		struct docket *docket = desk_at(e->desk, i);
		e->epoch += docket->epoch != docket->run->epoch;
		docket->epoch = docket->run->epoch;
	}
	return e->epoch;
}

/* False if the journal is locked, or has moved since the job was chosen. */
static bool record_start(struct attempt *a)
{
	struct journal *journal = a->docket->journal;
	const guint seen = journal->run->changes;
	const char *worker = a->work.agent ? a->work.agent->string : NULL;
	g_autoptr(GError) error = NULL;

	if (a->work.endpoint)
		worker = a->work.endpoint->name;
	if (!engine_lock_journal(a->engine, a->docket))
		return false;

	const bool started =
		journal->run->changes == seen &&
		journal_append(journal,
			       json_object("e", "start", "worker", worker, "job", a->job.id, NULL),
			       FILE_CACHED, &error);
	journal_unlock(journal);
	if (error)
		engine_fail(a->engine, journal->run, error);
	return started;
}

/* Its plan's other attempts are informed too, since all count from one allowance. */
static void enlist(struct attempt *a)
{
	struct engine *e = a->engine;

	pthread_mutex_lock(&e->mutex);
	g_ptr_array_add(e->attempts, a);
	e->running++;
	for (guint i = 0; i < e->attempts->len; i++)
		inform(e->attempts->pdata[i]);
	pthread_mutex_unlock(&e->mutex);
}

/* The job is recorded as running, so the scheduler's next try finds it interrupted. */
static void end_without_thread(struct attempt *a, int cause)
{
	g_autoptr(GError) error = NULL;

	error_set(&error, ERR_FAILED, "cannot start a thread for %s: %s", a->job.id,
		  g_strerror(cause));
	engine_fail(a->engine, a->docket->run, error);
	a->engine->running--;
}

static void withdraw(struct attempt *a)
{
	struct engine *e = a->engine;

	pthread_mutex_lock(&e->mutex);
	g_ptr_array_remove(e->attempts, a);
	attempt_release_lane(a);
	attempt_release_slot(a);
	pthread_mutex_unlock(&e->mutex);
	attempt_free(a);
}

void attempt_start(struct engine *e, struct docket *docket, const struct claim *claim,
		   const struct assignment *assignment)
{
	const struct run *run = docket->run;
	const struct endpoint *endpoint =
		claim->pool ? roster_endpoint(e->roster, claim->endpoint) : NULL;
	struct attempt *a = g_new(struct attempt, 1);

	*a = (struct attempt){
		.work = { .workspace = e->workspace,
			  .hooks = &attempt_hooks,
			  .spec = claim->job->spec,
			  .cancel = &a->cancel,
			  .secrets = text_list(e->roster->secrets),
			  .endpoint = endpoint,
			  .agent = assignment->agent,
			  .budget = claim->job->budget },
		.engine = e,
		.docket = docket,
		.archive = archive_ref(run->archive),
		.plan = run->id,
		.journal = run->name,
		.job = *claim->job,
		.source = briefing_source_new(run, claim->job),
		.terms = run->approval,
		.made = run->made,
		.epoch = epoch_of(e),
		.claim = *claim,
		.has_lane = endpoint,
		.reserved = endpoint,
		.has_slot = claim->needs_slot,
		.endpoint = claim->endpoint,
	};
	flag_init(&a->cancel);
	docket->users++;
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
