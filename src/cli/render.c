#include "cli/render.h"

#include "base/text.h"
#include "board/details/day.h"
#include "board/details/subtasks.h"
#include "board/query.h"
#include "cli/output.h"

#define GAP 2
#define ROOMY_TITLE 30 /* optional columns are dropped to leave a title this many cells */
#define MAX_DETAIL 24

enum table_column {
	TABLE_ID,
	TABLE_STATUS,
	TABLE_PRIORITY,
	TABLE_TITLE,
	TABLE_DUE,
	TABLE_SUBTASKS,
	TABLE_WAITS,
	TABLE_ASSIGNEE,
	TABLE_TAGS,
	TABLE_COLUMNS
};

struct table_cell {
	char *text;
	enum output_style style;
};

static const char *const headings[TABLE_COLUMNS] = { "ID",    "STATUS",	  "PRI",
						     "TITLE", "DUE",	  "SUBTASKS",
						     "WAITS", "ASSIGNEE", "TAGS" };
static const enum output_style status_styles[] = { OUTPUT_PLAIN, OUTPUT_BUSY, OUTPUT_BAD,
						   OUTPUT_GOOD };
static const enum output_style priority_styles[] = { OUTPUT_BAD, OUTPUT_BUSY, OUTPUT_PLAIN,
						     OUTPUT_QUIET };

static struct table_cell cell_of(const char *text, enum output_style style)
{
	return (struct table_cell){ text_clean(text_or(text, ""), TEXT_LINE), style };
}

/* The day or the id of a task that this one waits for, or NULL. */
static const char *awaited_text(const struct board *board, const struct task *task)
{
	if (task->status == STATUS_DONE)
		return NULL;
	if (task->defer_day > day_today())
		return task->defer;
	const struct task *awaited = query_waits_on(board, task);
	if (!awaited)
		return NULL;
	return awaited->id;
}

static struct table_cell due_cell(const struct task *task)
{
	if (task->status == STATUS_DONE || task->due_day == NO_DAY)
		return cell_of(NULL, OUTPUT_PLAIN);
	if (task->due_day == day_today())
		return cell_of("today", OUTPUT_BUSY);
	if (task->due_day > day_today())
		return cell_of(task->due, OUTPUT_PLAIN);

	g_autofree char *late = g_strdup_printf("%dd late", day_today() - task->due_day);
	return cell_of(late, OUTPUT_BAD);
}

static struct table_cell progress_cell(const struct progress *progress)
{
	if (!progress)
		return cell_of(NULL, OUTPUT_PLAIN);

	g_autofree char *counts = g_strdup_printf("%u/%u", progress->done, progress->total);
	return cell_of(counts, OUTPUT_PLAIN);
}

static void fill_row(struct table_cell *row, const struct board *board, const struct task *task,
		     GHashTable *progress)
{
	const bool done = task->status == STATUS_DONE;
	g_autofree char *tags = g_strjoinv(", ", task->tags);

	row[TABLE_ID] = cell_of(task->id, OUTPUT_NAME);
	row[TABLE_STATUS] = cell_of(status_names[task->status], status_styles[task->status]);
	row[TABLE_PRIORITY] =
		cell_of(priority_names[task->priority], priority_styles[task->priority]);
	row[TABLE_TITLE] = cell_of(task->title, done ? OUTPUT_QUIET : OUTPUT_PLAIN);
	row[TABLE_DUE] = due_cell(task);
	row[TABLE_SUBTASKS] = progress_cell(g_hash_table_lookup(progress, task->id));
	row[TABLE_WAITS] = cell_of(awaited_text(board, task), OUTPUT_BUSY);
	row[TABLE_ASSIGNEE] = cell_of(task->assignee, OUTPUT_PLAIN);
	row[TABLE_TAGS] = cell_of(tags, OUTPUT_QUIET);
}

static bool is_optional(enum table_column column)
{
	return column > TABLE_TITLE;
}

/* Narrows the widths of the columns' contents to fit `room`. A width of 0 leaves a column out. */
static void fit_columns(int widths[TABLE_COLUMNS], int room)
{
	const int title = widths[TABLE_TITLE];

	for (int c = 0; c < TABLE_COLUMNS; c++) {
		if (c == TABLE_TITLE || !widths[c])
			continue;
		widths[c] = CLAMP(widths[c], (int)strlen(headings[c]), MAX_DETAIL);
		if (is_optional(c) && room - widths[c] - GAP < MIN(title, ROOMY_TITLE))
			widths[c] = 0;
		else
			room -= widths[c] + GAP;
	}
	widths[TABLE_TITLE] = MAX(MIN(title, room), (int)strlen(headings[TABLE_TITLE]));
}

static char *fit_text(const char *text, int width)
{
	if (text_width(text) <= width)
		return g_strdup(text);
	return g_strdup_printf("%.*s…", (int)text_fit(text, width - 1), text);
}

