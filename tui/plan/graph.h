/* One plan's tasks by dependency. graph_view.c chooses the plan, and adds, removes and wires tasks.
 */
#pragma once

#include "tui/app.h"
#include "tui/plan/graph_layout.h"

struct graph {
	struct view view;
	char *chosen; /* the plan to stay on, or NULL for the most pressing */
	bool picked;  /* the person went to it, so it stays while they are in another view too */
	char *selected;
	char *source;		 /* the task that a new edge starts from, or NULL */
	const struct plan *plan; /* as laid out */
	struct graph_layout *layout;
	int row, first, page;
};

/* Those that have tasks; the caller frees the list. */
GPtrArray *graph_plans(const struct app *app);
/* The chosen one, else the newest that is not over, else the newest, else NULL. */
const struct plan_summary *graph_shown(const struct app *app);
/* Brings the layout and the selection into step with that. */
void graph_changed(struct app *app, struct view *view);
void graph_select(struct graph *graph, int row);

/* graph_draw.c */
void graph_draw(struct app *app, struct view *view, struct rect rect);
