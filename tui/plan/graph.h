/*
 * Tasks by dependency, a page at a time: the plain cards, or one plan. graph_view.c chooses the
 * page, and adds, removes and wires tasks.
 */
#pragma once

#include "tui/app.h"
#include "tui/plan/card_graph.h"

/* The name of the page of plain cards. Any other page has its plan's id. */
#define GRAPH_CARDS "cards"

struct graph {
	struct view view;
	char *chosen; /* the page to stay on, or NULL for the most pressing */
	bool picked;  /* the person went to it, so it stays while they are in another view too */
	char *selected;
	char *source; /* the task that a new edge starts from, or NULL */
	/* At most one of these two is set, and `layout` is of that one. */
	const struct plan *plan;
	struct card_graph *cards;
	char *filter; /* the search that `cards` was made with */
	struct graph_layout *layout;
	int row, first, page;
};

/* The names of the pages, borrowed from the overview; the caller frees the list. */
GPtrArray *graph_pages(const struct app *app);
/* The chosen page, else the newest plan that is not over, else the cards, else the newest plan. */
const char *graph_page(const struct app *app);
/* The plan of that page, or NULL. */
const struct plan_summary *graph_shown(const struct app *app);
/* Brings the layout and the selection into step with that page. */
void graph_lay_out(struct app *app, struct graph *graph);
const char *graph_id_at(const struct graph *graph, int row);
void graph_select(struct graph *graph, int row);

/* graph_draw.c */
void graph_draw(struct app *app, struct view *view, struct rect rect);
