/* Shows the fields of a plan's task, and edits them so that an approval covers the edit. */
#pragma once

#include "tui/app.h"

/* Adds every field that `spec` has, each with its label and its whole value. */
void task_form_describe(struct richtext *doc, const struct worker_catalog *catalog,
			const struct task_spec *spec);
/* Adds a label and its items. It trims the end of each item. */
void task_form_add_items(struct richtext *doc, const char *label, enum role role, char **items);
/* Shows an array of struct approval_line, which it takes. */
void task_form_add_lines(struct richtext *doc, GArray *lines);

/* Calls `op` for a person who is looking at the plan that it changes. Takes `args`. */
bool task_form_change(struct app *app, const char *op, cJSON *args);
/* These act on the focused view's selection. */
extern const struct keymap task_form_keys;
const char *why_not_plan_task(const struct app *app);

/* These convert between a list and text with an item to a line. Further lines start with a tab. */
char *task_form_join(const cJSON *list);
cJSON *task_form_split(const char *text);
