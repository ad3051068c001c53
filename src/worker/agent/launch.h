/* How an agent's entry in the config becomes a process in the sandbox. */
#pragma once

#include "worker/worker.h"

/* The argument that stands for a file with the brief. */
#define AGENT_LAUNCH_BRIEF "{brief}"

/* Prepares the agent's copy and its home. `brief` is only needed for AGENT_LAUNCH_BRIEF. */
bool agent_launch_prepare(const struct worker_context *work, const char *brief,
			  struct sandbox_command *command, GError **err);
/* Where the agent sees the project's root, once it is prepared. */
const char *agent_launch_root(const struct worker_context *work);
