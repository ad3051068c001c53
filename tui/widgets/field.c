#include "tui/widgets/field.h"

#define TAB_CELLS 4
#define MAX_UNDO 100
#define MAX_UNDO_BYTES ((size_t)32 << 20)

struct field *field_new(const char *text, enum text_shape shape)
{
	struct field *field = g_new(struct field, 1);

	*field = (struct field){ .text = g_string_new(NULL),
				 .shape = shape,
				 .rect = { .w = 80, .h = 1 },
				 .past = g_ptr_array_new_with_free_func(g_free) };
	text_append_clean(field->text, text, strlen(text), shape);
	field->cursor = field->text->len;
	return field;
}

void field_free(struct field *field)
{
	if (!field)
		return;
	g_string_free(field->text, TRUE);
	g_ptr_array_unref(field->past);
	g_free(field);
}

static gunichar char_at(const struct field *field, size_t at)
{
	return g_utf8_get_char(field->text->str + at);
}

static int cells_at(const struct field *field, size_t at)
{
	if (char_at(field, at) == '\t')
		return TAB_CELLS;
	return text_char_width(char_at(field, at));
}

/* These two step over a character together with its combining marks. */
static size_t next_char(const struct field *field, size_t at)
{
	const char *text = field->text->str;

	while (text[at]) {
		at = (size_t)(g_utf8_next_char(text + at) - text);
		if (cells_at(field, at))
			break;
	}
	return at;
}

static size_t previous_char(const struct field *field, size_t at)
{
	const char *text = field->text->str;

	while (at) {
		at = (size_t)(g_utf8_prev_char(text + at) - text);
		if (cells_at(field, at))
			break;
	}
	return at;
}

static size_t line_start(const struct field *field, size_t at)
{
	const char *feed = memrchr(field->text->str, '\n', at);

	if (!feed)
		return 0;
	return (size_t)(feed - field->text->str) + 1;
}

/* Where the row after the one at `start` begins; past the end of the text if there is none. */
static size_t next_row(const struct field *field, size_t start, int width)
{
	const char *text = field->text->str;
	size_t at = start, word = start;

	for (int used = 0; text[at] && text[at] != '\n'; at = next_char(field, at)) {
		used += cells_at(field, at);
		/* The last cell is left for the cursor. */
		if (used >= width && at > start)
			return word > start ? word : at;
		if (text[at] == ' ')
			word = next_char(field, at);
	}
	return at + 1;
}

static size_t row_of(const struct field *field, size_t at)
{
	size_t row = line_start(field, at), next;

	while ((next = next_row(field, row, field->rect.w)) <= at)
		row = next;
	return row;
}

static int cells_between(const struct field *field, size_t from, size_t to)
{
	int cells = 0;

	for (; from < to; from = next_char(field, from))
		cells += cells_at(field, from);
	return cells;
}

/* Returns the offset of the character in cell `column` of the row from `start` to `end`. */
static size_t at_column(const struct field *field, size_t start, size_t end, int column)
{
	size_t at = start;

	while (field->text->str[at] && next_char(field, at) < end) {
		column -= cells_at(field, at);
		if (column < 0)
			break;
		at = next_char(field, at);
	}
	return at;
}

static size_t rows_away(const struct field *field, size_t row, int rows)
{
	while (rows < 0 && row) {
		/*
		 * Rows can only be found from the start of their line, so all are listed at once.
		 */
		g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(size_t));
		for (size_t at = line_start(field, row - 1); at < row;
		     at = next_row(field, at, field->rect.w))
			g_array_append_val(starts, at);
		const guint steps = MIN(starts->len, (guint)-rows);
		row = g_array_index(starts, size_t, starts->len - steps);
		rows += (int)steps;
	}
	for (; rows > 0 && next_row(field, row, field->rect.w) <= field->text->len; rows--)
		row = next_row(field, row, field->rect.w);
	return row;
}

static size_t rows_from_cursor(const struct field *field, int rows)
{
	const size_t from = row_of(field, field->cursor), to = rows_away(field, from, rows);

	return at_column(field, to, next_row(field, to, field->rect.w),
			 cells_between(field, from, field->cursor));
}

static size_t word_left(const struct field *field, size_t at)
{
	while (at && g_unichar_isspace(char_at(field, previous_char(field, at))))
		at = previous_char(field, at);
	while (at && !g_unichar_isspace(char_at(field, previous_char(field, at))))
		at = previous_char(field, at);
	return at;
}

static size_t word_right(const struct field *field, size_t at)
{
	while (g_unichar_isspace(char_at(field, at)))
		at = next_char(field, at);
	while (char_at(field, at) && !g_unichar_isspace(char_at(field, at)))
		at = next_char(field, at);
	return at;
}

