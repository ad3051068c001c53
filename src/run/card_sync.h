/* Keeps cards and runs in step: statuses follow the journal, and edits cannot get around it. */
#pragma once

#include "run/plan_set.h"

enum cards_editor {
	CARDS_BY_MODEL,
	CARDS_BY_USER,
	CARDS_ON_SHEET, /* a person's edit, which an approval of the plan then covers */
};

/* Refuses changes to the board that would get around a plan's run. */
bool cards_check(const struct workspace *workspace, const struct board *board,
		 enum cards_editor editor, GError **err);
/* Refuses to take a card off the board while its result waits, since only undo brings that back. */
bool cards_check_no_result_leaves(const struct workspace *workspace, const struct board *board,
				  GError **err);
/* After the commit: tells the plans concerned. */
bool cards_follow(const struct workspace *workspace, const struct transaction *transaction,
		  enum cards_editor editor, GError **err);
/* Removes the plans among `ids`, and returns the other ids with those of the plans' cards. */
char **cards_take_plans(struct board *board, const char *const *ids, GError **err);

/*
 * Moves the cards of the plan set's plans to their jobs' columns in one save, then syncs the
 * journals and closes those that are finished. An `author` makes it a step that can be undone.
 */
bool cards_sync(struct plan_set *plan_set, const struct author *author, GError **err);
