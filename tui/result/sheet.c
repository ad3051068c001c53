#include "tui/result/sheet.h"

#include "tui/keys.h"
#include "tui/views.h"
#include "tui/widgets/widgets.h"

#define SIDE_BY_SIDE 140
#define INDEX_SLICE 50000
#define MAX_SHOWN 65536 /* bytes of one line of the diff */
#define HEADING_ROWS 6	/* of a diff, at most, before its first change */
#define SHIFT_STEP 24

struct result_sheet *result_sheet_of(const struct app *app)
{
	return (struct result_sheet *)app_find(app, &result_sheet_view);
}

static int rows_of(const struct result_sheet *sheet)
{
	if (!sheet->patch)
		return 0;
	return (int)sheet->patch->rows->len;
}

bool result_sheet_in_file(const struct result_sheet *sheet)
{
	return sheet->in_diff && sheet->cursor < rows_of(sheet);
}

bool result_sheet_has_outside(const struct result_sheet *sheet)
{
	return sheet->evidence && *sheet->evidence->outside;
}

static void index_more(struct app *app, struct view *view)
{
	struct patch *patch = ((struct result_sheet *)view)->patch;

	if (patch && patch_read(patch, INDEX_SLICE))
		app_after(app, view, 0, index_more);
}

static void got_diff(struct app *app, const struct op_outcome *outcome)
{
	struct result_sheet *sheet = result_sheet_of(app);
	const char *path = json_string(outcome->reply->json, "path");
	g_autoptr(GError) error = NULL;

	if (!sheet || !text_is(outcome->context->valuestring, sheet->patch_key))
		return;
	if (outcome->error && sheet->last_round) {
		sheet->last_round = false;
		result_sheet_refresh(app, &sheet->view);
	}
	if (outcome->error || !path)
		return;
	patch_free(sheet->patch);
	sheet->patch = patch_open(path, &error);
	if (error)
		app_say(app, TONE_ERROR, "%s", error->message);
	index_more(app, &sheet->view);
}

static void ask_diff(struct app *app, struct result_sheet *sheet)
{
	g_autofree char *key = NULL;

	if (sheet->evidence && sheet->evidence->tree)
		key = g_strdup_printf("%s %s %d", sheet->id, sheet->evidence->tree,
				      sheet->last_round);
	if (text_is(key, sheet->patch_key))
		return;
	text_take(&sheet->patch_key, g_strdup(key));
	g_clear_pointer(&sheet->patch, patch_free);
	if (!key)
		return;
	cJSON *args = json_object("id", sheet->id, NULL);
	json_set_bool(args, "toFile", true);
	json_set_bool(args, "lastRound", sheet->last_round);
	op_queue_start(app, (struct op_request){ "diff", args, cJSON_CreateString(key), got_diff,
						 .quiet = true });
}

static void got_evidence(struct app *app, const struct op_outcome *outcome)
{
	struct result_sheet *sheet = result_sheet_of(app);
	const struct evidence *now = outcome->reply->evidence;

	if (!sheet || !text_is(sheet->id, json_string(outcome->args, "id")))
		return;
	sheet->asking = false;
	const bool has_changed = now && sheet->evidence && !text_is(now->rev, sheet->evidence->rev);
	if (has_changed && !sheet->amending)
		sheet->stale = true;
	/* The context says whether this was asked for after the person's own change had ended. */
	if (cJSON_IsTrue(outcome->context))
		sheet->amending = false;
	if (outcome->error)
		return;
	evidence_unref(sheet->evidence);
	sheet->evidence = evidence_ref(now);
	result_sheet_refresh(app, &sheet->view);
}

void result_sheet_refresh(struct app *app, struct view *view)
{
	struct result_sheet *sheet = (struct result_sheet *)view;
	const struct selection selection = selection_named(app, sheet->id);

	g_clear_pointer(&sheet->doc, richtext_free);
	ask_diff(app, sheet);
	if (sheet->asking || !selection.job || !selection.job->result)
		return;
	if (selection.plan->run->changes == sheet->changes && !sheet->amended)
		return;
	sheet->asking = true;
	sheet->changes = selection.plan->run->changes;
	/* A sheet that was left open follows its result whether or not anyone is looking. */
	cJSON *args = json_object("id", sheet->id, NULL);
	json_set_bool(args, "unseen", sheet->evidence != NULL);
	op_queue_start(app, (struct op_request){ "result", args, cJSON_CreateBool(sheet->amended),
						 got_evidence, .quiet = true });
	sheet->amended = false;
}

