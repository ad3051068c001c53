/*
 * One conversation with an agent, kept across attempts and processes. It is enough to go on in the
 * agent's own session, or to tell a new session what has happened.
 */
#pragma once

#include "worker/worker.h"

#define DIALOGUE_NEVER (-1)

/* What is saved. `answered` and `heard` count the first messages of `said`. */
struct dialogue_state {
	GPtrArray *said; /* our messages after the brief */
	char *answer;	 /* the agent's last answer, or NULL */
	int answered;	 /* how many came before that answer, or DIALOGUE_NEVER */
	int heard; /* how many the agent has received, or DIALOGUE_NEVER until it begins to work */
	char *session; /* the id of the agent's own session, or NULL */
	double cost;   /* that session's total as the agent last reported it, or 0 */
};

struct dialogue {
	struct worker worker;
	struct work *work;
	struct dialogue_state state;
};

/* The worker for `work->agent`. */
struct worker *dialogue_new(struct work *work, GError **err);
/*
 * Each of these runs the agent's process from its start to its end, so that nothing writes to the
 * files while a result is taken, and no launcher's slot is held while checks run. They return
 * false after setting `answer` or `err`.
 */
bool acp_turn(struct dialogue *dialogue, struct answer *answer, GError **err);
bool piped_turn(struct dialogue *dialogue, struct answer *answer, GError **err);

bool dialogue_save(const struct dialogue *dialogue, GError **err);

/* Adds a message for the agent's next prompt. */
bool dialogue_say(struct dialogue *dialogue, const char *text, GError **err);
/* Adds `message`, if any, and the notes that wait. */
bool dialogue_gather(struct dialogue *dialogue, const char *message, GError **err);
/* The agent's answer, if nothing was said to it since; else NULL. */
const char *dialogue_answer(const struct dialogue *dialogue);

/* The prompt for a new session, which knows nothing yet. The caller frees. */
char *dialogue_whole(const struct dialogue *dialogue);
/* The prompt for a session that has had the earlier prompts. The caller frees. */
char *dialogue_news(const struct dialogue *dialogue);
/* The number of our messages so far, all of which the next prompt covers. */
int dialogue_count(const struct dialogue *dialogue);
/* These record that the agent has begun on, or has answered, the prompt for `count` messages. */
bool dialogue_heard(struct dialogue *dialogue, int count, GError **err);
bool dialogue_answered(struct dialogue *dialogue, int count, const char *text, GError **err);
/* Drops the agent's session and its copy of the user's settings, so that it next gets new ones. */
void dialogue_reset_agent(struct dialogue *dialogue);
