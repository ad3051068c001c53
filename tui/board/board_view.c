/* The board view: cards in four columns. Only the cards on the screen are laid out. */
#include "tui/views.h"

#include "tui/board/card_draw.h"
#include "tui/board/card_list.h"
#include "tui/board/columns.h"
#include "tui/board/preview.h"
#include "tui/selection.h"

#define MIN_HEIGHT 12  /* in a column with fewer rows, each card is one line */
#define TALL_HEIGHT 36 /* from this many rows on, a compact card may have a third line */

enum density {
	DENSITY_COMPACT,
	DENSITY_ROOMY,
	DENSITY_LINES,
	DENSITY_COUNT,
};

struct board_view {
	struct view view;
	int tops[STATUS_COUNT];	   /* the first card shown of each column */
	int visible[STATUS_COUNT]; /* how many cards of each column were drawn */
	int leftmost;
	enum density density;
	struct rect pointer; /* where the mouse is during a drag */
};

struct board_column {
	struct app *app;
	struct board_view *board;
	enum status status;
	struct rect rect;
	enum density density;
};

static struct board_view *board_of(const struct app *app)
{
	return (struct board_view *)app_find(app, &board_view);
}

static int selected_row(const struct card_list *cards)
{
	return (int)(cards->cursor - cards->starts[cards->column]);
}

static void select_row(struct app *app, enum status status, int row)
{
	const struct card_list *cards = app->cards;

	card_list_select_at(app, cards->starts[status] +
					 (guint)CLAMP(row, 0, card_list_count(cards, status) - 1));
}

static void step_rows(struct app *app, int rows)
{
	if (app->cards->selected)
		select_row(app, app->cards->column, selected_row(app->cards) + rows);
}

static void step_pages(struct app *app, int pages)
{
	step_rows(app, pages * MAX(board_of(app)->visible[app->cards->column], 1));
}

static void step_columns(struct app *app, int step)
{
	const struct card_list *cards = app->cards;
	const int *tops = board_of(app)->tops;
	const int on_screen = MAX(selected_row(cards) - tops[cards->column], 0);

	for (int status = (int)cards->column + step; status >= 0 && status < STATUS_COUNT;
	     status += step) {
		if (card_list_count(cards, (enum status)status)) {
			select_row(app, (enum status)status, tops[status] + on_screen);
			return;
		}
	}
}

/*
 * A card that is dragged down its own column goes after the card under the mouse. Any other goes
 * before it.
 */
static void drop(struct app *app, const struct mouse_target *target, const struct input *input)
{
	const enum status status = (enum status)target->index;
	const struct task *dragged = card_list_selected(app),
			  *under = board_find(app->board, target->id);

	if (!dragged || !text_is(dragged->id, app->dragged) || under == dragged)
		return;
	if (why_not_reorderable(app, status))
		under = NULL;
	if (why_not_reorderable(app, status) && dragged->status == status) {
		app_say(app, TONE_WARNING, "%s", why_not_reorderable(app, status));
		return;
	}
	const bool after =
		under && under->status == dragged->status && under->order > dragged->order;
	if (input->kind == INPUT_RELEASE && after)
		card_list_move(app, status, card_list_after(app, under));
	else if (input->kind == INPUT_RELEASE)
		card_list_move(app, status, under ? under->id : NULL);
	else if (under)
		app->drop_label = g_strdup_printf("drop %s %s %s", dragged->id,
						  after ? "after" : "before", under->id);
	else
		app->drop_label =
			g_strdup_printf("drop %s in %s", dragged->id, status_titles[status]);
	((struct board_view *)target->view)->pointer = (struct rect){ input->x, input->y, 1, 1 };
}

static bool column_mouse(struct app *app, const struct mouse_target *target,
			 const struct input *input)
{
	struct board_view *board = (struct board_view *)target->view;

	if (input->kind == INPUT_WHEEL)
		board->tops[target->index] += input->turn;
	else if (input->kind == INPUT_PRESS && target->id)
		card_list_press(app, target->id);
	else if (input->kind == INPUT_RELEASE && app->dragged && text_is(target->id, app->dragged))
		card_list_release(app, target->id);
	else if (input->kind != INPUT_PRESS)
		drop(app, target, input);
	return true;
}

