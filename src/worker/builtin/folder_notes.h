/* Shows a model the AGENTS.md or CLAUDE.md of a folder when its work reaches that folder. */
#pragma once

#include "model/conversation.h"
#include "worker/worker.h"

/*
 * The notes of the folders on the way to a call's `path` that the conversation does not show, as
 * text to append to its result. It is empty if there are none; the caller frees. `known` remembers
 * each folder's notes, and must free its keys and values.
 */
char *folder_notes_for_call(struct worker_context *work, const struct conversation *conversation,
			    const struct message_call *call, GHashTable *known, size_t limit);
