/* Whether origin is the repository of `sync` itself, or the user's fork of it. */
#pragma once

#include "review/pulls/session.h"

/*
 * Sets the session's `fork` and `upstream` from the addresses of the remotes, and sends nothing. It
 * refuses a fork from which no request could be opened, so that nothing is pushed there in vain.
 */
bool pull_session_find_fork(struct pull_session *session, GError **err);
