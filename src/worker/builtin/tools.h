/* The built-in worker's tools. They keep to the work copy and to the task's scopes. */
#pragma once

#include "worker/worker.h"

/* As a chat request's `tools`. */
cJSON *tools_definitions(const struct worker_context *work);
/*
 * Runs a call and shows it in the stream. The result, which the caller frees, is for the model
 * and at most about `limit` bytes; a fault is a result that starts with "error:".
 */
char *tools_call(struct worker_context *work, const char *name, const char *arguments,
		 size_t limit);
