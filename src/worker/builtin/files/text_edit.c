#include "worker/builtin/files/text_edit.h"

#include "base/file.h"
#include "worker/builtin/files/lines.h"
#include "worker/builtin/files/reindent.h"

static GString *with_line_feeds(struct span text)
{
	GString *out = g_string_sized_new(text.len);

	for (struct text_line line; lines_next(&text, &line);) {
		g_string_append_len(out, line.text.start, (gssize)line.text.len);
		if (line.ending.len)
			g_string_append_c(out, '\n');
	}
	return out;
}

/* Where in `text` an offset of with_line_feeds(text) is. It is never inside a CRLF. */
static const char *original_place(struct span text, size_t offset)
{
	for (struct text_line line; lines_next(&text, &line);) {
		if (offset <= line.text.len)
			return line.text.start + offset;
		offset -= line.text.len + 1;
	}
	return text.start;
}

static void note_match(struct text_edit *edit, enum edit_match match, const char *start,
		       const char *end)
{
	if (edit->match == MATCH_NONE) {
		edit->match = match;
		edit->place = (struct span){ start, (size_t)(end - start) };
	} else {
		edit->match = MATCH_SEVERAL;
		edit->other_place = start;
	}
}

static void find_exact(struct text_edit *edit, struct span text, struct span old)
{
	g_autoptr(GString) plain = with_line_feeds(text);
	g_autoptr(GString) wanted = with_line_feeds(old);

	for (size_t at = 0; at < plain->len && edit->match != MATCH_SEVERAL; at++) {
		const char *found =
			memmem(plain->str + at, plain->len - at, wanted->str, wanted->len);
		if (!found)
			return;
		at = (size_t)(found - plain->str);
		note_match(edit, MATCH_EXACT, original_place(text, at),
			   original_place(text, at + wanted->len));
	}
}

/* Where the lines of `old` end if `text` starts with them, or NULL. */
static const char *end_of_loose_match(struct span text, struct span old)
{
	const char *end = NULL;

	for (struct text_line wanted, line; lines_next(&old, &wanted);) {
		if (!lines_next(&text, &line) ||
		    !span_same(line_trimmed(line.text), line_trimmed(wanted.text)))
			return NULL;
		end = wanted.ending.len ? span_end(line.ending) : span_end(line.text);
	}
	return end;
}

static void find_loose(struct text_edit *edit, struct span text, struct span old)
{
	struct text_line line;

	do {
		const char *end = end_of_loose_match(text, old);
		if (end)
			note_match(edit, MATCH_LOOSE, text.start, end);
	} while (edit->match != MATCH_SEVERAL && lines_next(&text, &line));
}

static bool is_blank(struct span text)
{
	for (size_t i = 0; i < text.len; i++)
		if (!g_ascii_isspace(text.start[i]))
			return false;
	return true;
}

/* White space after the last line feed is the indentation of a line that is not meant. */
static struct span without_next_indent(struct span text)
{
	const char *feed = memrchr(text.start, '\n', text.len);

	if (!feed || !is_blank((struct span){ feed, (size_t)(span_end(text) - feed) }))
		return text;
	return (struct span){ text.start, (size_t)(feed + 1 - text.start) };
}

static void edit_loosely(struct text_edit *edit, struct span text, struct span old, struct span new)
{
	if (is_blank(old))
		return;
	/* A line feed at the start of both ends the line before, and need not be a blank line. */
	if (new.len && old.start[0] == '\n' && new.start[0] == '\n') {
		old = (struct span){ old.start + 1, old.len - 1 };
		new = (struct span){ new.start + 1, new.len - 1 };
	}
	old = without_next_indent(old);
	find_loose(edit, text, old);
	if (edit->match == MATCH_LOOSE)
		edit->replacement = reindent(without_next_indent(new), old, edit->place, text);
}

/* New lines end like the line in which the edit starts. */
static const char *ending_at(struct span text, const char *place)
{
	struct span rest = { place, (size_t)(span_end(text) - place) };
	struct text_line line;

	if (!lines_next(&rest, &line) || !line.ending.len)
		return lines_usual_ending(text);
	return line.ending.len == strlen("\r\n") ? "\r\n" : "\n";
}

void text_edit_find(struct text_edit *edit, struct span text, struct span old, struct span new)
{
	*edit = (struct text_edit){ .match = MATCH_NONE };
	if (old.len == 0)
		return;
	find_exact(edit, text, old);
	if (edit->match == MATCH_EXACT)
		edit->replacement = g_string_new_len(new.start, (gssize) new.len);
	else if (edit->match == MATCH_NONE)
		edit_loosely(edit, text, old, new);
	if (edit->replacement)
		lines_restore_endings(edit->replacement, edit->place,
				      ending_at(text, edit->place.start));
}

void text_edit_clear(struct text_edit *edit)
{
	if (edit->replacement)
		g_string_free(edit->replacement, TRUE);
	*edit = (struct text_edit){ 0 };
}

GString *text_edit_apply(const struct text_edit *edit, struct span text)
{
	GString *out = g_string_new_len(text.start, edit->place.start - text.start);

	g_string_append_len(out, edit->replacement->str, (gssize)edit->replacement->len);
	return g_string_append_len(out, span_end(edit->place),
				   span_end(text) - span_end(edit->place));
}
