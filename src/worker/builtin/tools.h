/* The tools that the built-in worker offers its model, and the running of a call. */
#pragma once

#include "model/message.h"
#include "worker/worker.h"

/* A new list of struct tool_definition. */
GPtrArray *tools_definitions(const struct worker_context *work);
/* The bytes that one result may have, in a conversation with a budget of so many tokens. */
size_t tools_result_limit(gint64 budget);
/*
 * Runs a call and shows it in the log. The result, which the caller frees, is for the model and has
 * at most about `limit` bytes. A failure is a result that starts with "error:".
 */
char *tools_call(struct worker_context *work, const char *name, const char *arguments,
		 size_t limit);
