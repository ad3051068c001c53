/* The list view: one line for each task, in an order that the person chooses. */
#include "tui/views.h"

#include "board/query.h"
#include "tui/board/card_draw.h"
#include "tui/board/card_list.h"
#include "tui/board/preview.h"
#include "tui/selection.h"
#include "tui/widgets/widgets.h"

struct list_view {
	struct view view;
	enum sort sort;
	bool reversed;
	GArray *rows; /* the board's rows, sorted; NULL until they are needed again */
	int cursor, top;
	int width, id_width;
};

enum list_cell {
	CELL_ID,
	CELL_STATUS,
	CELL_PRIORITY,
	CELL_TITLE,
	CELL_ASSIGNEE,
	CELL_UPDATED,
	CELL_COUNT,
};

static const struct list_heading {
	const char *title;
	enum sort sort;
	int width;
	int min_list_width; /* in a narrower list the cell is left out */
} headings[CELL_COUNT] = {
	[CELL_ID] = { "ID", SORT_ID },
	[CELL_STATUS] = { "Status", SORT_BOARD, 12, 50 },
	[CELL_PRIORITY] = { "P", SORT_PRIORITY, 3 },
	[CELL_TITLE] = { "Title", SORT_TITLE },
	[CELL_ASSIGNEE] = { "Assignee", SORT_ASSIGNEE, 11, 70 },
	[CELL_UPDATED] = { "Updated", SORT_UPDATED, 11, 100 },
};

static struct list_view *list_of(const struct app *app)
{
	return (struct list_view *)app_find(app, &list_view);
}

static guint row_at(const struct list_view *list, int row)
{
	if (list->reversed)
		return card_list_row(list->rows, list->rows->len - 1 - (guint)row);
	return card_list_row(list->rows, (guint)row);
}

/* Brings the rows and the cursor up to date, and returns how many there are. */
static int update_rows(const struct app *app, struct list_view *list)
{
	const struct card_list *cards = app->cards;

	if (!list->rows) {
		list->rows = g_array_copy(cards->shown);
		if (list->sort != SORT_BOARD)
			query_sort(cards->board, list->rows, list->sort);
		list->id_width = 4;
		for (guint i = 0; i < list->rows->len; i++)
			list->id_width = MAX(
				list->id_width,
				(int)strnlen(board_id_at(cards->board, row_at(list, (int)i)), 12));
	}
	const int count = (int)list->rows->len;
	if (!cards->selected)
		return count;
	const guint selected = card_list_row(cards->shown, cards->cursor);
	if (list->cursor >= count || row_at(list, list->cursor) != selected)
		for (list->cursor = 0; row_at(list, list->cursor) != selected;)
			list->cursor++;
	return count;
}

static void select_row(struct app *app, struct list_view *list, int row)
{
	const int count = update_rows(app, list);

	if (!count)
		return;
	list->cursor = CLAMP(row, 0, count - 1);
	card_list_select(app, board_id_at(app->board, row_at(list, list->cursor)));
}

static void list_close(struct app *app, struct view *view)
{
	(void)app;
	g_clear_pointer(&((struct list_view *)view)->rows, g_array_unref);
}

static void list_changed(struct app *app, struct view *view)
{
	struct list_view *list = (struct list_view *)view;

	list_close(app, view);
	if (app->cards->selection_lost && app->tabs->pdata[app->tab] == view)
		select_row(app, list, list->cursor);
}

static void step_rows(struct app *app, int rows)
{
	struct list_view *list = list_of(app);

	update_rows(app, list);
	select_row(app, list, list->cursor + rows);
}

static void step_pages(struct app *app, int pages)
{
	step_rows(app, pages * MAX(list_of(app)->view.rect.h - 1, 1));
}

static void sort_by(struct app *app, enum sort sort)
{
	struct list_view *list = list_of(app);

	list->reversed = list->sort == sort && !list->reversed;
	list->sort = sort;
	list_close(app, &list->view);
	app_say(app, TONE_INFO, "sorted by %s%s", sort_names[sort],
		list->reversed ? ", reversed" : "");
}

static void next_sort(struct app *app)
{
	const enum sort sort = list_of(app)->sort;

	if (sort_names[sort + 1])
		sort_by(app, sort + 1);
	else
		sort_by(app, SORT_BOARD);
}

static void reverse(struct app *app)
{
	sort_by(app, list_of(app)->sort);
}

static bool heading_mouse(struct app *app, const struct mouse_target *target,
			  const struct input *input)
{
	if (input->kind == INPUT_PRESS)
		sort_by(app, (enum sort)target->index);
	return true;
}

static bool row_mouse(struct app *app, const struct mouse_target *target, const struct input *input)
{
	if (input->kind == INPUT_WHEEL)
		((struct list_view *)target->view)->top += input->turn * WHEEL_LINES;
	else if (input->kind == INPUT_PRESS)
		card_list_press(app, target->id);
	else if (input->kind == INPUT_RELEASE)
		card_list_release(app, target->id);
	return true;
}

