/*
 * What has passed between us and an agent in one conversation, kept across rounds and processes.
 * It is enough to go on in the agent's own session, or to put a new session in the picture.
 */
#pragma once

#include "worker/work.h"

struct dialogue {
	struct worker worker;
	struct work *work;
	/*
	 * {said: [text], answer: its last, answered: how many of `said` came before that,
	 * heard: how many its session knows, once it has begun to work, session, cost}
	 */
	cJSON *kept;
};

/* The worker for `work->agent`. */
struct worker *dialogue_new(struct work *work, GError **err);
/*
 * Each runs the agent's process from its start to its end, so that a result is taken from files
 * that nothing writes, and no launcher's slot is held while we verify. False if it has set
 * `answer` or `err`.
 */
bool acp_turn(struct dialogue *dialogue, struct answer *answer, GError **err);
bool piped_turn(struct dialogue *dialogue, struct answer *answer, GError **err);

bool dialogue_save(const struct dialogue *dialogue, GError **err);

/* Adds something to say to it. */
bool dialogue_say(struct dialogue *dialogue, const char *text, GError **err);
/* Adds `message`, if any, and the notes that wait. */
bool dialogue_gather(struct dialogue *dialogue, const char *message, GError **err);
/* Its answer, if nothing was said since; else NULL. */
const char *dialogue_answer(const struct dialogue *dialogue);

/* The prompt for an agent that knows nothing, and for one that has its session. The caller frees.
 */
char *dialogue_whole(const struct dialogue *dialogue);
char *dialogue_news(const struct dialogue *dialogue);
/* The number of things said so far, which is what the next prompt covers. */
int dialogue_count(const struct dialogue *dialogue);
/* It has taken up, or has answered, the prompt that covered `count` things. */
bool dialogue_heard(struct dialogue *dialogue, int count, GError **err);
bool dialogue_answered(struct dialogue *dialogue, int count, const char *text, GError **err);
/* Drops its session and lodging, so that it next starts from the user's settings as they are. */
void dialogue_evict(struct dialogue *dialogue);
