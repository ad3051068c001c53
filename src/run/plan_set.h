/*
 * Plans with their journals, kept up to date with the board and with what others append.
 * One thread at a time may use a plan set and its open plans.
 */
#pragma once

#include "run/upkeep/damage.h"
#include "run/follow_ids.h"
#include "run/journal.h"
#include "run/plan_cards.h"

struct open_plan {
	struct journal *journal;
	struct run *run; /* the journal's */
	char *rev;	 /* of its content on the board; NULL if the board does not hold it */
	const struct plan *current; /* that content, once open_plan_current() has read it */
	char *fault;		    /* or why it cannot be read */
	const char *services; /* those of the configuration that `current` was given; interned */
	/* The move from or to this journal that has to wait, or NULL. An update replaces it. */
	const struct pending_move *pending_move;
	int pin_count;	       /* it stays on the plan set while this is above 0 */
	guint cards_synced_at; /* `run->changes` when its cards were last brought in line */

	/* The scheduler's notes. */
	guint epoch;	   /* `run->epoch` as last seen */
	bool recovered;	   /* what an earlier scheduler left running is recorded as interrupted */
	gint64 busy_until; /* its lock was held by another, and is not tried before this; or 0 */
};

enum plan_set_scope {
	PLAN_SET_NAMED,	  /* only what plan_set_find() and plan_set_find_job() open */
	PLAN_SET_OPEN,	  /* and every open journal */
	PLAN_SET_WAITING, /* and plans that were never started here, and the last few that ended */
	PLAN_SET_ALL,
};

struct plan_set {
	const struct workspace *workspace;
	enum plan_set_scope scope;
	struct board_plans *plans; /* of the board as last given */
	GPtrArray *open_plans;
	GHashTable *by_name;
	bool lost_journal;	  /* one that it was following has been deleted */
	bool ids_are_behind;	  /* follow_ids() had to leave a plan for later */
	GPtrArray *pending_moves; /* of such plans */
	/*
	 * Overviews share its jobs, and plan_set_update() copies them before it changes any. This
	 * spares one copy. Set it only if nothing else changes the jobs.
	 */
	bool shares_jobs;
};

struct plan_set *plan_set_new(const struct workspace *workspace, enum plan_set_scope scope);
/*
 * Calls plan_set_new() and then plan_set_update() with the board as it is now. With
 * PLAN_SET_WAITING or PLAN_SET_ALL it also loads the closed journals that are damaged.
 */
struct plan_set *plan_set_open(const struct workspace *workspace, enum plan_set_scope scope,
			       GError **err);
/* Unloads every plan and releases the board. */
void plan_set_clear(struct plan_set *plan_set);
void plan_set_free(struct plan_set *plan_set);
AUTOPTR(PlanSet, plan_set, plan_set_free)

/* A reference to the board as it is now or, while its file is damaged, as it last was. */
const struct board *plan_set_read_board(const struct plan_set *plan_set, GError **damage);
void plan_set_update(struct plan_set *plan_set, const struct board *board);
static inline struct open_plan *plan_set_at(const struct plan_set *plan_set, guint i)
{
	return plan_set->open_plans->pdata[i];
}

/* Loads this journal without pinning it, so it stays only while the scope includes it. */
struct open_plan *plan_set_include(struct plan_set *plan_set, const char *journal);
/*
 * Includes the plans whose closed journals cannot be used, and tells whether there were any. They
 * stay until they are mended, if the scope is PLAN_SET_WAITING or wider.
 */
bool plan_set_include_damaged(struct plan_set *plan_set, enum damage_search search);

/* These take any spelling of an id, and keep what they return on the plan set. */
struct open_plan *plan_set_find(struct plan_set *plan_set, const char *id, GError **err);
struct open_plan *plan_set_by_journal(struct plan_set *plan_set, const char *journal);
struct open_plan *plan_set_chat(struct plan_set *plan_set);
/* The plan of a task, a plan's id or a helper job. `job` takes the plain id, for run_find(). */
struct open_plan *plan_set_find_job(struct plan_set *plan_set, const char *id, char **job,
				    GError **err);
/* Whether the text names a plan and not a task. */
bool is_plan_id(const char *id);

/* The plan as the board holds it now. */
const struct plan *open_plan_current(struct plan_set *plan_set, struct open_plan *open_plan,
				     GError **err);
/* The job for this very card, and not for another that had its id; or NULL. */
struct job *run_card_job(const struct run *run, const struct task *card);
/* The same, but only if the card is in that plan. `card` may be NULL. */
struct job *open_plan_card_job(const struct open_plan *open_plan, const struct task *card);
