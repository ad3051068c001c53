/*
 * What an agent would find at the user's own terminal and not in a copy. It is passed on where that
 * is safe, and otherwise the log names it.
 */
#pragma once

#include "worker/worker.h"

/* Appends the user's notes that git ignores, such as CLAUDE.local.md, to the agent's first prompt.
 */
void user_setup_append_notes(GString *prompt, const struct worker_context *work);
/*
 * Adds mounts for the scripts that its settings run. Once in a conversation, it logs the variables
 * and files that the agent lacks. `spec` must have its variables and network.
 */
void user_setup_pass_on(const struct worker_context *work, const struct sandbox_spec *spec,
			struct mount_list *mounts);
