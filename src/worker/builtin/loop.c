/* The built-in worker: it asks the model, runs the tools that it calls, and asks again. */
#include "base/text.h"
#include "plan/report.h"
#include "worker/builtin/ask_model.h"
#include "worker/builtin/folder_notes.h"
#include "worker/builtin/repetition.h"
#include "worker/builtin/text_calls.h"
#include "worker/builtin/tools.h"
#include "worker/project_notes.h"

#define MOST_CORRECTIONS 2 /* in a row, of calls that came as text */

#define CALLS_REPEATED                                                                             \
	"\n[You keep making the same calls, with the same results. Do something else, or report; " \
	"otherwise you will be stopped.]"

#define CALL_INTERRUPTED                                                                           \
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
#define ANSWER_TEXT_CALL "[This answer held a tool call as text, and is left out.]"

struct builtin {
	struct worker worker;
	struct worker_context *work;
	struct conversation *conversation;
	struct http *http;
	GPtrArray *tools;
	struct model_client client;
	gint64 turns;
	GHashTable *folder_notes;
	struct repetition repetition;
	enum repetition_verdict verdict; /* on the last turn with calls */
	int corrections;		 /* in a row */
	bool last_was_garbled, last_was_cut_off, last_was_paused;
};

static char *run_call(struct builtin *loop, const struct model_reply *reply,
		      const struct message_call *call, bool is_last, size_t limit)
{
	/* Some servers close the JSON of a call that was cut off, so it may look whole. */
	if (reply->cut_off && is_last) {
		log_print(loop->work->log, LOG_ERROR,
			  "%s was cut off at the output cap, and is not run", call->name);
		return g_strdup(CALL_CUT_OFF);
	}
	return tools_call(loop->work, call->name, call->arguments, limit);
}

static bool run_calls(struct builtin *loop, const struct model_reply *reply, const GPtrArray *calls,
		      GError **err)
{
	const size_t limit = tools_result_limit(loop->client.budget.total);

	for (guint i = 0; i < calls->len && !event_raised(loop->work->cancel); i++) {
		const struct message_call *call = calls->pdata[i];
		const bool is_last = i == calls->len - 1;
		g_autofree char *result = run_call(loop, reply, call, is_last, limit);
		g_autofree char *notes = folder_notes_for_call(loop->work, loop->conversation, call,
							       loop->folder_notes,
							       MIN(limit / 2, PROJECT_NOTES_BYTES));

		repetition_add(&loop->repetition, call, result);
		loop->verdict = is_last ? repetition_end_turn(&loop->repetition) : REPETITION_NONE;
		g_autofree char *whole =
			g_strconcat(result, notes,
				    loop->verdict == REPETITION_NONE ? "" : CALLS_REPEATED, NULL);
		if (!conversation_answer_call(loop->conversation, call, whole, err))
			return false;
	}
	return true;
}

static bool tell_model(struct builtin *loop, const char *text, GError **err)
{
	log_print(loop->work->log, LOG_NOTE, "%s", text);
	return conversation_say(loop->conversation, MESSAGE_USER, text, err);
}

static bool take_notes(struct builtin *loop, GError **err)
{
	for (;;) {
		g_autofree char *note = loop->work->hooks->next_note(loop->work);
		if (!note)
			return true;
		if (!conversation_say(loop->conversation, MESSAGE_USER, note, err))
			return false;
		loop->work->hooks->heard(loop->work);
		repetition_clear(&loop->repetition);
	}
}

/* Adds the system prompt and the brief, where the conversation does not have them yet. */
static bool add_opening(struct builtin *loop, GError **err)
{
	struct conversation *conversation = loop->conversation;
	const guint length = conversation_length(conversation);

	if (length == 0 && !conversation_say(conversation, MESSAGE_SYSTEM, loop->work->system, err))
		return false;
	if (length <= 1 && loop->work->brief)
		return conversation_say(conversation, MESSAGE_USER, loop->work->brief, err);
	return true;
}

