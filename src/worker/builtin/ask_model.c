/*
 * A rate limit pauses the whole endpoint, and uses up none of the job's retries. A request that is
 * refused for an unknown cause may be too long, so it is tried with less of its history, which is
 * restored if that does not help. An answer that was cut off is asked for again with a higher cap.
 */
#include "worker/builtin/ask_model.h"

#include "base/clock.h"
#include "base/text.h"
#include "model/outage.h"
#include "worker/builtin/request_size.h"

#define FIRST_BACKOFF_MS 500
#define MAX_BACKOFF_MS 10000
#define MAX_RATE_LIMITS 50
#define MAX_OVERFLOWS 3
#define MAX_UNEXPLAINED 2
#define CAP_GROWTH 4	   /* after an answer was cut off */
#define SHOWN_WAIT_MS 5000 /* a shorter wait for the model is not shown */

/* Follows one request while its reply arrives. */
struct request_progress {
	struct model_listener listener;
	struct model_client *client;
	struct usage usage; /* our estimate */
	gint64 deadline;
	enum log_kind kind;	 /* of the last piece of the answer */
	bool logged_keep_alives; /* the log says that only keep-alives come */
};

/* The failed tries for one answer. */
struct tries {
	gint64 failures, rate_limits, overflows, unexplained;
	gint64 cap; /* of the last try */
	enum answer_room answer_room;
	struct outage outage;
};

void model_client_init(struct model_client *client, struct worker_context *work,
		       struct conversation *conversation, struct http *http, const GPtrArray *tools)
{
	*client = (struct model_client){ .work = work,
					 .conversation = conversation,
					 .http = http,
					 .tools = tools,
					 .tool_tokens = model_tool_tokens(tools),
					 .correction = 1 };
}

static bool is_past_deadline(const struct request_progress *progress)
{
	return progress->client->work->time_limit && clock_ticks() >= progress->deadline;
}

static bool has_used_its_time(const struct model_client *client)
{
	return client->work->time_limit && client->busy_ms >= client->work->time_limit;
}

static void show_wait(struct model_client *client, const char *reason)
{
	client->shows_wait = true;
	client->work->hooks->waiting(client->work, reason);
}

static void end_wait(struct model_client *client)
{
	if (client->shows_wait)
		client->work->hooks->waiting(client->work, NULL);
	client->shows_wait = false;
}

static bool on_keep_alive(struct model_listener *listener, gint64 waited_ms)
{
	struct request_progress *progress = (struct request_progress *)listener;
	struct worker_context *work = progress->client->work;
	const gint64 stall = work->workspace->config->stall_timeout_ms;

	if (waited_ms >= MIN(SHOWN_WAIT_MS, stall) && !progress->logged_keep_alives) {
		g_autofree char *limit = clock_format_age(stall * MODEL_KEEP_ALIVE_FACTOR);
		g_autofree char *reason = g_strdup_printf(
			"%s sends only keep-alives; waiting up to %s", work->endpoint->name, limit);
		log_print(work->log, LOG_NOTICE, "%s", reason);
		show_wait(progress->client, reason);
		progress->logged_keep_alives = true;
	}
	return !is_past_deadline(progress);
}

static bool on_text(struct model_listener *listener, enum log_kind kind, const char *text)
{
	struct request_progress *progress = (struct request_progress *)listener;
	struct worker_context *work = progress->client->work;

	end_wait(progress->client);
	progress->logged_keep_alives = false;
	if (kind != progress->kind)
		work->hooks->activity(work, kind == LOG_REASONING ? "thinking" : "writing");
	progress->kind = kind;
	progress->usage.output += tokens_estimate(text);
	endpoint_price(work->endpoint, &progress->usage);
	work->hooks->spend(work, &progress->usage, false);
	/* A tool call is logged when it runs, and not piece by piece. */
	if (kind != LOG_CALL && !log_write(work->log, kind, span_of(text)))
		return false;
	return work->hooks->allowance(work) > 0 && !is_past_deadline(progress);
}