void result_sheet_open(struct app *app, const char *id)
{
	char *own = g_strdup(id);

	app_close(app, app_find(app, &result_sheet_view));
	struct result_sheet *sheet = (struct result_sheet *)app_push(app, &result_sheet_view);
	sheet->id = own;
	result_sheet_refresh(app, &sheet->view);
}

static void sheet_close(struct app *app, struct view *view)
{
	struct result_sheet *sheet = (struct result_sheet *)view;

	(void)app;
	evidence_unref(sheet->evidence);
	patch_free(sheet->patch);
	richtext_free(sheet->doc);
	g_free(sheet->patch_key);
	g_free(sheet->id);
}

static const char *sheet_subject(const struct view *view)
{
	return ((const struct result_sheet *)view)->id;
}

static int lines_of(const struct result_sheet *sheet)
{
	if (!sheet->doc)
		return 0;
	return richtext_height(sheet->doc);
}

/* Positions count the doc's lines and then the patch's rows. */
static int position_of(const struct result_sheet *sheet)
{
	if (sheet->in_diff)
		return lines_of(sheet) + sheet->cursor;
	return sheet->cursor;
}

static void go_to(struct result_sheet *sheet, int position)
{
	position = CLAMP(position, 0, MAX(lines_of(sheet) + rows_of(sheet) - 1, 0));
	sheet->in_diff = rows_of(sheet) && position >= lines_of(sheet);
	sheet->cursor = position;
	if (sheet->in_diff)
		sheet->cursor -= lines_of(sheet);
}

static void draw_code(const struct result_sheet *sheet, guint row, struct rect line, enum role role)
{
	g_autofree char *text = patch_text(sheet->patch, row, MAX_SHOWN);
	g_autoptr(GString) code = g_string_new(text + 1);

	g_string_replace(code, "\t", "    ", 0);
	draw_format(&line, ROLE_FAINT, "%4u ", (guint)patch_at(sheet->patch, row)->number);
	draw_format(&line, role, "%c%s", *text, code->str + text_fit(code->str, sheet->shift));
}

static void draw_row(const struct app *app, const struct result_sheet *sheet, guint row,
		     struct rect line)
{
	static const enum role roles[] = {
		[PATCH_FILE] = ROLE_HEADING, [PATCH_REMARK] = ROLE_WARNING,
		[PATCH_HUNK] = ROLE_FAINT,   [PATCH_CONTEXT] = ROLE_TEXT,
		[PATCH_ADDED] = ROLE_ADDED,  [PATCH_REMOVED] = ROLE_REMOVED,
	};
	const enum patch_kind kind = patch_at(sheet->patch, row)->kind;
	const cJSON *comment = result_comment(app, sheet, row);

	if (comment) {
		struct rect place = rect_take_right(
			&line, MIN(line.w / 2, draw_width(json_string(comment, "text")) + 3));
		draw_format(&place, ROLE_MARKED, " %s %s", glyph(GLYPH_MARK),
			    json_string(comment, "text"));
	}
	if (kind == PATCH_FILE) {
		g_autofree char *path = patch_path(sheet->patch, row);
		draw_format(&line, roles[kind], "%s ", path);
		draw_fill(line, ROLE_BORDER, glyph(GLYPH_RULE));
	} else if (kind == PATCH_REMARK || kind == PATCH_HUNK) {
		g_autofree char *text = patch_text(sheet->patch, row, MAX_SHOWN);
		draw_format(&line, roles[kind], "     %s ", text);
	} else {
		draw_code(sheet, row, line, roles[kind]);
	}
}

/* Returns where the scroll position of the left or the right box is kept. */
static int *first_of(struct result_sheet *sheet, bool right_box)
{
	return right_box ? &sheet->first_on_right : &sheet->first;
}

static bool row_mouse(struct app *app, const struct mouse_target *target, const struct input *input)
{
	struct result_sheet *sheet = (struct result_sheet *)target->view;
	const bool in_right_box = target->rect.x > sheet->view.rect.x + 2;

	(void)app;
	*first_of(sheet, in_right_box) += input->turn * WHEEL_LINES;
	if (input->kind == INPUT_PRESS || input->kind == INPUT_WHEEL)
		go_to(sheet, target->index + input->y - target->rect.y + input->turn * WHEEL_LINES);
	return true;
}

static bool box_has_cursor(const struct result_sheet *sheet, int from, int to)
{
	const int position = position_of(sheet);

	if (from > 0)
		return position >= from && position < to;
	return !sheet->in_diff || to > lines_of(sheet);
}

