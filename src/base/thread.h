/*
 * Starts threads. Signals from a terminal or from another process are blocked in them, so that the
 * main thread alone decides when and how those are handled.
 */
#pragma once

#include <pthread.h>

typedef void *thread_function(void *data);

/* Returns 0, or the cause as an errno value. */
int thread_start(pthread_t *thread, thread_function *function, void *data);
/* For work that cannot be left out. A lack of threads then aborts, as a lack of memory does. */
void thread_start_or_abort(pthread_t *thread, thread_function *function, void *data);
