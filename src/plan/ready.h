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
struct terms {
	const struct config *config;
	const struct board *board; /* for dependencies outside a plan; may be NULL */
	gint64 preferred_workers;
	guint in_review;
	GPtrArray *writers; /* of struct writer, those running */
	GPtrArray *runs;
};

struct writer {
	const struct spec *spec;
	bool parallel;
};

enum hold {
	HOLD_NONE,
	HOLD_APPROVAL,
	HOLD_DEPENDENCY,
	HOLD_CARD,
	HOLD_TOKENS,
	HOLD_REVIEWS,
	/* These end by themselves. */
	HOLD_RAMP,
	HOLD_WRITER,
};

void terms_init(struct terms *terms, const struct config *config, const struct board *board,
		gint64 preferred_workers);
/* Counts in a run, which must outlive the terms. */
void terms_add(struct terms *terms, const struct run *run);
void terms_clear(struct terms *terms);
AUTOCLEAR(Terms, terms, terms_clear)

/* What is left under maxPlanTokens. */
gint64 ready_allowance(const struct config *config, const struct run *run);
enum hold ready_hold(const struct terms *terms, const struct run *run, const struct job *job);
/* The caller frees; NULL for HOLD_NONE. */
char *ready_explain(const struct terms *terms, const struct run *run, const struct job *job);
/* The queued jobs that nothing holds. It notes since when each has been ready. */
GPtrArray *ready_jobs(const struct terms *terms, struct run *run, gint64 now);
/* The claim of a job, without what it needs of an endpoint. */
struct claim ready_claim(struct run *run, struct job *job, gint64 since);

/* Why the plan needs a person's approval, or NULL. `agent` is set if it names another agent. */
enum consent {
	CONSENT_USUAL,
	CONSENT_WRITES, /* the caller asks to start writers too, if the config allows */
};
const char *ready_gate(const struct config *config, const struct plan *plan, const char *agent,
		       enum consent consent);
