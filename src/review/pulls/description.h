/* The title and the body of a pull request. The caller frees both. */
#pragma once

#include "board/board.h"
#include "plan/pull/job_pull.h"

char *pull_title(const struct run *run, const struct pull *pull);

struct pull_description {
	const struct run *run;
	const struct pull *pull;
	const char *const *secrets; /* these are masked */
};

/*
 * The goal, and each task's criteria and checks. What people and models wrote is in code blocks, so
 * it mentions nobody, loads no image and runs no quick action.
 */
char *pull_body(const struct pull_description *about);
/*
 * The body with the latest checks, and with the tasks that have joined. All other text stays as
 * people left it, and so do the old checks if somebody has edited them. A body that lacks the marks
 * around the checks is a person's own, and is not changed. `board` tells the tasks' former ids; it
 * may be NULL.
 */
char *pull_body_updated(const struct pull_description *about, const struct board *board,
			const char *body);
