/*
 * A plan's graph, drawn as a history is: a row for each task, below all that it depends on, with
 * lines that run down from a task and turn aside into those that wait for it. No I/O.
 */
#pragma once

#include "plan/plan.h"

#define RAILS_MAX                                                                                  \
	48 /* lines side by side; the edges of a task that finds none free are left out            \
	    */

enum rail_side {
	RAIL_UP = 1,
	RAIL_DOWN = 2,
	RAIL_LEFT = 4,
	RAIL_RIGHT = 8,
	RAIL_UNDER = 16, /* a line passes across without joining */
};

struct rail_row {
	guint place; /* in the plan */
	int column;  /* of the task's own mark */
	bool joins;  /* its line goes into another with the same ends, on a row of its own */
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
	RAIL_BEFORE, /* the task's mark */
	RAIL_AFTER,
	RAIL_JOIN,
	RAIL_BELOW, /* for further lines, after the join if there is one */
};
/* Spaced out if that takes at most `room` cells. The caller frees. */
char *rails_text(const struct rails *rails, const struct rail_row *row, enum rail_part part,
		 int room);
