#include "tui/plan/card_graph.h"

/* What is known about one row of the board while the graph is made. */
struct card {
	GArray *deps, *dependents; /* of guint: rows. Both are NULL if no edge touches it. */
	guint place;		   /* plus one, or 0 until it has a place */
	guint next_dep;
	bool grouped, entered;
};

struct builder {
	struct card_graph *graph;
	struct card *cards;
};

static bool is_open_and_plain(const struct board *board, size_t row)
{
	const struct row_summary *summary = board_row_summary(board, row);

	return summary && !summary->plan && summary->status != STATUS_DONE;
}

bool card_graph_has_cards(const struct board *board)
{
	for (size_t row = 0; row < board_rows(board); row++)
		if (is_open_and_plain(board, row))
			return true;
	return false;
}

static GArray *indexes_new(void)
{
	return g_array_new(FALSE, FALSE, sizeof(guint));
}

static struct card *with_edges(struct card *card)
{
	if (!card->deps) {
		card->deps = indexes_new();
		card->dependents = indexes_new();
	}
	return card;
}

static void read_edges(const struct builder *builder, guint row)
{
	const struct board *board = builder->graph->board;
	g_auto(GStrv) ids = board_dependencies(board, row);

	for (char **id = ids; id && *id; id++) {
		const gssize position = board_position(board, *id);
		const guint other = (guint)position;
		if (position < 0 || other == row || !board_row_summary(board, other))
			continue;
		g_array_append_val(with_edges(&builder->cards[row])->deps, other);
		g_array_append_val(with_edges(&builder->cards[other])->dependents, row);
	}
}

/* A file that was edited by hand may have a cycle. The edge that would close it is left out. */
static void give_place(const struct builder *builder, guint row)
{
	struct card *card = &builder->cards[row];
	GArray *nodes = builder->graph->nodes;
	const struct graph_node node = { indexes_new(), indexes_new() };
	const guint place = nodes->len;

	for (guint i = 0; card->deps && i < card->deps->len; i++) {
		const struct card *dependency = &builder->cards[plan_index(card->deps, i)];
		if (!dependency->place)
			continue;

		const guint earlier = dependency->place - 1;
		GArray *dependents = g_array_index(nodes, struct graph_node, earlier).dependents;
		if (dependents->len && plan_index(dependents, dependents->len - 1) == place)
			continue;
		g_array_append_val(node.deps, earlier);
		g_array_append_val(dependents, place);
	}
	g_array_append_val(nodes, node);
	g_array_append_val(builder->graph->rows, row);
	card->place = place + 1;
}

/* This has no recursion, because a chain of dependencies may be as long as the board. */
static void place_after_dependencies(const struct builder *builder, guint first)
{
	g_autoptr(GArray) path = indexes_new();

	if (!builder->cards[first].entered)
		g_array_append_val(path, first);
	while (path->len) {
		const guint row = plan_index(path, path->len - 1);
		struct card *card = &builder->cards[row];
		card->entered = true;
		if (card->next_dep == card->deps->len) {
			give_place(builder, row);
			g_array_set_size(path, path->len - 1);
			continue;
		}

		const guint next = plan_index(card->deps, card->next_dep++);
		if (!builder->cards[next].entered)
			g_array_append_val(path, next);
	}
}

static void add_to_group(const struct builder *builder, GArray *group, const GArray *rows)
{
	for (guint i = 0; i < rows->len; i++) {
		const guint row = plan_index(rows, i);
		if (!builder->cards[row].grouped)
			g_array_append_val(group, row);
		builder->cards[row].grouped = true;
	}
}

/* Places all the cards that edges join to this one, whichever way they point. */
static void place_group(const struct builder *builder, guint first)
{
	g_autoptr(GArray) group = indexes_new();

	g_array_append_val(group, first);
	builder->cards[first].grouped = true;
	for (guint i = 0; i < group->len; i++) {
		const guint row = plan_index(group, i);
		place_after_dependencies(builder, row);
		add_to_group(builder, group, builder->cards[row].dependents);
		add_to_group(builder, group, builder->cards[row].deps);
	}
}

static void clear_node(void *data)
{
	const struct graph_node *node = data;

	g_array_unref(node->deps);
	g_array_unref(node->dependents);
}

struct card_graph *card_graph_new(const struct board *board, const GArray *order)
{
	struct card_graph *graph = g_new(struct card_graph, 1);
	g_autofree struct card *cards = g_new0(struct card, board_rows(board));
	const struct builder builder = { graph, cards };

	*graph = (struct card_graph){ board_ref(board), indexes_new(),
				      g_array_new(FALSE, FALSE, sizeof(struct graph_node)) };
	g_array_set_clear_func(graph->nodes, clear_node);
	for (guint i = 0; i < order->len; i++)
		if (is_open_and_plain(board, plan_index(order, i)))
			read_edges(&builder, plan_index(order, i));
	for (guint i = 0; i < order->len; i++)
		if (cards[plan_index(order, i)].deps && !cards[plan_index(order, i)].grouped)
			place_group(&builder, plan_index(order, i));
	for (guint i = 0; i < order->len; i++) {
		const guint row = plan_index(order, i);
		if (!cards[row].place && is_open_and_plain(board, row))
			give_place(&builder, row);
	}
	for (size_t row = 0; row < board_rows(board); row++) {
		g_clear_pointer(&cards[row].deps, g_array_unref);
		g_clear_pointer(&cards[row].dependents, g_array_unref);
	}
	return graph;
}

void card_graph_free(struct card_graph *graph)
{
	if (!graph)
		return;
	board_unref(graph->board);
	g_array_unref(graph->rows);
	g_array_unref(graph->nodes);
	g_free(graph);
}
