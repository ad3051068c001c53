/* The messages of a conversation, and the tools that a model is offered, in no wire format. */
#pragma once

#include "base/json.h"

enum message_role {
	MESSAGE_SYSTEM,
	MESSAGE_USER,
	MESSAGE_ASSISTANT,
	MESSAGE_TOOL, /* the result of a tool call */
};

/* A model's call of a tool. */
struct message_call {
	char *id, *name;
	char *arguments; /* as the model wrote them, so they may not be valid JSON */
};

/* What decides whether an answer's reasoning and `replay` may be sent back; see replay.h. */
struct message_origin {
	char *maker;		/* the wire format and the model, or NULL if they are not known */
	char *reasoning_field;	/* of chat completions, in which the reasoning came; or NULL */
	guint64 content_hash;	/* of its text and the ids of its calls, as they came */
	guint64 history_hash;	/* of the messages that were sent before it, and of itself */
	guint64 tools_hash;	/* of the tools that were offered */
	bool follows_rejection; /* the server had rejected the reasoning of earlier messages */
};

/* A message owns all of its members. */
struct message {
	enum message_role role;
	char *text;
	char *reasoning;  /* NULL if the model showed none */
	GPtrArray *calls; /* of struct message_call; empty unless the model called tools */
	char *call_id;	  /* the call that a MESSAGE_TOOL answers */
	/*
	 * An object with whatever else the provider returned and wants sent back, or NULL. Only the
	 * file of that wire format knows what its members mean.
	 */
	cJSON *replay;
	struct message_origin origin;
};

struct message *message_new(enum message_role role, const char *text);
struct message *message_copy(const struct message *message);
void message_free(struct message *message);
AUTOPTR(Message, message, message_free)

void message_add_call(struct message *message, const char *id, const char *name,
		      const char *arguments);

/*
 * Puts placeholders in the place of secrets. A `replay` that holds a secret is dropped whole, since
 * its signature would not fit the masked text.
 */
void message_mask(struct message *message, const char *const *secrets);

static inline bool message_has_calls(const struct message *message)
{
	return message->calls->len > 0;
}

/* An empty list that frees the messages that are added to it. */
GPtrArray *message_list_new(void);

struct tool_definition {
	char *name;
	char *description; /* may be NULL */
	cJSON *parameters; /* a JSON Schema */
};

/* An empty list of struct tool_definition. */
GPtrArray *tool_list_new(void);
/* Adds a definition, with copies of the arguments. */
void tool_list_add(GPtrArray *tools, const char *name, const char *description,
		   const cJSON *parameters);
