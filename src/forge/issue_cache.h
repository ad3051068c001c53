/*
 * Copies of the issues that concern the board, and how far the repository's list has been read.
 * The cache only saves requests, so losing it is harmless. Hold sync's lock while it is open.
 *
 * A `reach` is a time on the server's clock, back to which the list of issues is read.
 */
#pragma once

#include "forge/client.h"

#define REACH_ALL 0		/* the reach of every issue */
#define REACH_RECENT G_MAXINT64 /* the reach of only what changed since the last refresh */

struct issue_cache;

struct issue_cache *issue_cache_open(const struct workspace *workspace,
				     struct forge_client *client);
bool issue_cache_save(const struct issue_cache *cache, GError **err);
void issue_cache_free(struct issue_cache *cache);

/* Asks for this issue to be kept, should a list show it. */
void issue_cache_want(struct issue_cache *cache, gint64 number);
/*
 * Brings the cache up to date from the list of issues, newest first. Afterwards it also has
 * every issue with an anchor that was updated since the time `reach`.
 */
bool issue_cache_refresh(struct issue_cache *cache, gint64 reach, GError **err);
/* Whether a refresh that went back to this time would find no further anchors. */
bool issue_cache_reaches(const struct issue_cache *cache, gint64 reach);
/* Whether we changed so many issues that the next refresh would need over two pages. */
bool issue_cache_is_behind(const struct issue_cache *cache);
/* The greatest issue number seen. */
gint64 issue_cache_last_number(const struct issue_cache *cache);

/* The issue, if the list has confirmed our copy of it. It is valid until the cache changes. */
const struct issue *issue_cache_get(const struct issue_cache *cache, gint64 number);
/* The lowest number above `after` of an issue that has this anchor, or 0. */
gint64 issue_cache_find_anchor(const struct issue_cache *cache, const char *key, gint64 after);
void issue_cache_put(struct issue_cache *cache, const struct issue *issue);
void issue_cache_forget(struct issue_cache *cache, gint64 number);
