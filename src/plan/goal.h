/* What a goal's words say, by the table in data/words.yaml. No I/O. */
#pragma once

#include "config/config.h"
#include "plan/plan.h"

/* From 0 to 100. */
int goal_complexity(const char *goal);
/* Whether a Chat message is planned unasked. */
bool goal_wants_plan(const struct config *config, const char *message);
bool goal_is_question(const char *goal);

/* The read-only plan that is made without a model, of at most `max_workers` tasks. */
cJSON *goal_fixed_plan(const char *goal, const struct config *config, gint64 max_workers);
/*
 * Checks what is asked of a model's plan beyond plan_new(), and adds the reviewer that
 * requireReview calls for.
 */
struct plan *goal_model_plan(const cJSON *raw, const struct config *config, gint64 max_workers,
			     GError **err);

/* What a planner gave in place of a plan. */
struct planner_words {
	const char *text; /* borrowed; NULL if it gave none */
	bool is_question; /* else it is an answer */
};
/* `block` is its block of JSON, or NULL. Tasks in it count before any words. */
struct planner_words planner_words_in(const cJSON *block);
