#include "worker/builtin/files/line_numbers.h"

#include "base/file.h"
#include "worker/builtin/files/file_text.h"
#include "worker/builtin/files/lines.h"

void line_numbers_append(GString *out, gint64 number, struct span line)
{
	g_string_append_printf(out, "%" G_GINT64_FORMAT LINE_NUMBER_MARK, number);
	raw_bytes_append_shown(out, line);
	g_string_append_c(out, '\n');
}

/* These two move `*at` past what they find there. */
static bool skip_text(struct span line, size_t *at, const char *text)
{
	if (line.len - *at < strlen(text) || memcmp(line.start + *at, text, strlen(text)) != 0)
		return false;
	*at += strlen(text);
	return true;
}

static bool skip_digits(struct span line, size_t *at)
{
	const size_t start = *at;

	while (*at < line.len && g_ascii_isdigit(line.start[*at]))
		(*at)++;
	return *at > start;
}

/* The length of the "12→", "PATH:12:" or "PATH-12-" at the start of a line, or 0. */
static size_t number_length(struct span line, const char *path)
{
	static const char *const separators[] = { ":", "-" };
	size_t at = line_indent(line).len;

	if (skip_digits(line, &at) && skip_text(line, &at, LINE_NUMBER_MARK))
		return at;
	for (size_t i = 0; i < COUNT(separators); i++) {
		at = 0;
		if (skip_text(line, &at, path) && skip_text(line, &at, separators[i]) &&
		    skip_digits(line, &at) && skip_text(line, &at, separators[i]))
			return at;
	}
	return 0;
}

static struct span after_number(struct span line, const char *path)
{
	const size_t length = number_length(line, path);

	return (struct span){ line.start + length, line.len - length };
}

static bool has_numbers(struct span text, const char *path)
{
	for (struct text_line line; lines_next(&text, &line);)
		if (number_length(line.text, path))
			return true;
	return false;
}

/* The set of the texts of `lines`, which it trims in place. */
static GHashTable *trimmed_set(GArray *lines)
{
	GHashTable *set = span_table_new();

	for (guint i = 0; i < lines->len; i++) {
		struct text_line *line = &g_array_index(lines, struct text_line, i);
		line->text = line_trimmed(line->text);
		g_hash_table_add(set, &line->text);
	}
	return set;
}

static bool set_holds(GHashTable *set, struct span line)
{
	const struct span trimmed = line_trimmed(line);

	return trimmed.len && g_hash_table_contains(set, &trimmed);
}

enum numbering line_numbers_find(struct span text, const char *path, struct span file)
{
	size_t numbered = 0, plain = 0;

	if (!has_numbers(text, path))
		return NUMBERS_NONE;

	g_autoptr(GArray) file_lines = lines_split(file);
	g_autoptr(GHashTable) in_file = trimmed_set(file_lines);
	for (struct text_line line; lines_next(&text, &line);) {
		if (!number_length(line.text, path) || set_holds(in_file, line.text))
			plain++;
		else if (set_holds(in_file, after_number(line.text, path)))
			return NUMBERS_COPIED;
		else
			numbered++;
	}
	if (numbered >= plain && !has_numbers(file, path))
		return NUMBERS_SUSPECT;
	return NUMBERS_NONE;
}

void line_numbers_remove(GString *text, const char *path, struct span file)
{
	g_autoptr(GArray) file_lines = lines_split(file);
	g_autoptr(GHashTable) in_file = trimmed_set(file_lines);
	g_autoptr(GString) given = g_string_new_len(text->str, (gssize)text->len);
	struct span rest = span_of_string(given);

	g_string_truncate(text, 0);
	for (struct text_line line; lines_next(&rest, &line);) {
		if (!set_holds(in_file, line.text))
			line.text = after_number(line.text, path);
		g_string_append_len(text, line.text.start,
				    (gssize)(line.text.len + line.ending.len));
	}
}
