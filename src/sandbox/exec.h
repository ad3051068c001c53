/* Running one command in the sandbox, within limits of time and output. */
#pragma once

#include "base/log.h"
#include "sandbox/sandbox.h"

#define COPY_MAX_OUTPUT ((gint64)1 << 30) /* a command that prints more is ended */
#define COPY_KEPT_OUTPUT 6000		  /* bytes of it in `struct exec_result` */

struct exec_result {
	struct exit exit;
	GString *output; /* its start and its end */
};

struct exec_limits {
	struct job_log *log; /* takes all the output; without one, far less is allowed */
	gint64 time_limit;   /* ms */
	const struct event *cancel;
};

/* If the sandbox or the launcher never started the command, there is no outcome but ERR_WAITING. */
bool exec_run(struct sandbox *sandbox, struct sandbox_spec request,
	      const struct exec_limits *limits, struct exec_result *outcome, GError **err);
void exec_result_clear(struct exec_result *outcome);
AUTOCLEAR(ExecResult, exec_result, exec_result_clear)
bool exec_passed(const struct exec_result *outcome);
/* "exit status 2", "stopped"; the caller frees. */
char *exec_describe(const struct exec_result *outcome);
/* The end of its output for a report or a check, with placeholders for secrets; the caller frees.
 */
char *exec_masked_tail(struct exec_result *outcome, const char *const *secrets);
