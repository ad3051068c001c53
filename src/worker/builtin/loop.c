/* The built-in worker: a tool loop over streaming chat completions. */
#include "base/clock.h"
#include "base/text.h"
#include "model/conversation.h"
#include "model/outage.h"
#include "plan/report.h"
#include "worker/builtin/tools.h"

#include <errno.h>

#define FIRST_BACKOFF_MS 500
#define MAX_BACKOFF_MS 10000
#define MAX_RATE_LIMITS 50
#define MAX_OVERFLOWS 3
#define REPEAT_WARNED 3 /* identical turns in a row */
#define REPEAT_ENDED 5
#define SHOWN_WAIT_MS 5000 /* a shorter wait for the model is not worth a word */

#define INTERRUPTED                                                                                \
	"error: the run was interrupted at this call, so it may have taken effect wholly, partly " \
	"or not at all. Check before you repeat it."

#define CALL_CUT_OFF                                                                               \
	"error: this call was not run, since your output reached its cap in it. Do less in one "   \
	"call."

/*
 * These stand in the conversation for an answer that is not whole. Its text is not kept there, so
 * that a report or a plan in it is never taken for the answer, also after an interruption.
 */
#define ANSWER_CUT_OFF "[This answer was cut off, and is left out.]"
#define ANSWER_GARBLED "[The server could not parse this answer.]"

struct builtin {
	struct worker worker;
	struct worker_context *work;
	struct conversation *conversation;
	struct http *http;
	cJSON *tools;
	gint64 tool_tokens;
	double correction; /* the server's count over our estimate */
	struct budget budget;
	gint64 turns, busy_ms;
	char *last_calls;
	int repeats;
	bool garbled, cut_off; /* its last answer was */
	bool waiting;	       /* its card says why it cannot go on */
};

/* One request. */
struct turn {
	struct chat_listener listener;
	struct builtin *b;
	struct usage usage;
	gint64 deadline;
	enum log_kind kind;
	bool kept_waiting; /* the log says that only keep-alives come */
};

static bool out_of_time(const struct builtin *b, gint64 deadline)
{
	return b->work->time_limit && clock_ticks() >= deadline;
}

static void show_wait(struct builtin *b, const char *reason)
{
	b->waiting = true;
	b->work->hooks->waiting(b->work, reason);
}

static void end_wait(struct builtin *b)
{
	if (b->waiting)
		b->work->hooks->waiting(b->work, NULL);
	b->waiting = false;
}

static bool keep_alive(struct chat_listener *listener, gint64 ms)
{
	struct turn *t = (struct turn *)listener;
	struct worker_context *work = t->b->work;
	const gint64 stall = work->workspace->config->stall_timeout_ms;

	if (ms >= MIN(SHOWN_WAIT_MS, stall) && !t->kept_waiting) {
		g_autofree char *limit = clock_format_age(stall * CHAT_KEEP_ALIVE_FACTOR);
		g_autofree char *reason = g_strdup_printf(
			"%s sends only keep-alives; waiting up to %s", work->endpoint->name, limit);
		log_print(work->log, LOG_NOTICE, "%s", reason);
		show_wait(t->b, reason);
		t->kept_waiting = true;
	}
	return !out_of_time(t->b, t->deadline);
}

static bool hear(struct chat_listener *listener, enum log_kind kind, const char *text)
{
	struct turn *t = (struct turn *)listener;
	struct worker_context *work = t->b->work;

	end_wait(t->b);
	t->kept_waiting = false;
	if (kind != t->kind)
		work->hooks->activity(work, kind == LOG_REASONING ? "thinking" : "writing");
	t->kind = kind;
	t->usage.output += tokens_estimate(text);
	endpoint_price(work->endpoint, &t->usage);
	work->hooks->spend(work, &t->usage, false);
	return (kind == LOG_CALL || log_write(work->log, kind, span_of(text))) &&
	       work->hooks->allowance(work) > 0 && !out_of_time(t->b, t->deadline);
}

static void settle(struct turn *t, const struct chat_answer *reply, gint64 estimate)
{
	struct builtin *b = t->b;
	struct usage usage = reply->accepted ? t->usage : (struct usage){ 0 };

	if (reply->usage.prompt) {
		b->correction = CLAMP((double)reply->usage.prompt / (double)estimate, 0.8, 8.0);
		usage = reply->usage;
	}
	endpoint_price(b->work->endpoint, &usage);
	b->work->hooks->spend(b->work, &usage, true);
}

