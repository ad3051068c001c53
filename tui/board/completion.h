/*
 * What a half-typed word may stand for, from what is on the board. Each function returns texts,
 * the likeliest first, in a list that the caller frees.
 */
#pragma once

#include "tui/app.h"

GPtrArray *complete_tag(const struct app *app, const char *word);
/* A tag, or one after a minus sign. */
GPtrArray *complete_tag_change(const struct app *app, const char *word);
GPtrArray *complete_assignee(const struct app *app, const char *word);
/* A few ids of tasks other than the selected one, by the start of the id or a part of the title. */
GPtrArray *complete_task(const struct app *app, const char *word);
/* A term of a search. An empty word gives the saved filters. */
GPtrArray *complete_term(const struct app *app, const char *word);
