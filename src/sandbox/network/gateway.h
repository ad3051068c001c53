/*
 * The gateway is this program as a step before bubblewrap, on the machine that runs the command.
 * The sandbox keeps its own network, which has nothing but a loopback. The gateway listens there,
 * serves the proxy and the services from outside, and ends with the command.
 */
#pragma once

#include "base/error.h"

/* The first argument with which this program becomes the gateway. */
#define GATEWAY_OPTION "--gateway"

/*
 * Takes the command line to run, and its order from GATEWAY_VARIABLE. Returns the command's exit
 * status, or -1 if it was not started. Threads are left running, so end the process by _exit().
 */
int gateway_run(char **args, GError **err);