static bool within_limits(const struct builtin *b, gint64 prompt, struct answer *answer)
{
	struct worker_context *work = b->work;

	if (event_raised(work->cancel)) {
		answer->kind = ANSWER_CANCELLED;
	} else if ((errno = log_failure(work->log))) {
		answer_set(answer, ANSWER_FAILED, "cannot write the log: %s", g_strerror(errno));
	} else if (work->hooks->allowance(work) <= prompt) {
		answer_set(answer, ANSWER_PAUSED, "the plan has reached maxPlanTokens");
		answer->at_token_cap = true;
	} else if (work->time_limit && b->busy_ms >= work->time_limit) {
		answer_set(answer, ANSWER_PAUSED, "it has taken %g s (planTimeoutMs)",
			   (double)work->time_limit / 1000);
	} else {
		return true;
	}
	return false;
}

static gint64 backoff(gint64 failures)
{
	const gint64 wait = MIN((gint64)FIRST_BACKOFF_MS << MIN(failures, 10), MAX_BACKOFF_MS);

	return (gint64)((double)wait * g_random_double_range(0.9, 1.1));
}

struct tries {
	gint64 failures, rate_limits, overflows;
	struct outage outage;
};

/* False, with `answer` set, if no request could be made. */
static bool request(struct builtin *b, const struct tries *tries, struct chat_answer *reply,
		    struct answer *answer)
{
	struct worker_context *work = b->work;
	const struct limits limits = work->hooks->limits(work, b->http);
	gint64 estimate;

	b->budget = budget_of(work->spec, work->budget, &limits);
	const gint64 reserves = b->budget.output + b->budget.safety;
	const gint64 room =
		(gint64)((double)(b->budget.total - reserves) / b->correction) - b->tool_tokens;
	g_autoptr(cJSON) messages =
		conversation_request(b->conversation, work->endpoint, room, &estimate);
	struct turn t = { { hear, keep_alive },
			  b,
			  { .prompt = (gint64)((double)(estimate + b->tool_tokens) * b->correction),
			    .estimated = true } };
	if (estimate > room) {
		answer_set(answer, ANSWER_OVERFLOW,
			   "it needs about %d tokens, and its budget on %s is %d%s",
			   (int)(t.usage.prompt + reserves), work->endpoint->name,
			   (int)b->budget.total,
			   text_is(json_string(work->endpoint->settings, "preset"), "ollama")
				   ? " (see OLLAMA_CONTEXT_LENGTH)"
				   : "");
		return false;
	}
	if (!within_limits(b, t.usage.prompt, answer))
		return false;
	if (!work->hooks->take_lane(work, tier_of(b->budget.total), t.usage.prompt + reserves)) {
		answer->kind = ANSWER_CANCELLED;
		return false;
	}

	const gint64 began = clock_ticks(), left = work->time_limit - b->busy_ms;
	const gint64 stall = work->workspace->config->stall_timeout_ms;
	t.deadline = began + left;
	work->hooks->activity(work, "waiting for the model");
	work->hooks->spend(work, &t.usage, false);
	chat_send(b->http,
		  &(struct chat_request){ work->endpoint, messages, b->tools, b->budget.output,
					  work->time_limit ? MIN(stall, left) : stall, &t.listener,
					  work->cancel },
		  reply);
	settle(&t, reply, estimate + b->tool_tokens);
	work->hooks->give_lane(work, reply->result != CHAT_RATE_LIMITED ? 0
				     : reply->retry_after >= 0		? MAX(reply->retry_after, 1)
							       : backoff(tries->rate_limits));
	/* The tries during an outage are no part of the time that the job may take. */
	if (reply->result != CHAT_DOWN || !tries->outage.since)
		b->busy_ms += clock_ticks() - began;
	/* Whatever we thought it cost, it was more than the server holds. */
	if (reply->result == CHAT_OVERFLOW &&
	    (!reply->context_size || reply->context_size >= b->budget.total))
		b->correction *= MAX((double)room / (double)estimate, 1) * 1.3;
	return true;
}

static void wait_out_outage(struct builtin *b, struct outage *outage,
			    const struct chat_answer *reply)
{
	struct worker_context *work = b->work;
	const struct config *config = work->workspace->config;
	g_autofree char *limit = clock_format_age(config->outage_timeout_ms);
	g_autofree char *reason =
		g_strdup_printf("paused: %s is down; waiting up to %s for it to come back",
				work->endpoint->name, limit);
	const gint64 wait = MAX(reply->retry_after, backoff(outage->tries));

	if (!outage->tries++) {
		log_print(work->log, LOG_ERROR, "%s", reply->cause);
		log_print(work->log, LOG_NOTICE, "%s", reason);
	}
	show_wait(b, reason);
	event_wait(work->cancel, MIN(wait, outage_time_left(outage, config)));
}

static bool may_retry(struct builtin *b, struct tries *tries, const struct chat_answer *reply,
		      struct answer *answer)
{
	struct worker_context *work = b->work;

