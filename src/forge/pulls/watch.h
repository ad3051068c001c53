/*
 * Finds out which pull requests have news, with a few conditional requests however many there are.
 *
 * The list of the last updated requests shows pushes, comments, reviews and merges. It does not
 * show CI, so the list of the latest CI runs is watched too. CI that runs elsewhere is in neither
 * list, so each poll also asks about the checks of one request in turn, the unfinished ones more
 * often. What is kept between polls is only a cache: without it, every request is read again.
 *
 * Open a watch, add the requests, poll, read those that are stale, and save it.
 */
#pragma once

#include "forge/pulls/api.h"

enum pull_watch_depth {
	WATCH_LIGHTLY,	  /* the poll comes again by itself */
	WATCH_ON_REQUEST, /* where there are only a few requests, the checks of all are asked about
			   */
	WATCH_EVERYTHING, /* every request is stale */
};

struct pull_watch;

struct pull_watch *pull_watch_open(const struct workspace *workspace);
bool pull_watch_save(const struct pull_watch *watch, GError **err);
void pull_watch_free(struct pull_watch *watch);
AUTOPTR(PullWatch, pull_watch, pull_watch_free)

/* When any process last polled, by clock_now(); or 0. */
gint64 pull_watch_polled_at(const struct pull_watch *watch);
/* The request must have a number, and outlive the watch. Those that are not added are forgotten. */
void pull_watch_add(struct pull_watch *watch, const struct pull *pull);
bool pull_watch_poll(struct pull_watch *watch, struct forge_client *client,
		     enum pull_watch_depth depth, GError **err);
bool pull_watch_is_stale(const struct pull_watch *watch, const struct pull *pull);
/* Call it once what pulls_read() found is recorded. */
void pull_watch_note_read(struct pull_watch *watch, const struct pull *pull,
			  const struct pull_news *news);
