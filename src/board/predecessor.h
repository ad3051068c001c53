/*
 * Tells whether state was left by an earlier project in the workspace's own folder, as when the
 * folder was emptied, or by one whose identity was never recorded.
 *
 * The board alone cannot tell, because `git clean` or a switch of branches may remove it. The
 * repository alone cannot either, because a project may get a new one. Both must have changed.
 */
#pragma once

#include "board/state.h"

/* Whether the workspace's repository is another than `before`, which is all zero for none. */
bool predecessor_had_other_repository(const struct state_owner *owner, struct identity before);
/* For state that records no repository: whether the workspace or its repository is younger. */
bool predecessor_may_have_made_state(const struct state_owner *owner);
/* Whether the board at this path shows that the workspace goes on with the state's project. */
bool board_continues_state(const struct state_owner *owner, const char *board);
