/* The parts of a task that the drawer and the preview both show. Each is added to a doc. */
#pragma once

#include "tui/app.h"

/* A line with a title, between two parts. */
void task_text_add_heading(struct richtext *doc, const char *title);
/* What its worker is doing, and its pull request; nothing if it has no job. */
void task_text_add_work(struct richtext *doc, const struct app *app, const struct task *task);
/* The task's describe_facts(), except those with one of the labels `left_out`. */
void task_text_add_facts(struct richtext *doc, const struct task *task, const GArray *facts,
			 const char *const *left_out);
void task_text_add_comments(struct richtext *doc, const struct task *task);
/* The changes in a reply of the operation `history`, the newest first. */
void task_text_add_history(struct richtext *doc, const cJSON *timeline);
