#include "tui/board/card_list.h"

#include "board/details/subtasks.h"
#include "board/store.h"
#include "ops/cmd/find_tasks.h"
#include "tui/keys.h"

struct card_list *card_list_new(void)
{
	struct card_list *cards = g_new(struct card_list, 1);

	*cards = (struct card_list){
		.all = g_array_new(FALSE, FALSE, sizeof(guint)),
		.sorted = g_array_new(FALSE, FALSE, sizeof(guint)),
		.shown = g_array_new(FALSE, FALSE, sizeof(guint)),
		.filter = g_strdup(""),
		.marks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
	};
	return cards;
}

void card_list_free(struct card_list *cards)
{
	g_array_unref(cards->all);
	g_array_unref(cards->sorted);
	g_array_unref(cards->shown);
	g_hash_table_unref(cards->marks);
	g_clear_pointer(&cards->progress, g_hash_table_unref);
	g_free(cards->filter);
	g_free(cards->selected);
	g_free(cards);
}

void card_list_select_at(struct app *app, guint index)
{
	struct card_list *cards = app->cards;
	const struct row_summary *task =
		board_row_summary(cards->board, card_list_row(cards->shown, index));

	text_take(&cards->selected, g_strdup(task->id));
	cards->cursor = index;
	cards->column = task->status;
}

static bool find_index(const struct card_list *cards, const GArray *rows, const struct task *task,
		       guint *index)
{
	if (!task)
		return false;
	const gssize row = board_position(cards->board, task->id);

	for (*index = 0; *index < rows->len; ++*index)
		if (card_list_row(rows, *index) == row)
			return true;
	return false;
}

bool card_list_select(struct app *app, const char *id)
{
	const struct task *task = board_find(app->board, id);
	guint index;

	if (!find_index(app->cards, app->cards->shown, task, &index))
		return false;
	card_list_select_at(app, index);
	return true;
}

void card_list_reveal(struct app *app, const char *id)
{
	if (card_list_select(app, id))
		return;
	card_list_filter(app, "");
	card_list_select(app, id);
}

const struct task *card_list_selected(const struct app *app)
{
	const struct card_list *cards = app->cards;

	if (!cards->selected)
		return NULL;
	return board_at(cards->board, card_list_row(cards->shown, cards->cursor));
}

const char *why_not_selected(const struct app *app)
{
	if (!app->cards->selected)
		return "no task is selected";
	return NULL;
}

bool card_list_read_search(const struct app *app, const char *text, struct query *query,
			   GError **err)
{
	const struct search_context context = tasks_search_context(app->workspace, app->board);

	query->prefixes = true;
	return search_read(query, &context, text, err);
}

static void apply_filter(struct card_list *cards, const struct query *query)
{
	const struct board *board = cards->board;

	g_array_set_size(cards->shown, 0);
	memset(cards->starts, 0, sizeof(cards->starts));
	for (guint i = 0; i < cards->sorted->len; i++) {
		const guint row = card_list_row(cards->sorted, i);
		if (!query_matches(query, board, row))
			continue;
		g_array_append_val(cards->shown, row);
		cards->starts[board_row_summary(board, row)->status + 1]++;
	}
	for (size_t i = 1; i <= STATUS_COUNT; i++)
		cards->starts[i] += cards->starts[i - 1];
}

static bool selection_stays_behind(const struct card_list *cards)
{
	if (!cards->stays_in_column || !card_list_count(cards, cards->column))
		return false;

	const struct task *selected = board_find(cards->board, cards->selected);
	return selected && selected->status != cards->column;
}

/* Applies the filter. If the selected card is gone, the one at `row` of its column is selected. */
static void update(struct app *app, int row)
{
	struct card_list *cards = app->cards;
	g_auto(Query) query = { 0 };

	card_list_read_search(app, cards->filter, &query, NULL);
	apply_filter(cards, &query);
	cards->selection_lost =
		selection_stays_behind(cards) || !card_list_select(app, cards->selected);
	if (!cards->shown->len) {
		g_clear_pointer(&cards->selected, g_free);
	} else if (cards->selection_lost) {
		const int last = MAX(card_list_count(cards, cards->column) - 1, 0);
		card_list_select_at(app,
				    MIN(cards->starts[cards->column] + (guint)CLAMP(row, 0, last),
					cards->shown->len - 1));
	}
	app_changed(app);
	cards->selection_lost = false;
}

static gboolean is_gone(void *id, void *value, void *board)
{
	(void)value;
	return !board_find(board, id);
}

static void append_column(struct card_list *cards, const GArray *rows, struct column_order order)
{
	for (guint i = 0; i < rows->len; i++) {
		const guint row = card_list_row(rows, order.reversed ? rows->len - 1 - i : i);
		g_array_append_val(cards->sorted, row);
	}
}

