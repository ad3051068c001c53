/*
 * Undoing and redoing a step of the history, whether it changed the board or the checkout.
 *
 * The change is made first and noted in the history afterwards. After a crash between the two, the
 * next try finds the same step with nothing left to change, and only notes it.
 */
#pragma once

#include "base/event.h"
#include "run/plan_set.h"

struct undo_outcome {
	bool reverted;	/* it has happened, even if the call then failed */
	bool unchanged; /* everything was already as it would have been put */
	char *detail;	/* what became of the checkout or of a plan, or NULL */
	bool queued;	/* a redone acceptance left tasks that wait for a scheduler */
};
void undo_outcome_clear(struct undo_outcome *outcome);
AUTOCLEAR(UndoOutcome, undo_outcome, undo_outcome_clear)

/*
 * Reverts a step that history_next() gave under `transaction`. It commits that, or for an
 * acceptance may clear it. To redo an acceptance may run verify commands, and the caller must be
 * one who may accept.
 */
bool undo_revert(const struct workspace *workspace, struct transaction *transaction,
		 const struct step *step, const struct event *cancel, struct undo_outcome *outcome,
		 GError **err);
