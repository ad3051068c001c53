/* The views, and the ways into those that are not tabs. */
#pragma once

#include "tui/app.h"

extern const struct view_ops board_view, list_view, graph_view, streams_view, rules_view, chat_view,
	drawer_view, help_view, log_view, plan_sheet_view, task_form_view, result_sheet_view,
	offers_view, setup_view;

/* Opens the drawer on the selected task. It then follows the selection. */
void drawer_open(struct app *app);
/* Opens the drawer too, and the selected task's notes in $EDITOR. */
void drawer_edit_notes(struct app *app);
void help_open(struct app *app);
/* The `:` prompt. */
void command_prompt_open(struct app *app);

/* Asks for a goal, and where there is no model yet offers to set one up. */
void goal_prompt_open(struct app *app);
/* Shows the `choices` in a reply of the operation `setup`. */
void offers_open(struct app *app, const cJSON *reply);
void log_view_open(struct app *app, const char *job);
void result_sheet_open(struct app *app, const char *job);
void plan_sheet_open(struct app *app, const char *plan);
/* One sheet for these plans, which one key approves together. */
void plan_sheet_open_all(struct app *app, const char *const *plans);
/* Call this after the person's own edit, so that the sheet does not report it as a change. */
void plan_sheet_expect(struct app *app);

/* Draws the tabs, the breadcrumb and the figures of the work. */
void header_draw(struct app *app, struct rect line);

/* inbox.c. Opens its first item, or from one item's sheet the next. */
void inbox_open(struct app *app);
bool inbox_is_empty(const struct app *app);
const char *why_not_needed(const struct app *app);
/* Sets the terminal's title, and rings for what was not in `before`, which may be NULL. */
void inbox_announce(const struct app *app, const struct overview *before);
/* Names the first item, of which there must be one, and its key. */
void inbox_draw_next(const struct app *app, struct rect line);
