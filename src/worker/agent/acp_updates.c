#include "worker/agent/acp_updates.h"

#include "base/mask.h"
#include "base/text.h"
#include "worker/agent/acp_permission.h"
#include "worker/agent/relay/credentials.h"

#define MAX_OPEN_CALLS 1000
#define SHOWN_OUTPUT 4000
#define KEPT_OUTPUT 65536 /* more than is shown, so that a secret at the cut is still whole */
#define MAX_COUNT ((gint64)1 << 40)

struct open_call {
	cJSON *fields;	 /* as the agent sent them, merged over its updates */
	GString *output; /* of a command, where that comes in pieces */
	bool logged;
};

static void free_call(void *data)
{
	struct open_call *call = data;

	cJSON_Delete(call->fields);
	g_string_free(call->output, TRUE);
	g_free(call);
}

void updates_init(struct updates *updates, struct agent_session *session, struct meter *meter)
{
	*updates = (struct updates){
		.session = session,
		.meter = meter,
		.message = g_string_new(NULL),
		.calls = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_call),
	};
}

void updates_clear(struct updates *updates)
{
	g_string_free(updates->message, TRUE);
	g_hash_table_unref(updates->calls);
	g_free(updates->message_id);
}

static gint64 count_of(const cJSON *usage, const char *name)
{
	const gint64 count = json_int(usage, name, 0);

	return CLAMP(count, 0, MAX_COUNT);
}

/* Some agents leave cached tokens out of the input, so the prompt is derived from the total. */
static void spend_tokens(const struct updates *u, const cJSON *counts)
{
	const gint64 input = count_of(counts, "inputTokens");
	const gint64 total = count_of(counts, "totalTokens");
	const gint64 cached = count_of(counts, "cachedReadTokens");
	struct usage usage = { .output = count_of(counts, "outputTokens") };

	usage.prompt = MAX(input, total - usage.output);
	usage.cached = MIN(cached, usage.prompt);
	meter_take_report(u->meter, &usage);
}

/* The amount is the session's running total, which a new process may count afresh. */
static void on_usage(struct updates *u, const cJSON *update)
{
	const double total = cJSON_GetNumberValue(json_get(json_get(update, "cost"), "amount"));
	const double known = u->session->state.cost;

	const bool plausible = total > 0 && total < (double)MAX_COUNT;
	struct usage usage = { .cost = total };

	if (!plausible || total == known)
		return;
	if (total > known)
		usage.cost = total - known;
	meter_take_report(u->meter, &usage);
	u->session->state.cost = total;
}

static void show_text(struct updates *u, enum log_kind kind, const char *text)
{
	struct worker_context *work = u->session->work;

	if (kind != u->kind)
		work->hooks->activity(work, kind == LOG_REASONING ? "thinking" : "writing");
	u->kind = kind;
	u->acted = true;
	log_write(work->log, kind, span_of(text));
}

static void on_thought(struct updates *u, const cJSON *update)
{
	const char *text = json_string(json_get(update, "content"), "text");

	if (!text_empty(text))
		show_text(u, LOG_REASONING, text);
}

/* qwen-code gives each request's tokens in an empty chunk. */
static void on_message(struct updates *u, const cJSON *update)
{
	const char *text = json_string(json_get(update, "content"), "text");
	const char *id = json_string(update, "messageId");
	const cJSON *counts = json_get(json_get(update, "_meta"), "usage");

	if (counts)
		u->metered = true;
	spend_tokens(u, counts);
	if (text_empty(text))
		return;
	if (u->message_over || (id && !text_is(id, u->message_id))) {
		if (u->kind == LOG_TEXT)
			log_write(u->session->work->log, LOG_TEXT, span_of("\n"));
		g_string_truncate(u->message, 0);
		text_take(&u->message_id, g_strdup(id));
	}
	u->message_over = false;
	g_string_append(u->message, text);
	show_text(u, LOG_TEXT, text);
}

static struct open_call *merge_call(struct updates *u, const cJSON *part)
{
	static const char *const fields[] = { "title",	   "kind",     "status", "content",
					      "locations", "rawInput", "_meta" };
	const char *id = text_or(json_string(part, "toolCallId"), "");
	struct open_call *call = g_hash_table_lookup(u->calls, id);

	if (!call) {
		if (g_hash_table_size(u->calls) >= MAX_OPEN_CALLS)
			g_hash_table_remove_all(u->calls);
		call = g_new0(struct open_call, 1);
		call->fields = cJSON_CreateObject();
		call->output = g_string_new(NULL);
		g_hash_table_insert(u->calls, g_strdup(id), call);
		u->message_over = true;
	}
	for (size_t i = 0; i < COUNT(fields); i++)
		if (json_has(part, fields[i]))
			json_set_copy(call->fields, fields[i], json_get(part, fields[i]));
	return call;
}

const cJSON *updates_call(struct updates *updates, const cJSON *part)
{
	return merge_call(updates, part)->fields;
}

/* Claude Code puts output in a code fence, but the log shows output as it is. The caller frees. */
static char *without_fence(const char *text)
{
	const char *first_break = strchr(text, '\n');
	const char *last_break = strrchr(text, '\n');

	if (!g_str_has_prefix(text, "```") || first_break == last_break ||
	    !text_is(last_break, "\n```"))
		return g_strdup(text);
	return g_strndup(first_break + 1, (size_t)(last_break - first_break - 1));
}

