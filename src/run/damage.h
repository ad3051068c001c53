/* Finds damage in closed journals, which nothing else reads, and lets damaged plans be removed. */
#pragma once

#include "run/plan_set.h"

enum damage_search {
	DAMAGE_IN_CHANGED, /* those that have changed since all were last found sound */
	DAMAGE_IN_ALL,
};

/*
 * Puts the plans whose closed journals cannot be used on the plan set, and tells whether there were
 * any. They stay there until they are mended, if its scope is PLAN_SET_WAITING or wider.
 */
bool damage_take_up(struct plan_set *plan_set, enum damage_search search);

/*
 * After a commit that removed `id`, a plan or a card: if its plan is gone with it and has a journal
 * that cannot be used, sets that journal aside and says so in `told`.
 */
bool damage_follow_removal(const struct workspace *workspace, const struct transaction *transaction,
			   const char *id, GString *told, GError **err);
