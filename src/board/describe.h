/* A task as text for a person to read. */
#pragma once

#include "board/board.h"

/*
 * Appends every field that has a value, the task's dependencies and dependents, and its notes. A
 * field that the notes repeat is left out. The caller must clean the text before it goes to a
 * terminal.
 */
void describe_task(GString *out, const struct board *board, const struct task *task);
/* Does the same for the entries of details/timeline.h. */
void describe_timeline(GString *out, const GArray *timeline);

/* A line of describe_task() between the title and the notes. */
struct fact {
	char *label; /* empty where it goes on with the fact before */
	char *value;
};
enum fact_scope {
	FACTS_ALL,
	FACTS_QUICK, /* without the tasks that need it, since finding them reads every row */
};
/* Returns an array of struct fact, which the caller frees. */
GArray *describe_facts(const struct board *board, const struct task *task, enum fact_scope scope);
/* The notes that a plan gives a task's card. Each argument may be NULL. The caller frees. */
char *describe_work(const char *prompt, const char *run, const cJSON *criteria);
/* Returns a stored time in the local zone, and other text as it is. The caller frees. */
char *describe_time(const char *text);
