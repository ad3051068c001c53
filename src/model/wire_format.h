/*
 * What differs between the wire formats. Each has one file, which only request.c calls.
 *
 * The messages that a format is given have been through replay_prepare(), so it sends all that
 * they hold.
 */
#pragma once

#include "model/request.h"

struct reply_stream;

struct wire_format {
	/* Sets the members of `body` that hold the messages. They borrow the messages' text. */
	void (*write_messages)(cJSON *body, const struct endpoint *endpoint,
			       const GPtrArray *messages);
	cJSON *(*encode_tool)(const struct tool_definition *tool);
	/* Sets the other members of `body`, which has the model and the endpoint's own members. */
	void (*write_settings)(cJSON *body, const struct model_request *request);

	/* Takes an event that is not an error. Returns false when reading must stop. */
	bool (*take_event)(struct reply_stream *stream, const cJSON *event);
	/* Adds the calls and the `replay` to `message`, which has the text and the reasoning. */
	void (*complete_message)(struct reply_stream *stream, struct message *message);
};

extern const struct wire_format chat_completions_format, responses_format, messages_format;

/* These read a format's `usage` object. usage_reader.c also calls them, for agents' requests. */
void chat_completions_take_usage(struct usage *usage, const cJSON *counts);
void responses_take_usage(struct usage *usage, const cJSON *counts);
void messages_take_usage(struct usage *usage, const cJSON *counts);
