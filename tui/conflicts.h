/* The conflicts of waiting results as the interface last heard of them, and the key that merges. */
#pragma once

#include "tui/app.h"

struct known_conflicts *known_conflicts_new(void);
void known_conflicts_free(struct known_conflicts *known);

/* Call when `app->overview` is new. It asks again if other results wait than before. */
void known_conflicts_follow(struct app *app);
/* Asks again in any case, since nothing tells the interface of edits in the checkout. */
void known_conflicts_refresh(struct app *app);
/* The conflicts of the job, or without one of the run, in words; or NULL. The caller frees. */
char *known_conflicts_describe(const struct app *app, const struct run *run, const struct job *job);
/* The same as sentences, with what to do about it. */
char *known_conflicts_advise(const struct app *app, const struct run *run, const struct job *job);

/* What was last heard may be out of date, so these two decide only about hints. */
bool selection_has_conflict(const struct app *app);
bool selection_conflicts_with_checkout(const struct app *app);

/* The action that has the selected result merged. The operation finds out whether it conflicts. */
const char *why_not_mergeable(const struct app *app);
void merge_selected(struct app *app);
