/* Finds the task with the network that a change to another task could release. No I/O. */
#pragma once

#include "board/board.h"
#include "plan/plan.h"

struct network_waiter {
	const char *id;	    /* NULL if there is none */
	const char *awaits; /* which of the given tasks it waits for, directly or not */
};

struct waiter_search {
	const struct board *board;
	const GPtrArray *plans;	  /* of const struct plan: all that may yet run */
	const GPtrArray *ids;	  /* the tasks to start from */
	const char *ignored_plan; /* its own tasks are not reported; may be NULL */
};

/* Tasks whose cards are done do not count. The ids are borrowed from the search. */
struct network_waiter network_waiter_find(const struct waiter_search *search);
