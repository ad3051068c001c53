/* Has the diff of the inbox's first result made before its sheet is opened. */
#pragma once

#include "tui/app.h"

/* Call when `app->overview` is new. `before` is the one that it replaces, or NULL. */
void diff_ahead_follow(struct app *app, const struct overview *before);
