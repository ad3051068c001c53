#include "tui/widgets/richtext.h"

#include "base/text.h"

#define TAB_STOP 8

struct richtext_run {
	guint offset;
	enum role role;
};

struct richtext *richtext_new(int width)
{
	struct richtext *doc = g_new(struct richtext, 1);

	*doc = (struct richtext){ .width = MAX(width, 2),
				  .margin = g_string_new(NULL),
				  .text = g_string_new(NULL),
				  .runs = g_array_new(FALSE, FALSE, sizeof(struct richtext_run)),
				  .starts = g_array_new(FALSE, FALSE, sizeof(guint)) };
	return doc;
}

void richtext_free(struct richtext *doc)
{
	if (!doc)
		return;
	g_string_free(doc->margin, TRUE);
	g_string_free(doc->text, TRUE);
	g_array_unref(doc->runs);
	g_array_unref(doc->starts);
	g_free(doc);
}

int richtext_height(const struct richtext *doc)
{
	return (int)doc->starts->len;
}

/* Returns the index of a line's first run, or the number of runs for the line after the last. */
static guint start_of(const struct richtext *doc, int line)
{
	if (line >= richtext_height(doc))
		return doc->runs->len;
	return g_array_index(doc->starts, guint, line);
}

static const struct richtext_run *run_at(const struct richtext *doc, guint index)
{
	return &g_array_index(doc->runs, struct richtext_run, index);
}

static void append(struct richtext *doc, enum role role, const char *clean, size_t len)
{
	const guint count = doc->runs->len;

	if (count == start_of(doc, richtext_height(doc) - 1) ||
	    run_at(doc, count - 1)->role != role) {
		g_string_append_c(doc->text, '\0');
		g_array_append_vals(doc->runs,
				    &(struct richtext_run){ (guint)doc->text->len, role }, 1);
	}
	g_string_append_len(doc->text, clean, (gssize)len);
	doc->column += text_width(doc->text->str + doc->text->len - len);
}

void richtext_open(struct richtext *doc)
{
	if (doc->open)
		return;
	g_array_append_val(doc->starts, doc->runs->len);
	doc->open = true;
	doc->column = 0;
	if (doc->margin->len)
		append(doc, ROLE_FAINT, doc->margin->str,
		       text_fit(doc->margin->str, doc->width / 2));
	doc->indent = doc->column;
}

void richtext_break(struct richtext *doc)
{
	doc->open = doc->spaced = false;
}

static void end_line(struct richtext *doc)
{
	richtext_open(doc);
	richtext_break(doc);
}

void richtext_gap(struct richtext *doc)
{
	richtext_break(doc);
	if (richtext_height(doc) && doc->column > doc->indent)
		end_line(doc);
}

/* Returns how many bytes fit on the open line. It stops after a space in their later half. */
static size_t fitting_length(const struct richtext *doc, const char *clean)
{
	const size_t len = text_fit(clean, doc->width - doc->column);

	if (!clean[len])
		return len;
	const char *space = memrchr(clean + len / 2, ' ', len - len / 2);
	if (!space)
		return len;
	return (size_t)(space + 1 - clean);
}

static void add_wrapping(struct richtext *doc, enum role role, const char *clean)
{
	while (*clean) {
		richtext_open(doc);
		size_t len = fitting_length(doc, clean);
		if (!len && doc->column == doc->indent)
			len = (size_t)(g_utf8_next_char(clean) - clean);
		append(doc, role, clean, len);
		clean += len;
		if (*clean)
			richtext_break(doc);
	}
}

static void add_word(struct richtext *doc, enum role role, const char *word)
{
	const int width = text_width(word);
	/* Chinese and Japanese have no spaces, and may break anywhere. */
	const bool breakable =
		width > doc->width - doc->indent || text_char_width(g_utf8_get_char(word)) == 2;

	if (doc->open && doc->spaced && doc->column > doc->indent) {
		const bool same = run_at(doc, doc->runs->len - 1)->role == role;
		if (doc->column + 1 + (breakable ? 2 : width) > doc->width)
			richtext_break(doc);
		else
			append(doc, same ? role : ROLE_TEXT, " ", 1);
	}
	doc->spaced = false;
	add_wrapping(doc, role, word);
}

void richtext_add(struct richtext *doc, enum role role, const char *text)
{
	g_autofree char *clean = text_clean(text, TEXT_BLOCK);

	for (char *p = clean; *p;) {
		const size_t len = strcspn(p, " \t\n");
		const char after = p[len];
		p[len] = '\0';
		if (len)
			add_word(doc, role, p);
		if (after == '\n')
			end_line(doc);
		else if (after)
			doc->spaced = true;
		p += len;
		if (after)
			p++;
	}
}

void richtext_format(struct richtext *doc, enum role role, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *text = g_strdup_vprintf(format, args);
	va_end(args);
	richtext_add(doc, role, text);
}

void richtext_add_verbatim(struct richtext *doc, enum role role, const char *text)
{
	static const char spaces[TAB_STOP + 1] = "        ";
	g_autofree char *clean = text_clean(text, TEXT_BLOCK);

	for (char *p = clean; *p;) {
		const size_t len = strcspn(p, "\t\n");
		const char after = p[len];
		p[len] = '\0';
		richtext_open(doc);
		add_wrapping(doc, role, p);
		if (after == '\n')
			richtext_break(doc);
		else if (after)
			add_wrapping(doc, role, spaces + (doc->column - doc->indent) % TAB_STOP);
		p += len;
		if (after)
			p++;
	}
}

