/*
 * Lays out a plan's graph as `git log --graph` does. Each task has a row below all of its
 * dependencies. A line runs down from a task and branches into the tasks that depend on it. This
 * does no I/O.
 */
#pragma once

#include "plan/plan.h"

/* The most lines side by side. If none is free for a task, its edges are left out. */
#define RAILS_MAX 48

enum rail_side {
	RAIL_UP = 1,
	RAIL_DOWN = 2,
	RAIL_LEFT = 4,
	RAIL_RIGHT = 8,
	RAIL_UNDER = 16, /* a line passes across without joining */
};

struct rail_row {
	guint place; /* the task's index in the plan */
	int column;  /* of the task's own mark */
	/* The task's line joins another that has the same ends. That takes a row of its own. */
	bool joins;
	guint8 cells[RAILS_MAX], join[RAILS_MAX]; /* of enum rail_side */
};

struct rails {
	struct rail_row *rows; /* as many as the plan has tasks */
	int columns;
	bool partial; /* some edges are left out */
};

struct rails *rails_new(const struct plan *plan);
void rails_free(struct rails *rails);
AUTOPTR(Rails, rails, rails_free)

enum rail_part {
	RAIL_BEFORE, /* left of the task's mark */
	RAIL_AFTER,  /* right of the task's mark */
	RAIL_JOIN,   /* the extra row of a task whose line joins another */
	RAIL_BELOW,  /* for further lines, after the join if there is one */
};
/*
 * Returns one part of a row, with spaces between the lines if `room` allows. The caller frees it.
 */
char *rails_text(const struct rails *rails, const struct rail_row *row, enum rail_part part,
		 int room);
