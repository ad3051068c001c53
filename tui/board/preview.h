/* On a wide screen, the selected task is shown beside the board or the list. */
#pragma once

#include "tui/app.h"

/* Takes its place from `rect`, unless there is no room or another view is beside `view`. */
void preview_draw(struct app *app, const struct view *view, struct rect *rect);

extern const struct keymap preview_keys;
