/*
 * Finds and sorts tasks. A zeroed query matches every task, and each term narrows it. search.h
 * makes a query from what a person types.
 */
#pragma once

#include "board/board.h"

/* Both ends are included. With `last` as NO_DAY there is no condition. */
struct day_range {
	int first, last;
};

struct query {
	unsigned statuses, priorities; /* bits by enum value; 0 for any */
	GPtrArray *words, *tags;       /* folded; all must match */
	GPtrArray *assignees;	       /* folded; one must match, and "" stands for nobody */
	char *plan, *parent;	       /* "" stands for none */
	char *id; /* a word is the id of this task, which has that word whatever its text says */
	struct day_range due, defer;
	/* Of struct query. A task must match all of the first, and none of the second. */
	GPtrArray *required, *excluded;
	bool ready;	/* in To Do, not deferred, and with every dependency done */
	bool prefixes;	/* a tag or assignee matches by its start, as while typing */
	bool as_stored; /* query_rows() gives Done in its stored order too */
};

void query_clear(struct query *query);
AUTOCLEAR(Query, query, query_clear)

void query_add_word(struct query *query, const char *word);
void query_add_tag(struct query *query, const char *tag);
void query_add_assignee(struct query *query, const char *name);
void query_add_unassigned(struct query *query);
/* These add an empty query to `required` or to `excluded`, and return it to be filled in. */
struct query *query_require(struct query *query);
struct query *query_exclude(struct query *query);
/* The id that one of its words is, whose task should be chosen before others; or NULL. */
const char *query_named_id(const struct query *query);

/* query_matches() and query_rows() parse a task only where its summary is not enough. */
bool query_matches(const struct query *query, const struct board *board, size_t row);
/*
 * The positions, as guint, of the matching tasks, by column and then in their order. In Done, the
 * task that was finished last comes first.
 */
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
	SORT_DUE,     /* soonest first */
	SORT_STORED,  /* as SORT_BOARD, but Done too is in its stored order; it has no name */
};
extern const char *const sort_names[]; /* NULL-terminated */
/* Sorts the result of query_rows(). Equal tasks keep their order. */
void query_sort(const struct board *board, GArray *rows, enum sort sort);
