/* The views, and the ways into those that are not tabs. */
#pragma once

#include "tui/app.h"

extern const struct view_ops board_view, list_view, drawer_view, help_view;

/* On the selected task, which it then follows. */
void drawer_open(struct app *app);
/* Opens the drawer too, and the selected task's notes in $EDITOR. */
void drawer_edit_notes(struct app *app);
void help_open(struct app *app);
/* The `:` prompt. */
void command_open(struct app *app);

/* card.c: what a card says, for any view. */
/* The inside of its box; the caller frees. */
struct doc *card_doc(const struct app *app, const struct task *task, int width);
/* Its title and details in one line, all in `role` unless that is ROLE_TEXT. */
void card_draw_title(const struct app *app, const struct task *task, struct rect line,
		     enum role role);

/* The role for a part of a line: a highlighted line has one look throughout. */
static inline enum role role_in(enum role line, enum role own)
{
	return line == ROLE_TEXT ? own : line;
}
