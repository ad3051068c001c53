/* Taking back a step of the history, whether it changed the board or the checkout. */
#pragma once

#include "board/workspace.h"

/* Takes a step back and commits. */
bool undo_step(const struct workspace *w, struct transaction *t, const struct step *step,
	       GError **err);
