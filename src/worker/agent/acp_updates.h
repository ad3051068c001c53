/* Turns what an ACP agent reports during one prompt into log text, activity and usage. */
#pragma once

#include "worker/agent/relay/meter.h"
#include "worker/agent/session.h"

struct updates {
	struct agent_session *session;
	struct meter *meter;
	GString *message; /* the agent's last message */
	bool acted;	  /* the agent has said or done something */

	char *message_id;
	bool message_over;  /* a tool call came after `message` */
	bool metered;	    /* the agent reports its tokens with each request */
	GHashTable *calls;  /* the tool calls that have not ended, by id */
	enum log_kind kind; /* of what was logged last */
};

void updates_init(struct updates *updates, struct agent_session *session, struct meter *meter);
void updates_clear(struct updates *updates);
AUTOCLEAR(Updates, updates, updates_clear)

/* Takes the `update` of a session/update. */
void updates_take(struct updates *updates, const cJSON *update);
/* Merges in a tool call or a part of one, and returns the whole. */
const cJSON *updates_call(struct updates *updates, const cJSON *part);
/* Logs the call that `part` belongs to, unless the log has it already. */
void updates_log_call(struct updates *updates, const cJSON *part);
/* Takes the result of the prompt. */
void updates_finish(struct updates *updates, const cJSON *result);