static size_t motion_target(const struct field *field, enum field_motion motion)
{
	const size_t at = field->cursor;

	switch (motion) {
	case MOTION_LEFT:
		return previous_char(field, at);
	case MOTION_RIGHT:
		return next_char(field, at);
	case MOTION_WORD_LEFT:
		return word_left(field, at);
	case MOTION_WORD_RIGHT:
		return word_right(field, at);
	case MOTION_LINE_START:
		return line_start(field, at);
	case MOTION_LINE_END:
		return at + strcspn(field->text->str + at, "\n");
	case MOTION_UP:
		return rows_from_cursor(field, -1);
	case MOTION_DOWN:
		return rows_from_cursor(field, 1);
	case MOTION_PAGE_UP:
		return rows_from_cursor(field, -field->rect.h);
	default:
		return rows_from_cursor(field, field->rect.h);
	}
}

void field_move(struct field *field, enum field_motion motion)
{
	field->cursor = motion_target(field, motion);
	field->typing = false;
}

static void save_for_undo(struct field *field)
{
	while (field->past->len == MAX_UNDO || field->past->len * field->text->len > MAX_UNDO_BYTES)
		g_ptr_array_remove_index(field->past, 0);
	g_ptr_array_add(field->past, g_strdup(field->text->str));
}

void field_insert(struct field *field, const char *text)
{
	g_autofree char *clean = text_clean(text, field->shape);
	const bool letter = *clean && !*g_utf8_next_char(clean) && !g_ascii_isspace(*clean);

	if (!letter || !field->typing)
		save_for_undo(field);
	field->typing = letter;
	field->top = MIN(field->top, field->cursor);
	g_string_insert(field->text, (gssize)field->cursor, clean);
	field->cursor += strlen(clean);
}

void field_set(struct field *field, const char *text)
{
	save_for_undo(field);
	text_append_clean(g_string_truncate(field->text, 0), text, strlen(text), field->shape);
	field->cursor = field->text->len;
	field->top = 0;
	field->typing = false;
}

char *field_cut(struct field *field, enum field_motion motion)
{
	const size_t other = motion_target(field, motion);
	const size_t from = MIN(other, field->cursor), len = MAX(other, field->cursor) - from;
	char *cut = g_strndup(field->text->str + from, len);

	if (len)
		save_for_undo(field);
	g_string_erase(field->text, (gssize)from, (gssize)len);
	field->cursor = from;
	field->top = MIN(field->top, from);
	field->typing = false;
	return cut;
}

void field_undo(struct field *field)
{
	if (!field->past->len)
		return;

	g_autofree char *text = g_ptr_array_steal_index(field->past, field->past->len - 1);
	const GString *now = field->text;
	size_t end = strlen(text);
	/* The cursor goes to the end of the restored part, before the unchanged tail. */
	for (size_t other = now->len; end && other && text[end - 1] == now->str[other - 1]; other--)
		end--;
	while ((text[end] & 0xc0) == 0x80)
		end++;
	g_string_assign(field->text, text);
	field->cursor = end;
	field->top = 0;
	field->typing = false;
}

static bool scrolls_sideways(const struct field *field)
{
	return field->shape == TEXT_LINE && field->rect.h == 1;
}

void field_point(struct field *field, int x, int y)
{
	const size_t row = rows_away(field, field->top, y - field->rect.y);
	size_t end = field->text->len + 1;

	if (!scrolls_sideways(field))
		end = next_row(field, row, field->rect.w);

	field->cursor = at_column(field, row, end, x - field->rect.x);
}

int field_height(const struct field *field, int width, int most)
{
	int rows = 0;

	for (size_t row = 0; row <= field->text->len && rows < most; rows++)
		row = next_row(field, row, width);
	return rows;
}

static void draw_row(const struct field *field, size_t from, size_t end, struct rect line)
{
	g_autoptr(GString) text = g_string_new_len(field->text->str + from,
						   (gssize)(MIN(end, field->text->len) - from));

	if (field->cursor >= from && field->cursor < end)
		draw_cursor(line.x + cells_between(field, from, field->cursor), line.y);
	g_string_replace(text, "\t", "    ", 0);
	g_string_replace(text, "\n", "", 0);
	draw_text(&line, ROLE_TEXT, text->str);
}

static void draw_sideways(struct field *field)
{
	size_t least = field->cursor;
	/* Two cells stay free: one for the cursor, and one for an ellipsis. */
	int room = field->rect.w - 2;

	while (least > 0) {
		room -= cells_at(field, previous_char(field, least));
		if (room < 0)
			break;
		least = previous_char(field, least);
	}
	if (least == 0)
		field->top = 0;
	else
		field->top = CLAMP(field->top, least, field->cursor);
	draw_row(field, field->top, field->text->len + 1, field->rect);
}

void field_draw(struct field *field, struct rect rect)
{
	if (rect.w < 2 || rect.h < 1)
		return;
	field->rect = rect;
	if (scrolls_sideways(field)) {
		draw_sideways(field);
		return;
	}

	const size_t current = row_of(field, field->cursor);
	const size_t least = rows_away(field, current, 1 - rect.h);
	size_t kept = 0;
	if (field->shape == TEXT_BLOCK)
		kept = row_of(field, field->top);
	field->top = CLAMP(kept, least, current);
	for (size_t row = field->top; row <= field->text->len && rect.h;) {
		const size_t next = next_row(field, row, rect.w);
		draw_row(field, row, next, rect_take_top(&rect, 1));
		row = next;
	}
}
