/* Text that was typed and not saved. Each draft is also a file in the state folder. */
#pragma once

#include "tui/app.h"

struct drafts *drafts_new(const struct workspace *workspace);
void drafts_free(struct drafts *drafts);

/* Returns the stored draft, an object with "text" and its owner's other members, or NULL. */
const cJSON *drafts_get(const struct app *app, const char *key);
/* Stores `draft` and takes ownership of it. NULL removes the draft. */
void drafts_put(struct app *app, const char *key, cJSON *draft);
/* Stores a line whose save failed, in front of any text that was typed since. */
void drafts_give_back(struct app *app, const char *key, const char *line);
