/* A person's sandboxed shell in a result that waits in review. */
#pragma once

#include "base/process.h"
#include "run/plan_set.h"

struct result_shell_outcome {
	struct exit exit;
	bool edited; /* the edits are in the opened folder; see edit_result.h */
};

/* Runs it on our standard input and output until it ends; see sandbox/interactive.h. */
bool result_shell(struct open_plan *open_plan, const char *job, const struct event *cancel,
		  struct result_shell_outcome *outcome, GError **err);
