/* How an agent's entry in the config becomes a process in the sandbox. */
#pragma once

#include "worker/worker.h"

/* The argument that stands for a file with the brief. */
#define QUARTERS_BRIEF "{brief}"

/* Furnishes its copy and its lodging. `brief` is only needed for QUARTERS_BRIEF. */
bool quarters_prepare(const struct work *work, const char *brief, struct launch *launch,
		      GError **err);
/* Where the agent sees the project's root, once it is prepared. */
const char *quarters_root(const struct work *work);
