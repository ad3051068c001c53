/*
 * Carries connections from a launcher's node to one port of the scheduler's machine. Only the
 * launcher's standard input and output cross between them, so the connections share those with the
 * command's own input and output. One end runs before the launcher, the other in the gateway.
 */
#pragma once

#include "base/error.h"

/* The first argument with which this program becomes the end before the launcher. */
#define TUNNEL_OPTION "--tunnel"

/* Takes the port and the launcher's command line. Returns its exit status, or -1 on failure. */
int tunnel_run_launcher(char **args, GError **err);

/*
 * The gateway's end, which uses our standard input and output. It takes the two pipes of the
 * command, and returns when the command's output has ended. `listener` may be -1.
 */
void tunnel_run_on_node(int command_input, int command_output, int listener);
