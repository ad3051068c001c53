#include "model/replay.h"

#include "base/text.h"

#define ID_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-"
#define MAX_ID_BYTES 64

/* A pass over the messages of one request, from the first to the last. */
struct replay_pass {
	const struct endpoint *endpoint;
	char *maker;
	const GPtrArray *tools; /* may be NULL */
	guint64 tools_hash, history_hash;
	GHashTable *used_ids;
	const struct message *turn; /* the model's latest message, as prepared */
	guint results;		    /* that have followed it */
};

static char *maker_of(const struct endpoint *endpoint)
{
	return g_strconcat(endpoint_route(endpoint), " ", endpoint->model, NULL);
}

static guint64 hash_more(guint64 hash, const char *text)
{
	const char *known = text_or(text, "");
	const guint64 pair[] = { hash, text_hash(known, strlen(known)) };

	return text_hash((const char *)pair, sizeof(pair));
}

static guint64 hash_content(const struct message *message)
{
	guint64 hash = hash_more(message->role, message->text);

	for (guint i = 0; i < message->calls->len; i++) {
		const struct message_call *call = message->calls->pdata[i];
		hash = hash_more(hash_more(hash, call->id), call->name);
	}
	return hash;
}

/* The hash of a history that goes on with this message. */
static guint64 hash_history(guint64 history, const struct message *message)
{
	guint64 hash = hash_more(history ^ hash_content(message), message->call_id);

	for (guint i = 0; i < message->calls->len; i++) {
		const struct message_call *call = message->calls->pdata[i];
		hash = hash_more(hash, call->arguments);
	}
	return hash_more(hash, message->replay ? "replayed" : NULL);
}

static guint64 hash_tools(const GPtrArray *tools)
{
	guint64 hash = 0;

	for (guint i = 0; tools && i < tools->len; i++) {
		const struct tool_definition *tool = tools->pdata[i];
		g_autofree char *parameters = json_print(tool->parameters);
		hash = hash_more(hash_more(hash, tool->name), tool->description);
		hash = hash_more(hash, parameters);
	}
	return hash;
}

/* Gateways pass Claude's thinking on in the other formats too. */
static bool binds_thinking(const struct endpoint *endpoint)
{
	return endpoint->api == API_MESSAGES || strcasestr(endpoint->model, "claude");
}

/* An answer that was stored without its origin came from chat completions. */
static bool is_own(const struct replay_pass *pass, const struct message *message)
{
	if (!message->origin.maker)
		return pass->endpoint->api == API_CHAT;
	return text_is(message->origin.maker, pass->maker);
}

static bool is_replay_valid(const struct replay_pass *pass, const struct message *message)
{
	const struct message_origin *origin = &message->origin;

	if (origin->maker && origin->content_hash != hash_content(message))
		return false;
	if (!binds_thinking(pass->endpoint))
		return true;
	if (pass->tools && origin->tools_hash != pass->tools_hash)
		return false;
	return origin->history_hash == hash_history(pass->history_hash, message);
}

static bool is_free_id(const struct replay_pass *pass, const char *id)
{
	const size_t length = strlen(id);

	if (!length || length > MAX_ID_BYTES || strspn(id, ID_CHARACTERS) != length)
		return false;
	return !g_hash_table_contains(pass->used_ids, id);
}

/* Some chat servers give ids that repeat or hold punctuation, which the other formats refuse. */
static void make_calls_acceptable(struct replay_pass *pass, struct message *message)
{
	for (guint i = 0; i < message->calls->len; i++) {
		struct message_call *call = message->calls->pdata[i];
		for (guint n = g_hash_table_size(pass->used_ids); !is_free_id(pass, call->id); n++)
			text_take(&call->id, g_strdup_printf("call_%u", n));
		g_hash_table_add(pass->used_ids, call->id);
		g_strcanon(call->name, ID_CHARACTERS, '_');
	}
}

static void prepare_answer(struct replay_pass *pass, struct message *message, bool is_rejected)
{
	const bool is_wanted = !is_rejected && is_own(pass, message);

	if (!is_wanted)
		text_take(&message->reasoning, NULL);
	if (!is_wanted || !is_replay_valid(pass, message))
		g_clear_pointer(&message->replay, cJSON_Delete);
	if (pass->endpoint->api != API_CHAT && !message->replay)
		make_calls_acceptable(pass, message);
	pass->turn = message;
	pass->results = 0;
}

/* Results follow in the order of their calls, whose ids may have been changed. */
static void prepare_result(struct replay_pass *pass, struct message *message)
{
	if (!pass->turn || pass->results >= pass->turn->calls->len)
		return;

	const struct message_call *call = pass->turn->calls->pdata[pass->results];
	text_take(&message->call_id, g_strdup(call->id));
	pass->results++;
}

/* How many messages at the start have reasoning that this model has rejected. */
static guint rejected_length(const char *maker, const GPtrArray *messages, enum replay_mode mode)
{
	if (mode == REPLAY_NOTHING)
		return messages->len;
	for (guint length = messages->len; length > 0; length--) {
		const struct message *message = messages->pdata[length - 1];
		if (message->origin.follows_rejection && text_is(message->origin.maker, maker))
			return length - 1;
	}
	return 0;
}

GPtrArray *replay_prepare(const struct endpoint *endpoint, const GPtrArray *messages,
			  const GPtrArray *tools, enum replay_mode mode)
{
	g_autofree char *maker = maker_of(endpoint);
	g_autoptr(GHashTable) used_ids = g_hash_table_new(g_str_hash, g_str_equal);
	struct replay_pass pass = { .endpoint = endpoint,
				    .maker = maker,
				    .tools = tools,
				    .tools_hash = hash_tools(tools),
				    .used_ids = used_ids };
	const guint rejected = rejected_length(maker, messages, mode);
	GPtrArray *prepared = message_list_new();

	for (guint i = 0; i < messages->len; i++) {
		struct message *message = message_copy(messages->pdata[i]);
		if (message->role == MESSAGE_ASSISTANT)
			prepare_answer(&pass, message, i < rejected);
		else if (message->role == MESSAGE_TOOL)
			prepare_result(&pass, message);
		pass.history_hash = hash_history(pass.history_hash, message);
		g_ptr_array_add(prepared, message);
	}
	return prepared;
}

void replay_note_origin(struct message *answer, const struct model_request *sent,
			enum replay_mode mode)
{
	guint64 history = 0;

	for (guint i = 0; i < sent->messages->len; i++)
		history = hash_history(history, sent->messages->pdata[i]);
	answer->origin.maker = maker_of(sent->endpoint);
	answer->origin.content_hash = hash_content(answer);
	answer->origin.history_hash = hash_history(history, answer);
	answer->origin.tools_hash = hash_tools(sent->tools);
	answer->origin.follows_rejection = mode == REPLAY_NOTHING;
}
