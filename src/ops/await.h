/* Waiting for work that some scheduler does, by following its files. */
#pragma once

#include "ops/handlers.h"

#define AWAIT_FOR_EVER (-1)

/*
 * Returns when the job can no longer move without a person, after `ms`, or on being cancelled.
 * With no `job` it waits for all of the run with that journal but the main model.
 */
bool await_rest(const struct session *session, const char *journal, const char *job, gint64 ms,
		GError **err);
