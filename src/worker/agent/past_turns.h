/*
 * The finished turns of Chat or a subagent, when an agent does it. They are stored as a model's
 * conversation is. So a new session can be told all of them, and a fork works between any workers.
 */
#pragma once

#include "worker/worker.h"

/* A session is told this many bytes from the end. */
#define PAST_TURNS_MAX_BYTES 200000

/* Adds a turn: the `count` messages that were said to the agent, and its answer. */
bool past_turns_add(const struct worker_context *work, const char *const *said, int count,
		    const char *answer, GError **err);
/* The turns as text for a prompt, which is empty if there are none. The caller frees. */
char *past_turns_read(const struct worker_context *work, GError **err);