	if (reply->result == CHAT_WITHDRAWN || event_raised(work->cancel) ||
	    (work->time_limit && b->busy_ms >= work->time_limit))
		return within_limits(b, 0, answer);
	if (reply->result == CHAT_OVERFLOW) {
		log_print(work->log, LOG_NOTICE, "too long for the server; dropping old results");
		work->hooks->lower_limits(work, reply->context_size, 0);
		answer_set(answer, ANSWER_OVERFLOW, "%s", reply->cause);
		return ++tries->overflows <= MAX_OVERFLOWS;
	}
	switch (outage_judge(&tries->outage, work->workspace, work->endpoint, reply)) {
	case OUTAGE_GOES_ON:
		wait_out_outage(b, &tries->outage, reply);
		return true;
	case OUTAGE_TOO_LONG:
		answer_set(answer, ANSWER_FAILED, "%s has been down for %g s (outageTimeoutMs): %s",
			   work->endpoint->name,
			   (double)work->workspace->config->outage_timeout_ms / 1000, reply->cause);
		return false;
	case OUTAGE_NONE:
		break;
	}
	end_wait(b);
	answer_set(answer, ANSWER_FAILED, "%s", reply->cause);
	if (reply->result == CHAT_RATE_LIMITED) {
		log_print(work->log, LOG_NOTICE, "%s; waiting", reply->cause);
		return ++tries->rate_limits <= MAX_RATE_LIMITS;
	}
	if (reply->result == CHAT_FAILED || tries->failures >= work->workspace->config->max_retries)
		return false;
	if (reply->result == CHAT_POOL_FULL)
		work->hooks->lower_limits(work, 0, work->hooks->limits(work, b->http).hard_context);

	const gint64 wait = reply->retry_after >= 0 ? reply->retry_after : backoff(tries->failures);
	log_print(work->log, LOG_ERROR, "%s; retry %d in %.1f s", reply->cause,
		  (int)++tries->failures, (double)wait / 1000);
	work->hooks->activity(work, "retrying");
	event_wait(work->cancel, wait);
	return true;
}

static bool complete(struct builtin *b, struct chat_answer *reply, struct answer *answer)
{
	struct worker_context *work = b->work;
	struct tries tries = { 0 };
	bool answered = false;

	while (request(b, &tries, reply, answer)) {
		answered = reply->result == CHAT_ANSWERED || reply->result == CHAT_GARBLED;
		if (answered || !may_retry(b, &tries, reply, answer))
			break;
		chat_answer_clear(reply);
	}
	end_wait(b);
	if (!answered)
		return false;
	outage_note_answer(work->workspace, work->endpoint);
	if (tries.outage.since)
		log_print(work->log, LOG_NOTICE, "%s answers again", work->endpoint->name);
	return true;
}

static int count_repeats(struct builtin *b, const cJSON *calls)
{
	g_autoptr(GString) all = g_string_new(NULL);
	const cJSON *call;

	cJSON_ArrayForEach(call, calls)
		json_append(all, json_get(call, "function"));
	b->repeats = text_is(all->str, b->last_calls) ? b->repeats + 1 : 1;
	text_take(&b->last_calls, text_steal(&all));
	return b->repeats;
}

static bool run_calls(struct builtin *b, const struct chat_answer *reply, GError **err)
{
	const size_t limit = (size_t)CLAMP(b->budget.total * 2 / 3, 2000, 50000);
	const cJSON *call;

	cJSON_ArrayForEach(call, json_get(reply->message, "tool_calls")) {
		const cJSON *function = json_get(call, "function");
		if (event_raised(b->work->cancel))
			return true;
		/* Some servers close the JSON of a call that was cut off, so it may look whole. */
		if (reply->cut_off && !call->next) {
			log_print(b->work->log, LOG_ERROR,
				  "%s was cut off at the output cap, and is not run",
				  json_string(function, "name"));
			return conversation_answer_call(b->conversation, call, CALL_CUT_OFF, err);
		}
		g_autofree char *result = tools_call(b->work, json_string(function, "name"),
						     json_string(function, "arguments"), limit);
		g_autofree char *text = g_strconcat(
			result,
			b->repeats >= REPEAT_WARNED
				? "\n[You keep making the same call. Do something else, or report.]"
				: "",
			NULL);
		if (!conversation_answer_call(b->conversation, call, text, err))
			return false;
	}
	return true;
}

static bool tell(struct builtin *b, const char *text, GError **err)
{
	log_print(b->work->log, LOG_NOTE, "%s", text);
	return conversation_say(b->conversation, "user", text, err);
}

static bool take_notes(struct builtin *b, GError **err)
{
	for (;;) {
		g_autofree char *note = b->work->hooks->next_note(b->work);
		if (!note)
			return true;
		if (!tell(b, note, err))
			return false;
		b->work->hooks->heard(b->work);
	}
}

