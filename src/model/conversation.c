#include "model/conversation.h"

#include "base/file.h"
#include "base/mask.h"
#include "base/text.h"

#define OPENING 2 /* the system prompt and the brief, which are never dropped */
#define DROPPED "[This result was dropped to save room. Ask again if you need it.]"
#define LEAST_RESULT 400

struct conversation {
	int fd;
	const char *const *secrets;
	cJSON *messages;
	int count;
	int thinned; /* before this message, results and long arguments are left out */
	int dropped; /* from the opening up to this message, everything is */
};

struct conversation *conversation_open(const char *conversation_path, const char *const *secrets,
				       GError **err)
{
	g_autofree char *path = g_strconcat(conversation_path, ".jsonl", NULL);
	g_autoptr(Conversation) c = g_new(struct conversation, 1);

	*c = (struct conversation){ file_open_log(path, err), secrets, cJSON_CreateArray() };
	g_autoptr(GBytes) bytes = c->fd >= 0 ? file_read_fd(c->fd, path, G_MAXINT, err) : NULL;
	if (!bytes)
		return NULL;
	for (const char *line = span_of_bytes(bytes).start, *end; (end = strchr(line, '\n'));
	     line = end + 1) {
		cJSON *message = json_parse((struct span){ line, (size_t)(end - line) }, NULL);
		if (!message)
			return fail_null(err, ERR_FAILED,
					 "%s is damaged at line %d; dispatch the task anew", path,
					 c->count + 1);
		c->count += cJSON_AddItemToArray(c->messages, message);
	}
	return g_steal_pointer(&c);
}

void conversation_free(struct conversation *c)
{
	if (!c)
		return;
	file_close(&c->fd);
	cJSON_Delete(c->messages);
	g_free(c);
}

const cJSON *conversation_messages(const struct conversation *c)
{
	return c->messages;
}

const cJSON *conversation_last(const struct conversation *c)
{
	return c->messages->child ? c->messages->child->prev : NULL;
}

static void mask(const char *const *secrets, cJSON *value)
{
	for (cJSON *item = value->child; item; item = item->next)
		mask(secrets, item);
	if (cJSON_IsString(value))
		text_take(&value->valuestring, secrets_masked(secrets, value->valuestring));
}

/* A turn with calls is synced, so that after a power cut its commands are known to have run. */
bool conversation_add(struct conversation *c, const cJSON *message, GError **err)
{
	g_autoptr(cJSON) copy = cJSON_Duplicate(message, true);

	mask(c->secrets, copy);
	g_autofree char *line = json_print(copy);
	if (!file_append_line(c->fd, span_of(line),
			      json_has(copy, "tool_calls") ? FILE_DURABLE : FILE_CACHED, err)) {
		g_prefix_error(err, "saving the conversation: ");
		return false;
	}
	c->count += cJSON_AddItemToArray(c->messages, g_steal_pointer(&copy));
	return true;
}

bool conversation_say(struct conversation *c, const char *role, const char *text, GError **err)
{
	g_autoptr(cJSON) message = json_object("role", role, "content", text, NULL);

	return conversation_add(c, message, err);
}

bool conversation_answer_call(struct conversation *c, const cJSON *call, const char *text,
			      GError **err)
{
	g_autoptr(cJSON) message = json_object("role", "tool", "tool_call_id",
					       json_string(call, "id"), "content", text, NULL);

	return conversation_add(c, message, err);
}

static bool is_from(const cJSON *message, const char *role)
{
	return text_is(json_string(message, "role"), role);
}

const cJSON *conversation_open_call(const struct conversation *c)
{
	const cJSON *message = conversation_last(c);
	int answered = 0;

	for (; message && message != c->messages->child && is_from(message, "tool");
	     message = message->prev)
		answered++;
	return cJSON_GetArrayItem(json_get(message, "tool_calls"), answered);
}

bool conversation_fork(const char *from, const char *to, GError **err)
{
	g_autoptr(Conversation) parent = conversation_open(from, NULL, err);
	g_autoptr(Conversation) child = parent ? conversation_open(to, NULL, err) : NULL;
	const cJSON *end = NULL, *message;

	if (!child)
		return false;
	cJSON_ArrayForEach(message, parent->messages)
		if (is_from(message, "assistant") && !json_has(message, "tool_calls"))
			end = message;
	for (message = end ? parent->messages->child : NULL; message;
	     message = message == end ? NULL : message->next)
		if (!conversation_add(child, message, err))
			return false;
	return true;
}

