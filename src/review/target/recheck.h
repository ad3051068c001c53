/* The checks of an order, on the very tree that would land. */
#pragma once

#include "review/target/planned.h"

/* Whether all of them have run on it. */
bool recheck_is_done(const struct run *run, const struct planned_landing *planned);
/* Runs and records them. Hold no lock. */
bool recheck_run(struct open_plan *open_plan, const struct acceptance_order *order,
		 const struct planned_landing *planned, GError **err);
/* Whether what they gave lets the order land. */
bool recheck_allows(const struct run *run, const struct acceptance_order *order,
		    const struct planned_landing *planned, GError **err);