static bool title_mouse(struct app *app, const struct mouse_target *target,
			const struct input *input)
{
	const enum status status = (enum status)target->index;

	if (input->kind == INPUT_PRESS && card_list_count(app->cards, status))
		select_row(app, status, ((struct board_view *)target->view)->tops[status]);
	return column_mouse(app, target, input);
}

static bool is_drop_target(const struct board_column *column, struct rect rect)
{
	return column->app->drop_label &&
	       rect_contains(rect, column->board->pointer.x, column->board->pointer.y);
}

/* Cards in a wide column get one cell of padding on each side. */
static int padding(const struct board_column *column)
{
	return column->rect.w >= 26 ? 1 : 0;
}

/* Returns NULL where a card is drawn as one line. */
static struct richtext *richtext_at(const struct board_column *column, int row)
{
	const struct task *task = card_list_at(column->app->cards, column->status, row);

	if (column->density == DENSITY_LINES)
		return NULL;
	if (column->density == DENSITY_ROOMY)
		return card_roomy(column->app, task, column->rect.w - 2 - 2 * padding(column));

	const bool has_room = column->rect.h >= TALL_HEIGHT && column->status != STATUS_DONE;
	return card_compact(column->app, task, column->rect.w - 1, has_room ? 3 : 2);
}

static int height_of(const struct board_column *column, const struct richtext *doc)
{
	if (!doc)
		return 1;
	if (column->density == DENSITY_ROOMY)
		return richtext_height(doc) + 2;
	return richtext_height(doc);
}

static int height_at(const struct board_column *column, int row)
{
	g_autoptr(RichText) doc = richtext_at(column, row);

	return height_of(column, doc);
}

/* The smallest top from which the card at `row` is still whole on the screen. */
static int least_top(const struct board_column *column, int row, int top)
{
	int room = column->rect.h - height_at(column, row);

	for (; row > top; row--) {
		room -= height_at(column, row - 1);
		if (room < 0)
			break;
	}
	return row;
}

static int choose_top(const struct board_column *column)
{
	const struct card_list *cards = column->app->cards;
	const int count = card_list_count(cards, column->status);

	if (!count)
		return 0;
	int top = CLAMP(column->board->tops[column->status], 0, count - 1);

	if (top && count - top <= column->rect.h)
		top = MIN(top, least_top(column, count - 1, 0));
	if (cards->column == column->status && !column->app->wheeled)
		top = least_top(column, selected_row(cards), top);
	return top;
}

/* Draws a card that has no box, from `doc` or, if that is NULL, as one line. */
static void draw_unboxed(const struct board_column *column, const struct task *task,
			 const struct richtext *doc, struct rect rect)
{
	const struct app *app = column->app;
	const bool selected = text_is(task->id, app->cards->selected);
	enum role role = ROLE_TEXT;
	const char *mark = " ";

	if (selected && app_box(app, &column->board->view) == BOX_HEAVY)
		role = ROLE_SELECTED;
	else if (selected)
		role = ROLE_FOCUS;
	else if (is_drop_target(column, rect))
		role = ROLE_MARKED;
	if (g_hash_table_contains(app->cards->marks, task->id))
		mark = glyph(GLYPH_MARK);
	else if (selected)
		mark = glyph(GLYPH_POINTER);

	draw_fill(rect, role, " ");
	draw_text(&rect, role_in(role, ROLE_MARKED), mark);
	if (doc) {
		richtext_draw_in(doc, rect, role);
		return;
	}
	draw_format(&rect, role_in(role, ROLE_ID), "%s ", task->id);
	if (task->priority != PRIORITY_P2)
		draw_format(&rect, role_in(role, role_of_priority(task->priority)), "%s ",
			    priority_names[task->priority]);
	card_draw_title(app, task, rect, role);
}

static enum role border_role(const struct board_column *column, const struct task *task,
			     struct rect rect)
{
	const struct app *app = column->app;
	const bool selected = text_is(task->id, app->cards->selected);

	if (selected && !app->stack->len)
		return ROLE_FOCUS;
	if (g_hash_table_contains(app->cards->marks, task->id) || is_drop_target(column, rect))
		return ROLE_MARKED;
	return selected ? ROLE_TEXT : ROLE_BORDER;
}

