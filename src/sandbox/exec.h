/* Running one command in the sandbox, within limits of time and output. */
#pragma once

#include "base/log.h"
#include "sandbox/sandbox.h"

#define EXEC_MAX_OUTPUT ((gint64)1 << 30) /* a command that prints more is ended */
#define EXEC_KEPT_OUTPUT 4000		  /* the bytes of output that a result keeps */

struct exec_result {
	struct exit exit;
	GString *output; /* as capture_take() gives it, with the secrets of the log masked */
	/* All that `output` is an excerpt of, if it failed and could be saved; otherwise NULL. */
	GBytes *whole_output;
	char *passed_limit; /* as watcher_take_report() gives it */
};

struct exec_limits {
	struct job_log *log; /* takes all the output; without one, far less is allowed */
	gint64 time_limit;   /* ms */
	const struct event *cancel;
	/* Where a file without a name holds `whole_output`; NULL if that is not wanted. */
	const char *whole_output_folder;
};

/* If the sandbox or the launcher never started the command, this fails with ERR_WAITING. */
bool exec_run(struct sandbox *sandbox, struct sandbox_spec spec, const struct exec_limits *limits,
	      struct exec_result *result, GError **err);
void exec_result_clear(struct exec_result *result);
AUTOCLEAR(ExecResult, exec_result, exec_result_clear)
bool exec_passed(const struct exec_result *result);
/* Says how it ended, such as "exit status 2" or "stopped". The caller frees. */
char *exec_describe(const struct exec_result *result);
/*
 * What is worth storing of its output, with placeholders for secrets: the excerpt if it failed, and
 * otherwise only the end. The caller frees.
 */
char *exec_masked_tail(struct exec_result *result, const char *const *secrets);
