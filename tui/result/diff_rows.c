#include "tui/result/diff_rows.h"

#include "base/text.h"
#include "tui/result/changed_words.h"

#define MAX_WRAPPED 6  /* lines of the screen for one line of code; the rest is to the right */
#define MIN_DIGITS 3   /* of the column of line numbers */
#define BYTES_A_CELL 4 /* enough for all text but a pile of combining marks */
#define CARRIAGE_RETURN "^M"
#define VISIBLE_TAB "^I  "

struct code_style {
	const char *sign;
	enum role line, words;
};

static const struct code_style code_styles[] = {
	[PATCH_CONTEXT] = { " ", ROLE_TEXT, ROLE_TEXT },
	[PATCH_ADDED] = { "+", ROLE_ADDED, ROLE_ADDED_WORDS },
	[PATCH_REMOVED] = { "-", ROLE_REMOVED, ROLE_REMOVED_WORDS },
};

static int digits_of(const struct patch *patch, guint row)
{
	int digits = 0;

	for (guint number = patch_file_of(patch, row)->highest_number; number; number /= 10)
		digits++;
	return MAX(digits, MIN_DIGITS);
}

/* The number, a space and the sign stand before the code. */
static int code_width(const struct patch *patch, guint row, int width)
{
	return MAX(width - digits_of(patch, row) - 2, 2);
}

static bool ends_with_return(const struct patch *patch, guint row)
{
	const struct span line = patch_line(patch, row);

	return line.start[line.len - 1] == '\r';
}

static bool has_spaces_and_no_tab(const struct patch *patch, guint row)
{
	const struct span line = patch_line(patch, row);
	const size_t len = MIN(line.len, DIFF_MAX_SHOWN);

	return !memchr(line.start, '\t', len) && memmem(line.start, len, "  ", 2);
}

/* Tabs, and a carriage return at the end, are shown only where the line's counterpart has none. */
static char *code_of(const struct diff_view *diff, guint row, gsize limit)
{
	const int other = counterpart_of(diff->patch, diff->counterparts, row);
	const bool shows_tabs = other >= 0 && has_spaces_and_no_tab(diff->patch, (guint)other);
	g_autofree char *code =
		shown_code(diff->patch, row, limit, shows_tabs ? VISIBLE_TAB : TAB_AS_SPACES);

	if (other >= 0 && ends_with_return(diff->patch, row) &&
	    !ends_with_return(diff->patch, (guint)other))
		return g_strconcat(code, CARRIAGE_RETURN, NULL);
	return g_steal_pointer(&code);
}

/* The bytes of `code` for one line of the screen. It ends after a space if one is near the edge. */
static size_t wrap_at(const char *code, int cells)
{
	const size_t fits = text_fit(code, cells);

	for (size_t end = fits; code[fits] && end > fits * 3 / 4; end--)
		if (code[end - 1] == ' ')
			return end;
	return fits;
}

static int code_height(const struct diff_view *diff, guint row, int width)
{
	const int cells = code_width(diff->patch, row, width);
	const gsize limit = (gsize)(diff->shift + cells * MAX_WRAPPED) * BYTES_A_CELL;
	g_autofree char *code = code_of(diff, row, MIN(limit, DIFF_MAX_SHOWN));
	const char *rest = code + text_fit(code, diff->shift);
	int height = 0;

	do {
		rest += wrap_at(rest, cells);
		height++;
	} while (*rest && height < MAX_WRAPPED);
	return height;
}

int diff_row_width(const struct diff_view *diff, guint row)
{
	if (!code_styles[patch_at(diff->patch, row)->kind].sign)
		return 0;

	g_autofree char *code = shown_code(diff->patch, row, DIFF_MAX_SHOWN, TAB_AS_SPACES);
	return text_width(code);
}

int diff_row_height(const struct diff_view *diff, guint row, int width)
{
	const enum patch_kind kind = patch_at(diff->patch, row)->kind;

	if (code_styles[kind].sign)
		return code_height(diff, row, width);
	/* An empty line stands between two files. */
	if (kind == PATCH_FILE && row > 0)
		return 2;
	return 1;
}

static void draw_part(struct rect *line, enum role role, const char *code, size_t start, size_t end)
{
	if (start >= end)
		return;

	g_autofree char *part = g_strndup(code + start, end - start);
	draw_text(line, role, part);
}

/* Draws the part `shown` of the code. `marks` may be NULL. */
static void draw_marked(struct rect *line, const struct code_style *style, const char *code,
			struct text_range shown, const GArray *marks)
{
	size_t at = shown.start;

	for (guint i = 0; marks && i < marks->len; i++) {
		const struct text_range mark = g_array_index(marks, struct text_range, i);
		const size_t start = CLAMP(mark.start, at, shown.end);
		const size_t end = CLAMP(mark.end, at, shown.end);
		draw_part(line, style->line, code, at, start);
		draw_part(line, style->words, code, start, end);
		at = end;
	}
	draw_part(line, style->line, code, at, shown.end);
}

static GArray *marks_of(const struct diff_view *diff, guint row, const char *code)
{
	const int other = counterpart_of(diff->patch, diff->counterparts, row);

	if (other < 0)
		return NULL;

	g_autofree char *other_code = code_of(diff, (guint)other, DIFF_MAX_SHOWN);
	return changed_words(code, other_code);
}

