#include "sandbox/output/notable_lines.h"

#include "base/text.h"
#include "sandbox/output/line_kind.h"

#define DETAILS_BEFORE 4
#define DETAILS_AFTER 12
#define EXAMINED_BYTES 400 /* of a line; no more of a failure's line is kept either */
#define MOST_ALIKE 3	   /* errors that differ only in their digits */

struct kept_lines {
	GArray *lines; /* of struct numbered_line */
	size_t bytes;
};

struct notable_lines {
	size_t room;
	struct line_patterns *patterns;
	struct kept_lines groups[LINE_GROUPS];
	gint64 count;
	GString *end;	    /* the latest lines, each with its line feed */
	GHashTable *shapes; /* how often each error was kept, by its text without digits */
	int before;	    /* how many of the latest lines may turn out to be details */
	int after;	    /* how many further lines are details */
};

static void clear_line(void *line)
{
	g_free(((struct numbered_line *)line)->text);
}

struct notable_lines *notable_lines_new(size_t room)
{
	struct notable_lines *lines = g_new(struct notable_lines, 1);

	*lines = (struct notable_lines){
		.room = room,
		.patterns = line_patterns_new(),
		.end = g_string_new(NULL),
		.shapes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
	};
	for (enum line_group group = 0; group < LINE_GROUPS; group++) {
		lines->groups[group].lines =
			g_array_new(FALSE, FALSE, sizeof(struct numbered_line));
		g_array_set_clear_func(lines->groups[group].lines, clear_line);
	}
	return lines;
}

void notable_lines_free(struct notable_lines *lines)
{
	if (!lines)
		return;
	for (enum line_group group = 0; group < LINE_GROUPS; group++)
		g_array_unref(lines->groups[group].lines);
	line_patterns_free(lines->patterns);
	g_string_free(lines->end, TRUE);
	g_hash_table_unref(lines->shapes);
	g_free(lines);
}

static bool is_full(const struct notable_lines *lines, enum line_group group)
{
	return lines->groups[group].bytes >= lines->room;
}

static void keep(struct notable_lines *lines, enum line_group group, gint64 number,
		 struct span text)
{
	if (is_full(lines, group))
		return;

	struct numbered_line line = { number, g_strndup(text.start, text.len) };
	if (group != LINES_AT_START && group != LINES_AT_END)
		text_take(&line.text, text_cut(line.text, EXAMINED_BYTES));
	g_array_append_val(lines->groups[group].lines, line);
	lines->groups[group].bytes += strlen(line.text) + 1;
}

/* Returns the line that ends just before `next`, or one without a start if it is not held whole. */
static struct span line_before(const struct notable_lines *lines, const char *next)
{
	const char *first = lines->end->str;

	if (next == first)
		return (struct span){ 0 };

	const char *feed = memrchr(first, '\n', (size_t)(next - 1 - first));
	const char *start = feed ? feed + 1 : first;
	return (struct span){ start, (size_t)(next - 1 - start) };
}

/* The lines that led up to the newest one become details. That line is not in `end` yet. */
static void keep_lines_before(struct notable_lines *lines)
{
	struct span earlier[DETAILS_BEFORE];
	const char *next = lines->end->str + lines->end->len;
	int found = 0;

	for (; found < lines->before; found++) {
		earlier[found] = line_before(lines, next);
		next = earlier[found].start;
		if (!next)
			break;
	}
	for (; found > 0; found--)
		keep(lines, LINES_OF_DETAIL, lines->count - found, earlier[found - 1]);
	lines->before = 0;
}

static void keep_detail(struct notable_lines *lines, struct span line)
{
	keep_lines_before(lines);
	keep(lines, LINES_OF_DETAIL, lines->count, line);
}

/* Counts the error. One that is logged again and again must not crowd out the others. */
static bool is_fresh_error(struct notable_lines *lines, struct span line)
{
	g_autoptr(GString) shape = g_string_new(NULL);

	if (is_full(lines, LINES_OF_ERRORS))
		return false;
	for (size_t i = 0; i < line.len; i++)
		if (!g_ascii_isdigit(line.start[i]))
			g_string_append_c(shape, line.start[i]);

	const int seen = GPOINTER_TO_INT(g_hash_table_lookup(lines->shapes, shape->str));
	if (seen == MOST_ALIKE)
		return false;
	g_hash_table_insert(lines->shapes, text_steal(&shape), GINT_TO_POINTER(seen + 1));
	return true;
}

static void take_other_line(struct notable_lines *lines, struct span line)
{
	if (lines->after > 0) {
		keep_detail(lines, line);
		lines->after--;
	} else if (lines->before < DETAILS_BEFORE) {
		lines->before++;
	}
}

/* A failure's name is a detail itself only if details follow it, as they do a heading. */
static void take_failure(struct notable_lines *lines, struct span line)
{
	const bool follows_failure = lines->before == 1 && lines->after == DETAILS_AFTER;

	if (!follows_failure)
		keep_lines_before(lines);
	keep(lines, LINES_OF_FAILURES, lines->count, line);
	lines->before = 1;
	lines->after = DETAILS_AFTER;
}

static void sort_line(struct notable_lines *lines, struct span line)
{
	const struct span examined = { line.start, MIN(line.len, EXAMINED_BYTES) };
	const enum line_kind kind = line_kind_of(lines->patterns, examined);

	if (kind == LINE_PASS) {
		lines->before = lines->after = 0;
	} else if (kind == LINE_FAILURE) {
		take_failure(lines, line);
	} else if (kind == LINE_ERROR && is_fresh_error(lines, examined)) {
		keep(lines, LINES_OF_ERRORS, lines->count, line);
		keep_detail(lines, line);
		lines->after = DETAILS_AFTER;
	} else {
		if (kind == LINE_HINT)
			keep(lines, LINES_OF_HINTS, lines->count, line);
		take_other_line(lines, line);
	}
}

static void add_to_end(struct notable_lines *lines, struct span line)
{
	GString *end = lines->end;

	if (end->len > 3 * lines->room) {
		const char *feed = strchr(end->str + end->len - 2 * lines->room, '\n');
		g_string_erase(end, 0, feed + 1 - end->str);
	}
	g_string_append_len(end, line.start, (gssize)line.len);
	g_string_append_c(end, '\n');
}

void notable_lines_add(struct notable_lines *lines, struct span line)
{
	lines->count++;
	keep(lines, LINES_AT_START, lines->count, line);
	sort_line(lines, line);
	add_to_end(lines, line);
}

static void gather_end(struct notable_lines *lines)
{
	struct span line = line_before(lines, lines->end->str + lines->end->len);

	g_array_set_size(lines->groups[LINES_AT_END].lines, 0);
	lines->groups[LINES_AT_END].bytes = 0;
	for (gint64 number = lines->count; line.start; number--) {
		keep(lines, LINES_AT_END, number, line);
		line = line_before(lines, line.start);
	}
}

const GArray *notable_lines_of(struct notable_lines *lines, enum line_group group)
{
	if (group == LINES_AT_END)
		gather_end(lines);
	return lines->groups[group].lines;
}