/* Draws the positions from `from` up to `to`, in a box that has the focus if the cursor is there.
 */
static void draw_positions(struct app *app, struct result_sheet *sheet, struct rect rect, int from,
			   int to, const char *title)
{
	const int cursor = position_of(sheet) - from;
	const bool here = box_has_cursor(sheet, from, to);
	struct rect space = draw_panel(rect, here ? app_box(app, &sheet->view) : BOX_LIGHT, title);
	int *first = first_of(sheet, from > 0);

	if (here)
		*first = CLAMP(*first, cursor - space.h + 1, cursor);
	*first = CLAMP(*first, 0, MAX(to - from - space.h, 0));
	sheet->page = space.h;
	frame_add_target(app, (struct mouse_target){ space, row_mouse, &sheet->view,
						     .index = from + *first });
	draw_scroll_bar((struct rect){ space.x + space.w - 1, space.y, 1, space.h }, *first,
			to - from);
	for (int at = from + *first; at < to && space.h; at++) {
		struct rect line = rect_take_top(&space, 1);
		if (at < lines_of(sheet))
			richtext_draw(sheet->doc, rect_inset(line, 1, 0), at);
		else
			draw_row(app, sheet, (guint)(at - lines_of(sheet)), rect_inset(line, 1, 0));
		if (at == position_of(sheet) && at)
			draw_text(&line, ROLE_FOCUS, glyph(GLYPH_GUTTER));
	}
}

static struct rect foot_of(struct rect box)
{
	return rect_inset(rect_take_bottom(&box, 1), 1, 0);
}

/* `beside` is the foot of the diff's own box, and has no width if there is none. */
static void draw_footers(const struct app *app, const struct result_sheet *sheet, struct rect line,
			 struct rect beside)
{
	g_autofree char *key = keys_label(app, "look-again");
	g_autofree char *path = NULL;
	g_autofree char *next = keys_label(app, "next-file");
	g_autofree char *more = g_strdup_printf(" %s to the diff below ", next);

	if (result_sheet_in_file(sheet))
		path = patch_path(sheet->patch, (guint)sheet->cursor);
	if (rows_of(sheet) && !sheet->in_diff && !beside.w &&
	    sheet->first + sheet->page <= lines_of(sheet) + HEADING_ROWS)
		draw_right(&line, ROLE_WARNING, more);
	if (path)
		draw_format(&(struct rect){ beside.x, beside.y, beside.w, 1 }, ROLE_TEXT, " %s ",
			    path);
	if (sheet->stale)
		draw_format(&line, ROLE_ERROR, " It changed while shown: %s to look at it afresh ",
			    key);
	else if (sheet->last_round)
		draw_text(&line, ROLE_ATTENTION, " Only what changed since the last round ");
	else if (path && !beside.w)
		draw_format(&line, ROLE_TEXT, " %s ", path);
	else if (app_focus(app) == &sheet->view)
		result_draw_hint(app, line);
}

static void sheet_draw(struct app *app, struct view *view, struct rect rect)
{
	struct result_sheet *sheet = (struct result_sheet *)view;
	const struct job *job = selection_named(app, sheet->id).job;
	const bool beside = rect.w >= SIDE_BY_SIDE && sheet->patch_key;
	const struct rect left = rect_take_left(&rect, beside ? rect.w * 3 / 7 : rect.w);
	g_autofree char *title = g_strconcat(sheet->id, " ", job ? job->spec->title : "", NULL);

	if (!sheet->doc || sheet->doc->width != scroller_width(left)) {
		richtext_free(sheet->doc);
		sheet->doc = richtext_new(scroller_width(left));
		result_sheet_render(sheet->doc, app, sheet);
	}
	if (!sheet->in_diff)
		sheet->cursor = MIN(sheet->cursor, MAX(lines_of(sheet) - 1, 0));
	else if (sheet->patch || !sheet->patch_key) /* else it keeps its row for the new diff */
		go_to(sheet, position_of(sheet));
	const int all = lines_of(sheet) + rows_of(sheet);
	if (beside) {
		draw_positions(app, sheet, left, 0, lines_of(sheet), title);
		draw_positions(app, sheet, rect, lines_of(sheet), all,
			       sheet->patch ? "Diff" : "Making the diff");
	} else {
		draw_positions(app, sheet, left, 0, all, title);
	}
	draw_footers(app, sheet, foot_of(left), foot_of(rect));
}

static void step_rows(struct app *app, int rows)
{
	struct result_sheet *sheet = result_sheet_of(app);

	go_to(sheet, position_of(sheet) + rows);
}

