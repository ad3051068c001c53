/* Making a plan and starting it without a person, for the commands `plan` and `run`. */
#pragma once

#include "ops/ops.h"
#include "plan/ready.h"

/*
 * Saves the plan that the arguments of `plan` give, or asks a planner for one. Returns its id,
 * which the caller frees. `planned` is set when a planner was asked, so that the plan is still to
 * come.
 */
char *new_plan_make(const struct session *session, const cJSON *args, struct reply *reply,
		    bool *planned, GError **err);
/* Starts a plan that needs no person; for one that does, the notice says why it waits. */
bool new_plan_start(const struct session *session, const char *id, enum consent consent,
		    struct reply *reply, GError **err);
