/* Running one command in the sandbox, within limits of time and output. */
#pragma once

#include "base/log.h"
#include "sandbox/sandbox.h"

#define COPY_MAX_OUTPUT ((gint64)1 << 30) /* a command that prints more is ended */
#define COPY_KEPT_OUTPUT 6000		  /* bytes of it in `struct outcome` */

struct outcome {
	struct exit exit;
	GString *output; /* its start and its end */
};

struct oversight {
	struct stream *stream; /* takes all the output; without one, far less is allowed */
	gint64 time_limit;     /* ms */
	const struct flag *cancel;
};

/* If the sandbox or the launcher never started the command, there is no outcome but ERR_WAITING. */
bool outcome_run(struct sandbox *sandbox, struct cell cell, const struct oversight *oversight,
		 struct outcome *outcome, GError **err);
void outcome_clear(struct outcome *outcome);
AUTOCLEAR(Outcome, outcome, outcome_clear)
bool outcome_passed(const struct outcome *outcome);
/* "exit status 2", "stopped"; the caller frees. */
char *outcome_describe(const struct outcome *outcome);
