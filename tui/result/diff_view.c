#include "tui/result/diff_view.h"

#include "base/text.h"
#include "run/diffs/kept.h"
#include "tui/op_queue.h"
#include "tui/result/diff_pager.h"
#include "tui/result/diff_rows.h"
#include "tui/selection.h"

#define SIDE_BY_SIDE 140
#define INDEX_SLICE 50000
#define SHIFT_STEP 24

static bool shows_diff(const struct view *view)
{
	for (const struct keymap *const *keymap = view->ops->keymaps; keymap && *keymap; keymap++)
		if (*keymap == &diff_keys)
			return true;
	return false;
}

/* The topmost open view that shows a diff, or NULL. */
static struct diff_view *diff_view_of(const struct app *app)
{
	for (guint i = app->stack->len; i > 0; i--)
		if (shows_diff(app->stack->pdata[i - 1]))
			return app->stack->pdata[i - 1];
	return NULL;
}

static void index_more(struct app *app, struct view *view)
{
	struct diff_view *diff = (struct diff_view *)view;

	if (!diff->patch)
		return;
	/* The lines that were changed together may go on in the next slice. */
	counterparts_forget(diff->counterparts);
	if (patch_read(diff->patch, INDEX_SLICE))
		app_after(app, view, 0, index_more);
	else
		diff_ticks_load(app, &diff->ticks, diff->patch);
}

static void open_patch(struct app *app, struct diff_view *diff, const char *path)
{
	g_autoptr(GError) error = NULL;

	patch_free(diff->patch);
	diff->patch = patch_open(path, &error);
	if (error)
		app_say(app, TONE_ERROR, "%s", error->message);
	index_more(app, &diff->view);
}

static void take_diff(struct app *app, struct diff_view *diff, const struct op_outcome *outcome)
{
	const char *path = json_string(outcome->reply->json, "path");

	if (outcome->error && diff->failed)
		diff->failed(app, &diff->view);
	if (!outcome->error && path)
		open_patch(app, diff, path);
}

/* The view that asked may have closed, or may want another diff by now. */
static void got_diff(struct app *app, const struct op_outcome *outcome)
{
	for (guint i = 0; i < app->stack->len; i++) {
		if (!shows_diff(app->stack->pdata[i]))
			continue;
		struct diff_view *diff = app->stack->pdata[i];
		if (text_is(diff->key, outcome->context->valuestring))
			take_diff(app, diff, outcome);
	}
}

static void forget_diff(struct diff_view *diff)
{
	g_clear_pointer(&diff->key, g_free);
	g_clear_pointer(&diff->patch, patch_free);
	g_clear_pointer(&diff->counterparts, counterparts_free);
	diff_ticks_clear(&diff->ticks);
	diff->shift = diff->widest = diff->measured = 0;
}

static char *find_kept(const struct app *app, const struct diff_source *source)
{
	const struct plan_summary *plan = selection_named(app, source->id).plan;

	if (!plan || !source->from || source->last_round)
		return NULL;
	return kept_diff_find(
		&(struct kept_diff){ app->workspace, plan->run->name, source->from, source->to });
}

void diff_view_show(struct app *app, struct diff_view *diff, const struct diff_source *source)
{
	g_autofree char *key = NULL;

	if (source->to)
		key = g_strdup_printf("%s %s %s %d", source->id, text_or(source->from, "-"),
				      source->to, source->last_round);
	if (text_is(key, diff->key))
		return;
	forget_diff(diff);
	if (!key)
		return;
	diff->key = g_strdup(key);
	diff->failed = source->failed;
	diff->counterparts = counterparts_new();
	diff_ticks_init(&diff->ticks, source->id);

	g_autofree char *kept = find_kept(app, source);
	if (kept) {
		open_patch(app, diff, kept);
		return;
	}

	cJSON *args = json_object("id", source->id, NULL);
	json_set_bool(args, "toFile", true);
	json_set_bool(args, "lastRound", source->last_round);
	if (source->from) {
		json_set_string(args, "from", source->from);
		json_set_string(args, "to", source->to);
	}
	op_queue_start(app, (struct op_request){ "diff", args, cJSON_CreateString(key), got_diff,
						 .quiet = true });
}

void diff_view_clear(struct diff_view *diff)
{
	forget_diff(diff);
	richtext_free(diff->doc);
}

bool diff_view_is_pending(const struct diff_view *diff)
{
	return diff->key && (!diff->patch || diff->is_held);
}

bool diff_view_is_split(const struct diff_view *diff, struct rect rect)
{
	return rect.w >= SIDE_BY_SIDE && diff->key;
}

int diff_view_rows(const struct diff_view *diff)
{
	if (!diff->patch || diff->is_held)
		return 0;
	return (int)diff->patch->rows->len;
}

bool diff_view_in_file(const struct diff_view *diff)
{
	return diff->in_diff && diff->cursor < diff_view_rows(diff);
}

int diff_view_lines(const struct diff_view *diff)
{
	if (!diff->doc)
		return 0;
	return richtext_height(diff->doc);
}

