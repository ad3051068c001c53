/* How a plan's results appear in the inbox: a stack not while it is built, and then all as one. */
#pragma once

#include "run/overview.h"

struct stack_inbox {
	bool is_one_item;    /* the plan has an item for all of its results */
	bool covers_results; /* that item, now or when the work ends, stands for those that passed
			      */
};

struct stack_inbox stack_inbox_of(const struct plan_summary *plan);
/* Whether the job needs no item of its own. */
bool stack_inbox_covers(const struct stack_inbox *stack, const struct job *job);
/* Why the stack is not simply ready, or NULL. The caller frees. */
char *stack_inbox_trouble(const struct run *run);
/* The line of the plan's item. The caller frees. */
char *stack_inbox_describe(const struct plan_summary *plan);
