#include "model/conversation.h"

#include "base/file.h"
#include "base/mask.h"
#include "base/text.h"
#include "model/request.h"
#include "model/stored_message.h"

#define OPENING_MESSAGES 2 /* the system prompt and the brief, which are never dropped */
#define DROPPED_RESULT "[This result was dropped to save room. Ask again if you need it.]"
#define PLACEHOLDER_NOTE                                                                           \
	"\n[Note: each [secret:ID] stands for a secret value that is hidden from you. The file "   \
	"has "                                                                                     \
	"the real value. To keep it when you edit the file, copy the placeholder exactly; it "     \
	"does "                                                                                    \
	"not work in commands.]"
#define UNCUT_RESULT_BYTES 400 /* a result of this size or less is never halved */
#define SHORTENED_ARGUMENT_BYTES 120

struct conversation {
	int fd;
	const char *const *secrets;
	GPtrArray *messages;
	guint shortened_before; /* earlier messages are sent without results and long arguments */
	guint dropped_before;	/* earlier messages are not sent, but see is_sent() */
};

static const struct message *message_at(const struct conversation *conversation, guint index)
{
	return conversation->messages->pdata[index];
}

static bool read_messages(struct conversation *conversation, const char *path, GError **err)
{
	g_autoptr(GBytes) bytes = file_read_fd(conversation->fd, path, G_MAXINT, err);

	if (!bytes)
		return false;
	for (const char *line = span_of_bytes(bytes).start, *end; (end = strchr(line, '\n'));
	     line = end + 1) {
		struct message *message =
			stored_message_parse((struct span){ line, (size_t)(end - line) });
		if (!message)
			return fail(err, ERR_FAILED,
				    "%s is damaged at line %u; dispatch the task anew", path,
				    conversation->messages->len + 1);
		g_ptr_array_add(conversation->messages, message);
	}
	return true;
}

struct conversation *conversation_open(const char *conversation_path, const char *const *secrets,
				       GError **err)
{
	g_autofree char *path = g_strconcat(conversation_path, ".jsonl", NULL);
	g_autoptr(Conversation) conversation = g_new(struct conversation, 1);

	*conversation = (struct conversation){ .fd = file_open_log(path, err),
					       .secrets = secrets,
					       .messages = message_list_new() };
	if (conversation->fd < 0 || !read_messages(conversation, path, err))
		return NULL;
	return g_steal_pointer(&conversation);
}

void conversation_free(struct conversation *conversation)
{
	if (!conversation)
		return;
	file_close(&conversation->fd);
	g_ptr_array_unref(conversation->messages);
	g_free(conversation);
}

guint conversation_length(const struct conversation *conversation)
{
	return conversation->messages->len;
}

const struct message *conversation_last(const struct conversation *conversation)
{
	const guint length = conversation_length(conversation);

	return length ? message_at(conversation, length - 1) : NULL;
}

static void mask_text(const char *const *secrets, char **text)
{
	if (*text)
		text_take(text, mask_copy_for_model(secrets, *text));
}

static void mask_json(const char *const *secrets, cJSON *value)
{
	for (cJSON *item = value->child; item; item = item->next)
		mask_json(secrets, item);
	if (cJSON_IsString(value))
		mask_text(secrets, &value->valuestring);
}

static void mask_message(const char *const *secrets, struct message *message)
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
	if (message->replay)
		mask_json(secrets, message->replay);
}

/* A turn with calls is synced, so that after a power cut its commands are known to have run. */
bool conversation_add(struct conversation *conversation, const struct message *message,
		      GError **err)
{
	g_autoptr(Message) copy = message_copy(message);

	mask_message(conversation->secrets, copy);
	g_autofree char *line = stored_message_print(copy);
	if (!file_append_line(conversation->fd, span_of(line),
			      message_has_calls(copy) ? FILE_DURABLE : FILE_CACHED, err)) {
		g_prefix_error(err, "saving the conversation: ");
		return false;
	}
	g_ptr_array_add(conversation->messages, g_steal_pointer(&copy));
	return true;
}

bool conversation_say(struct conversation *conversation, enum message_role role, const char *text,
		      GError **err)
{
	g_autoptr(Message) message = message_new(role, text);

	return conversation_add(conversation, message, err);
}

static bool has_explained_placeholders(const struct conversation *conversation)
{
	for (guint i = 0; i < conversation_length(conversation); i++) {
		const struct message *message = message_at(conversation, i);
		if (message->role == MESSAGE_TOOL && message->text &&
		    g_str_has_suffix(message->text, PLACEHOLDER_NOTE))
			return true;
	}
	return false;
}

bool conversation_answer_call(struct conversation *conversation, const struct message_call *call,
			      const char *text, GError **err)
{
	g_autoptr(Message) message = message_new(MESSAGE_TOOL, text);

	message->call_id = g_strdup(call->id);
	mask_text(conversation->secrets, &message->text);
	if (mask_find_placeholder(span_of(message->text)).start &&
	    !has_explained_placeholders(conversation))
		text_take(&message->text, g_strconcat(message->text, PLACEHOLDER_NOTE, NULL));
	return conversation_add(conversation, message, err);
}

