/* One turn of an outside agent, in each of the ways to talk to one. */
#pragma once

#include "worker/agent/session.h"

/*
 * Each of these runs the agent's process from its start to its end, so that nothing writes to the
 * files while a result is taken, and no launcher's slot is held while checks run. They return
 * false after setting `answer` or `err`. After true, the session has an answer or needs a new turn.
 */
bool acp_turn(struct agent_session *session, struct answer *answer, GError **err);
bool stdio_turn(struct agent_session *session, struct answer *answer, GError **err);
