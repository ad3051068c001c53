#include "tui/term/draw.h"

#include "base/text.h"

#include <curses.h>
#include <wctype.h>

#define MAX_DRAWN 4096 /* bytes of one text: more than any line can show */

static struct {
	int x, y;
	bool shown;
} caret;

struct rect rect_take_top(struct rect *from, int height)
{
	const struct rect piece = { from->x, from->y, from->w, CLAMP(height, 0, from->h) };

	from->y += piece.h;
	from->h -= piece.h;
	return piece;
}

struct rect rect_take_bottom(struct rect *from, int height)
{
	height = CLAMP(height, 0, from->h);
	from->h -= height;
	return (struct rect){ from->x, from->y + from->h, from->w, height };
}

struct rect rect_take_left(struct rect *from, int width)
{
	const struct rect piece = { from->x, from->y, CLAMP(width, 0, from->w), from->h };

	from->x += piece.w;
	from->w -= piece.w;
	return piece;
}

struct rect rect_take_right(struct rect *from, int width)
{
	width = CLAMP(width, 0, from->w);
	from->w -= width;
	return (struct rect){ from->x + from->w, from->y, width, from->h };
}

struct rect rect_inset(struct rect rect, int x, int y)
{
	return (struct rect){ rect.x + x, rect.y + y, MAX(rect.w - 2 * x, 0),
			      MAX(rect.h - 2 * y, 0) };
}

struct rect rect_centre(struct rect within, int width, int height)
{
	width = MIN(width, within.w);
	height = MIN(height, within.h);
	return (struct rect){ within.x + (within.w - width) / 2, within.y + (within.h - height) / 2,
			      width, height };
}

bool rect_contains(struct rect rect, int x, int y)
{
	return x >= rect.x && x < rect.x + rect.w && y >= rect.y && y < rect.y + rect.h;
}

struct rect draw_begin(void)
{
	caret.shown = false;
	werase(stdscr);
	return (struct rect){ 0, 0, COLS, LINES };
}

void draw_cursor(int x, int y)
{
	caret.x = x;
	caret.y = y;
	caret.shown = true;
}

void draw_end(void)
{
	if (!caret.shown)
		curs_set(0);
	leaveok(stdscr, !caret.shown);
	wmove(stdscr, caret.y, caret.x);
	wrefresh(stdscr);
	curs_set(caret.shown);
}

static char *clean_line(const char *text)
{
	const size_t len = text_prefix(text, strnlen(text, MAX_DRAWN + 1), MAX_DRAWN);
	g_autoptr(GString) clean = g_string_sized_new(len);

	text_append_clean(clean, text, len, TEXT_LINE);
	return text_steal(&clean);
}

/*
 * These characters join or restyle an emoji. Terminals disagree on the width of the result, which
 * would shift borders, so they are not drawn.
 */
static bool changes_width(gunichar c)
{
	return c == 0x200d || c == 0xfe0f || c == 0xfe0e || c == 0x20e3;
}

static gunichar printable(gunichar c)
{
	const bool skin_tone = c >= 0x1f3fb && c <= 0x1f3ff;

	if (skin_tone && text_char_width(c) == 2)
		return 0x3000; /* a wide space, since some terminals merge it into the emoji */
	if (c < 0x7f || iswprint(c))
		return c;
	return '?';
}

static void put_text(struct rect *line, const char *clean, size_t len)
{
	g_autofree wchar_t *wide = g_new(wchar_t, len + 1);
	int count = 0, cells = 0;

	for (const char *p = clean; p < clean + len; p = g_utf8_next_char(p)) {
		const gunichar c = g_utf8_get_char(p);
		cells += text_char_width(c);
		const bool is_left_out = changes_width(c) && text_char_width(c) == 0;
		/* A combining mark at the very start would join the cell before the text. */
		if (cells > 0 && !is_left_out)
			wide[count++] = (wchar_t)printable(c);
	}
	wide[count] = 0;
	mvwaddnwstr(stdscr, line->y, line->x, wide, count);
	rect_take_left(line, cells);
}

int draw_width(const char *text)
{
	g_autofree char *clean = clean_line(text);

	return text_width(clean);
}

void draw_text(struct rect *line, enum role role, const char *text)
{
	if (line->w <= 0 || line->h <= 0)
		return;

	g_autofree char *clean = clean_line(text);
	const size_t len = text_fit(clean, line->w);
	theme_use(role);
	if (!clean[len]) {
		put_text(line, clean, len);
		return;
	}
	put_text(line, clean, text_fit(clean, line->w - 1));
	put_text(line, glyph(GLYPH_ELLIPSIS), strlen(glyph(GLYPH_ELLIPSIS)));
	rect_take_left(line, line->w);
}

void draw_format(struct rect *line, enum role role, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *text = g_strdup_vprintf(format, args);
	va_end(args);
	draw_text(line, role, text);
}

void draw_right(struct rect *line, enum role role, const char *text)
{
	struct rect end = rect_take_right(line, draw_width(text));

	draw_text(&end, role, text);
}

static void fill(struct rect rect, gunichar c)
{
	cchar_t cell;

	setcchar(&cell, (const wchar_t[]){ (wchar_t)c, 0 }, A_NORMAL, 0, NULL);
	for (int y = rect.y; y < rect.y + rect.h && rect.w > 0; y++)
		mvwhline_set(stdscr, y, rect.x, &cell, rect.w);
}

void draw_fill(struct rect rect, enum role role, const char *cell)
{
	theme_use(role);
	fill(rect, g_utf8_get_char(cell));
}

void draw_scroll_bar(struct rect column, int first, int total)
{
	if (total <= column.h || !column.h)
		return;
	const int size = MAX(column.h * column.h / total, 1);
	const int offset = (int)((gint64)(column.h - size) * first / (total - column.h));
	draw_fill((struct rect){ column.x, column.y + offset, 1, size }, ROLE_FAINT,
		  glyph(GLYPH_BAR));
}

/* Returns three characters for the top edge, three for the bottom edge and one for the sides. */
static const wchar_t *box_characters(enum box box)
{
	static const wchar_t *const ascii[] = {
		[BOX_LIGHT] = L"+-++-+|", [BOX_HEAVY] = L"#=##=#|"
	};
	static const wchar_t *const unicode[] = {
		[BOX_LIGHT] = L"╭─╮╰─╯│", [BOX_HEAVY] = L"┏━┓┗━┛┃"
	};

	if (theme_is_unicode())
		return unicode[box];
	return ascii[box];
}

struct rect draw_box(struct rect rect, enum box box, enum role role, const char *title)
{
	const wchar_t *set = box_characters(box);
	struct rect inside = rect;
	struct rect edges[] = { rect_take_top(&inside, 1), rect_take_bottom(&inside, 1) };

	theme_use(role);
	for (size_t i = 0; i < COUNT(edges); i++, set += 3) {
		fill(rect_take_left(&edges[i], 1), (gunichar)set[0]);
		fill(rect_take_right(&edges[i], 1), (gunichar)set[2]);
		fill(edges[i], (gunichar)set[1]);
	}
	fill(rect_take_left(&inside, 1), (gunichar)*set);
	fill(rect_take_right(&inside, 1), (gunichar)*set);
	if (title)
		draw_format(&edges[0], box == BOX_HEAVY ? role : ROLE_TEXT, " %s ", title);
	return inside;
}

struct rect draw_panel(struct rect rect, enum box box, const char *title)
{
	return draw_box(rect, box, box == BOX_HEAVY ? ROLE_FOCUS : ROLE_BORDER, title);
}
