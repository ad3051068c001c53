/* All that an approval covers, as labelled lines that both the shell and the sheet show. No I/O. */
#pragma once

#include "board/fields.h"
#include "plan/plan.h"

struct worker_catalog;

struct approval_line {
	const char *label; /* borrowed from the plan, or static */
	enum field_style style;
	/* One item, or those of a list. An item may have several lines, and hides no character. */
	char **items;
};

/* All return an array of struct approval_line, which the caller unrefs. */
GArray *approval_task_lines(const struct worker_catalog *catalog, const struct task_spec *spec);
/* The further hosts that a task reaches, by the overview's `host_answers`. */
GArray *approval_allowed_host_lines(const struct worker_catalog *catalog,
				    const struct task_spec *spec, char *const *host_answers);
/* What holds for the whole plan. */
GArray *approval_plan_lines(const struct plan *plan);
/* How copies are prepared. `preparation` is {setup?, copyIgnored?}. */
GArray *approval_preparation_lines(const cJSON *preparation);
/* The project's checks, which may be NULL. */
GArray *approval_check_lines(const char *const *commands);
/* Checks that a plain `approve` leaves out. */
GArray *approval_proposed_check_lines(const char *plan_id, const char *const *commands);

/* Whether an approval of the plan covers the preparation of copies. */
bool approval_covers_copies(const struct plan *plan);
/*
 * Plans that are approved together share the preparation and the project's checks, which are shown
 * once. This tells whether more of those apply to `plan` than to `other`.
 */
bool approval_asks_more(const struct plan *plan, const struct plan *other);
