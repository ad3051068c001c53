/* How an agent's entry in the config becomes a process in the sandbox. */
#pragma once

#include "worker/agent/relay/credentials.h"
#include "worker/agent/start.h"

/* The argument that stands for a file with the brief. */
#define AGENT_LAUNCH_BRIEF "{brief}"

/* Prepares the agent's copy and home, and starts it. `brief` is for AGENT_LAUNCH_BRIEF only. */
bool agent_launch_start(const struct worker_context *work, const char *brief,
			struct credentials *credentials, struct started_program *started,
			GError **err);
/* Where the agent sees the project's root, once it is prepared. */
const char *agent_launch_root(const struct worker_context *work);
