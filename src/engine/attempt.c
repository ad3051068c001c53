/* A running job's thread, and the scheduler's side of its worker's hooks. */
#include "engine/scheduler.h"

#include "base/clock.h"
#include "base/text.h"
#include "engine/briefing.h"

#define METER_STEP 512 /* tokens between records in mid-stream, so that a crash forgets few */

static struct attempt *enter(struct work *work)
{
	struct attempt *a = (struct attempt *)work;

	pthread_mutex_lock(&a->engine->mutex);
	return a;
}

static void leave(const struct attempt *a)
{
	pthread_mutex_unlock(&a->engine->mutex);
}

static bool record_locked(struct attempt *a, cJSON *record)
{
	g_autoptr(GError) error = NULL;

	json_set_string(record, "job", a->job.id);
	if (journal_append(a->docket->journal, record, FILE_CACHED, &error))
		return true;
	engine_fail(a->engine, a->docket->run, error);
	flag_raise(&a->cancel);
	return false;
}

bool attempt_record(struct attempt *a, cJSON *record)
{
	const bool ok = record_locked(enter(&a->work), record);

	leave(a);
	return ok;
}

static struct lanes *lanes_of(const struct attempt *a)
{
	return &a->engine->capacity.endpoints[a->endpoint];
}

void attempt_release_lane(struct attempt *a)
{
	if (a->has_lane)
		lanes_release(lanes_of(a), a->claim.lane);
	a->has_lane = a->wants_lane = a->reserved = false;
	flag_raise(&a->engine->wake);
}

static void lower(gint64 *limit, gint64 to)
{
	if (to > 0)
		*limit = MIN(*limit, to);
}

static struct limits hook_limits(struct work *work, struct http *http)
{
	struct attempt *a = (struct attempt *)work;
	struct engine *e = a->engine;

	pthread_mutex_lock(&e->probe_mutex);
	const struct chat_capacity said = !http || e->probed >> a->endpoint & 1
						  ? (struct chat_capacity){ 0 }
						  : chat_probe(http, work->endpoint, work->cancel);
	e->probed |= (guint64)(http && !flag_raised(work->cancel)) << a->endpoint;

	struct limits *limits = &lanes_of(enter(work))->limits;
	lower(&limits->max_active_generations, said.streams);
	lower(&limits->hard_context, said.context);
	lower(&limits->total_context, said.streams * said.context);
	const struct limits now = *limits;
	a->budget = budget_of(work->spec, work->budget, limits).total;
	leave(a);
	pthread_mutex_unlock(&e->probe_mutex);
	return now;
}

static void hook_lower_limits(struct work *work, gint64 hard_context, gint64 total_context)
{
	const struct attempt *a = enter(work);

	lower(&lanes_of(a)->limits.hard_context, hard_context);
	lower(&lanes_of(a)->limits.total_context, total_context);
	leave(a);
}

/* The lane that it was started with was sized by a guess; it stays if the real request fits. */
static bool keep_reserved(struct attempt *a)
{
	struct capacity *capacity = &a->engine->capacity;
	g_autoptr(GPtrArray) alone = g_ptr_array_new();

	g_ptr_array_add(alone, &a->claim);
	return admit(alone, capacity, clock_ticks()) != NULL;
}

static bool hook_take_lane(struct work *work, gint64 tier, gint64 cost)
{
	struct attempt *a = enter(work);
	const bool reserved = a->reserved;
	const struct job *job = run_find(a->docket->run, a->job.id);

	attempt_release_lane(a);
	a->job.priority = job ? job->priority : a->job.priority;
	a->claim = ready_claim(a->docket->run, &a->job, reserved ? a->claim.since : clock_ticks());
	a->claim.needs_slot = false;
	a->claim.pool = 1ULL << a->endpoint;
	a->claim.tier = tier;
	a->claim.cost = a->context = cost;
	a->has_lane = reserved && keep_reserved(a);
	a->wants_lane = !a->has_lane;
	while (!a->has_lane && !flag_raised(&a->cancel))
		pthread_cond_wait(&a->engine->granted, &a->engine->mutex);

	const bool got = !flag_raised(&a->cancel);
	if (!got)
		attempt_release_lane(a);
	leave(a);
	return got;
}

static void hook_give_lane(struct work *work, gint64 pause)
{
	struct attempt *a = enter(work);

	if (pause)
		lanes_of(a)->paused_until = MAX(lanes_of(a)->paused_until, clock_ticks() + pause);
	attempt_release_lane(a);
	leave(a);
}

static gint64 unrecorded(const struct attempt *a)
{
	return usage_tokens(&a->spent) - usage_tokens(&a->recorded);
}

static gint64 hook_allowance(struct work *work)
{
	const struct attempt *a = enter(work);
	gint64 left = ready_allowance(work->workspace->config, a->docket->run);

	for (guint i = 0; i < a->engine->attempts->len; i++) {
		const struct attempt *other = a->engine->attempts->pdata[i];
		left -= other->docket == a->docket ? unrecorded(other) : 0;
	}
	leave(a);
	return left;
}