/* Codex leaves a command's output out of the call's content. Its versions give it in two ways. */
static void gather_output(struct open_call *call, const cJSON *update)
{
	const cJSON *piece = json_get(json_get(update, "_meta"), "terminal_output_delta");
	const char *whole = json_string(json_get(update, "rawOutput"), "aggregated_output");

	if (whole)
		g_string_assign(call->output, whole);
	else if (call->output->len < KEPT_OUTPUT)
		g_string_append(call->output, text_or(json_string(piece, "data"), ""));
}

static void log_output(const struct worker_context *work, const char *text)
{
	g_autofree char *safe = mask_copy_for_person(work->secrets, text);
	g_autofree char *cut = text_cut(safe, SHOWN_OUTPUT);

	log_print(work->log, LOG_OUTPUT, "%s", g_strchomp(cut));
}

static void show_output(const struct worker_context *work, const struct open_call *call)
{
	/* Claude Code gives a command's description as its content, until there is output. */
	const char *description = json_string(json_get(call->fields, "rawInput"), "description");
	const cJSON *item;

	if (call->output->len > 0) {
		log_output(work, call->output->str);
		return;
	}
	cJSON_ArrayForEach(item, json_get(call->fields, "content")) {
		const char *text = json_string(json_get(item, "content"), "text");
		if (text_empty(text) || text_is(text, description))
			continue;
		g_autofree char *bare = without_fence(text);
		log_output(work, bare);
	}
}

/* An agent often announces a call with an empty input, and fills that in later. */
static bool is_input_known(const cJSON *fields)
{
	return !json_has(fields, "rawInput") ||
	       cJSON_GetArraySize(json_get(fields, "rawInput")) > 0 ||
	       cJSON_GetArraySize(json_get(fields, "locations")) > 0;
}

/*
 * Claude Code leaves a call pending while it runs, so there its input is the only sign of a start.
 * That may come a field at a time.
 */
static bool has_started(const cJSON *fields, const char *status)
{
	const cJSON *input = json_get(fields, "rawInput");

	if (!text_is(status, "pending"))
		return is_input_known(fields);
	if (text_is(json_string(fields, "kind"), "execute"))
		return json_has(input, "command");
	return cJSON_GetArraySize(input) > 0;
}

/* The toolbox logs its own calls. */
static void log_call(struct updates *u, struct open_call *call)
{
	struct worker_context *work = u->session->work;

	if (call->logged || permit_is_for_toolbox(work, call->fields))
		return;

	g_autofree char *line = permit_describe(work, call->fields);
	log_print(work->log, LOG_CALL, "%s", line);
	work->hooks->activity(work, line);
	call->logged = true;
	u->kind = LOG_CALL;
}

void updates_log_call(struct updates *updates, const cJSON *part)
{
	struct open_call *call = merge_call(updates, part);

	log_call(updates, call);
	/* The content of a request for permission explains the request, and is not output. */
	cJSON_DeleteItemFromObjectCaseSensitive(call->fields, "content");
}

/* The agent's own words for a failed fetch do not name our setting. */
static void log_failed_call(const struct worker_context *work, const cJSON *call)
{
	if (text_is(json_string(call, "kind"), "fetch") && !credentials_have_whole_network(work))
		log_print(work->log, LOG_ERROR,
			  "the call failed, perhaps for lack of the network; " RELAY_OPENED_BY);
	else
		log_print(work->log, LOG_ERROR, "the call failed");
}

static void on_call(struct updates *u, const cJSON *update)
{
	struct worker_context *work = u->session->work;
	struct open_call *call = merge_call(u, update);
	const char *status = text_or(json_string(call->fields, "status"), "pending");
	const bool failed = text_is(status, "failed");
	const bool ended = failed || text_is(status, "completed");
	const bool started = has_started(call->fields, status);
	const bool is_ours = permit_is_for_toolbox(work, call->fields);

	u->acted = true;
	gather_output(call, update);
	if (is_ours)
		u->kind = LOG_CALL;
	if (started || ended)
		log_call(u, call);
	if (!ended)
		return;
	if (failed || !(is_ours || text_is(json_string(call->fields, "kind"), "read")))
		show_output(work, call);
	if (failed)
		log_failed_call(work, call->fields);
	g_hash_table_remove(u->calls, text_or(json_string(update, "toolCallId"), ""));
}

static char status_mark(const char *status)
{
	if (text_is(status, "completed"))
		return 'x';
	if (text_is(status, "in_progress"))
		return '>';
	return ' ';
}

static void on_plan(struct updates *u, const cJSON *update)
{
	const cJSON *entry;

	cJSON_ArrayForEach(entry, json_get(update, "entries")) {
		const char *status = json_string(entry, "status");
		log_print(u->session->work->log, LOG_OUTPUT, "[%c] %s", status_mark(status),
			  text_or(json_string(entry, "content"), ""));
	}
}

void updates_take(struct updates *updates, const cJSON *update)
{
	static const struct {
		const char *name;
		void (*take)(struct updates *updates, const cJSON *update);
	} kinds[] = {
		{ "agent_message_chunk", on_message },
		{ "agent_thought_chunk", on_thought },
		{ "tool_call", on_call },
		{ "tool_call_update", on_call },
		{ "plan", on_plan },
		{ "usage_update", on_usage },
	};

	for (size_t i = 0; i < COUNT(kinds); i++)
		if (text_is(json_string(update, "sessionUpdate"), kinds[i].name))
			kinds[i].take(updates, update);
}

void updates_finish(struct updates *updates, const cJSON *result)
{
	if (!updates->metered)
		spend_tokens(updates, json_get(result, "usage"));
}
