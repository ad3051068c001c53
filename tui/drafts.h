/* Text that was typed and not saved. Each draft is also a file in the state folder. */
#pragma once

#include "tui/app.h"

struct drafts *drafts_new(const struct workspace *workspace);
void drafts_free(struct drafts *drafts);

/* An object with "text", and whatever else its owner put in; NULL if there is none. */
const cJSON *drafts_get(const struct app *app, const char *key);
/* Takes `draft`; NULL removes it. */
void drafts_put(struct app *app, const char *key, cJSON *draft);
/* Keeps a line whose save failed, beside any that was typed since. */
void drafts_give_back(struct app *app, const char *key, const char *line);
