/*
 * Plans as the board holds them: an entry in its `plans` list, and cards that name the plan and
 * carry their own fields. This is what people and tools edit; a run uses its approved copy.
 */
#pragma once

#include "board/workspace.h"
#include "plan/plan.h"

/* A board's plans. It keeps a reference to the board, and reads only what it is asked for. */
struct board_plans {
	const struct board *board;
	GHashTable *entries; /* by plan id */
	GHashTable *groups;  /* of cards, by plan id */
	cJSON *rules;
};

struct board_plans *plans_new(const struct board *board);
void plans_free(struct board_plans *plans);
AUTOPTR(BoardPlans, board_plans, plans_free)

/* The ids of all with an entry, and of all with a card that is not done. The caller unrefs. */
GPtrArray *plans_ids(struct board_plans *plans);
GPtrArray *plans_unfinished(struct board_plans *plans);

const cJSON *plans_entry(struct board_plans *plans, const char *id);
/* The name of the journal for a plan's entry on the board, or NULL; the caller frees. */
char *plans_journal_name(const cJSON *entry);
/* The ids of its cards, in file order; never NULL. */
const GPtrArray *plans_card_ids(struct board_plans *plans, const char *id);
/*
 * A hash of all that an approval covers: everything but status, priority, tags, assignee and
 * order. NULL if the plan is not on the board. The caller frees.
 */
char *plans_rev(struct board_plans *plans, const char *id);
/* Takes over the revs of the plans that are unchanged, which is faster than hashing them. */
void plans_inherit_revs(struct board_plans *plans, struct board_plans *older);
struct plan *plans_read(struct board_plans *plans, const char *id, GError **err);
/* Fails if a task names a rule that is not among `rules`. */
bool plans_check_rules(const struct plan *plan, const cJSON *rules, GError **err);
/* The members of a card that are no standard fields, as an object that the caller frees. */
cJSON *card_extra_fields(const struct task *card);

/* Takes a new plan id. The caller frees. */
char *plans_issue(const struct workspace *workspace, const struct board *board, GError **err);

struct origin {
	const char *id, *created_at, *goal, *by;
	bool from_chat;
	struct plan_base base; /* without one, a plan that is on the board keeps its own */
};

/* Sets members of a plan's entry, or with no `fields` removes the entry. */
void plans_change_entry(struct board *board, const char *id, const cJSON *fields);