/* The server's counts replace our estimate where it gave them, and correct the next one. */
static void record_spending(const struct request_progress *progress,
			    const struct model_reply *reply, gint64 estimate)
{
	struct model_client *client = progress->client;
	struct usage usage = { 0 };

	if (reply->usage.prompt) {
		client->correction =
			CLAMP((double)reply->usage.prompt / (double)estimate, 0.8, 8.0);
		usage = reply->usage;
	} else if (reply->accepted) {
		usage = progress->usage;
	}
	endpoint_price(client->work->endpoint, &usage);
	client->work->hooks->spend(client->work, &usage, true);
}

/* Returns false, with the reason in `answer`, if the job may not send a prompt of this size. */
static bool check_limits(const struct model_client *client, gint64 prompt, struct answer *answer)
{
	struct worker_context *work = client->work;

	if (event_raised(work->cancel)) {
		answer->kind = ANSWER_CANCELLED;
		return false;
	}

	const int log_errno = log_failure(work->log);
	if (log_errno) {
		answer_set(answer, ANSWER_FAILED, "cannot write the log: %s",
			   g_strerror(log_errno));
		return false;
	}
	if (work->hooks->allowance(work) <= prompt) {
		answer_set(answer, ANSWER_PAUSED, "the plan has reached maxPlanTokens");
		answer->at_token_cap = true;
		return false;
	}
	if (has_used_its_time(client)) {
		answer_set(answer, ANSWER_PAUSED, "it has taken %g s (planTimeoutMs)",
			   (double)work->time_limit / 1000);
		return false;
	}
	return true;
}

static gint64 backoff(gint64 failures)
{
	const gint64 wait = MIN((gint64)FIRST_BACKOFF_MS << MIN(failures, 10), MAX_BACKOFF_MS);

	return (gint64)((double)wait * g_random_double_range(0.9, 1.1));
}

/* How many ms every request to the endpoint must wait after this reply. */
static gint64 endpoint_pause(const struct model_reply *reply, const struct tries *tries)
{
	if (reply->outcome != MODEL_RATE_LIMITED)
		return 0;
	if (reply->retry_after >= 0)
		return MAX(reply->retry_after, 1);
	return backoff(tries->rate_limits);
}

static void report_overflow(const struct model_client *client, gint64 needed, struct answer *answer)
{
	const struct endpoint *endpoint = client->work->endpoint;
	const char *hint = endpoint->probe == PROBE_OLLAMA ? " (see OLLAMA_CONTEXT_LENGTH)" : "";

	answer_set(answer, ANSWER_OVERFLOW,
		   "it needs about %d tokens, and its budget on %s is %d%s", (int)needed,
		   endpoint->name, (int)client->budget.total, hint);
}

static void send_messages(struct request_progress *progress, const struct request_size *size,
			  struct model_reply *reply)
{
	struct model_client *client = progress->client;
	struct worker_context *work = client->work;
	struct model_request request = { .endpoint = work->endpoint,
					 .messages = size->messages,
					 .tools = client->tools,
					 .max_output = size->cap,
					 .silence_limit = work->workspace->config->stall_timeout_ms,
					 .listener = &progress->listener,
					 .cancel = work->cancel };

	if (work->time_limit) {
		const gint64 time_left = work->time_limit - client->busy_ms;
		progress->deadline = clock_ticks() + time_left;
		request.silence_limit = MIN(request.silence_limit, time_left);
	}
	work->hooks->activity(work, "waiting for the model");
	work->hooks->spend(work, &progress->usage, false);
	model_send(client->http, &request, reply);
	if (reply->rejection)
		log_print(work->log, LOG_NOTICE,
			  "%s rejected its earlier reasoning, so that is left out: %s",
			  work->endpoint->name, reply->rejection);
}

/* Whether the server refused as too large, or may have, a request that should have fitted. */
static bool was_underestimated(const struct model_client *client, const struct model_reply *reply)
{
	if (reply->output_limit)
		return false;
	if (reply->outcome == MODEL_UNEXPLAINED)
		return true;
	if (reply->outcome != MODEL_OVERFLOW)
		return false;
	return !reply->context_size || reply->context_size >= client->budget.total;
}

