/* The scheduler's side of a worker's hooks. They run on the attempt's thread, or its relay's. */
#include "scheduler/internal.h"

#include "base/clock.h"
#include "base/text.h"
#include "run/daily_tokens.h"

#define METER_STEP 512 /* tokens between records in mid-stream, so that a crash forgets few */

static struct attempt *lock_attempt(struct worker_context *work)
{
	struct attempt *attempt = (struct attempt *)work;

	pthread_mutex_lock(&attempt->scheduler->mutex);
	return attempt;
}

static void unlock_attempt(const struct attempt *attempt)
{
	pthread_mutex_unlock(&attempt->scheduler->mutex);
}

/* As lock_attempt(), once `standing` holds all that is in the journal now. */
static struct attempt *lock_updated_attempt(struct worker_context *work)
{
	const off_t size = journal_size(work->workspace, ((struct attempt *)work)->journal);
	struct attempt *attempt = lock_attempt(work);
	struct scheduler *scheduler = attempt->scheduler;
	const guint64 next_reading = scheduler->readings_begun + 1;

	if (attempt->standing.offset == size)
		return attempt;
	event_raise(&scheduler->wake);
	while (scheduler->readings_done < next_reading && !event_raised(&attempt->cancel))
		pthread_cond_wait(&scheduler->granted, &scheduler->mutex);
	return attempt;
}

/* With the mutex held. */
static struct known_server *server_of(const struct attempt *attempt)
{
	return &attempt->scheduler->servers[attempt->endpoint];
}

static void hook_lower_limits(struct worker_context *work, const struct server_capacity *said)
{
	const struct attempt *attempt = lock_attempt(work);

	server_capacity_merge(&server_of(attempt)->capacity, said);
	scheduler_limit_lanes(attempt->scheduler, attempt->endpoint);
	unlock_attempt(attempt);
}

static bool is_probed(struct worker_context *work)
{
	const struct attempt *attempt = lock_attempt(work);
	const bool probed = server_of(attempt)->probed;

	unlock_attempt(attempt);
	return probed;
}

/* Attempts that start together wait for the first one's answer. */
static void probe_once(struct worker_context *work, struct http *http)
{
	struct attempt *attempt = (struct attempt *)work;

	pthread_mutex_lock(&attempt->scheduler->probe_mutex);
	if (!is_probed(work)) {
		const struct server_capacity said =
			probe_server(http, work->endpoint, work->cancel);
		hook_lower_limits(work, &said);
		lock_attempt(work);
		server_of(attempt)->probed = !said.down && !event_raised(work->cancel);
		unlock_attempt(attempt);
	}
	pthread_mutex_unlock(&attempt->scheduler->probe_mutex);
}

static struct limits hook_limits(struct worker_context *work, struct http *http)
{
	if (http && !is_probed(work))
		probe_once(work, http);

	struct attempt *attempt = lock_attempt(work);
	const struct limits limits =
		server_capacity_limit(&server_of(attempt)->capacity, work->endpoint->limits);
	attempt->budget = budget_of(work->spec, work->budget, &limits).total;
	unlock_attempt(attempt);
	return limits;
}

/* The lane that it was started with was sized by a guess; it stays if the real request fits. */
static bool keep_reserved(struct attempt *attempt)
{
	struct capacity *capacity = &attempt->scheduler->capacity;
	g_autoptr(GPtrArray) alone = g_ptr_array_new();

	g_ptr_array_add(alone, &attempt->request);
	return admit(alone, capacity, clock_ticks()) != NULL;
}

static bool hook_take_lane(struct worker_context *work, gint64 tier, gint64 cost)
{
	struct attempt *attempt = lock_attempt(work);
	const bool reserved = attempt->reserved;

	attempt_release_lane(attempt);
	attempt->job.priority = attempt->standing.job.priority;
	attempt->request = ready_request(attempt->request.run, &attempt->job,
					 reserved ? attempt->request.since : clock_ticks());
	attempt->request.needs_slot = false;
	attempt->request.pool = 1ULL << attempt->endpoint;
	attempt->request.tier = tier;
	attempt->request.cost = attempt->context = cost;
	attempt->has_lane = reserved && keep_reserved(attempt);
	attempt->wants_lane = !attempt->has_lane;
	while (!attempt->has_lane && !event_raised(&attempt->cancel))
		pthread_cond_wait(&attempt->scheduler->granted, &attempt->scheduler->mutex);

	const bool got = !event_raised(&attempt->cancel);
	if (!got)
		attempt_release_lane(attempt);
	unlock_attempt(attempt);
	return got;
}

static void hook_give_lane(struct worker_context *work, gint64 pause)
{
	struct attempt *attempt = lock_attempt(work);

	if (pause)
		attempt_lanes(attempt)->paused_until =
			MAX(attempt_lanes(attempt)->paused_until, clock_ticks() + pause);
	attempt_release_lane(attempt);
	unlock_attempt(attempt);
}

/* What it has spent beyond what its plan's allowance was last counted with. */
static gint64 uncounted_tokens(const struct attempt *attempt)
{
	const gint64 counted =
		usage_tokens(&attempt->standing.job.usage) - usage_tokens(&attempt->job.usage);

	return attempt->earlier_tokens + usage_tokens(&attempt->spent) - counted;
}

