/*
 * The files of a diff that the person has ticked off as read. A tick is kept with the drafts, as a
 * checksum of the file's change, so it holds for exactly that change.
 */
#pragma once

#include "git/patch.h"
#include "tui/app.h"

struct diff_ticks {
	char *draft_key;
	GHashTable *read; /* the places of the ticked files in the patch, as direct keys */
};

/* `id` is the task or plan that the diff belongs to. No file is ticked until they are loaded. */
void diff_ticks_init(struct diff_ticks *ticks, const char *id);
void diff_ticks_clear(struct diff_ticks *ticks);
/* These two need the whole patch to be indexed. */
void diff_ticks_load(const struct app *app, struct diff_ticks *ticks, const struct patch *patch);
void diff_ticks_toggle(struct app *app, struct diff_ticks *ticks, const struct patch *patch,
		       guint file);

bool diff_ticks_has(const struct diff_ticks *ticks, guint file);
guint diff_ticks_count(const struct diff_ticks *ticks);
/* Removes the ticks that are kept for a task or plan. */
void diff_ticks_forget(struct app *app, const char *id);