static void append_row(GString *out, const struct table_cell *row, const int widths[TABLE_COLUMNS])
{
	int padding = 0; /* spaces, which are written only if more text follows */

	for (int c = 0; c < TABLE_COLUMNS; c++) {
		if (!widths[c])
			continue;
		g_autofree char *shown = fit_text(row[c].text, widths[c]);
		if (*shown) {
			g_string_append_printf(out, "%*s", padding, "");
			output_paint(out, row[c].style, shown);
			padding = 0;
		}
		padding += widths[c] - text_width(shown) + GAP;
	}
	g_string_append_c(out, '\n');
}

static void append_table(GString *out, const struct reply *reply)
{
	const size_t count = ((size_t)reply->tasks->len + 1) * TABLE_COLUMNS;
	g_autofree struct table_cell *cells = g_new0(struct table_cell, count);
	g_autoptr(GHashTable) progress = subtasks_all_progress(reply->board);
	int widths[TABLE_COLUMNS] = { 0 };

	for (int c = 0; c < TABLE_COLUMNS; c++)
		cells[c] = cell_of(headings[c], OUTPUT_STRONG);
	for (size_t i = 0; i < reply->tasks->len; i++)
		fill_row(cells + (i + 1) * TABLE_COLUMNS, reply->board, reply->tasks->pdata[i],
			 progress);
	for (size_t i = TABLE_COLUMNS; i < count; i++)
		widths[i % TABLE_COLUMNS] =
			MAX(widths[i % TABLE_COLUMNS], text_width(cells[i].text));
	fit_columns(widths, output_screen().width);
	for (size_t i = 0; i < count; i += TABLE_COLUMNS)
		append_row(out, cells + i, widths);
	for (size_t i = 0; i < count; i++)
		g_free(cells[i].text);
	if (reply->left_out == 0)
		return;

	g_autofree char *note =
		g_strdup_printf("%u older done %s left out; --all lists every task.",
				reply->left_out, reply->left_out == 1 ? "task is" : "tasks are");
	output_paint(out, OUTPUT_QUIET, note);
	g_string_append_c(out, '\n');
}

static void append_lines(GString *out, const GPtrArray *tasks)
{
	for (guint i = 0; i < tasks->len; i++) {
		const struct task *task = tasks->pdata[i];
		const char *const fields[] = { task->id, status_names[task->status],
					       priority_names[task->priority], task->title };
		for (size_t f = 0; f < COUNT(fields); f++) {
			text_append_clean(out, fields[f], strlen(fields[f]), TEXT_LINE);
			g_string_append_c(out, f + 1 < COUNT(fields) ? '\t' : '\n');
		}
	}
}

/* A command's lines that start with `prefix` get a style; a NULL prefix means its first line. */
static const struct {
	const char *op, *prefix;
	enum output_style style;
} line_styles[] = {
	{ "show", NULL, OUTPUT_STRONG },      { "doctor", "problem", OUTPUT_BAD },
	{ "doctor", "warning", OUTPUT_BUSY }, { "diff", "diff ", OUTPUT_STRONG },
	{ "diff", "@@", OUTPUT_NAME },	      { "diff", "+", OUTPUT_GOOD },
	{ "diff", "-", OUTPUT_BAD },
};

static enum output_style style_of(const struct op *op, const char *line, size_t number)
{
	for (size_t i = 0; i < COUNT(line_styles); i++) {
		const char *prefix = line_styles[i].prefix;
		if (!text_is(line_styles[i].op, op->name))
			continue;
		if (!prefix && number == 0)
			return line_styles[i].style;
		if (prefix && g_str_has_prefix(line, prefix))
			return line_styles[i].style;
	}
	return OUTPUT_PLAIN;
}

static void append_painted(GString *out, const struct op *op, const char *text)
{
	g_autofree char *clean = text_clean(text, TEXT_BLOCK);
	char *rest = clean;

	for (size_t number = 0; rest; number++) {
		const char *line = strsep(&rest, "\n");
		output_paint(out, style_of(op, line, number), line);
		if (rest)
			g_string_append_c(out, '\n');
	}
}

void render_text(GString *out, const struct op *op, const struct reply *reply)
{
	const bool tasks = reply->form == REPLY_TASKS && !reply->text->len;

	if (!output_screen().terminal && tasks)
		append_lines(out, reply->tasks);
	else if (!output_screen().terminal)
		text_append_clean(out, reply->text->str, reply->text->len, TEXT_BLOCK);
	else if (!tasks)
		append_painted(out, op, reply->text->str);
	else if (reply->tasks->len)
		append_table(out, reply);
	else if (reply->board && board_rows(reply->board))
		g_string_append(out, "No task matches.\n");
	else
		g_string_append(out, "No tasks yet. Add one with '" PACKAGE_NAME " add TITLE'.\n");
}

void render_json(GString *out, const struct reply *reply)
{
	reply_append_json(out, reply);
	if (output_screen().terminal)
		text_escape_hidden(out);
	g_string_append_c(out, '\n');
}