/* Each cell leaves a space after it; those that have no room are empty. */
static void split_line(const struct list_view *list, struct rect line, struct rect *cells)
{
	int widths[CELL_COUNT] = { 0 };

	for (size_t i = 0; i < CELL_COUNT; i++)
		if (list->width >= headings[i].min_list_width)
			widths[i] = headings[i].width;
	widths[CELL_ID] = list->id_width + 1;
	widths[CELL_STATUS] = MAX(widths[CELL_STATUS], 2);
	widths[CELL_TITLE] = line.w;
	for (size_t i = 0; i < CELL_COUNT; i++)
		if (i != CELL_TITLE)
			widths[CELL_TITLE] -= widths[i];
	for (size_t i = 0; i < CELL_COUNT; i++) {
		cells[i] = rect_take_left(&line, widths[i]);
		rect_take_right(&cells[i], 1);
	}
}

static void draw_headings(struct app *app, const struct list_view *list, struct rect line)
{
	struct rect cells[CELL_COUNT];

	rect_take_left(&line, 2);
	split_line(list, line, cells);
	for (size_t i = 0; i < CELL_COUNT; i++) {
		const bool sorted = headings[i].sort == list->sort;
		frame_add_target(app, (struct mouse_target){ cells[i], heading_mouse,
							     .index = (int)headings[i].sort });
		if (cells[i].w > 1)
			draw_text(&cells[i], sorted ? ROLE_STRONG : ROLE_FAINT, headings[i].title);
		if (sorted)
			draw_text(&cells[i], ROLE_STRONG,
				  glyph(list->reversed ? GLYPH_UP : GLYPH_DOWN));
	}
}

static void draw_row(struct app *app, struct list_view *list, int row, struct rect line)
{
	static const char *const initials[] = { "T", "I", "B", "D" };
	const struct task *task = board_at(app->board, row_at(list, row));
	const bool selected = row == list->cursor;
	const bool marked = g_hash_table_contains(app->cards->marks, task->id);
	enum role role = ROLE_TEXT;
	struct rect cells[CELL_COUNT];

	if (selected && app->stack->len)
		role = ROLE_STRONG;
	else if (selected)
		role = ROLE_SELECTED;

	frame_add_target(app, (struct mouse_target){ line, row_mouse, &list->view, task->id });
	draw_fill(line, role, " ");
	draw_text(&line, role, selected ? glyph(GLYPH_POINTER) : " ");
	draw_text(&line, role_in(role, ROLE_MARKED), marked ? glyph(GLYPH_MARK) : " ");
	split_line(list, line, cells);
	draw_text(&cells[CELL_ID], role_in(role, ROLE_ID), task->id);
	const char *const *statuses = cells[CELL_STATUS].w > 1 ? status_titles : initials;
	draw_text(&cells[CELL_STATUS], role_in(role, role_of_status(task->status)),
		  statuses[task->status]);
	draw_text(&cells[CELL_PRIORITY], role_in(role, role_of_priority(task->priority)),
		  priority_names[task->priority]);
	card_draw_title(app, task, cells[CELL_TITLE], role);
	draw_text(&cells[CELL_ASSIGNEE], role_in(role, ROLE_ASSIGNEE), text_or(task->assignee, ""));
	draw_format(&cells[CELL_UPDATED], role_in(role, ROLE_FAINT), "%.10s",
		    text_or(task->updated_at, ""));
}

static void list_draw(struct app *app, struct view *view, struct rect rect)
{
	struct list_view *list = (struct list_view *)view;
	const int count = update_rows(app, list);

	preview_draw(app, view, &rect);
	list->width = rect.w;
	draw_headings(app, list, rect_take_top(&rect, 1));
	if (card_list_draw_empty(app, rect))
		return;
	if (!app->wheeled)
		list->top = CLAMP(list->top, list->cursor - rect.h + 1, list->cursor);
	list->top = CLAMP(list->top, 0, MAX(count - rect.h, 0));
	for (int row = list->top; row < count && rect.h; row++)
		draw_row(app, list, row, rect_take_top(&rect, 1));
}

static const struct keymap list_keys = {
	"List",
	ACTIONS({ "up", "Up k", "Select the task above", .run_with = step_rows, -1 },
		{ "down", "Down j", "Select the task below", .run_with = step_rows, 1 },
		{ "page-up", "PgUp C-b", "Go up a page", .run_with = step_pages, -1 },
		{ "page-down", "PgDn C-f", "Go down a page", .run_with = step_pages, 1 },
		{ "first", "Home g", "Select the first task", .run_with = step_rows,
		  -G_MAXINT / 2 },
		{ "last", "End G", "Select the last task", .run_with = step_rows, G_MAXINT / 2 },
		{ "sort", "o",
		  "Sort by the next of board order, id, priority, title, assignee, update",
		  next_sort, "sort" },
		{ "reverse", "O", "Reverse the order", reverse }),
};

const struct view_ops list_view = {
	.title = "List",
	.size = sizeof(struct list_view),
	.keymaps = KEYMAPS(&list_keys, &card_keys, &preview_keys, &job_keys, &sync_keys),
	.draw = list_draw,
	.changed = list_changed,
	.close = list_close,
};