/* Returns false, with the reason in `answer`, if no request could be made. */
static bool try_once(struct model_client *client, const struct tries *tries,
		     const struct request_size *size, struct model_reply *reply,
		     struct answer *answer)
{
	struct worker_context *work = client->work;
	const gint64 cost = size->prompt + size->cap + client->budget.safety;

	if (size->estimate > size->room) {
		/* Where an overflow was only our guess, `answer` keeps the server's own words. */
		if (!tries->unexplained)
			report_overflow(client, cost, answer);
		return false;
	}
	if (!check_limits(client, size->prompt, answer))
		return false;
	if (!work->hooks->take_lane(work, tier_of(client->budget.total), cost)) {
		answer->kind = ANSWER_CANCELLED;
		return false;
	}

	const gint64 began = clock_ticks();
	struct request_progress progress = { .listener = { on_text, on_keep_alive },
					     .client = client,
					     .usage = { .prompt = size->prompt,
							.estimated = true } };
	send_messages(&progress, size, reply);
	record_spending(&progress, reply, size->estimate + client->tool_tokens);
	work->hooks->give_lane(work, endpoint_pause(reply, tries));

	/* The tries during an outage do not count against the job's time limit. */
	const bool in_outage = reply->outcome == MODEL_DOWN && tries->outage.since;
	if (!in_outage)
		client->busy_ms += clock_ticks() - began;
	if (was_underestimated(client, reply))
		client->correction *= MAX((double)size->room / (double)size->estimate, 1) * 1.3;
	return true;
}

static void wait_during_outage(struct model_client *client, struct outage *outage,
			       const struct model_reply *reply)
{
	struct worker_context *work = client->work;
	const struct config *config = work->workspace->config;
	g_autofree char *limit = clock_format_age(config->outage_timeout_ms);
	g_autofree char *reason =
		g_strdup_printf("paused: %s is down; waiting up to %s for it to come back",
				work->endpoint->name, limit);
	const gint64 wait = MAX(reply->retry_after, backoff(outage->tries));

	if (outage->tries == 0) {
		log_print(work->log, LOG_ERROR, "%s", reply->cause);
		log_print(work->log, LOG_NOTICE, "%s", reason);
	}
	outage->tries++;
	client->shows_wait = true;
	work->hooks->waiting_for_endpoint(work, reason);
	event_wait(work->cancel, MIN(wait, outage_time_left(outage, config)));
}

/* Handles a failure that is neither an overflow nor an outage. Returns whether to try again. */
static bool prepare_ordinary_retry(struct model_client *client, struct tries *tries,
				   const struct model_reply *reply)
{
	struct worker_context *work = client->work;

	if (reply->outcome == MODEL_RATE_LIMITED) {
		log_print(work->log, LOG_NOTICE, "%s; waiting", reply->cause);
		tries->rate_limits++;
		return tries->rate_limits <= MAX_RATE_LIMITS;
	}
	if (reply->outcome == MODEL_FAILED ||
	    tries->failures >= work->workspace->config->max_retries)
		return false;
	if (reply->outcome == MODEL_POOL_FULL) {
		const struct limits limits = work->hooks->limits(work, client->http);
		work->hooks->lower_limits(
			work, &(struct server_capacity){ .total_context = limits.hard_context });
	}

	const gint64 wait = reply->retry_after >= 0 ? reply->retry_after : backoff(tries->failures);
	tries->failures++;
	log_print(work->log, LOG_ERROR, "%s; retry %d in %.1f s", reply->cause,
		  (int)tries->failures, (double)wait / 1000);
	work->hooks->activity(work, "retrying");
	event_wait(work->cancel, wait);
	return true;
}

