/*
 * Lays out a graph of tasks as `git log --graph` does. Each task has a row below all of its
 * dependencies. A line runs down from a task and branches into the tasks that depend on it. This
 * does no I/O.
 */
#pragma once

#include "plan/plan.h"

/* The most lines side by side. If none is free for a task, its edges are left out. */
#define GRAPH_MAX_LINES 48

enum graph_side {
	GRAPH_UP = 1,
	GRAPH_DOWN = 2,
	GRAPH_LEFT = 4,
	GRAPH_RIGHT = 8,
	GRAPH_UNDER = 16, /* a line passes across without joining */
};

struct graph_row {
	guint place; /* the task's index in the plan, or among the nodes */
	int column;  /* of the task's own mark */
	/* The task's line joins another that has the same ends. That takes a row of its own. */
	bool joins;
	guint8 cells[GRAPH_MAX_LINES], join[GRAPH_MAX_LINES]; /* of enum graph_side */
};

struct graph_layout {
	struct graph_row *rows;
	int count;
	int columns;
	bool partial; /* some edges are left out */
};

/* A task's edges, as the places of other tasks. The edges must form no cycle. */
struct graph_node {
	GArray *deps, *dependents;
};

struct graph_layout *graph_layout_of(const struct graph_node *nodes, guint count);
struct graph_layout *graph_layout_new(const struct plan *plan);
void graph_layout_free(struct graph_layout *layout);
AUTOPTR(GraphLayout, graph_layout, graph_layout_free)

enum graph_part {
	GRAPH_BEFORE, /* left of the task's mark */
	GRAPH_AFTER,  /* right of the task's mark */
	GRAPH_JOIN,   /* the extra row of a task whose line joins another */
	GRAPH_BELOW,  /* for further lines, after the join if there is one */
};
/*
 * Returns one part of a row, with spaces between the lines if `room` allows. The caller frees it.
 */
char *graph_layout_text(const struct graph_layout *layout, const struct graph_row *row,
			enum graph_part part, int room);