/* Makes the conversation whole: its opening, and a result for each call that was cut off. */
static bool mend(struct builtin *b, GError **err)
{
	const int count = cJSON_GetArraySize(conversation_messages(b->conversation));

	if ((count < 1 && !conversation_say(b->conversation, "system", b->work->system, err)) ||
	    (count < 2 && b->work->brief &&
	     !conversation_say(b->conversation, "user", b->work->brief, err)))
		return false;
	for (const cJSON *call; (call = conversation_open_call(b->conversation));) {
		log_print(b->work->log, LOG_NOTICE, "%s was interrupted and is not repeated",
			  json_string(json_get(call, "function"), "name"));
		if (!conversation_answer_call(b->conversation, call, INTERRUPTED, err))
			return false;
	}
	return true;
}

/* It is told once. A second in a row is an answer that cannot be read, whatever its start holds. */
static bool take_garbled(struct builtin *b, const struct chat_answer *reply, struct answer *answer,
			 GError **err)
{
	const char *text = json_string(reply->message, "content");

	log_print(b->work->log, LOG_ERROR, "the server could not parse the rest of this answer");
	if (!conversation_say(b->conversation, "assistant", ANSWER_GARBLED, err))
		return false;
	b->garbled = !b->garbled;
	if (b->garbled)
		return tell(b,
			    "The server could not parse your answer. Write plain text or a "
			    "well-formed tool call.",
			    err);
	answer_set(answer, ANSWER_REPORTED, ANSWER_GARBLED);
	answer->report = report_new(REPORT_UNREADABLE, text);
	return false;
}

/* It is told once, and a second in a row fails. */
static bool take_cut_off(struct builtin *b, struct answer *answer, GError **err)
{
	if (!conversation_say(b->conversation, "assistant", ANSWER_CUT_OFF, err) ||
	    !tell(b,
		  "Your answer was cut off at the output cap, so it does not count. Think less, "
		  "and give a shorter answer.",
		  err))
		return false;
	if (!b->cut_off) {
		b->cut_off = true;
		return true;
	}
	answer_set(answer, ANSWER_FAILED,
		   "its answer was cut off at the output cap twice in a row; raise "
		   "outputReserveTokens");
	return false;
}

/* False when it has an answer, or an error. */
static bool take_turn(struct builtin *b, struct answer *answer, GError **err)
{
	g_auto(ChatAnswer) reply = { 0 };

	if (event_raised(b->work->cancel)) {
		answer->kind = ANSWER_CANCELLED;
		return false;
	}
	if (!take_notes(b, err))
		return false;
	const cJSON *last = conversation_last(b->conversation);
	if (text_is(json_string(last, "role"), "assistant")) {
		answer_set(answer, ANSWER_GIVEN, "%s", text_or(json_string(last, "content"), ""));
		return false;
	}
	if (b->turns++ >= b->work->workspace->config->max_turns) {
		answer_set(answer, ANSWER_PAUSED, "it has made %d requests (maxTurns)",
			   (int)b->turns - 1);
		return false;
	}
	if (!complete(b, &reply, answer))
		return false;

	if (reply.result == CHAT_GARBLED)
		return take_garbled(b, &reply, answer, err);
	b->garbled = false;

	const cJSON *calls = json_get(reply.message, "tool_calls");
	if (reply.cut_off && !calls)
		return take_cut_off(b, answer, err);
	b->cut_off = false;
	if (calls && count_repeats(b, calls) >= REPEAT_ENDED) {
		answer_set(answer, ANSWER_FAILED,
			   "it made the same tool call %d times in a row, so the loop was ended",
			   b->repeats);
		return false;
	}
	return conversation_add(b->conversation, reply.message, err) && run_calls(b, &reply, err);
}

static void converse(struct worker *worker, const char *message, struct answer *answer)
{
	struct builtin *b = (struct builtin *)worker;
	g_autoptr(GError) error = NULL;

	if (mend(b, &error) && (!message || tell(b, message, &error)))
		while (take_turn(b, answer, &error))
			;
	if (error)
		answer_set(answer, ANSWER_FAILED, "%s", error->message);
}

static void builtin_free(struct worker *worker)
{
	struct builtin *b = (struct builtin *)worker;

	conversation_free(b->conversation);
	http_free(b->http);
	cJSON_Delete(b->tools);
	g_free(b->last_calls);
	g_free(b);
}

struct worker *builtin_new(struct worker_context *work, GError **err)
{
	struct builtin *b = g_new(struct builtin, 1);

	*b = (struct builtin){
		{ converse, builtin_free }, work, .tools = tools_definitions(work), .correction = 1
	};
	g_autofree char *printed = json_print(b->tools);
	b->tool_tokens = tokens_estimate(printed);
	if ((b->conversation = conversation_open(work->conversation_path, work->secrets, err)) &&
	    (b->http = http_new(err)))
		return &b->worker;
	builtin_free(&b->worker);
	return NULL;
}