static void step_pages(struct app *app, int pages)
{
	struct result_sheet *sheet = result_sheet_of(app);
	const int rows = pages * MAX(sheet->page - 1, 1);

	*first_of(sheet, sheet->in_diff && sheet->view.rect.w >= SIDE_BY_SIDE) += rows;
	step_rows(app, rows);
}

static const char *why_not_diff(const struct app *app)
{
	const struct result_sheet *sheet = result_sheet_of(app);

	if (rows_of(sheet))
		return NULL;
	if (sheet->asking || (sheet->patch_key && !sheet->patch))
		return "the diff is still being made";
	return "there is no diff";
}

static void seek(struct app *app, enum patch_kind kind, int step)
{
	struct result_sheet *sheet = result_sheet_of(app);
	/* Above the diff, the search starts just before its first row. */
	int row = step - 1;

	if (sheet->in_diff)
		row = sheet->cursor + step;
	while (row >= 0 && row < rows_of(sheet) && patch_at(sheet->patch, (guint)row)->kind != kind)
		row += step;
	if (row == rows_of(sheet)) {
		app_say(app, TONE_INFO, "this is the last");
		return;
	}
	if (row < 0)
		go_to(sheet, 0);
	else
		go_to(sheet, lines_of(sheet) + row);
	if (sheet->view.rect.w >= SIDE_BY_SIDE)
		sheet->first_on_right = row;
	else
		sheet->first = position_of(sheet);
}

static void step_file(struct app *app, int step)
{
	seek(app, PATCH_FILE, step);
}

static void step_hunk(struct app *app, int step)
{
	seek(app, PATCH_HUNK, step);
}

static const char *why_not_diff_in_sight(const struct app *app)
{
	const struct result_sheet *sheet = result_sheet_of(app);

	if (!sheet->in_diff && sheet->view.rect.w < SIDE_BY_SIDE)
		return "";
	return why_not_diff(app);
}

static void shift(struct app *app, int step)
{
	result_sheet_of(app)->shift = CLAMP(result_sheet_of(app)->shift + step, 0, MAX_SHOWN);
}

static const char *why_not_tree(const struct app *app)
{
	if (!result_sheet_of(app)->patch_key)
		return "there is no diff";
	return NULL;
}

static void toggle_last_round(struct app *app)
{
	struct result_sheet *sheet = result_sheet_of(app);

	sheet->last_round = !sheet->last_round;
	result_sheet_refresh(app, &sheet->view);
}

static const struct keymap sheet_keys = {
	"Reading a result",
	ACTIONS({ "back", "Esc q", "Close", app_back, "close" },
		{ "previous-file", "[", "Go to the file before", .hint = "file", why_not_diff,
		  step_file, -1 },
		{ "next-file", "]", "Go to the next file", .hint = "file", why_not_diff, step_file,
		  1 },
		{ "previous-hunk", "{", "Go to the hunk before", .why_not = why_not_diff, step_hunk,
		  -1 },
		{ "next-hunk", "}", "Go to the next hunk", .why_not = why_not_diff, step_hunk, 1 },
		{ "up", "Up k", "Go up a line", .run_with = step_rows, -1 },
		{ "down", "Down j", "Go down a line", .run_with = step_rows, 1 },
		{ "left", "Left h", "Scroll the diff left", .hint = "sideways",
		  why_not_diff_in_sight, shift, -SHIFT_STEP },
		{ "right", "Right l", "Scroll the diff right", .hint = "sideways",
		  why_not_diff_in_sight, shift, SHIFT_STEP },
		{ "page-up", "PgUp C-b", "Go up a page", .run_with = step_pages, -1 },
		{ "page-down", "PgDn C-f Space", "Go down a page", .run_with = step_pages, 1 },
		{ "first", "Home g", "Go to the start", .run_with = step_rows, -G_MAXINT / 2 },
		{ "last", "End G", "Go to the end", .run_with = step_rows, G_MAXINT / 2 },
		{ "last-round", "L", "Show only what changed since the last round, or all",
		  toggle_last_round, .why_not = why_not_tree }),
};

const struct view_ops result_sheet_view = {
	.title = "Result",
	.size = sizeof(struct result_sheet),
	.keymaps = KEYMAPS(&result_keys, &result_edit_keys, &sheet_keys, &job_keys),
	.draw = sheet_draw,
	.changed = result_sheet_refresh,
	.close = sheet_close,
	.selection = sheet_subject,
};
