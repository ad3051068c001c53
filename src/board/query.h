/* Finds and sorts tasks. A zeroed query matches every task, and each term narrows it. */
#pragma once

#include "board/board.h"

struct query {
	unsigned statuses, priorities; /* bits by enum value; 0 for any */
	GPtrArray *words, *tags;       /* folded; all must match */
	GPtrArray *assignees;	       /* folded; one must match */
	char *plan;
	bool ready;    /* in To Do, with every dependency done */
	bool prefixes; /* a tag or assignee matches by its start, as while typing */
};

void query_clear(struct query *query);
AUTOCLEAR(Query, query, query_clear)

/* Adds words, "quoted phrases" and the terms #tag, @name, p:P1, s:done and plan:P-1. */
void query_add_text(struct query *query, const char *text);
void query_add_tag(struct query *query, const char *tag);
void query_add_assignee(struct query *query, const char *name);

/* query_matches() and query_rows() parse a task only where its summary is not enough. */
bool query_matches(const struct query *query, const struct board *board, size_t row);
/* The positions, as guint, of the matching tasks, by column and then in their order. */
GArray *query_rows(const struct query *query, const struct board *board);
/* The tasks in such positions, borrowed from the board. */
GPtrArray *query_tasks(const struct board *board, const GArray *rows);
/* Returns query_tasks() of query_rows(). */
GPtrArray *query_run(const struct query *query, const struct board *board);

/* The first of its dependencies that is on the board and not done, or NULL. */
const struct task *query_waits_on(const struct board *board, const struct task *task);

/* A task on a cycle of dependencies among the rows from `first` on, or NULL. */
const struct task *query_cycle(const struct board *board, size_t first);

enum sort {
	SORT_BOARD,
	SORT_ID,
	SORT_PRIORITY,
	SORT_TITLE,
	SORT_ASSIGNEE,
	SORT_UPDATED, /* newest first */
};
extern const char *const sort_names[]; /* NULL-terminated */
/* Sorts the result of query_rows(). Equal tasks keep their order. */
void query_sort(const struct board *board, GArray *rows, enum sort sort);
