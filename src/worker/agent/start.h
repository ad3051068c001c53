/* Starting a program in the sandbox that we then talk to, such as an agent. */
#pragma once

#include "sandbox/sandbox.h"

struct started_program {
	struct process process;
	bool queued; /* as in struct command */
};

/*
 * Waits until the sandbox is set up, and tries again as sandbox_renew() advises. It does not wait
 * for a launcher. A sandbox that cannot start is no error here: its process ends and says why.
 */
bool start_in_sandbox(struct sandbox *sandbox, struct sandbox_spec spec, const struct event *cancel,
		      struct started_program *started, GError **err);
