/* The `diff` command, for a result, for all of a plan's results, or for two saved trees. */
#pragma once

#include "ops/ops.h"

bool diff_run(const struct session *session, const cJSON *args, struct reply *reply, GError **err);
