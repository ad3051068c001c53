/*
 * Says which boundary of the sandbox or the copy a failed command ran into, and which setting opens
 * it. A boundary is named only when the command complained about something that we did withhold.
 */
#pragma once

#include "sandbox/sandbox.h"

struct failed_command {
	const char *script, *output;
	struct network_policy network;
	char *const *copy_ignored; /* the ignored paths or patterns that its copy got, or NULL */
};

/*
 * Returns one line, which the caller frees, or NULL if there is no such evidence. The line tells
 * what exists on the host, so it is for a person and never for a worker.
 */
char *boundary_explain(struct sandbox *sandbox, const struct failed_command *failed);
