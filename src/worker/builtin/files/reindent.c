#include "worker/builtin/files/reindent.h"

#include "worker/builtin/files/lines.h"

#define TAB_WIDTH 8

/* A line that is not blank, as the model wrote it and as the file has it. */
struct line_pair {
	struct span written, real;
};

/* How the model's indentation relates to the file's. */
struct indent_map {
	GArray *pairs;		     /* of struct line_pair; never empty */
	guint first;		     /* the pairs before this one say nothing about other lines */
	int written_step, real_step; /* the columns of one level */
	bool uses_tabs;
};

static const struct line_pair *pair_at(const struct indent_map *map, guint index)
{
	return &g_array_index(map->pairs, struct line_pair, index);
}

static int indent_width(struct span line)
{
	const struct span indent = line_indent(line);
	int width = 0;

	for (size_t i = 0; i < indent.len; i++)
		width += indent.start[i] == '\t' ? TAB_WIDTH - width % TAB_WIDTH : 1;
	return width;
}

static GArray *pair_lines(struct span old, struct span found)
{
	GArray *pairs = g_array_new(FALSE, FALSE, sizeof(struct line_pair));

	for (struct text_line written, real;
	     lines_next(&old, &written) && lines_next(&found, &real);) {
		const struct line_pair pair = { written.text, real.text };
		if (line_trimmed(written.text).len)
			g_array_append_val(pairs, pair);
	}
	return pairs;
}

/* '\t' or ' ', as the first indented line starts, or else `fallback`. */
static char indent_character(struct span text, char fallback)
{
	for (struct text_line line; lines_next(&text, &line);) {
		const struct span indent = line_indent(line.text);
		/* A single space is the inside of a block comment, and no level. */
		if (line_trimmed(line.text).len && indent.len && !span_same(indent, span_of(" ")))
			return indent.start[0];
	}
	return fallback;
}

/* The smallest step by which a line is deeper than the one before it, or `fallback`. */
static int level_width(struct span text, int fallback)
{
	int smallest = G_MAXINT, previous = 0;

	for (struct text_line line; lines_next(&text, &line);) {
		if (!line_trimmed(line.text).len)
			continue;
		const int width = indent_width(line.text);
		if (width - previous > 1)
			smallest = MIN(smallest, width - previous);
		previous = width;
	}
	return smallest == G_MAXINT ? fallback : smallest;
}

/* Takes the steps from the two neighbouring lines whose levels differ least, if any differ. */
static bool find_steps_in_pairs(struct indent_map *map)
{
	bool found = false;

	for (guint i = map->first + 1; i < map->pairs->len; i++) {
		const struct line_pair *above = pair_at(map, i - 1), *pair = pair_at(map, i);
		const int written = ABS(indent_width(pair->written) - indent_width(above->written));
		const int real = ABS(indent_width(pair->real) - indent_width(above->real));
		if (written > 1 && real > 1 && (!found || written < map->written_step)) {
			map->written_step = written;
			map->real_step = real;
			found = true;
		}
	}
	return found;
}

/* Models often begin `old` at the first word of a line, and indent the other lines rightly. */
static bool starts_after_indent(const struct indent_map *map)
{
	if (map->pairs->len < 2 || line_indent(pair_at(map, 0)->written).len)
		return false;
	return span_same(line_indent(pair_at(map, 1)->written), line_indent(pair_at(map, 1)->real));
}

static void find_steps(struct indent_map *map, struct span new, struct span found, struct span file)
{
	const char written = indent_character(new, ' ');
	const char real = indent_character(found, indent_character(file, written));

	map->uses_tabs = real == '\t';
	map->first = starts_after_indent(map) && line_indent(pair_at(map, 0)->real).len ? 1 : 0;
	if (find_steps_in_pairs(map))
		return;
	/* With one level to go by, lines only move sideways unless tabs and spaces were mixed up.
	 */
	map->written_step = map->real_step = 1;
	if (written != real) {
		map->written_step = level_width(new, TAB_WIDTH);
		map->real_step = map->uses_tabs ? TAB_WIDTH : level_width(file, TAB_WIDTH / 2);
	}
}

/* The first pair from `start` on that the model has repeated as `line`, or -1. */
static int find_unchanged(const struct indent_map *map, guint start, struct span line)
{
	for (guint i = start; i < map->pairs->len; i++)
		if (span_same(pair_at(map, i)->written, line))
			return (int)i;
	return -1;
}

/* The pair whose indentation is most like `width`; among equals, the one closest to `near`. */
static const struct line_pair *find_reference(const struct indent_map *map, guint near, int width)
{
	guint best = map->first;

	for (guint i = best + 1; i < map->pairs->len; i++) {
		const int distance = ABS(indent_width(pair_at(map, i)->written) - width);
		const int best_distance = ABS(indent_width(pair_at(map, best)->written) - width);
		if (distance < best_distance || (distance == best_distance && i <= near))
			best = i;
	}
	return pair_at(map, best);
}

static void append_indent(GString *out, const struct indent_map *map, guint near, int width)
{
	const struct line_pair *reference = find_reference(map, near, width);
	const struct span indent = line_indent(reference->real);
	const int deeper = width - indent_width(reference->written);

	if (deeper == 0) {
		g_string_append_len(out, indent.start, (gssize)indent.len);
		return;
	}

	int columns = indent_width(indent) + deeper / map->written_step * map->real_step +
		      deeper % map->written_step;
	for (; map->uses_tabs && columns >= TAB_WIDTH; columns -= TAB_WIDTH)
		g_string_append_c(out, '\t');
	g_string_append_printf(out, "%*s", MAX(columns, 0), "");
}

GString *reindent(struct span new, struct span old, struct span found, struct span file)
{
	g_autoptr(GArray) pairs = pair_lines(old, found);
	struct indent_map map = { .pairs = pairs };
	GString *out = g_string_new(NULL);
	guint next = 0; /* the pairs before this one have been passed */

	find_steps(&map, new, found, file);
	for (struct text_line line; lines_next(&new, &line);) {
		const int unchanged = find_unchanged(&map, next, line.text);
		const size_t indent = line_indent(line.text).len;
		if (unchanged >= 0) {
			const struct span real = pair_at(&map, (guint)unchanged)->real;
			g_string_append_len(out, real.start, (gssize)real.len);
			next = (guint)unchanged + 1;
		} else if (indent < line.text.len) {
			const struct span first_indent = line_indent(pair_at(&map, 0)->real);
			if (map.first && out->len == 0 && indent == 0)
				g_string_append_len(out, first_indent.start,
						    (gssize)first_indent.len);
			else
				append_indent(out, &map, next, indent_width(line.text));
			g_string_append_len(out, line.text.start + indent,
					    (gssize)(line.text.len - indent));
		}
		g_string_append_len(out, line.ending.start, (gssize)line.ending.len);
	}
	return out;
}
