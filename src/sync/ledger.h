/*
 * What the state folder knows about a site: copies of the issues that concern the board, how far
 * its list has been read, and the writes that may be unfinished. The copies only save requests,
 * so losing them is harmless. An open ledger is locked: a board has one sync at a time.
 */
#pragma once

#include "sync/client.h"
#include "sync/merge.h"

#define LEDGER_ALL 0	       /* for `reach`: every issue */
#define LEDGER_NEWS G_MAXINT64 /* only what changed since the last time */

struct ledger;

struct ledger *ledger_open(const struct workspace *workspace, struct client *client, GError **err);
bool ledger_save(struct ledger *ledger, GError **err);
void ledger_free(struct ledger *ledger);

/* Asks for a copy of this issue to be kept, should a list show it. */
void ledger_want(struct ledger *ledger, gint64 number);
/*
 * Brings the copies up to date from the list of issues, newest first. Afterwards it also has
 * every issue with an anchor that was updated since the time `reach`.
 */
bool ledger_refresh(struct ledger *ledger, gint64 reach, GError **err);
/* Whether a refresh that went back to this time would find no further anchors. */
bool ledger_reaches(const struct ledger *ledger, gint64 reach);
/* Whether our own writes have pushed so much into the list that it should be read once more. */
bool ledger_is_behind(const struct ledger *ledger);
/* The greatest issue number seen. */
gint64 ledger_last_number(const struct ledger *ledger);

/* The copy, if there is one that the list vouches for. It lives until the next change. */
const struct issue *ledger_copy(const struct ledger *ledger, gint64 number);
/* The lowest number above `after` of an issue that has this anchor, or 0. */
gint64 ledger_find_anchor(const struct ledger *ledger, const char *key, gint64 after);
void ledger_put(struct ledger *ledger, const struct issue *issue);
void ledger_forget(struct ledger *ledger, gint64 number);

/* Saved before a write, and dropped once the task's binding shows what came of it. */
struct intent {
	gint64 number; /* 0 for a new issue, whose number will exceed `after` */
	gint64 after;
	struct attempt attempt;
};
bool intent_read(const struct ledger *ledger, const char *key, struct intent *intent);
bool intent_save(struct ledger *ledger, const char *key, const struct intent *intent, GError **err);
/* Whether there was one, for whatever site. */
bool intent_drop(const struct workspace *workspace, const char *key);

/* The values that lost conflicts, for each task. These need no open ledger. */
bool losers_add(const struct workspace *workspace, const char *key, const cJSON *losers,
		GError **err);
/* Those of the last conflict, or the last one for `field` if that is given; else NULL. */
cJSON *losers_last(const struct workspace *workspace, const char *key, const char *field);
