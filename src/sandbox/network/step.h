/* Starts the rest of a command line as the child of one of our own steps, and waits for it. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

/* The child has our descriptor `ours` under the number `theirs`. */
struct passed_descriptor {
	int ours, theirs;
};

/*
 * The child stays in our process group, inherits our other streams, and gets our SIGTERM in our
 * place. A process calls this once. Returns -1 on failure.
 */
pid_t step_start(char **argv, const struct passed_descriptor *passed, size_t count, GError **err);
/* Returns its exit status, which is 128 + N after signal N. */
int step_wait(pid_t child);
/* A pipe whose ends close on exec, and have numbers above any that a child is given. */
bool step_open_pipe(int *read_end, int *write_end, GError **err);
