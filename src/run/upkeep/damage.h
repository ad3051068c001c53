/*
 * Finds damage in closed journals, which nothing else reads, and lets damaged plans be removed.
 * A line that is no record, an unknown record and a higher version are damage. So are a record
 * about a task before any approval, and an emptied journal of a plan that has logs. The journal of
 * a removed plan is kept in plans/damaged.
 */
#pragma once

#include "board/workspace.h"

enum damage_search {
	DAMAGE_IN_CHANGED, /* those that have changed since all were last found sound */
	DAMAGE_IN_ALL,
};

/* The names of the closed journals that cannot be used. The caller frees them. */
char **damage_find(const struct workspace *workspace, enum damage_search search);

/*
 * After a commit that removed `id`, a plan or a card: if its plan is gone with it and has a journal
 * that cannot be used, sets that journal aside and says so in `told`.
 */
bool damage_follow_removal(const struct workspace *workspace, const struct transaction *transaction,
			   const char *id, GString *told, GError **err);
