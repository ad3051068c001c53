#include "model/message.h"

#include "base/mask.h"
#include "base/text.h"

static void call_free(void *data)
{
	struct message_call *call = data;

	g_free(call->id);
	g_free(call->name);
	g_free(call->arguments);
	g_free(call);
}

struct message *message_new(enum message_role role, const char *text)
{
	struct message *message = g_new(struct message, 1);

	*message = (struct message){ .role = role,
				     .text = g_strdup(text),
				     .calls = g_ptr_array_new_with_free_func(call_free) };
	return message;
}

struct message *message_copy(const struct message *message)
{
	struct message *copy = message_new(message->role, message->text);

	copy->reasoning = g_strdup(message->reasoning);
	copy->call_id = g_strdup(message->call_id);
	copy->replay = cJSON_Duplicate(message->replay, true);
	copy->origin = message->origin;
	copy->origin.maker = g_strdup(message->origin.maker);
	copy->origin.reasoning_field = g_strdup(message->origin.reasoning_field);
	for (guint i = 0; i < message->calls->len; i++) {
		const struct message_call *call = message->calls->pdata[i];
		message_add_call(copy, call->id, call->name, call->arguments);
	}
	return copy;
}

void message_free(struct message *message)
{
	if (!message)
		return;
	g_free(message->text);
	g_free(message->reasoning);
	g_ptr_array_unref(message->calls);
	g_free(message->call_id);
	cJSON_Delete(message->replay);
	g_free(message->origin.maker);
	g_free(message->origin.reasoning_field);
	g_free(message);
}

void message_add_call(struct message *message, const char *id, const char *name,
		      const char *arguments)
{
	struct message_call *call = g_new(struct message_call, 1);

	*call = (struct message_call){ g_strdup(id), g_strdup(name), g_strdup(arguments) };
	g_ptr_array_add(message->calls, call);
}

static void mask_text(const char *const *secrets, char **text)
{
	if (*text)
		text_take(text, mask_copy_for_model(secrets, *text));
}

static bool holds_secret(const char *const *secrets, const cJSON *value)
{
	if (cJSON_IsString(value)) {
		g_autofree char *masked = mask_copy_for_model(secrets, value->valuestring);
		return !text_is(masked, value->valuestring);
	}
	for (const cJSON *item = value->child; item; item = item->next)
		if (holds_secret(secrets, item))
			return true;
	return false;
}

void message_mask(struct message *message, const char *const *secrets)
{
	mask_text(secrets, &message->text);
	mask_text(secrets, &message->reasoning);
	mask_text(secrets, &message->call_id);
	for (guint i = 0; i < message->calls->len; i++) {
		struct message_call *call = message->calls->pdata[i];
		mask_text(secrets, &call->id);
		mask_text(secrets, &call->name);
		mask_text(secrets, &call->arguments);
	}
	if (message->replay && holds_secret(secrets, message->replay))
		g_clear_pointer(&message->replay, cJSON_Delete);
}

static void free_listed_message(void *message)
{
	message_free(message);
}

GPtrArray *message_list_new(void)
{
	return g_ptr_array_new_with_free_func(free_listed_message);
}

static void definition_free(void *data)
{
	struct tool_definition *tool = data;

	g_free(tool->name);
	g_free(tool->description);
	cJSON_Delete(tool->parameters);
	g_free(tool);
}

GPtrArray *tool_list_new(void)
{
	return g_ptr_array_new_with_free_func(definition_free);
}

void tool_list_add(GPtrArray *tools, const char *name, const char *description,
		   const cJSON *parameters)
{
	struct tool_definition *tool = g_new(struct tool_definition, 1);

	*tool = (struct tool_definition){ g_strdup(name), g_strdup(description),
					  cJSON_Duplicate(parameters, true) };
	g_ptr_array_add(tools, tool);
}