void richtext_limit(struct richtext *doc, int height)
{
	if (richtext_height(doc) > height) {
		const struct richtext_run *next =
			run_at(doc, MIN(start_of(doc, height), doc->runs->len - 1));
		g_string_truncate(doc->text, next->offset - 1);
		g_array_set_size(doc->runs, start_of(doc, height));
		g_array_set_size(doc->starts, (guint)height);
		enum role role = ROLE_TEXT;
		if (doc->runs->len)
			role = run_at(doc, doc->runs->len - 1)->role;
		/* This may overfill the line. draw_text() then cuts it, with an ellipsis too. */
		append(doc, role, glyph(GLYPH_ELLIPSIS), strlen(glyph(GLYPH_ELLIPSIS)));
	}
	richtext_break(doc);
}

/* Appends as much of `clean` as ends by the cell `end`. Returns whether that was all of it. */
static bool append_up_to(struct richtext *doc, enum role role, const char *clean, int end)
{
	const size_t len = text_fit(clean, MAX(end - doc->column, 0));

	if (len)
		append(doc, role, clean, len);
	return !clean[len];
}

void richtext_shorten(struct richtext *doc, int height, int spare)
{
	const bool too_high = richtext_height(doc) > height;

	if (!too_high && (richtext_height(doc) < height || doc->column + spare <= doc->width))
		return;

	/* The last line that stays is written again, from its own runs and the next line's. */
	const guint first = start_of(doc, height - 1), next_line = start_of(doc, height);
	const guint end = start_of(doc, height + 1);
	g_autoptr(GArray) runs = g_array_copy(doc->runs);
	g_autofree char *text = g_memdup2(doc->text->str, doc->text->len + 1);
	const int last_cell = MAX(doc->width - spare - 1, doc->indent + 1);
	enum role role = ROLE_TEXT;
	bool fits = true;

	g_string_truncate(doc->text, run_at(doc, first)->offset - 1);
	g_array_set_size(doc->runs, first);
	g_array_set_size(doc->starts, (guint)height);
	doc->column = 0;
	for (guint i = first; i < end && fits; i++) {
		const struct richtext_run *run = &g_array_index(runs, struct richtext_run, i);
		const char *piece = text + run->offset;
		/* One space takes the place of the line break and the next line's indent. */
		if (i == next_line) {
			append_up_to(doc, role, " ", last_cell);
			piece += strspn(piece, " ");
		}
		role = run->role;
		fits = append_up_to(doc, role, piece, last_cell);
	}
	append(doc, role, glyph(GLYPH_ELLIPSIS), strlen(glyph(GLYPH_ELLIPSIS)));
	doc->open = true;
	doc->spaced = false;
}

char *richtext_line(const struct richtext *doc, int line)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (guint i = start_of(doc, line); i < start_of(doc, line + 1); i++)
		g_string_append(text, doc->text->str + run_at(doc, i)->offset);
	return text_steal(&text);
}

static void draw_lines(const struct richtext *doc, struct rect rect, int first, enum role role)
{
	for (int line = first; line < richtext_height(doc) && rect.h; line++) {
		struct rect row = rect_take_top(&rect, 1);
		for (guint i = start_of(doc, line); i < start_of(doc, line + 1); i++)
			draw_text(&row, role_in(role, run_at(doc, i)->role),
				  doc->text->str + run_at(doc, i)->offset);
	}
}

void richtext_draw(const struct richtext *doc, struct rect rect, int first)
{
	draw_lines(doc, rect, first, ROLE_TEXT);
}

void richtext_draw_in(const struct richtext *doc, struct rect rect, enum role role)
{
	draw_lines(doc, rect, 0, role);
}

void richtext_draw_scrolled(const struct richtext *doc, struct rect rect, int *first)
{
	const int hidden = MAX(richtext_height(doc) - rect.h, 0);

	*first = CLAMP(*first, 0, hidden);
	richtext_draw(doc, rect, *first);
	draw_scroll_bar((struct rect){ rect.x + rect.w, rect.y, 1, rect.h }, *first,
			richtext_height(doc));
}

void richtext_draw_centred(const struct richtext *doc, struct rect rect)
{
	rect = rect_centre(rect, rect.w, richtext_height(doc));
	for (int line = 0; rect.h; line++) {
		g_autofree char *text = richtext_line(doc, line);
		richtext_draw(doc, rect_centre(rect_take_top(&rect, 1), text_width(text), 1), line);
	}
}

void richtext_draw_notice(struct rect rect, const char *state, const char *format, ...)
{
	g_autoptr(RichText) doc = richtext_new(rect.w - 2);
	va_list args;

	va_start(args, format);
	g_autofree char *advice = g_strdup_vprintf(format, args);
	va_end(args);
	richtext_format(doc, ROLE_STRONG, "%s\n", state);
	richtext_add(doc, ROLE_FAINT, advice);
	richtext_draw_centred(doc, rect);
}
