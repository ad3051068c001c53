/* Asks a person, in the status line, about each host that a job was refused. */
#pragma once

#include "tui/app.h"

/* These two are for the focused view's selection. */
const char *why_no_refused_host(const struct app *app);
void host_question_open(struct app *app);
/* The same for a job that need not be selected. The list must not be empty. */
void host_question_ask(struct app *app, const char *job_id, char *const *refused_hosts);

extern const struct view_ops host_question_view;
