/* The operation `approve`, for one plan or for several as one. Its row is in plans.c. */
#pragma once

#include "ops/ops.h"

/*
 * No plan is approved unless each is as it was shown. For several plans `rev` holds their revs in
 * order, separated by commas, and the reply's JSON is a list.
 */
bool approve_plans(const struct session *session, const cJSON *args, struct reply *reply,
		   GError **err);
