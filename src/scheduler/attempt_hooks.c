/* The scheduler's side of a worker's hooks. They run on the attempt's thread. */
#include "scheduler/internal.h"

#include "base/clock.h"
#include "base/text.h"

#define METER_STEP 512 /* tokens between records in mid-stream, so that a crash forgets few */

static struct attempt *enter(struct worker_context *work)
{
	struct attempt *a = (struct attempt *)work;

	pthread_mutex_lock(&a->scheduler->mutex);
	return a;
}

static void leave(const struct attempt *a)
{
	pthread_mutex_unlock(&a->scheduler->mutex);
}

/* As enter(), once `standing` holds all that is in the journal now. */
static struct attempt *enter_informed(struct worker_context *work)
{
	const off_t size = journal_size(work->workspace, ((struct attempt *)work)->journal);
	struct attempt *a = enter(work);
	struct scheduler *scheduler = a->scheduler;
	const guint64 next_reading = scheduler->readings_begun + 1;

	if (a->standing.offset == size)
		return a;
	event_raise(&scheduler->wake);
	while (scheduler->readings_done < next_reading && !event_raised(&a->cancel))
		pthread_cond_wait(&scheduler->granted, &scheduler->mutex);
	return a;
}

static struct lanes *lanes_of(const struct attempt *a)
{
	return &a->scheduler->capacity.endpoints[a->endpoint];
}

void attempt_release_lane(struct attempt *a)
{
	if (a->has_lane)
		lanes_release(lanes_of(a), a->request.lane);
	a->has_lane = a->wants_lane = a->reserved = false;
	event_raise(&a->scheduler->wake);
}

static void lower(gint64 *limit, gint64 to)
{
	if (to > 0)
		*limit = MIN(*limit, to);
}

static struct limits hook_limits(struct worker_context *work, struct http *http)
{
	struct attempt *a = (struct attempt *)work;
	struct scheduler *scheduler = a->scheduler;

	pthread_mutex_lock(&scheduler->probe_mutex);
	const struct server_capacity said =
		!http || scheduler->probed >> a->endpoint & 1
			? (struct server_capacity){ 0 }
			: probe_server(http, work->endpoint, work->cancel);
	if (http && !said.down && !event_raised(work->cancel))
		scheduler->probed |= 1ULL << a->endpoint;

	struct limits *limits = &lanes_of(enter(work))->limits;
	lower(&limits->max_active_generations, said.streams);
	lower(&limits->hard_context, said.context);
	lower(&limits->total_context, said.streams * said.context);
	const struct limits now = *limits;
	a->budget = budget_of(work->spec, work->budget, limits).total;
	leave(a);
	pthread_mutex_unlock(&scheduler->probe_mutex);
	return now;
}

static void hook_lower_limits(struct worker_context *work, gint64 hard_context,
			      gint64 total_context)
{
	const struct attempt *a = enter(work);

	lower(&lanes_of(a)->limits.hard_context, hard_context);
	lower(&lanes_of(a)->limits.total_context, total_context);
	leave(a);
}

/* The lane that it was started with was sized by a guess; it stays if the real request fits. */
static bool keep_reserved(struct attempt *a)
{
	struct capacity *capacity = &a->scheduler->capacity;
	g_autoptr(GPtrArray) alone = g_ptr_array_new();

	g_ptr_array_add(alone, &a->request);
	return admit(alone, capacity, clock_ticks()) != NULL;
}

static bool hook_take_lane(struct worker_context *work, gint64 tier, gint64 cost)
{
	struct attempt *a = enter(work);
	const bool reserved = a->reserved;

	attempt_release_lane(a);
	a->job.priority = a->standing.job.priority;
	a->request =
		ready_request(a->request.run, &a->job, reserved ? a->request.since : clock_ticks());
	a->request.needs_slot = false;
	a->request.pool = 1ULL << a->endpoint;
	a->request.tier = tier;
	a->request.cost = a->context = cost;
	a->has_lane = reserved && keep_reserved(a);
	a->wants_lane = !a->has_lane;
	while (!a->has_lane && !event_raised(&a->cancel))
		pthread_cond_wait(&a->scheduler->granted, &a->scheduler->mutex);

	const bool got = !event_raised(&a->cancel);
	if (!got)
		attempt_release_lane(a);
	leave(a);
	return got;
}

