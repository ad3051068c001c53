/* Which queued jobs a plan's own rules let start, and why the others wait. No I/O. */
#pragma once

#include "board/board.h"
#include "plan/admit.h"

/*
 * Of a run's ready tasks that need the same to start, this many of the most urgent compete at a
 * time. So tasks that lack a key, an agent or a lane never hide one that needs something else.
 */
#define READY_WINDOW 64

/* What holds across all runs. */
struct schedule_context {
	const struct config *config;
	const struct board *board; /* for dependencies outside a plan; may be NULL */
	gint64 preferred_workers;
	GHashTable *in_review; /* a key for each waiting result, or for each stack of them */
	GPtrArray *writers;    /* of struct writer in parallel/writers.h, those running */
	GPtrArray *runs;
	GPtrArray *paused; /* the run of each job whose endpoint is down; the caller adds these */
	bool at_daily_cap; /* maxDailyTokens is reached; the caller sets this */
};

enum wait_reason {
	WAIT_NONE,
	WAIT_APPROVAL,
	WAIT_DEPENDENCY,
	WAIT_CARD,
	WAIT_TOKENS, /* at maxPlanTokens or maxDailyTokens */
	WAIT_REVIEWS,
	WAIT_RAMP,
	WAIT_WRITER,
};

/* Whether a job with this reason, or with none, waits for nothing but its turn. */
bool wait_ends_by_itself(enum wait_reason reason);

void schedule_context_init(struct schedule_context *context, const struct config *config,
			   const struct board *board, gint64 preferred_workers);
/* Counts in a run, which must outlive the context. */
void schedule_context_add(struct schedule_context *context, const struct run *run);
void schedule_context_clear(struct schedule_context *context);
AUTOCLEAR(ScheduleContext, schedule_context, schedule_context_clear)

/* The setting as it holds for this plan, which can only make it stricter. */
enum acceptance plan_acceptance(const struct config *config, const struct plan *plan);
/* What is left under maxPlanTokens. */
gint64 ready_allowance(const struct config *config, const struct run *run);
enum wait_reason ready_wait_reason(const struct schedule_context *context, const struct run *run,
				   const struct job *job);
/* The caller frees; NULL for WAIT_NONE. */
char *ready_explain(const struct schedule_context *context, const struct run *run,
		    const struct job *job);
/* The queued jobs that nothing holds. It notes since when each has been ready. */
GPtrArray *ready_jobs(const struct schedule_context *context, struct run *run, gint64 now);
/* A job's request for admission, without what it needs of an endpoint. */
struct admit_request ready_request(struct run *run, struct job *job, gint64 since);

enum consent {
	CONSENT_USUAL,
	CONSENT_WRITES, /* the caller asks to start writers too, if the config allows */
};
/* Why the plan needs a person's approval, or NULL. `agent` is set if it names another agent. */
const char *ready_gate(const struct config *config, const struct plan *plan, const char *agent,
		       enum consent consent);