const struct message_call *conversation_open_call(const struct conversation *conversation)
{
	guint answered = 0;

	for (guint i = conversation_length(conversation); i > 0; i--) {
		const struct message *message = message_at(conversation, i - 1);
		if (message->role != MESSAGE_TOOL)
			return answered < message->calls->len ? message->calls->pdata[answered]
							      : NULL;
		answered++;
	}
	return NULL;
}

/* The number of messages up to and including the model's last answer that called no tool. */
static guint finished_length(const struct conversation *conversation)
{
	for (guint length = conversation_length(conversation); length > 0; length--) {
		const struct message *message = message_at(conversation, length - 1);
		if (message->role == MESSAGE_ASSISTANT && !message_has_calls(message))
			return length;
	}
	return 0;
}

bool conversation_fork(const char *from, const char *to, GError **err)
{
	g_autoptr(Conversation) parent = conversation_open(from, NULL, err);

	if (!parent)
		return false;
	g_autoptr(Conversation) child = conversation_open(to, NULL, err);
	if (!child)
		return false;

	const guint length = finished_length(parent);
	for (guint i = 0; i < length; i++)
		if (!conversation_add(child, message_at(parent, i), err))
			return false;
	return true;
}

/* Ollama refuses a conversation in which a call's arguments are not a JSON object. */
static void repair_arguments(struct message_call *call)
{
	g_autoptr(cJSON) arguments = json_parse(span_of(call->arguments), NULL);

	if (!cJSON_IsObject(arguments))
		text_take(&call->arguments, g_strdup("{}"));
}

/* The arguments must be a JSON object. */
static void shorten_arguments(struct message_call *call)
{
	g_autoptr(cJSON) arguments = json_parse(span_of(call->arguments), NULL);

	for (cJSON *item = arguments->child; item; item = item->next)
		if (cJSON_IsString(item))
			text_take(&item->valuestring,
				  text_cut(item->valuestring, SHORTENED_ARGUMENT_BYTES));
	text_take(&call->arguments, json_print(arguments));
}

/* 0 for a message that is not a tool's result. */
static size_t result_size(const struct message *message)
{
	if (message->role != MESSAGE_TOOL || !message->text)
		return 0;
	return strlen(message->text);
}

static struct message *copy_to_send(const struct conversation *conversation, guint index)
{
	struct message *copy = message_copy(message_at(conversation, index));
	const bool shorten = index < conversation->shortened_before;

	if (shorten && result_size(copy) > strlen(DROPPED_RESULT))
		text_take(&copy->text, g_strdup(DROPPED_RESULT));
	for (guint i = 0; i < copy->calls->len; i++) {
		repair_arguments(copy->calls->pdata[i]);
		if (shorten)
			shorten_arguments(copy->calls->pdata[i]);
	}
	return copy;
}

/* The opening and what a person said are never dropped. */
static bool is_sent(const struct conversation *conversation, guint index)
{
	return index < OPENING_MESSAGES || index >= conversation->dropped_before ||
	       message_at(conversation, index)->role == MESSAGE_USER;
}

static GPtrArray *messages_to_send(const struct conversation *conversation)
{
	GPtrArray *messages = message_list_new();

	for (guint i = 0; i < conversation_length(conversation); i++)
		if (is_sent(conversation, i))
			g_ptr_array_add(messages, copy_to_send(conversation, i));
	return messages;
}

/* Moves `*index` on to the model's next message. Returns false if there is none. */
static bool move_to_next_turn(const struct conversation *conversation, guint *index)
{
	for (guint i = *index + 1; i < conversation_length(conversation); i++) {
		if (message_at(conversation, i)->role == MESSAGE_ASSISTANT) {
			*index = i;
			return true;
		}
	}
	return false;
}

/* Shortens one more turn, or else drops one if `must_drop`. Returns false if it did neither. */
static bool make_room(struct conversation *conversation, bool must_drop)
{
	if (move_to_next_turn(conversation, &conversation->shortened_before))
		return true;
	if (!must_drop)
		return false;
	return move_to_next_turn(conversation, &conversation->dropped_before);
}

static bool halve_longest_result(GPtrArray *messages)
{
	struct message *longest = NULL;
	size_t longest_size = UNCUT_RESULT_BYTES;

	for (guint i = 0; i < messages->len; i++) {
		const size_t size = result_size(messages->pdata[i]);
		if (size > longest_size) {
			longest = messages->pdata[i];
			longest_size = size;
		}
	}
	if (!longest)
		return false;
	text_take(&longest->text, text_cut(longest->text, longest_size / 2));
	return true;
}

GPtrArray *conversation_fit(struct conversation *conversation, const struct endpoint *endpoint,
			    gint64 room, gint64 *tokens)
{
	GPtrArray *messages = messages_to_send(conversation);

	*tokens = model_message_tokens(endpoint, messages);
	/* Making more room than is needed lets the next turns keep the same start. */
	const gint64 target = *tokens > room ? room * 3 / 4 : room;
	while (*tokens > target && make_room(conversation, *tokens > room)) {
		g_ptr_array_unref(messages);
		messages = messages_to_send(conversation);
		*tokens = model_message_tokens(endpoint, messages);
	}
	while (*tokens > room && halve_longest_result(messages))
		*tokens = model_message_tokens(endpoint, messages);
	return messages;
}
