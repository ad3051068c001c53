/*
 * One conversation with an agent, kept across attempts and processes. It is enough to go on in the
 * agent's own session, or to tell a new session what has happened.
 */
#pragma once

#include "worker/worker.h"

#define AGENT_SESSION_NEVER (-1)

/* What is saved. `answered` and `heard` count the first messages of `said`. */
struct agent_session_state {
	GPtrArray *said; /* our messages after the brief */
	char *answer;	 /* the agent's last answer, or NULL */
	int answered;	 /* how many came before that answer, or AGENT_SESSION_NEVER */
	int heard;     /* how many the agent has received, or AGENT_SESSION_NEVER until it begins to
			  work */
	char *session; /* the id of the agent's own session, or NULL */
	double cost;   /* that session's total as the agent last reported it, or 0 */
};

struct agent_session {
	struct worker_context *work;
	struct agent_session_state state;
};

/* Reads what was saved of the conversation. After a failure there is nothing to clear. */
bool agent_session_init(struct agent_session *session, struct worker_context *work, GError **err);
void agent_session_clear(struct agent_session *session);
bool agent_session_save(const struct agent_session *session, GError **err);

/* Adds a message for the agent's next prompt. */
bool agent_session_say(struct agent_session *session, const char *text, GError **err);
/* Adds `message`, if any, and the notes that wait. */
bool agent_session_gather(struct agent_session *session, const char *message, GError **err);
/* The agent's answer, if nothing was said to it since; else NULL. */
const char *agent_session_answer(const struct agent_session *session);

/* The prompt for a new session, which knows nothing yet. The caller frees. */
char *agent_session_whole(const struct agent_session *session, GError **err);
/* The prompt for a session that has had the earlier prompts. The caller frees. */
char *agent_session_news(const struct agent_session *session);
/* The number of our messages so far, all of which the next prompt covers. */
int agent_session_count(const struct agent_session *session);
/* These record that the agent has begun on, or has answered, the prompt for `count` messages. */
bool agent_session_heard(struct agent_session *session, int count, GError **err);
bool agent_session_answered(struct agent_session *session, int count, const char *text,
			    GError **err);
/* Drops the agent's session and its copy of the user's settings, so that it next gets new ones. */
void agent_session_reset_agent(struct agent_session *session);
