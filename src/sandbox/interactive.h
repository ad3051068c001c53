/*
 * Runs a shell in the sandbox for the person at our standard input and output. The shell gets a
 * terminal of its own and never holds theirs, and what it prints is filtered; so nothing in it can
 * type into their terminal. Call this on the only thread.
 */
#pragma once

#include "sandbox/sandbox.h"

/*
 * It sets the spec's command and variables. A signal that would end us ends the shell instead.
 * Where standard input is no terminal, the shell reads its commands from that.
 */
bool interactive_shell(struct sandbox *sandbox, struct sandbox_spec spec, const char *prompt,
		       struct exit *exit, GError **err);