/* Every call needs a result, but one that was interrupted may have run, so it is not repeated. */
static bool answer_interrupted_calls(struct builtin *loop, GError **err)
{
	const struct message_call *call;

	while ((call = conversation_open_call(loop->conversation))) {
		log_print(loop->work->log, LOG_NOTICE, "%s was interrupted and is not repeated",
			  call->name);
		if (!conversation_answer_call(loop->conversation, call, CALL_INTERRUPTED, err))
			return false;
	}
	return true;
}

/*
 * The model is told of a first garbled answer. A second in a row ends the loop with an unreadable
 * report, whatever its start holds. Returns whether the loop goes on.
 */
static bool take_garbled(struct builtin *loop, const struct model_reply *reply,
			 struct answer *answer, GError **err)
{
	log_print(loop->work->log, LOG_ERROR, "the server could not parse the rest of this answer");
	if (!conversation_say(loop->conversation, MESSAGE_ASSISTANT, ANSWER_GARBLED, err))
		return false;
	if (!loop->last_was_garbled) {
		loop->last_was_garbled = true;
		return tell_model(loop,
				  "The server could not parse your answer. Write plain text or a "
				  "well-formed tool call.",
				  err);
	}
	loop->last_was_garbled = false;
	answer_set(answer, ANSWER_REPORTED, ANSWER_GARBLED);
	answer->report = report_new(REPORT_UNREADABLE, reply->message->text);
	return false;
}

/* A second answer in a row that is cut off fails the attempt. Returns whether the loop goes on. */
static bool take_cut_off(struct builtin *loop, struct answer *answer, GError **err)
{
	if (!conversation_say(loop->conversation, MESSAGE_ASSISTANT, ANSWER_CUT_OFF, err))
		return false;
	if (!tell_model(loop,
			"Your answer was cut off at the output cap, so it does not count. Think "
			"less, and give a shorter answer.",
			err))
		return false;
	if (!loop->last_was_cut_off) {
		loop->last_was_cut_off = true;
		return true;
	}
	answer_set(answer, ANSWER_FAILED,
		   "its answer was cut off at the output cap twice in a row, and no higher cap is "
		   "possible; raise contextBudget, or split the task");
	return false;
}

/* Returns whether the loop goes on. */
static bool correct_text_call(struct builtin *loop, struct answer *answer, GError **err)
{
	if (!conversation_say(loop->conversation, MESSAGE_ASSISTANT, ANSWER_TEXT_CALL, err))
		return false;
	if (!tell_model(
		    loop,
		    "Your tool call arrived as plain text, so nothing was run. Use the tool "
		    "calling interface, and write nothing after the call. If that fails, write "
		    "<tool_call>{\"name\": ..., \"arguments\": {...}}</tool_call>. To only quote "
		    "a call, put it in backticks.",
		    err))
		return false;
	if (++loop->corrections <= MOST_CORRECTIONS)
		return true;
	answer_set(answer, ANSWER_FAILED,
		   "its tool calls keep arriving as text that cannot be read; turn on tool calling "
		   "for this model in its server, or choose another model");
	return false;
}

/* `message` is that of the reply, or what its text stands for. Returns whether the loop goes on. */
static bool take_message(struct builtin *loop, const struct model_reply *reply,
			 const struct message *message, struct answer *answer, GError **err)
{
	loop->corrections = 0;
	if (!conversation_add(loop->conversation, message, err))
		return false;

	/* A model that pauses twice in a row has no more to say. */
	loop->last_was_paused = reply->unfinished && !loop->last_was_paused;
	if (loop->last_was_paused)
		return tell_model(loop, "Go on.", err);
	if (!run_calls(loop, reply, message->calls, err))
		return false;
	if (!message_has_calls(message) || loop->verdict != REPETITION_END)
		return true;
	answer_set(
		answer, ANSWER_FAILED,
		"it kept making the same tool calls with the same results, so the loop was ended");
	return false;
}