/* The ellipsis is marked like a changed word if one lies beyond it. */
static void draw_cut(struct rect *line, const struct code_style *style, size_t end,
		     const GArray *marks)
{
	const bool hides_change = marks && marks->len &&
				  g_array_index(marks, struct text_range, marks->len - 1).end > end;

	draw_text(line, hides_change ? style->words : ROLE_FAINT, glyph(GLYPH_ELLIPSIS));
}

static void draw_code(const struct diff_view *diff, guint row, struct rect rect)
{
	const struct patch_row *own = patch_at(diff->patch, row);
	const struct code_style *style = &code_styles[own->kind];
	const int digits = digits_of(diff->patch, row);
	const int cells = code_width(diff->patch, row, rect.w);
	g_autofree char *code = code_of(diff, row, DIFF_MAX_SHOWN);
	g_autoptr(GArray) marks = marks_of(diff, row, code);
	size_t at = text_fit(code, diff->shift);

	for (bool is_first = true; rect.h; is_first = false) {
		struct rect line = rect_take_top(&rect, 1);
		size_t end = at + wrap_at(code + at, cells);
		const bool is_cut = !rect.h && code[end];
		if (is_cut)
			end = at + text_fit(code + at, cells - 1);
		if (is_first) {
			draw_format(&line, ROLE_FAINT, "%*u ", digits, (guint)own->number);
			draw_text(&line, style->line, style->sign);
		} else {
			rect_take_left(&line, digits + 1);
			draw_text(&line, ROLE_FAINT, glyph(GLYPH_RIGHT));
		}
		draw_marked(&line, style, code, (struct text_range){ at, end }, marks);
		if (is_cut)
			draw_cut(&line, style, end, marks);
		at = end;
	}
}

/* A path that is too long loses its start, since its end tells files apart. */
static void draw_path(struct rect *line, enum role role, const char *path, int cells)
{
	g_autofree char *visible = text_visible(path);
	const char *rest = visible;
	int width = text_width(visible);

	if (width > cells) {
		draw_text(line, role, glyph(GLYPH_ELLIPSIS));
		for (; *rest && width > cells - 1; rest = g_utf8_next_char(rest))
			width -= text_char_width(g_utf8_get_char(rest));
	}
	draw_text(line, role, rest);
}

void diff_file_draw(const struct diff_view *diff, guint place, enum role role, struct rect *line)
{
	const struct patch_file *file = patch_file_at(diff->patch, place);
	g_autofree char *path = patch_path(diff->patch, file->row);
	g_autofree char *added = file->added ? g_strdup_printf(" +%u", file->added) : g_strdup("");
	g_autofree char *removed =
		file->removed ? g_strdup_printf(" -%u", file->removed) : g_strdup("");

	if (diff_ticks_has(&diff->ticks, place))
		draw_format(line, ROLE_SUCCESS, "%s ", glyph(GLYPH_CHECK));
	draw_path(line, role, path, line->w - draw_width(added) - draw_width(removed));
	draw_text(line, ROLE_ADDED, added);
	draw_text(line, ROLE_REMOVED, removed);
}

static void draw_file_heading(const struct diff_view *diff, guint row, struct rect rect)
{
	struct rect line = rect_take_bottom(&rect, 1);

	diff_file_draw(diff, patch_at(diff->patch, row)->file, ROLE_HEADING, &line);
	draw_text(&line, ROLE_TEXT, " ");
	draw_fill(line, ROLE_HEADING, glyph(GLYPH_RULE));
}

/* After the ranges, git names the function that the hunk is in. */
static void draw_hunk_heading(const struct patch *patch, guint row, struct rect line)
{
	g_autofree char *text = patch_text(patch, row, DIFF_MAX_SHOWN);
	const char *ranges_end = strstr(text, " @@ ");

	draw_fill(rect_take_left(&line, digits_of(patch, row)), ROLE_FAINT, glyph(GLYPH_DOT));
	draw_format(&line, ROLE_FAINT, " hunk %u of %u ", (guint)patch_at(patch, row)->number,
		    patch_file_of(patch, row)->hunks);
	if (ranges_end)
		draw_format(&line, ROLE_CODE, "%s ", ranges_end + strlen(" @@ "));
	draw_fill(line, ROLE_FAINT, glyph(GLYPH_DOT));
}

static void draw_remark(const struct patch *patch, guint row, struct rect line)
{
	g_autofree char *text = patch_text(patch, row, DIFF_MAX_SHOWN);

	rect_take_left(&line, digits_of(patch, row) + 1);
	draw_text(&line, ROLE_WARNING, text);
}

static void draw_note(struct rect line, const char *note)
{
	struct rect place = rect_take_right(&line, MIN(line.w / 2, draw_width(note) + 3));

	draw_format(&place, ROLE_MARKED, " %s %s", glyph(GLYPH_MARK), note);
}

void diff_row_draw(const struct app *app, const struct diff_view *diff, guint row, struct rect rect)
{
	const enum patch_kind kind = patch_at(diff->patch, row)->kind;
	const char *note = diff->note ? diff->note(app, diff, row) : NULL;

	if (kind == PATCH_FILE)
		draw_file_heading(diff, row, rect);
	else if (kind == PATCH_HUNK)
		draw_hunk_heading(diff->patch, row, rect);
	else if (kind == PATCH_REMARK)
		draw_remark(diff->patch, row, rect);
	else
		draw_code(diff, row, rect);
	if (note)
		draw_note(rect_take_bottom(&rect, 1), note);
}
