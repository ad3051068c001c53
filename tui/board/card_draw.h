/* Lays a task out as a card. The caller frees each doc. */
#pragma once

#include "tui/app.h"

/* The inside of a roomy card's box. */
struct richtext *card_roomy(const struct app *app, const struct task *task, int width);
/* A card without a box, of at most `lines` lines unless card_is_active() holds. */
struct richtext *card_compact(const struct app *app, const struct task *task, int width, int lines);
/* Draws its title and details in one line, all in `role` unless that is ROLE_TEXT. */
void card_draw_title(const struct app *app, const struct task *task, struct rect line,
		     enum role role);
