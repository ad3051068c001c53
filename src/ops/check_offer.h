/*
 * Shows the project's checks with a plan that writes, and takes a person's choice of them. A
 * script has to ask for a proposal, since a check that fails keeps results from landing.
 */
#pragma once

#include "ops/ops.h"
#include "plan/run.h"

/*
 * For a plan that awaits approval. Sets "verify" or "proposedVerify" in the reply's JSON, and
 * returns an array of struct approval_line, which the caller unrefs.
 */
GArray *check_offer_show(const struct session *session, const struct run *run, struct reply *reply);
/* Reads the arguments of `approve`. `chosen` stays NULL if they make no choice. */
bool check_offer_choose(const struct session *session, const struct run *run, const cJSON *args,
			char ***chosen, GError **err);
/* After an approval, says which of the project's checks will run, or could. */
void check_offer_tell(const struct session *session, const struct run *run, struct reply *reply);
