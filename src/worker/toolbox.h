/* Calling a tool for a worker's model: what the built-in worker and agents have in common. */
#pragma once

#include "worker/worker.h"

/* Shows a call in the log and on the card. */
void tool_log_call(struct worker_context *work, const char *verb, const char *subject);
/* Fails if the arguments hold the placeholder of a secret. */
bool tool_check_no_placeholder(const char *name, const cJSON *arguments, GError **err);

/* `toolbox` may be NULL. */
bool toolbox_has(const struct toolbox *toolbox, const char *name);
/* Logs and runs a tool that `work->toolbox` has. The caller frees the text for the model. */
char *toolbox_run(struct worker_context *work, const char *name, const cJSON *arguments,
		  GError **err);