/* Returns whether the loop goes on. */
static bool take_reply(struct builtin *loop, const struct model_reply *reply, struct answer *answer,
		       GError **err)
{
	if (reply->outcome == MODEL_GARBLED)
		return take_garbled(loop, reply, answer, err);
	loop->last_was_garbled = false;
	if (reply->cut_off && !message_has_calls(reply->message))
		return take_cut_off(loop, answer, err);
	loop->last_was_cut_off = false;
	if (!message_has_calls(reply->message)) {
		g_autoptr(Message) with_calls = NULL;
		const enum text_calls_outcome outcome =
			text_calls_read(text_or(reply->message->text, ""), loop->tools,
					conversation_length(loop->conversation), &with_calls);
		if (outcome == TEXT_CALLS_UNREADABLE)
			return correct_text_call(loop, answer, err);
		if (outcome == TEXT_CALLS_READ)
			return take_message(loop, reply, with_calls, answer, err);
	}
	return take_message(loop, reply, reply->message, answer, err);
}

/* Returns whether the loop goes on. If it does not, either `answer` or `err` is set. */
static bool take_turn(struct builtin *loop, struct answer *answer, GError **err)
{
	g_auto(ModelReply) reply = { 0 };

	if (event_raised(loop->work->cancel)) {
		answer->kind = ANSWER_CANCELLED;
		return false;
	}
	if (worker_fail_if_over_limit(loop->work, answer) || !take_notes(loop, err))
		return false;

	const struct message *last = conversation_last(loop->conversation);
	if (last->role == MESSAGE_ASSISTANT) {
		answer_set(answer, ANSWER_GIVEN, "%s", text_or(last->text, ""));
		return false;
	}
	loop->turns++;
	if (loop->turns > loop->work->workspace->config->max_turns) {
		answer_set(answer, ANSWER_PAUSED, "it has made %d requests (maxTurns)",
			   (int)loop->turns - 1);
		return false;
	}
	if (!ask_model(&loop->client, &reply, answer))
		return false;
	return take_reply(loop, &reply, answer, err);
}

static void run_loop(struct builtin *loop, const char *message, struct answer *answer, GError **err)
{
	if (!add_opening(loop, err) || !answer_interrupted_calls(loop, err))
		return;
	repetition_clear(&loop->repetition);
	if (message && !tell_model(loop, message, err))
		return;
	while (take_turn(loop, answer, err))
		continue;
}

static void converse(struct worker *worker, const char *message, struct answer *answer)
{
	g_autoptr(GError) error = NULL;

	run_loop((struct builtin *)worker, message, answer, &error);
	if (error)
		answer_set(answer, ANSWER_FAILED, "%s", error->message);
}

static void builtin_free(struct worker *worker)
{
	struct builtin *loop = (struct builtin *)worker;

	conversation_free(loop->conversation);
	http_free(loop->http);
	g_ptr_array_unref(loop->tools);
	g_hash_table_unref(loop->folder_notes);
	repetition_clear(&loop->repetition);
	g_free(loop);
}

struct worker *builtin_new(struct worker_context *work, GError **err)
{
	g_autoptr(Conversation) conversation =
		conversation_open(work->conversation_path, work->secrets, err);

	if (!conversation)
		return NULL;
	struct http *http = http_new(err);
	if (!http)
		return NULL;

	struct builtin *loop = g_new(struct builtin, 1);
	*loop = (struct builtin){ .worker = { converse, builtin_free },
				  .work = work,
				  .conversation = g_steal_pointer(&conversation),
				  .http = http,
				  .folder_notes = g_hash_table_new_full(g_str_hash, g_str_equal,
									g_free, g_free),
				  .tools = tools_definitions(work) };
	model_client_init(&loop->client, work, loop->conversation, http, loop->tools);
	return &loop->worker;
}
