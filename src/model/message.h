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
};

struct message *message_new(enum message_role role, const char *text);
struct message *message_copy(const struct message *message);
void message_free(struct message *message);
AUTOPTR(Message, message, message_free)

void message_add_call(struct message *message, const char *id, const char *name,
		      const char *arguments);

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
