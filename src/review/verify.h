/* Running our own checks on a result. */
#pragma once

#include "plan/plan.h"
#include "workcopy/copy.h"

/* Runs the spec's verify commands in `copy`, giving [{command, pass, outcome, output}]. */
cJSON *verify_run(const struct task_spec *spec, struct copy *copy, const char *const *secrets,
		  GError **err);
