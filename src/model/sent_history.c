#include "model/sent_history.h"

#include "base/text.h"
#include "model/omission.h"

/* A shorter text is always sent, since a note in its place would save little. */
#define LONG_TEXT_BYTES 300

/* No part of the text is kept, because a model would take that part for the whole. */
static void omit_if_long(char **text, const char *advice)
{
	if (*text && strlen(*text) > LONG_TEXT_BYTES)
		text_take(text, omission_note(strlen(*text), advice));
}

static void omit_long_strings(cJSON *value)
{
	for (cJSON *item = value->child; item; item = item->next)
		omit_long_strings(item);
	if (cJSON_IsString(value))
		omit_if_long(&value->valuestring, "the call had them. Never copy this note");
}

static void shape_arguments(struct message_call *call, enum sent_extent extent)
{
	g_autoptr(cJSON) arguments = json_parse(span_of(call->arguments), NULL);

	/* Ollama refuses a conversation in which a call's arguments are not a JSON object. */
	if (!cJSON_IsObject(arguments)) {
		text_take(&call->arguments, g_strdup("{}"));
	} else if (extent == SENT_OMITTED && strlen(call->arguments) > LONG_TEXT_BYTES) {
		omit_long_strings(arguments);
		text_take(&call->arguments, json_print(arguments));
	}
}

/* Keeps whole lines where it can, and the end as well as the start, since tests sum up there. */
static char *without_middle(const char *text, size_t kept_bytes)
{
	const size_t length = strlen(text);

	if (length <= kept_bytes)
		return g_strdup(text);

	const char *head_end = text + text_prefix(text, length, kept_bytes / 2);
	const char *tail = text + text_prefix(text, length, length - kept_bytes / 2);
	const char *last_break = memrchr(text, '\n', (size_t)(head_end - text));
	const char *first_break = strchr(tail, '\n');
	if (last_break && (size_t)(head_end - last_break) < kept_bytes / 4)
		head_end = last_break;
	if (first_break && (size_t)(first_break - tail) < kept_bytes / 4)
		tail = first_break + 1;

	g_autofree char *note = omission_note((size_t)(tail - head_end),
					      "there is no room. Ask for less at a time");
	return g_strdup_printf("%.*s\n%s\n%s", (int)(head_end - text), text, note, tail);
}

struct message *sent_message(const struct sent_history *history, guint index)
{
	const struct sent_form *form = sent_form_at(history, index);

	if (form->extent == SENT_NOT)
		return NULL;

	struct message *copy = message_copy(sent_original(history, index));
	if (form->extent == SENT_OMITTED)
		omit_if_long(&copy->text, "they were dropped to save room. Ask again if need be");
	else if (form->extent == SENT_CUT && copy->text)
		text_take(&copy->text, without_middle(copy->text, form->kept_bytes));
	/* The results follow their calls in the same order. */
	for (guint i = 0; i < copy->calls->len; i++) {
		const guint result = index + 1 + i;
		enum sent_extent extent = SENT_WHOLE;
		if (result < history->forms->len)
			extent = sent_form_at(history, result)->extent;
		shape_arguments(copy->calls->pdata[i], extent);
	}
	return copy;
}

GPtrArray *sent_messages(const struct sent_history *history)
{
	GPtrArray *messages = message_list_new();

	for (guint i = 0; i < history->messages->len; i++) {
		struct message *message = sent_message(history, i);
		if (message)
			g_ptr_array_add(messages, message);
	}
	return messages;
}

/* Each form is stored as [extent, kept_bytes]. */
char *sent_forms_print(const struct sent_history *history)
{
	GString *line = g_string_new("{\"sent\":[");

	for (guint i = 0; i < history->forms->len; i++) {
		const struct sent_form *form = sent_form_at(history, i);
		g_string_append_printf(line, "%s[%d,%zu]", i ? "," : "", (int)form->extent,
				       form->kept_bytes);
	}
	g_string_append(line, "]}");
	return g_string_free(line, FALSE);
}

static int number_at(const cJSON *list, int place)
{
	const cJSON *item = cJSON_GetArrayItem(list, place);

	return cJSON_IsNumber(item) ? item->valueint : -1;
}

bool sent_forms_parse(struct sent_history *history, struct span line)
{
	g_autoptr(cJSON) stored = json_parse(line, NULL);
	const cJSON *forms = json_get(stored, "sent");
	const cJSON *form;
	guint index = 0;

	if (!cJSON_IsArray(forms) || (guint)cJSON_GetArraySize(forms) != history->forms->len)
		return false;
	cJSON_ArrayForEach(form, forms) {
		const int extent = number_at(form, 0), kept_bytes = number_at(form, 1);
		if (extent < SENT_WHOLE || extent > SENT_NOT || kept_bytes < 0)
			return false;
		*sent_form_at(history, index++) =
			(struct sent_form){ (enum sent_extent)extent, (size_t)kept_bytes };
	}
	return true;
}