static gint64 hook_allowance(struct worker_context *work)
{
	struct attempt *attempt = lock_attempt(work);
	const struct daily_cap daily_cap =
		daily_tokens_cap(attempt->scheduler->config->workspace.config);
	gint64 left = attempt->standing.allowance;

	for (guint i = 0; i < attempt->scheduler->attempts->len; i++) {
		const struct attempt *other = attempt->scheduler->attempts->pdata[i];
		if (other->open_plan == attempt->open_plan)
			left -= uncounted_tokens(other);
	}
	unlock_attempt(attempt);
	if (!daily_tokens_reached(work->workspace, daily_cap))
		return left;
	attempt->met_daily_cap = true;
	return 0;
}

/*
 * Records hold differences, so the server's final count corrects the estimates before it. For the
 * same reason an estimate can be left out when the journal is locked, and the stream goes on.
 */
static bool record_usage(struct attempt *attempt, const struct usage *usage, bool final)
{
	const struct usage difference = {
		.prompt = usage->prompt - attempt->recorded.prompt,
		.cached = usage->cached - attempt->recorded.cached,
		.cache_written = usage->cache_written - attempt->recorded.cache_written,
		.output = usage->output - attempt->recorded.output,
		.cost = usage->cost - attempt->recorded.cost,
		.estimated = final && usage->estimated,
	};
	const struct record record = { RECORD_USAGE, .usage = difference };

	if (final)
		return attempt_record(attempt, &record);
	return attempt_post(attempt, &record, attempt->metering ? 0 : JOURNAL_PATIENCE_MS) ==
	       JOURNAL_DONE;
}

static void hook_spend(struct worker_context *work, const struct usage *usage, bool final)
{
	struct attempt *attempt = lock_attempt(work);

	attempt->spent = *usage;
	const gint64 unrecorded = usage_tokens(usage) - usage_tokens(&attempt->recorded);
	unlock_attempt(attempt);

	/* A state folder that takes no writes is reported by the journal's record. */
	if (final)
		daily_tokens_add(work->workspace, usage_tokens(usage), NULL);

	const bool due = final || !attempt->metering || unrecorded >= METER_STEP;
	const bool recorded = due && record_usage(attempt, usage, final);
	attempt->metering = !final;

	lock_attempt(work);
	if (recorded)
		attempt->recorded = *usage;
	if (final) {
		attempt->earlier_tokens += usage_tokens(usage);
		attempt->spent = attempt->recorded = (struct usage){ 0 };
	}
	unlock_attempt(attempt);
	if (!event_raised(&attempt->scheduler->news))
		event_raise(&attempt->scheduler->news);
}

/* The list of notes starts with the newest. */
static const struct note_list *oldest_unheard_note(const struct job *job)
{
	const struct note_list *note = job->notes;

	for (int back = job->said - job->heard; note && back > 1; back--)
		note = note->earlier;
	return note;
}

static char *hook_next_note(struct worker_context *work)
{
	struct attempt *attempt = lock_updated_attempt(work);
	const struct job *job = &attempt->standing.job;
	const bool unheard = job->heard < job->said && !event_raised(&attempt->cancel);
	char *text = NULL;
	bool is_shown = false;

	if (unheard) {
		text = g_strdup(oldest_unheard_note(job)->text);
		is_shown = oldest_unheard_note(job)->source.is_shown;
	}
	attempt->notes_read = job->heard + 1;
	unlock_attempt(attempt);
	if (text && !is_shown)
		log_print(work->log, LOG_NOTE, "%s", text);
	return text;
}

static void hook_heard(struct worker_context *work)
{
	struct attempt *attempt = (struct attempt *)work;

	attempt_record(attempt, &(struct record){ RECORD_HEARD, .heard = attempt->notes_read });
}

/* What was said before the question is no answer to it, and stays for the worker's next turn. */
static char *hook_ask(struct worker_context *work, const char *question)
{
	attempt_record((struct attempt *)work,
		       &(struct record){ RECORD_QUESTION, .text = question });

	const struct attempt *attempt = lock_updated_attempt(work);
	while (attempt->standing.job.question && !event_raised(&attempt->cancel))
		pthread_cond_wait(&attempt->scheduler->granted, &attempt->scheduler->mutex);

	char *answer =
		event_raised(&attempt->cancel) ? NULL : g_strdup(attempt->standing.job.answer);
	unlock_attempt(attempt);
	return answer;
}

static void hook_activity(struct worker_context *work, const char *text)
{
	struct attempt *attempt = lock_attempt(work);

	text_take(&attempt->activity, text_cut(text, 200));
	event_raise(&attempt->scheduler->news);
	unlock_attempt(attempt);
}

static void hook_waiting(struct worker_context *work, const char *reason)
{
	struct attempt *attempt = lock_attempt(work);

	text_take(&attempt->waiting, g_strdup(reason));
	if (!reason)
		attempt_set_endpoint_down(attempt, false);
	event_raise(&attempt->scheduler->news);
	unlock_attempt(attempt);
}

static void hook_waiting_for_endpoint(struct worker_context *work, const char *reason)
{
	struct attempt *attempt = lock_attempt(work);

	attempt_set_endpoint_down(attempt, true);
	unlock_attempt(attempt);
	hook_waiting(work, reason);
}

const struct worker_hooks attempt_hooks = {
	.limits = hook_limits,
	.lower_limits = hook_lower_limits,
	.take_lane = hook_take_lane,
	.give_lane = hook_give_lane,
	.endpoint_at = agent_lanes_endpoint,
	.take_agent_lane = agent_lanes_take,
	.give_agent_lane = agent_lanes_give,
	.allowance = hook_allowance,
	.spend = hook_spend,
	.next_note = hook_next_note,
	.heard = hook_heard,
	.ask = hook_ask,
	.activity = hook_activity,
	.waiting = hook_waiting,
	.waiting_for_endpoint = hook_waiting_for_endpoint,
};
