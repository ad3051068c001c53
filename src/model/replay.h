/*
 * Decides what goes back to a model of its earlier answers, beyond their text and calls.
 *
 * Reasoning and signatures go only to the model that made them. Claude's thinking is also bound to
 * the tools and to all messages before it, so it goes back only while those are the same. Each
 * answer is stored with hashes of them. Nobody who shortens a conversation has to say so, and the
 * decision is the same in every process.
 */
#pragma once

#include "model/request.h"

enum replay_mode {
	REPLAY_WHAT_IS_VALID,
	REPLAY_NOTHING, /* after the server has rejected it */
};

/*
 * Copies of the messages, without what must not go to this endpoint. With `tools` NULL, the tools
 * are taken to be unchanged.
 */
GPtrArray *replay_prepare(const struct endpoint *endpoint, const GPtrArray *messages,
			  const GPtrArray *tools, enum replay_mode mode);

/* Notes the origin of an answer to `sent`, whose messages were prepared in that mode. */
void replay_note_origin(struct message *answer, const struct model_request *sent,
			enum replay_mode mode);
