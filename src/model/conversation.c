#include "model/conversation.h"

#include "base/file.h"
#include "base/mask.h"
#include "base/text.h"
#include "model/eviction.h"
#include "model/request.h"
#include "model/stored_message.h"

#define PLACEHOLDER_NOTE                                                                           \
	"\n[Note: each [secret:ID] stands for a secret value that is hidden from you. The file "   \
	"has the real value. To keep it when you edit the file, copy the placeholder exactly; "    \
	"it does not work in commands.]"

struct conversation {
	int fd;
	const char *const *secrets;
	struct sent_history history;
};

const struct message *conversation_at(const struct conversation *conversation, guint index)
{
	return sent_original(&conversation->history, index);
}

/* Takes the message. */
static void append(struct conversation *conversation, struct message *message)
{
	const struct sent_form whole = { .extent = SENT_WHOLE };

	g_ptr_array_add(conversation->history.messages, message);
	g_array_append_val(conversation->history.forms, whole);
}

/* A line is a message, or says how much is sent of each message before it. */
static bool read_line(struct conversation *conversation, struct span line)
{
	struct message *message = stored_message_parse(line);

	if (!message)
		return sent_forms_parse(&conversation->history, line);
	append(conversation, message);
	return true;
}

static bool read_messages(struct conversation *conversation, const char *path, GError **err)
{
	g_autoptr(GBytes) bytes = file_read_fd(conversation->fd, path, G_MAXINT, err);
	guint number = 0;

	if (!bytes)
		return false;
	for (const char *line = span_of_bytes(bytes).start, *end; (end = strchr(line, '\n'));
	     line = end + 1) {
		number++;
		if (!read_line(conversation, (struct span){ line, (size_t)(end - line) }))
			return fail(err, ERR_FAILED,
				    "%s is damaged at line %u; dispatch the task anew", path,
				    number);
	}
	return true;
}

struct conversation *conversation_open(const char *conversation_path, const char *const *secrets,
				       GError **err)
{
	g_autofree char *path = g_strconcat(conversation_path, ".jsonl", NULL);
	g_autoptr(Conversation) conversation = g_new(struct conversation, 1);

	*conversation = (struct conversation){
		.fd = file_open_log(path, err),
		.secrets = secrets,
		.history = { message_list_new(),
			     g_array_new(FALSE, FALSE, sizeof(struct sent_form)) }
	};
	if (conversation->fd < 0 || !read_messages(conversation, path, err))
		return NULL;
	return g_steal_pointer(&conversation);
}

void conversation_free(struct conversation *conversation)
{
	if (!conversation)
		return;
	file_close(&conversation->fd);
	g_ptr_array_unref(conversation->history.messages);
	g_array_unref(conversation->history.forms);
	g_free(conversation);
}

guint conversation_length(const struct conversation *conversation)
{
	return conversation->history.messages->len;
}

const struct message *conversation_last(const struct conversation *conversation)
{
	const guint length = conversation_length(conversation);

	return length ? conversation_at(conversation, length - 1) : NULL;
}

/* A turn with calls is synced, so that after a power cut its commands are known to have run. */
bool conversation_add(struct conversation *conversation, const struct message *message,
		      GError **err)
{
	g_autoptr(Message) copy = message_copy(message);

	message_mask(copy, conversation->secrets);
	g_autofree char *line = stored_message_print(copy);
	if (!file_append_line(conversation->fd, span_of(line),
			      message_has_calls(copy) ? FILE_DURABLE : FILE_CACHED, err)) {
		g_prefix_error(err, "saving the conversation: ");
		return false;
	}
	append(conversation, g_steal_pointer(&copy));
	return true;
}

bool conversation_say(struct conversation *conversation, enum message_role role, const char *text,
		      GError **err)
{
	g_autoptr(Message) message = message_new(role, text);

	return conversation_add(conversation, message, err);
}

bool conversation_shows_result(const struct conversation *conversation, const char *part)
{
	g_autofree char *masked = mask_copy_for_model(conversation->secrets, part);

	for (guint i = 0; i < conversation_length(conversation); i++) {
		if (conversation_at(conversation, i)->role != MESSAGE_TOOL)
			continue;
		g_autoptr(Message) sent = sent_message(&conversation->history, i);
		if (sent && sent->text && strstr(sent->text, masked))
			return true;
	}
	return false;
}

bool conversation_answer_call(struct conversation *conversation, const struct message_call *call,
			      const char *text, GError **err)
{
	g_autoptr(Message) message = message_new(MESSAGE_TOOL, text);

	message->call_id = g_strdup(call->id);
	message_mask(message, conversation->secrets);
	if (mask_find_placeholder(span_of(message->text)).start &&
	    !conversation_shows_result(conversation, PLACEHOLDER_NOTE))
		text_take(&message->text, g_strconcat(message->text, PLACEHOLDER_NOTE, NULL));
	return conversation_add(conversation, message, err);
}

const struct message_call *conversation_open_call(const struct conversation *conversation)
{
	guint answered = 0;

	for (guint i = conversation_length(conversation); i > 0; i--) {
		const struct message *message = conversation_at(conversation, i - 1);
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
		const struct message *message = conversation_at(conversation, length - 1);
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
		if (!conversation_add(child, conversation_at(parent, i), err))
			return false;
	return true;
}

/* A file that takes no more lines is reported when the next message is stored. */
static void store_forms(const struct conversation *conversation)
{
	g_autofree char *line = sent_forms_print(&conversation->history);

	file_append_line(conversation->fd, span_of(line), FILE_CACHED, NULL);
}

GArray *conversation_copy_forms(const struct conversation *conversation)
{
	return g_array_copy(conversation->history.forms);
}

void conversation_restore_forms(struct conversation *conversation, GArray *forms)
{
	g_array_unref(conversation->history.forms);
	conversation->history.forms = g_array_ref(forms);
	store_forms(conversation);
}

GPtrArray *conversation_fit(struct conversation *conversation, const struct endpoint *endpoint,
			    gint64 room, gint64 *tokens)
{
	struct sent_history *history = &conversation->history;
	GPtrArray *messages = sent_messages(history);

	*tokens = model_message_tokens(endpoint, messages);
	if (*tokens <= room)
		return messages;
	g_ptr_array_unref(messages);

	g_autoptr(GArray) old_forms = g_array_copy(history->forms);
	eviction_make_room(history, endpoint, room);
	messages = sent_messages(history);
	*tokens = model_message_tokens(endpoint, messages);
	if (*tokens > room) {
		/* Nothing is sent, so nothing is given up: a larger budget may follow. */
		g_array_unref(history->forms);
		history->forms = g_steal_pointer(&old_forms);
		return messages;
	}
	store_forms(conversation);
	return messages;
}