int diff_view_position(const struct diff_view *diff)
{
	if (diff->in_diff)
		return diff_view_lines(diff) + diff->cursor;
	return diff->cursor;
}

void diff_view_go_to(struct diff_view *diff, int position)
{
	position = CLAMP(position, 0, MAX(diff_view_lines(diff) + diff_view_rows(diff) - 1, 0));
	diff->in_diff = diff_view_rows(diff) && position >= diff_view_lines(diff);
	diff->cursor = position;
	if (diff->in_diff)
		diff->cursor -= diff_view_lines(diff);
}

void diff_view_show_row(struct diff_view *diff, int row)
{
	diff_view_go_to(diff, diff_view_lines(diff) + row);
	if (diff_view_is_split(diff, diff->view.rect))
		diff->first_on_right = row;
	else
		diff->first = diff_view_position(diff);
}

static void step_rows(struct app *app, int rows)
{
	struct diff_view *diff = diff_view_of(app);

	diff_view_go_to(diff, diff_view_position(diff) + rows);
}

static void step_pages(struct app *app, int pages)
{
	struct diff_view *diff = diff_view_of(app);
	const int rows = pages * MAX(diff->page - 1, 1);

	if (diff->in_diff && diff_view_is_split(diff, diff->view.rect))
		diff->first_on_right += rows;
	else
		diff->first += rows;
	step_rows(app, rows);
}

static const char *why_not_diff(const struct app *app)
{
	const struct diff_view *diff = diff_view_of(app);

	if (diff_view_rows(diff))
		return NULL;
	if (diff_view_is_pending(diff))
		return "the diff is still being made";
	return "there is no diff";
}

static void seek(struct app *app, enum patch_kind kind, int step)
{
	struct diff_view *diff = diff_view_of(app);
	/* Above the diff, the search starts just before its first row. */
	int row = step - 1;

	if (diff->in_diff)
		row = diff->cursor + step;
	while (row >= 0 && row < diff_view_rows(diff) &&
	       patch_at(diff->patch, (guint)row)->kind != kind)
		row += step;
	if (row == diff_view_rows(diff)) {
		app_say(app, TONE_INFO, "this is the last");
		return;
	}
	if (row < 0)
		diff_view_go_to(diff, 0);
	else
		diff_view_show_row(diff, row);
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
	const struct diff_view *diff = diff_view_of(app);

	if (!diff->in_diff && diff->view.rect.w < SIDE_BY_SIDE)
		return "";
	return why_not_diff(app);
}

/* A diff may be huge, so its lines are measured once, and only until one is wide enough. */
static bool has_line_wider_than(struct diff_view *diff, int cells)
{
	for (; diff->widest <= cells && diff->measured < diff_view_rows(diff); diff->measured++) {
		const int width = diff_row_width(diff, (guint)diff->measured);
		diff->widest = MAX(diff->widest, width);
	}
	return diff->widest > cells;
}

static void shift(struct app *app, int step)
{
	struct diff_view *diff = diff_view_of(app);
	const int wanted = MAX(diff->shift + step, 0);

	if (has_line_wider_than(diff, wanted))
		diff->shift = wanted;
}

static const char *why_not_tickable(const struct app *app)
{
	const struct diff_view *diff = diff_view_of(app);

	if (!diff_view_in_file(diff))
		return text_or(why_not_diff(app), "move into the diff first");
	if (!patch_is_indexed(diff->patch))
		return "the diff is still being read";
	return NULL;
}

static void go_to_unread(struct app *app, struct diff_view *diff, guint after)
{
	const guint count = diff->patch->files->len;

	for (guint step = 1; step < count; step++) {
		const guint file = (after + step) % count;
		if (!diff_ticks_has(&diff->ticks, file)) {
			diff_view_show_row(diff, (int)patch_file_at(diff->patch, file)->row);
			return;
		}
	}
	app_say(app, TONE_INFO, "you have read every file");
}

static void tick(struct app *app)
{
	struct diff_view *diff = diff_view_of(app);
	const guint file = patch_at(diff->patch, (guint)diff->cursor)->file;

	diff_ticks_toggle(app, &diff->ticks, diff->patch, file);
	if (diff_ticks_has(&diff->ticks, file))
		go_to_unread(app, diff, file);
}

static void open_pager(struct app *app)
{
	g_autoptr(GError) error = NULL;

	if (!diff_pager_run(app->workspace, diff_view_of(app)->patch, &error))
		app_say(app, TONE_ERROR, "%s", error->message);
}

const struct keymap diff_keys = {
	"Reading a diff",
	ACTIONS({ "tick", "f", "Tick this file off as read and go to the next, or untick it", tick,
		  "read", why_not_tickable },
		{ "previous-file", "[", "Go to the file before", .hint = "file", why_not_diff,
		  step_file, -1 },
		{ "next-file", "]", "Go to the next file", .hint = "file", why_not_diff, step_file,
		  1 },
		{ "pager", "|", "Open the diff in the pager that git uses", open_pager, "pager",
		  why_not_diff },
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
		{ "last", "End G", "Go to the end", .run_with = step_rows, G_MAXINT / 2 }),
};