/* Waits as long as the failure calls for. Returns false, with `answer` set, to give up. */
static bool prepare_retry(struct model_client *client, struct tries *tries,
			  const struct model_reply *reply, struct answer *answer)
{
	struct worker_context *work = client->work;

	if (reply->outcome == MODEL_WITHDRAWN || event_raised(work->cancel) ||
	    has_used_its_time(client))
		return check_limits(client, 0, answer);
	if (reply->output_limit > 0 && reply->output_limit < tries->cap) {
		log_print(work->log, LOG_NOTICE, "%s allows answers of %d tokens; asking again",
			  work->endpoint->name, (int)reply->output_limit);
		work->hooks->lower_limits(
			work, &(struct server_capacity){ .output = reply->output_limit });
		return true;
	}
	if (reply->outcome == MODEL_OVERFLOW) {
		log_print(work->log, LOG_NOTICE, "too long for the server; dropping old results");
		work->hooks->lower_limits(
			work, &(struct server_capacity){ .context = reply->context_size });
		answer_set(answer, ANSWER_OVERFLOW, "%s", reply->cause);
		tries->overflows++;
		return tries->overflows <= MAX_OVERFLOWS;
	}
	if (reply->outcome == MODEL_UNEXPLAINED) {
		log_print(work->log, LOG_NOTICE, "%s; it may be too long for the server",
			  reply->cause);
		answer_set(answer, ANSWER_FAILED, "%s", reply->cause);
		tries->unexplained++;
		return tries->unexplained <= MAX_UNEXPLAINED;
	}
	switch (outage_judge(&tries->outage, work->workspace, work->endpoint, reply)) {
	case OUTAGE_GOES_ON:
		wait_during_outage(client, &tries->outage, reply);
		return true;
	case OUTAGE_TOO_LONG:
		answer_set(answer, ANSWER_FAILED, "%s has been down for %g s (outageTimeoutMs): %s",
			   work->endpoint->name,
			   (double)work->workspace->config->outage_timeout_ms / 1000, reply->cause);
		return false;
	case OUTAGE_NONE:
		break;
	}
	end_wait(client);
	answer_set(answer, ANSWER_FAILED, "%s", reply->cause);
	return prepare_ordinary_retry(client, tries, reply);
}

/* An answer that was cut off is asked for again only if it can have a quarter more room. */
static bool is_worth_asking_again(const struct tries *tries, const struct request_size *size)
{
	return size->estimate <= size->room && size->cap >= tries->cap + MAX(tries->cap / 4, 1);
}

static bool try_until_answered(struct model_client *client, struct tries *tries,
			       struct model_reply *reply, struct answer *answer)
{
	for (;;) {
		g_auto(RequestSize) size = request_size_of(client, tries->answer_room);
		if (reply->cut_off && !is_worth_asking_again(tries, &size))
			return true;
		if (reply->cut_off)
			log_print(client->work->log, LOG_NOTICE,
				  "the answer reached its cap of %d tokens; asking again with %d",
				  (int)tries->cap, (int)size.cap);
		model_reply_clear(reply);
		tries->cap = size.cap;
		if (!try_once(client, tries, &size, reply, answer))
			return false;
		if (!model_has_answered(reply)) {
			if (!prepare_retry(client, tries, reply, answer))
				return false;
			model_reply_clear(reply);
		} else if (reply->cut_off) {
			client->raised_cap = size.cap * CAP_GROWTH;
			tries->answer_room = ANSWER_ROOM_WIDE;
		} else {
			return true;
		}
	}
}

bool ask_model(struct model_client *client, struct model_reply *reply, struct answer *answer)
{
	struct worker_context *work = client->work;
	struct tries tries = { 0 };
	g_autoptr(GArray) forms = conversation_copy_forms(client->conversation);
	const bool answered = try_until_answered(client, &tries, reply, answer);

	end_wait(client);
	/* The history was shortened on a guess, and that did not help. */
	if (!answered && tries.unexplained)
		conversation_restore_forms(client->conversation, forms);
	if (!answered)
		return false;
	outage_note_answer(work->workspace, work->endpoint);
	if (tries.outage.since)
		log_print(work->log, LOG_NOTICE, "%s answers again", work->endpoint->name);
	return true;
}