/* Takes the card's rows from `space`, unless it does not fit. */
static bool draw_card(const struct board_column *column, int row, struct rect *space)
{
	struct app *app = column->app;
	const bool boxed = column->density == DENSITY_ROOMY;

	if (space->h < (boxed ? 3 : 1))
		return false;

	const struct task *task = card_list_at(app->cards, column->status, row);
	g_autoptr(RichText) doc = richtext_at(column, row);
	const struct rect rect = rect_take_top(space, height_of(column, doc));
	if (boxed) {
		const bool selected = text_is(task->id, app->cards->selected);
		const struct rect inside = draw_box(rect, selected ? BOX_HEAVY : BOX_LIGHT,
						    border_role(column, task, rect), NULL);
		richtext_limit(doc, inside.h);
		richtext_draw(doc, rect_inset(inside, padding(column), 0), 0);
	} else {
		draw_unboxed(column, task, doc, rect);
	}
	frame_add_target(app, (struct mouse_target){ rect, column_mouse, &column->board->view,
						     task->id, (int)column->status });
	return true;
}

static void draw_cards(const struct board_column *column)
{
	struct board_view *board = column->board;
	const int count = card_list_count(column->app->cards, column->status);
	const int top = choose_top(column);
	struct rect space = column->rect;
	int row = top;

	frame_add_target(column->app, (struct mouse_target){ space, column_mouse, &board->view,
							     .index = (int)column->status });
	while (row < count && draw_card(column, row, &space))
		row++;
	board->tops[column->status] = top;
	board->visible[column->status] = row - top;
	if (is_drop_target(column, space))
		draw_fill(rect_take_top(&space, 1), ROLE_MARKED, glyph(GLYPH_RULE));
}

static void draw_title(struct app *app, struct view *view, enum status status, struct rect *line,
		       enum role role, const char *name)
{
	const struct rect start = *line;

	draw_text(line, role, name);
	draw_format(line, ROLE_FAINT, " %d", card_list_count(app->cards, status));
	frame_add_target(app, (struct mouse_target){ { start.x, start.y, line->x - start.x, 1 },
						     title_mouse,
						     view,
						     .index = (int)status });
}

static void draw_overflow_and_sort(const struct board_column *column, struct rect line)
{
	const enum sort sort = column->app->cards->orders[column->status].sort;
	const int above = column->board->tops[column->status];
	const int below = card_list_count(column->app->cards, column->status) - above -
			  column->board->visible[column->status];

	draw_format(&line, ROLE_FAINT, " %s%s", glyph(above ? GLYPH_UP : GLYPH_NONE),
		    glyph(below ? GLYPH_DOWN : GLYPH_NONE));
	if (sort != SORT_BOARD)
		draw_format(&line, ROLE_FAINT, " %s", sort_names[sort]);
}

/* Where two columns fit, a line above them names the columns that are out of sight. */
static void draw_hidden_titles(struct app *app, struct board_view *board, struct rect line,
			       int shown)
{
	for (int status = 0; status < board->leftmost; status++) {
		draw_format(&line, ROLE_FAINT, "%s ", glyph(GLYPH_LEFT));
		draw_title(app, &board->view, (enum status)status, &line, ROLE_FAINT,
			   status_titles[status]);
		rect_take_left(&line, 2);
	}
	for (int status = STATUS_COUNT - 1; status >= board->leftmost + shown; status--) {
		g_autofree char *text = g_strdup_printf(
			"%s %d %s ", status_titles[status],
			card_list_count(app->cards, (enum status)status), glyph(GLYPH_RIGHT));
		struct rect place = rect_take_right(&line, draw_width(text));
		draw_title(app, &board->view, (enum status)status, &place, ROLE_FAINT,
			   status_titles[status]);
		draw_format(&place, ROLE_FAINT, " %s", glyph(GLYPH_RIGHT));
		rect_take_right(&line, 1);
	}
}

/* Where only one column fits, all four are named above it. */
static void draw_all_titles(struct app *app, struct board_view *board, struct rect line)
{
	static const char *const brief[] = { "Todo", "Doing", "Blocked", "Done" };
	const char *const *names = status_titles;
	int gap = 2;

	if (line.w < 48) {
		names = brief;
		gap = 1;
	}
	for (enum status status = STATUS_TODO; status < STATUS_COUNT; status++) {
		enum role role = ROLE_FAINT;
		if ((int)status == board->leftmost) {
			role = role_of_status(status);
			draw_text(&line, role, glyph(GLYPH_POINTER));
		}
		draw_title(app, &board->view, status, &line, role, names[status]);
		rect_take_left(&line, gap);
	}
}

