/*
 * The unfinished cards that are in no plan, with the cards that they wait for, as a graph. Cards
 * that dependencies join come first and stay together. Making it parses no task.
 */
#pragma once

#include "board/board.h"
#include "tui/plan/graph_layout.h"

struct card_graph {
	const struct board *board; /* a reference */
	GArray *rows;		   /* of guint: for each place of the layout, the board's row */
	GArray *nodes;		   /* of struct graph_node, by place */
};

/* `order` has the rows to draw as guint, in the order in which unrelated cards are to come. */
struct card_graph *card_graph_new(const struct board *board, const GArray *order);
void card_graph_free(struct card_graph *graph);
/* Whether the graph of this board would have a card. */
bool card_graph_has_cards(const struct board *board);
