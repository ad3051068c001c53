/*
 * Plans with their journals, kept up to date with the board and with what others append.
 * One thread at a time may use a desk and its dockets.
 */
#pragma once

#include "run/journal.h"
#include "run/plan_cards.h"

struct docket {
	struct journal *journal;
	struct run *run; /* the journal's */
	char *rev;	 /* of its content on the board; NULL if the board does not hold it */
	const struct plan *current; /* that content, once docket_current() has read it */
	char *fault;		    /* or why it cannot be read */
	int users;		    /* it stays on the desk while it has any */
	guint settled;		    /* `run->changes` when its cards were last brought in line */

	/* The scheduler's notes. */
	guint epoch;	   /* `run->epoch` as last seen */
	bool recovered;	   /* what an earlier scheduler left running is recorded as interrupted */
	gint64 busy_until; /* its lock was held by another, and is not tried before this; or 0 */
};

enum desk_scope {
	DESK_NAMED,   /* only what desk_plan() and desk_job() open */
	DESK_OPEN,    /* and every open journal */
	DESK_WAITING, /* and plans that were never started here, and the last few that ended */
	DESK_ALL,
};

struct desk {
	const struct workspace *workspace;
	enum desk_scope scope;
	struct plans *plans; /* of the board as last given */
	GPtrArray *dockets;
	GHashTable *by_name;
	bool lost_journal; /* one that it was following has been deleted */
};

struct desk *desk_new(const struct workspace *workspace, enum desk_scope scope);
/* desk_new() and desk_update() with the board as it is now; from DESK_WAITING on, damage.h too. */
struct desk *desk_open(const struct workspace *workspace, enum desk_scope scope, GError **err);
/* Makes it as new, and so lets go of its board. */
void desk_clear(struct desk *desk);
void desk_free(struct desk *desk);
AUTOPTR(Desk, desk, desk_free)

/* A reference to the board as it is now or, while its file is damaged, as it last was. */
const struct board *desk_read_board(const struct desk *desk, GError **damage);
void desk_update(struct desk *desk, const struct board *board);
static inline struct docket *desk_at(const struct desk *desk, guint i)
{
	return desk->dockets->pdata[i];
}

/* The name of the journal for a plan's entry on the board, or NULL; the caller frees. */
char *desk_journal_name(const cJSON *entry);
/* Puts it on the desk for as long as the desk's scope keeps it there. */
void desk_include(struct desk *desk, const char *journal);

/* These take any spelling of an id, and keep what they return on the desk. */
struct docket *desk_plan(struct desk *desk, const char *id, GError **err);
struct docket *desk_named(struct desk *desk, const char *journal);
struct docket *desk_talk(struct desk *desk);
/* The docket for a card, a plan's id or an aide. `job` takes the plain id, for run_find(). */
struct docket *desk_job(struct desk *desk, const char *id, char **job, GError **err);
/* Whether the text names a plan and not a task. */
bool desk_is_plan_id(const char *id);

/* The plan as the board holds it now. */
const struct plan *docket_current(struct desk *desk, struct docket *docket, GError **err);
/* Its job for this very card, or NULL. */
struct job *docket_card_job(const struct docket *docket, const struct task *card);