static void sort_columns(struct card_list *cards)
{
	guint next = 0;

	g_array_set_size(cards->sorted, 0);
	for (enum status status = STATUS_TODO; status < STATUS_COUNT; status++) {
		g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(guint));
		for (; next < cards->all->len; next++) {
			const guint row = card_list_row(cards->all, next);
			if (board_row_summary(cards->board, row)->status != status)
				break;
			g_array_append_val(rows, row);
		}
		if (cards->orders[status].sort != SORT_BOARD)
			query_sort(cards->board, rows, cards->orders[status].sort);
		append_column(cards, rows, cards->orders[status]);
	}
}

void card_list_sort(struct app *app, enum status column, struct column_order order)
{
	app->cards->orders[column] = order;
	sort_columns(app->cards);
	update(app, 0);
}

void card_list_refresh(struct app *app)
{
	struct card_list *cards = app->cards;

	g_array_unref(cards->all);
	cards->board = app->board;
	cards->all = query_rows(&(struct query){ 0 }, app->board);
	cards->in_conflict = app->overview->problem && store_is_in_conflict(app->workspace->store);
	g_clear_pointer(&cards->progress, g_hash_table_unref);
	cards->progress = subtasks_all_progress(app->board);
	sort_columns(cards);
	g_hash_table_foreach_remove(cards->marks, is_gone, (void *)app->board);
	update(app, (int)(cards->cursor - cards->starts[cards->column]));
}

void card_list_filter(struct app *app, const char *text)
{
	g_auto(Query) query = { 0 };

	text_take(&app->cards->filter, g_strstrip(g_strdup(text)));
	update(app, 0);
	/* A task that is searched for by its id comes before those that only mention it. */
	card_list_read_search(app, text, &query, NULL);
	if (query_named_id(&query))
		card_list_select(app, query_named_id(&query));
}

void card_list_rename(struct app *app, GHashTable *renamed)
{
	struct card_list *cards = app->cards;
	const char *new_id = NULL;
	g_autoptr(GPtrArray) marked = g_ptr_array_new();
	GHashTableIter iter;

	if (cards->selected)
		new_id = g_hash_table_lookup(renamed, cards->selected);
	if (new_id)
		text_take(&cards->selected, g_strdup(new_id));
	g_hash_table_iter_init(&iter, renamed);
	for (void *old_id, *id; g_hash_table_iter_next(&iter, &old_id, &id);)
		if (g_hash_table_remove(cards->marks, old_id))
			g_ptr_array_add(marked, id);
	for (guint i = 0; i < marked->len; i++)
		g_hash_table_add(cards->marks, g_strdup(marked->pdata[i]));
}

cJSON *card_list_chosen(const struct app *app)
{
	const struct card_list *cards = app->cards;
	cJSON *ids = cJSON_CreateArray();

	for (guint i = 0; g_hash_table_size(cards->marks) && i < cards->all->len; i++) {
		const char *id = board_id_at(cards->board, card_list_row(cards->all, i));
		if (g_hash_table_contains(cards->marks, id))
			cJSON_AddItemToArray(ids, cJSON_CreateString(id));
	}
	if (!ids->child && cards->selected)
		cJSON_AddItemToArray(ids, cJSON_CreateString(cards->selected));
	return ids;
}

const char *card_list_after(const struct app *app, const struct task *task)
{
	const GArray *all = app->cards->all;
	guint index;

	if (!find_index(app->cards, all, task, &index) || index + 1 == all->len)
		return NULL;
	const struct row_summary *next =
		board_row_summary(app->cards->board, card_list_row(all, index + 1));
	if (next->status != task->status)
		return NULL;
	return next->id;
}

static void add_advice(struct richtext *doc, const struct app *app, const char *action,
		       const char *text)
{
	g_autofree char *key = keys_label(app, action);

	richtext_add(doc, ROLE_TEXT, " Press ");
	richtext_add(doc, ROLE_KEY, key);
	richtext_add(doc, ROLE_TEXT, text);
}

bool card_list_draw_empty(const struct app *app, struct rect rect)
{
	if (app->cards->shown->len)
		return false;

	g_autoptr(RichText) doc = richtext_new(rect.w - 2);
	if (app->cards->all->len) {
		richtext_format(doc, ROLE_STRONG, "No task matches '%s'.", app->cards->filter);
		add_advice(doc, app, "clear", " to show all.");
	} else if (app->overview->problem) {
		richtext_add(doc, ROLE_STRONG, "No tasks can be shown until that is mended.");
	} else {
		richtext_add(doc, ROLE_STRONG, "No tasks yet.");
		add_advice(doc, app, "new", " to add one.");
		richtext_gap(doc);
		richtext_add(doc, ROLE_FAINT, "To watch a plan run, with no model or key: ");
		richtext_add(doc, ROLE_CODE, "dshboard demo");
	}
	richtext_draw_centred(doc, rect);
	return true;
}

void card_list_press(struct app *app, const char *id)
{
	app->cards->reselected = text_is(app->cards->selected, id);
	card_list_select(app, id);
	text_take(&app->dragged, g_strdup(id));
}

void card_list_release(struct app *app, const char *id)
{
	if (app->cards->reselected && text_is(app->dragged, id) && !app->stack->len)
		action_run(app, action_find(app, "open"));
}
