/*
 * The plans that this process holds, by their rev. Several threads each read the same journal, and
 * so they can share its plan, which may be large. The table holds no reference. Any thread may use
 * it.
 */
#pragma once

#include "plan/plan.h"

/* The plan must not change from now on. NULL, and a plan without a rev, are passed over. */
void live_plans_add(const struct plan *plan);
/* Returns a new reference to the plan that was last added with this rev, or NULL. */
const struct plan *live_plans_find(const char *rev);
/* For plan_unref(), when the last reference has gone. */
void live_plans_remove(const struct plan *plan);
