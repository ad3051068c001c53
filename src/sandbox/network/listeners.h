/*
 * Opens listening sockets on a sandbox's loopback. A socket stays in the network namespace in
 * which it was made, so a process outside can accept on it.
 */
#pragma once

#include "base/error.h"

#include <sys/types.h>

struct listener {
	int fd, port;
};

/*
 * Adds to `listeners` one for each port in `ports` (of int) on 127.0.0.1, and one on ::1 where that
 * exists. They are in the network namespace of `pid`. Call it before any thread is started.
 */
bool listeners_open_in(pid_t pid, const GArray *ports, GArray *listeners, GError **err);
/* Returns one on 127.0.0.1 of our own network namespace, or -1. */
int listener_open(int port, GError **err);