static void draw_column(struct board_column *column, bool titled, bool last)
{
	struct rect gap = rect_take_right(&column->rect, last ? 0 : 1);
	struct rect line = rect_take_top(&column->rect, titled ? 1 : 0);

	if (column->rect.h < MIN_HEIGHT)
		column->density = DENSITY_LINES;
	if (column->density != DENSITY_ROOMY && column->app->cards->shown->len)
		draw_fill(gap, ROLE_BORDER, glyph(GLYPH_BAR));
	draw_cards(column);
	rect_take_left(&line, 1);
	if (titled)
		draw_title(column->app, &column->board->view, column->status, &line,
			   role_of_status(column->status), status_titles[column->status]);
	draw_overflow_and_sort(column, line);
}

static void board_draw(struct app *app, struct view *view, struct rect rect)
{
	struct board_view *board = (struct board_view *)view;

	preview_draw(app, view, &rect);

	const int shown = columns_that_fit(app->cards, rect.w);
	const int current = (int)app->cards->column;
	board->leftmost = CLAMP(board->leftmost, current - shown + 1, current);
	board->leftmost = CLAMP(board->leftmost, 0, STATUS_COUNT - shown);
	if (shown == 1)
		draw_all_titles(app, board, rect_take_top(&rect, 1));
	else if (shown < STATUS_COUNT)
		draw_hidden_titles(app, board, rect_inset(rect_take_top(&rect, 1), 1, 0), shown);

	const int end = board->leftmost + shown;
	struct rect rest = rect;
	int widths[STATUS_COUNT];
	columns_share_width(app->cards, board->leftmost, end, rest.w, widths);
	for (int status = board->leftmost; status < end; status++) {
		struct board_column column = { app, board, (enum status)status,
					       rect_take_left(&rest, widths[status]),
					       board->density };
		draw_column(&column, shown > 1, status == end - 1);
	}
	rect_take_top(&rect, shown > 1 ? 1 : 0);
	card_list_draw_empty(app, rect);
}

static void next_density(struct app *app)
{
	static const char *const names[] = { "compact", "roomy", "one line each" };
	struct board_view *board = board_of(app);

	board->density = (board->density + 1) % DENSITY_COUNT;
	app_say(app, TONE_INFO, "cards are %s", names[board->density]);
}

/* The cursor goes to the top, which is what a person sorts a column to see. */
static void sort_column(struct app *app, struct column_order order)
{
	const enum status column = app->cards->column;

	card_list_sort(app, column, order);
	select_row(app, column, 0);
	app_say(app, TONE_INFO, "%s is sorted by %s%s", status_titles[column],
		sort_names[order.sort], order.reversed ? ", reversed" : "");
}

static void next_sort(struct app *app)
{
	const enum sort sort = app->cards->orders[app->cards->column].sort;

	sort_column(app, (struct column_order){ sort_names[sort + 1] ? sort + 1 : SORT_BOARD });
}

static void reverse(struct app *app)
{
	struct column_order order = app->cards->orders[app->cards->column];

	order.reversed = !order.reversed;
	sort_column(app, order);
}

static const struct keymap board_keys = {
	"Board",
	ACTIONS({ "up", "Up k", "Select the card above", .run_with = step_rows, -1 },
		{ "down", "Down j", "Select the card below", .run_with = step_rows, 1 },
		{ "left", "Left h", "Select in the column on the left", .run_with = step_columns,
		  -1 },
		{ "right", "Right l", "Select in the column on the right", .run_with = step_columns,
		  1 },
		{ "page-up", "PgUp C-b", "Go up a page", .run_with = step_pages, -1 },
		{ "page-down", "PgDn C-f", "Go down a page", .run_with = step_pages, 1 },
		{ "first", "Home g", "Select the column's first card", .run_with = step_rows,
		  -G_MAXINT / 2 },
		{ "last", "End G", "Select its last card", .run_with = step_rows, G_MAXINT / 2 },
		{ "sort", "o", "Sort the column by the next key", next_sort,
		  .why_not = why_not_selected },
		{ "reverse", "O", "Reverse the column's order", reverse,
		  .why_not = why_not_selected },
		{ "density", "z", "Draw cards compact, roomy or as one line", next_density }),
};

const struct view_ops board_view = {
	.title = "Board",
	.size = sizeof(struct board_view),
	.keymaps = KEYMAPS(&board_keys, &card_keys, &preview_keys, &job_keys, &sync_keys),
	.draw = board_draw,
};
