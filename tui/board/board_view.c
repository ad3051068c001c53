/* The board view: cards in four columns. Only the cards on the screen are laid out. */
#include "tui/views.h"

#include "tui/board/card_list.h"
#include "tui/selection.h"

#define MIN_COLUMN 19 /* with the gap after it */
#define MIN_BOXED 12  /* in a column with fewer rows, each card is one line */

struct board_view {
	struct view view;
	int tops[STATUS_COUNT];	   /* the first card shown of each column */
	int visible[STATUS_COUNT]; /* how many cards of each column were drawn */
	int leftmost;
	struct rect pointer; /* where the mouse is during a drag */
};

struct board_column {
	struct app *app;
	struct board_view *board;
	enum status status;
	struct rect rect;
	bool boxed;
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
	const bool after =
		under && under->status == dragged->status && under->order > dragged->order;
	if (input->kind == INPUT_RELEASE && after)
		card_list_move(app, status, card_list_after(app, under));
	else if (input->kind == INPUT_RELEASE)
		card_list_move(app, status, target->id);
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

static struct richtext *richtext_at(const struct board_column *column, int row)
{
	return card_doc(column->app, card_list_at(column->app->cards, column->status, row),
			column->rect.w - 2 - 2 * padding(column));
}

static int height_at(const struct board_column *column, int row)
{
	if (!column->boxed)
		return 1;
	g_autoptr(RichText) doc = richtext_at(column, row);
	return richtext_height(doc) + 2;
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

static void draw_line(const struct board_column *column, const struct task *task, struct rect line)
{
	const struct card_list *cards = column->app->cards;
	const bool selected = text_is(task->id, cards->selected);
	enum role role = ROLE_TEXT;
	const char *mark = " ";

	if (selected)
		role = ROLE_SELECTED;
	else if (is_drop_target(column, line))
		role = ROLE_MARKED;
	if (g_hash_table_contains(cards->marks, task->id))
		mark = glyph(GLYPH_MARK);
	else if (selected)
		mark = glyph(GLYPH_POINTER);

	draw_fill(line, role, " ");
	draw_text(&line, role_in(role, ROLE_MARKED), mark);
	draw_format(&line, role_in(role, ROLE_ID), "%s ", task->id);
	if (task->priority != PRIORITY_P2)
		draw_format(&line, role_in(role, role_of_priority(task->priority)), "%s ",
			    priority_names[task->priority]);
	card_draw_title(column->app, task, line, role);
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
	const struct task *task = card_list_at(app->cards, column->status, row);
	g_autoptr(RichText) doc = NULL;
	int height = 1;

	if (column->boxed) {
		doc = richtext_at(column, row);
		height = richtext_height(doc) + 2;
	}

	if (space->h < MIN(height, 3))
		return false;
	const struct rect rect = rect_take_top(space, height);
	if (doc) {
		const bool selected = text_is(task->id, app->cards->selected);
		const struct rect inside = draw_box(rect, selected ? BOX_HEAVY : BOX_LIGHT,
						    border_role(column, task, rect), NULL);
		richtext_limit(doc, inside.h);
		richtext_draw(doc, rect_inset(inside, padding(column), 0), 0);
	} else {
		draw_line(column, task, rect);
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

static void draw_overflow(const struct board_column *column, struct rect line)
{
	const int above = column->board->tops[column->status];
	const int below = card_list_count(column->app->cards, column->status) - above -
			  column->board->visible[column->status];

	draw_format(&line, ROLE_FAINT, " %s%s", glyph(above ? GLYPH_UP : GLYPH_NONE),
		    glyph(below ? GLYPH_DOWN : GLYPH_NONE));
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

static int columns_that_fit(int width)
{
	if (width > STATUS_COUNT * MIN_COLUMN)
		return STATUS_COUNT;
	return width >= 56 ? 2 : 1;
}

static void board_draw(struct app *app, struct view *view, struct rect rect)
{
	struct board_view *board = (struct board_view *)view;
	const int shown = columns_that_fit(rect.w);
	const int title_height = shown > 1 ? 1 : 0;
	const int current = (int)app->cards->column;

	board->leftmost = CLAMP(board->leftmost, current - shown + 1, current);
	board->leftmost = CLAMP(board->leftmost, 0, STATUS_COUNT - shown);
	rect_take_left(&rect, 1);
	if (shown == 1)
		draw_all_titles(app, board, rect_take_top(&rect, 1));
	else if (shown < STATUS_COUNT)
		draw_hidden_titles(app, board, rect_take_top(&rect, 1), shown);

	struct rect rest = rect;
	for (int i = 0; i < shown; i++) {
		struct board_column column = { app, board, (enum status)(board->leftmost + i),
					       rect_take_left(&rest, rest.w / (shown - i)) };
		rect_take_right(&column.rect, 1);
		struct rect line = rect_take_top(&column.rect, title_height);
		column.boxed = column.rect.h >= MIN_BOXED;
		draw_cards(&column);
		if (line.h)
			draw_title(app, view, column.status, &line, role_of_status(column.status),
				   status_titles[column.status]);
		draw_overflow(&column, line);
	}
	rect_take_top(&rect, title_height);
	card_list_draw_empty(app, rect);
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
		{ "last", "End G", "Select its last card", .run_with = step_rows, G_MAXINT / 2 }),
};

const struct view_ops board_view = {
	.title = "Board",
	.size = sizeof(struct board_view),
	.keymaps = KEYMAPS(&board_keys, &card_keys, &job_keys, &sync_keys),
	.draw = board_draw,
};
