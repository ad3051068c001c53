/* A plan in words, beside its graph. */
#pragma once

#include "plan/run.h"
#include "tui/widgets/richtext.h"

struct app;

/* The lines of one task. */
struct block {
	const char *id; /* borrowed from the plan */
	int start, end;
};

/*
 * `runs` has one plan's run, or those of several that are approved together. `approval` has the
 * arguments that would approve them. A block is appended for each task.
 */
void plan_text_add(struct richtext *doc, const struct app *app, const GPtrArray *runs,
		   const cJSON *approval, GArray *blocks);