static void hook_give_lane(struct worker_context *work, gint64 pause)
{
	struct attempt *a = enter(work);

	if (pause)
		lanes_of(a)->paused_until = MAX(lanes_of(a)->paused_until, clock_ticks() + pause);
	attempt_release_lane(a);
	leave(a);
}

/* What it has spent beyond what its plan's allowance was last counted with. */
static gint64 uncounted_tokens(const struct attempt *a)
{
	const gint64 counted = usage_tokens(&a->standing.job.usage) - usage_tokens(&a->job.usage);

	return a->earlier_tokens + usage_tokens(&a->spent) - counted;
}

static gint64 hook_allowance(struct worker_context *work)
{
	const struct attempt *a = enter(work);
	gint64 left = a->standing.allowance;

	for (guint i = 0; i < a->scheduler->attempts->len; i++) {
		const struct attempt *other = a->scheduler->attempts->pdata[i];
		if (other->open_plan == a->open_plan)
			left -= uncounted_tokens(other);
	}
	leave(a);
	return left;
}

/*
 * Records hold differences, so the server's final count corrects the estimates before it. For the
 * same reason an estimate can be left out when the journal is locked, and the stream goes on.
 */
static bool record_usage(struct attempt *a, const struct usage *usage, bool final)
{
	const struct usage difference = {
		.prompt = usage->prompt - a->recorded.prompt,
		.cached = usage->cached - a->recorded.cached,
		.output = usage->output - a->recorded.output,
		.cost = usage->cost - a->recorded.cost,
		.estimated = final && usage->estimated,
	};
	const struct record record = { RECORD_USAGE, .usage = difference };

	if (final)
		return attempt_record(a, &record);
	return attempt_post(a, &record, a->metering ? 0 : JOURNAL_PATIENCE_MS) == JOURNAL_DONE;
}

static void hook_spend(struct worker_context *work, const struct usage *usage, bool final)
{
	struct attempt *a = enter(work);

	a->spent = *usage;
	const gint64 unrecorded = usage_tokens(usage) - usage_tokens(&a->recorded);
	leave(a);

	const bool due = final || !a->metering || unrecorded >= METER_STEP;
	const bool recorded = due && record_usage(a, usage, final);
	a->metering = !final;

	enter(work);
	if (recorded)
		a->recorded = *usage;
	if (final) {
		a->earlier_tokens += usage_tokens(usage);
		a->spent = a->recorded = (struct usage){ 0 };
	}
	leave(a);
	if (!event_raised(&a->scheduler->news))
		event_raise(&a->scheduler->news);
}

static char *hook_next_note(struct worker_context *work)
{
	struct attempt *a = enter_informed(work);
	const struct job *job = &a->standing.job;
	const bool unheard = job->heard < job->said && !event_raised(&a->cancel);
	const struct note_list *note = unheard ? job->notes : NULL;

	for (int back = job->said - job->heard; note && back > 1; back--)
		note = note->earlier;
	a->notes_read = job->heard + 1;
	char *text = note ? g_strdup(note->text) : NULL;
	leave(a);
	return text;
}

static void hook_heard(struct worker_context *work)
{
	struct attempt *a = (struct attempt *)work;

	attempt_record(a, &(struct record){ RECORD_HEARD, .heard = a->notes_read });
}

/* What was said before the question is no answer to it, and stays for the worker's next turn. */
static char *hook_ask(struct worker_context *work, const char *question)
{
	attempt_record((struct attempt *)work,
		       &(struct record){ RECORD_QUESTION, .text = question });

	const struct attempt *a = enter_informed(work);
	while (a->standing.job.question && !event_raised(&a->cancel))
		pthread_cond_wait(&a->scheduler->granted, &a->scheduler->mutex);

	char *answer = event_raised(&a->cancel) ? NULL : g_strdup(a->standing.job.answer);
	leave(a);
	return answer;
}

static void hook_activity(struct worker_context *work, const char *text)
{
	struct attempt *a = enter(work);

	text_take(&a->activity, text_cut(text, 200));
	event_raise(&a->scheduler->news);
	leave(a);
}

static void hook_waiting(struct worker_context *work, const char *reason)
{
	struct attempt *a = enter(work);

	text_take(&a->waiting, g_strdup(reason));
	event_raise(&a->scheduler->news);
	leave(a);
}

const struct worker_hooks attempt_hooks = {
	hook_limits,	hook_lower_limits, hook_take_lane, hook_give_lane,
	hook_allowance, hook_spend,	   hook_next_note, hook_heard,
	hook_ask,	hook_activity,	   hook_waiting,
};
