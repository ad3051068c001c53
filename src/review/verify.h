/* Runs our own checks on a result. */
#pragma once

#include "plan/check.h"
#include "plan/plan.h"
#include "workcopy/copy.h"

/* Runs the spec's verify commands in `copy`. NULL if one could not be run, or was stopped. */
struct checks *verify_run(const struct task_spec *spec, struct copy *copy,
			  const char *const *secrets, GError **err);
