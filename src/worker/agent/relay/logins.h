/*
 * Keeps the tokens of an agent's copy of a login the same as those of the user's own file, while
 * the agent runs. A refresh token may work only once, so a new one must reach the user and every
 * other task before they need it. Nothing but the fields under `tokens` is ever written.
 */
#pragma once

#include "worker/worker.h"

enum login_kind {
	LOGIN_SHARED,	/* the agent gets its tokens, and refreshes it */
	LOGIN_WITHHELD, /* the agent gets stand-ins; see oauth.h */
};

/* The rows of the agent's `logins` of that kind whose file holds a login. The caller unrefs. */
GPtrArray *logins_present(const cJSON *agent, enum login_kind kind);
bool logins_exist(const cJSON *agent, enum login_kind kind);

struct shared_logins;

/*
 * Call this just before the agent starts, once its home is prepared. While a login is due for a
 * refresh, agents start one at a time, so this may wait. NULL if no login is shared.
 */
struct shared_logins *logins_share(struct worker_context *work);

/* These take NULL. */

/* The agent is at work, so it will not refresh at its start, and others need not wait. */
void logins_let_others_start(struct shared_logins *logins);
/* After the agent has failed: whether someone else refreshed its login while it ran. */
bool logins_were_renewed_elsewhere(struct shared_logins *logins);
/* Call this after the agent has ended. It carries the last changes over. */
void logins_end(struct shared_logins *logins);
