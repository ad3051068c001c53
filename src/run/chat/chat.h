/*
 * The main conversation and its subagents. They are helper jobs of one run that has no plan, so
 * they are admitted, streamed, stopped and resumed like any job. What a subagent or the main model
 * last answered is the summary of its report, and it is then `passed` until it is spoken to again.
 * While all of them rest, the run counts as finished, so that starting up does not read it.
 */
#pragma once

#include "run/decisions.h"

/* Says something to the main model, beginning the conversation if there is none. */
bool main_chat_say(struct plan_set *plan_set, const char *text, GError **err);
/*
 * Tells the person and the main model that the person's `text` went to a planner. `notice` says
 * how, such as "planned as P-1".
 */
bool main_chat_passed_on(struct plan_set *plan_set, const char *text, const char *notice,
			 GError **err);
/*
 * Tells both what has become of a plan that came from Chat, unless they know. Call it with no
 * journal locked, and before the plan's journal is closed. It may read that journal again.
 */
void main_chat_follow(const struct plan_set *plan_set, const struct open_plan *open_plan);
/* The plan whose planner has asked a question since the person last spoke in Chat, or NULL. */
struct open_plan *main_chat_asking_plan(struct plan_set *plan_set);
/* The conversation so far, or NULL. The caller frees. */
char *main_chat_transcript(struct plan_set *plan_set);
/*
 * Has the next thing said begin a new conversation, in the same log. It is `stopped` until then,
 * and its subagents stay. Refused while the main model is running.
 */
bool main_chat_forget(struct plan_set *plan_set, GError **err);

struct subagent {
	const char *title, *prompt;
	const char *parent; /* the job whose finished turns it inherits, or NULL */
};
/* Queues a read-only worker, and returns its id, such as "A-3". */
char *subagent_spawn(struct plan_set *plan_set, const struct subagent *subagent, GError **err);
/* The subagent with that id, in any spelling. */
const struct job *subagent_find(const struct run *run, const char *id, GError **err);

/* Records a model's good opinion of a result in review as its advice, which decides nothing. */
bool advice_record(const struct plan_set *plan_set, struct open_plan *open_plan,
		   const struct decision_request *request, GError **err);
