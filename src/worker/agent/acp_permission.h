/*
 * Answers an ACP agent's requests for permission, from the approved plan or by asking a person.
 * Where commands may run, so may a change of mode and an edit outside the project. A request that
 * does not say what it is for is denied.
 */
#pragma once

#include "worker/agent/session.h"

enum permit {
	PERMIT_GIVEN,
	PERMIT_DENIED,
	PERMIT_CANCELLED,
};

/* `call` is all that is known of the tool call. The agent is told a person's reason for a no. */
enum permit permit_decide(struct agent_session *session, const cJSON *call);
/* The result to send to the agent. It selects the one of `options` that stands for `permit`. */
cJSON *permit_result(enum permit permit, const cJSON *options);
/* Whether its commands are allowed without a question. */
bool permit_allows_commands(const struct worker_context *work);
/* Whether the call is of one of the tools that the agent has from `work->toolbox`. */
bool permit_is_for_toolbox(const struct worker_context *work, const cJSON *call);
/* One line that says what a tool call does; empty if nothing is known. The caller frees. */
char *permit_describe(const struct worker_context *work, const cJSON *call);