/* Records hold differences, so the server's final count corrects the estimates before it. */
static void hook_spend(struct work *work, const struct usage *usage, bool final)
{
	struct attempt *a = enter(work);

	a->spent = *usage;
	if (final || !a->metering || unrecorded(a) >= METER_STEP) {
		cJSON *record = record_new("usage", NULL);
		json_set_int(record, "prompt", usage->prompt - a->recorded.prompt);
		json_set_int(record, "cached", usage->cached - a->recorded.cached);
		json_set_int(record, "output", usage->output - a->recorded.output);
		if (usage->cost != a->recorded.cost)
			json_set(record, "cost",
				 cJSON_CreateNumber(usage->cost - a->recorded.cost));
		if (final && usage->estimated)
			json_set_bool(record, "estimated", true);
		record_locked(a, record);
		a->recorded = *usage;
	}
	a->metering = !final;
	if (final)
		a->spent = a->recorded = (struct usage){ 0 };
	if (!flag_raised(&a->engine->news))
		flag_raise(&a->engine->news);
	leave(a);
}

static char *hook_next_note(struct work *work)
{
	struct attempt *a = enter(work);
	const struct job *job = run_find(a->docket->run, a->job.id);
	const struct entry *note = job && job->heard < job->said ? job->notes : NULL;

	for (int back = note ? job->said - job->heard : 0; back > 1; back--)
		note = note->earlier;
	a->notes_read = job ? job->heard + 1 : 0;
	char *text = note ? g_strdup(text_or(json_string(note->record, "text"), "")) : NULL;
	leave(a);
	return text;
}

static void hook_heard(struct work *work)
{
	cJSON *record = record_new("heard", NULL);

	json_set_int(record, "count", ((struct attempt *)work)->notes_read);
	attempt_record((struct attempt *)work, record);
}

/* What was said before the question is no answer to it, and stays for the worker's next turn. */
static char *hook_ask(struct work *work, const char *question)
{
	struct attempt *a = enter(work);
	const struct job *job;

	record_locked(a, json_object("e", "question", "text", question, NULL));
	while ((job = run_find(a->docket->run, a->job.id)) && job->question &&
	       !flag_raised(&a->cancel))
		pthread_cond_wait(&a->engine->granted, &a->engine->mutex);

	char *answer =
		job && job->answer && !flag_raised(&a->cancel) ? g_strdup(job->answer) : NULL;
	leave(a);
	return answer;
}

static void hook_activity(struct work *work, const char *text)
{
	struct attempt *a = enter(work);

	text_take(&a->activity, text_cut(text, 200));
	flag_raise(&a->engine->news);
	leave(a);
}

static const struct work_hooks hooks = {
	hook_limits, hook_lower_limits, hook_take_lane, hook_give_lane, hook_allowance,
	hook_spend,  hook_next_note,	hook_heard,	hook_ask,	hook_activity,
};

static void release(struct attempt *a)
{
	attempt_release_lane(a);
	a->engine->capacity.slots_used -= a->has_slot;
	a->has_slot = false;
}

static void *perform(void *data)
{
	struct attempt *a = data;

	process_give_way();
	g_autoptr(cJSON) record = duty_perform(a);

	/* The record comes first, so that what it releases competes for the slot. */
	const bool recorded = record_locked(enter(&a->work), cJSON_Duplicate(record, true));
	release(a);
	leave(a);
	duty_follow_up(a, recorded ? record : NULL);
	enter(&a->work)->ended = true;
	a->engine->running--;
	flag_raise(&a->engine->wake);
	leave(a);
	return NULL;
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

/* False if the journal has moved since the job was chosen. */
static bool record_start(struct attempt *a, const char *worker)
{
	struct journal *journal = a->docket->journal;
	const guint seen = journal->run->changes;
	g_autoptr(GError) error = NULL;
	const bool ok = journal_lock(journal, &error) && journal->run->changes == seen &&
			record_locked(a, json_object("e", "start", "worker", worker, NULL));

	journal_unlock(journal);
	if (error)
		engine_fail(a->engine, journal->run, error);
	return ok;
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
			  .hooks = &hooks,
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
	if (!record_start(a, endpoint		 ? endpoint->name
			     : assignment->agent ? assignment->agent->string
						 : NULL)) {
		release(a);
		attempt_free(a);
		return;
	}
	g_ptr_array_add(e->attempts, a);
	e->running++;
	if (pthread_create(&a->thread, NULL, perform, a) != 0)
		g_error("out of threads");
}

void attempt_free(struct attempt *a)
{
	a->docket->users--;
	briefing_source_free(a->source);
	archive_unref(a->archive);
	flag_clear(&a->cancel);
	g_free(a->activity);
	g_free(a);
}
