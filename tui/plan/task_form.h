/* What a plan asks of one task: showing it, and editing it so that an approval covers the edit. */
#pragma once

#include "tui/app.h"

/* Every term that `spec` has, whole, a label and its value to a line. */
void task_form_describe(struct richtext *doc, const struct worker_catalog *catalog,
			const struct task_spec *spec);
/* One such line; `value` is text or a list. */
void task_form_add_line(struct richtext *doc, const char *label, enum role role,
			const cJSON *value);
/* Shows an array of struct approval_line, which it takes. */
void task_form_add_lines(struct richtext *doc, GArray *lines);

/* A change by `op` to tasks of a plan, made by a person who is looking at it. Takes `args`. */
bool task_form_change(struct app *app, const char *op, cJSON *args);
/* These act on the focused view's selection. */
extern const struct keymap task_form_keys;
const char *why_not_plan_task(const struct app *app);

/* A list as text, an item to a line and its further lines indented by a tab; and back. */
char *task_form_join(const cJSON *list);
cJSON *task_form_split(const char *text);
