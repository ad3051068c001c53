#include "model/stored_message.h"

#include "base/text.h"

static const char *const role_names[] = {
	[MESSAGE_SYSTEM] = "system",
	[MESSAGE_USER] = "user",
	[MESSAGE_ASSISTANT] = "assistant",
	[MESSAGE_TOOL] = "tool",
	NULL,
};

/* Any other member of a line belongs to the message's `replay`. */
static const char *const own_members[] = { "role",	 "tool_call_id", "content", "reasoning",
					   "tool_calls", "origin",	 NULL };

/* A JSON number cannot hold 64 bits. */
static void write_hash(cJSON *stored, const char *name, guint64 hash)
{
	g_autofree char *digits = g_strdup_printf("%" G_GINT64_MODIFIER "x", hash);

	json_set_string(stored, name, digits);
}

static guint64 read_hash(const cJSON *stored, const char *name)
{
	return g_ascii_strtoull(text_or(json_string(stored, name), "0"), NULL, 16);
}

static cJSON *write_origin(const struct message_origin *origin)
{
	cJSON *stored = json_object("maker", origin->maker, "reasoningField",
				    origin->reasoning_field, NULL);

	write_hash(stored, "content", origin->content_hash);
	write_hash(stored, "history", origin->history_hash);
	write_hash(stored, "tools", origin->tools_hash);
	if (origin->follows_rejection)
		json_set_bool(stored, "followsRejection", true);
	return stored;
}

static struct message_origin read_origin(const cJSON *stored)
{
	return (struct message_origin){
		.maker = g_strdup(json_string(stored, "maker")),
		.reasoning_field = g_strdup(json_string(stored, "reasoningField")),
		.content_hash = read_hash(stored, "content"),
		.history_hash = read_hash(stored, "history"),
		.tools_hash = read_hash(stored, "tools"),
		.follows_rejection = json_bool(stored, "followsRejection", false),
	};
}

char *stored_message_print(const struct message *message)
{
	g_autoptr(cJSON) stored =
		json_object("role", role_names[message->role], "tool_call_id", message->call_id,
			    "content", message->text, "reasoning", message->reasoning, NULL);

	json_merge(stored, message->replay);
	if (message->origin.maker)
		json_set(stored, "origin", write_origin(&message->origin));
	for (guint i = 0; i < message->calls->len; i++) {
		const struct message_call *call = message->calls->pdata[i];
		cJSON *item = json_object("id", call->id, "type", "function", NULL);
		json_set(item, "function",
			 json_object("name", call->name, "arguments", call->arguments, NULL));
		json_push(stored, "tool_calls", item);
	}
	return json_print(stored);
}

static void read_calls(struct message *message, const cJSON *calls)
{
	const cJSON *call;

	cJSON_ArrayForEach(call, calls) {
		const cJSON *function = json_get(call, "function");
		message_add_call(message, text_or(json_string(call, "id"), ""),
				 text_or(json_string(function, "name"), ""),
				 text_or(json_string(function, "arguments"), ""));
	}
}

struct message *stored_message_parse(struct span line)
{
	g_autoptr(cJSON) stored = json_parse(line, NULL);
	const int role = text_index(json_string(stored, "role"), role_names);

	if (role < 0)
		return NULL;

	struct message *message =
		message_new((enum message_role)role, json_string(stored, "content"));
	message->reasoning = g_strdup(json_string(stored, "reasoning"));
	message->call_id = g_strdup(json_string(stored, "tool_call_id"));
	message->origin = read_origin(json_get(stored, "origin"));
	read_calls(message, json_get(stored, "tool_calls"));
	for (const char *const *name = own_members; *name; name++)
		json_set(stored, *name, NULL);
	if (stored->child)
		message->replay = g_steal_pointer(&stored);
	return message;
}