/* Ollama refuses a history with arguments that do not parse. */
static void shape_calls(cJSON *message, bool thin)
{
	const cJSON *call;

	cJSON_ArrayForEach(call, json_get(message, "tool_calls")) {
		cJSON *function = cJSON_GetObjectItemCaseSensitive(call, "function");
		g_autoptr(cJSON) arguments =
			json_parse(span_of(json_string(function, "arguments")), NULL);
		if (!cJSON_IsObject(arguments)) {
			json_set_string(function, "arguments", "{}");
		} else if (thin) {
			for (cJSON *item = arguments->child; item; item = item->next)
				if (cJSON_IsString(item))
					text_take(&item->valuestring,
						  text_cut(item->valuestring, 120));
			g_autofree char *text = json_print(arguments);
			json_set_string(function, "arguments", text);
		}
	}
}

static cJSON *shaped(const cJSON *said, const struct endpoint *endpoint, bool thin)
{
	const char *field = json_string(endpoint->settings, "reasoning");
	cJSON *message = cJSON_Duplicate(said, true);

	if (thin && is_from(said, "tool") &&
	    strlen(text_or(json_string(said, "content"), "")) > strlen(DROPPED))
		json_set_string(message, "content", DROPPED);
	if (!is_from(said, "assistant"))
		return message;
	json_set(message, "reasoning", NULL);
	if (field)
		json_set_string(message, field, text_or(json_string(said, "reasoning"), ""));
	shape_calls(message, thin);
	return message;
}

static gint64 tokens_in(const cJSON *value)
{
	gint64 sum = cJSON_IsString(value) ? tokens_estimate(value->valuestring) : 2;

	for (const cJSON *item = value->child; item; item = item->next)
		sum += tokens_in(item);
	return sum;
}

/* What a person said is never dropped. */
static cJSON *assemble(const struct conversation *c, const struct endpoint *endpoint)
{
	cJSON *out = cJSON_CreateArray();
	const cJSON *said;
	int place = 0;

	cJSON_ArrayForEach(said, c->messages) {
		if (place < OPENING || place >= c->dropped || is_from(said, "user"))
			cJSON_AddItemToArray(out, shaped(said, endpoint, place < c->thinned));
		place++;
	}
	return out;
}

/* The next assistant message after `from`, or -1. */
static int next_turn(const struct conversation *c, int from)
{
	const cJSON *said;
	int place = 0;

	cJSON_ArrayForEach(said, c->messages) {
		if (place > from && is_from(said, "assistant"))
			return place;
		place++;
	}
	return -1;
}

static bool halve_longest_result(cJSON *request)
{
	cJSON *longest = NULL;
	size_t most = LEAST_RESULT;

	for (cJSON *message = request->child; message; message = message->next) {
		const size_t len = strlen(text_or(json_string(message, "content"), ""));
		if (is_from(message, "tool") && len > most) {
			longest = message;
			most = len;
		}
	}
	g_autofree char *cut = longest ? text_cut(json_string(longest, "content"), most / 2) : NULL;
	if (cut)
		json_set_string(longest, "content", cut);
	return cut != NULL;
}

cJSON *conversation_request(struct conversation *c, const struct endpoint *endpoint, gint64 room,
			    gint64 *tokens)
{
	cJSON *request = assemble(c, endpoint);
	/* Making more room than is needed lets the next turns keep the same start. */
	const gint64 aim = (*tokens = tokens_in(request)) > room ? room * 3 / 4 : room;

	while (*tokens > aim) {
		if (next_turn(c, c->thinned) >= 0)
			c->thinned = next_turn(c, c->thinned);
		else if (*tokens > room && next_turn(c, c->dropped) >= 0)
			c->dropped = next_turn(c, c->dropped);
		else
			break;
		cJSON_Delete(request);
		request = assemble(c, endpoint);
		*tokens = tokens_in(request);
	}
	while (*tokens > room && halve_longest_result(request))
		*tokens = tokens_in(request);
	return request;
}
