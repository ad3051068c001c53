#include "sandbox/output/excerpt.h"

#include "base/file.h"
#include "base/text.h"
#include "sandbox/output/notable_lines.h"

#define JUMP "[line %" G_GINT64_FORMAT "] "
#define LINE_SHARE                                                                                 \
	6 /* one line takes at most this fraction of the limit, and the note of its cut */

struct excerpt {
	size_t limit;
	gint64 bytes, lines;
	GString *whole;		       /* all of the text, while it is within the limit */
	struct notable_lines *notable; /* NULL until then */
	GString *line;		       /* the open line; of a long one, its start and its end */
	gint64 cut_from_line;	       /* bytes that are missing from its middle */
	size_t cut_at;
};

/* One step in filling the excerpt: a group's lines in their order, up to a share of the limit. */
struct share {
	enum line_group group;
	size_t percent;
};

/* Each group gets its part first. What is left then goes to the most useful ones. */
static const struct share shares[] = {
	{ LINES_AT_END, 25 },	  { LINES_AT_START, 5 },    { LINES_OF_DETAIL, 20 },
	{ LINES_OF_ERRORS, 10 },  { LINES_OF_HINTS, 30 },   { LINES_OF_FAILURES, 100 },
	{ LINES_OF_ERRORS, 100 }, { LINES_OF_DETAIL, 100 }, { LINES_AT_START, 20 },
	{ LINES_AT_END, 100 },	  { LINES_AT_START, 100 },
};

struct excerpt *excerpt_new(size_t limit)
{
	struct excerpt *excerpt = g_new(struct excerpt, 1);

	*excerpt = (struct excerpt){ .limit = limit,
				     .whole = g_string_new(NULL),
				     .line = g_string_new(NULL) };
	return excerpt;
}

void excerpt_free(struct excerpt *excerpt)
{
	if (!excerpt)
		return;
	notable_lines_free(excerpt->notable);
	g_string_free(excerpt->whole, TRUE);
	g_string_free(excerpt->line, TRUE);
	g_free(excerpt);
}

bool excerpt_is_whole(const struct excerpt *excerpt)
{
	return !excerpt->notable;
}

static void add_to_line(struct excerpt *excerpt, struct span part)
{
	const size_t longest = excerpt->limit / LINE_SHARE;
	GString *line = excerpt->line;

	g_string_append_len(line, part.start, (gssize)part.len);
	if (line->len <= longest)
		return;

	if (!excerpt->cut_from_line)
		excerpt->cut_at = text_prefix(line->str, line->len, longest / 2);

	const size_t from = excerpt->cut_at;
	const size_t to = text_prefix(line->str, line->len, line->len - longest / 2);
	g_string_erase(line, (gssize)from, (gssize)(to - from));
	excerpt->cut_from_line += (gint64)(to - from);
}

static void end_line(struct excerpt *excerpt)
{
	if (excerpt->cut_from_line) {
		g_autofree char *note = g_strdup_printf("[%" G_GINT64_FORMAT " bytes left out]",
							excerpt->cut_from_line);
		g_string_insert(excerpt->line, (gssize)excerpt->cut_at, note);
	}
	notable_lines_add(excerpt->notable, span_of_string(excerpt->line));
	g_string_truncate(excerpt->line, 0);
	excerpt->cut_from_line = 0;
	excerpt->lines++;
}

static void add_lines(struct excerpt *excerpt, struct span text)
{
	for (const char *feed; (feed = memchr(text.start, '\n', text.len));) {
		const size_t len = (size_t)(feed - text.start);
		add_to_line(excerpt, (struct span){ text.start, len });
		end_line(excerpt);
		text = (struct span){ feed + 1, text.len - len - 1 };
	}
	add_to_line(excerpt, text);
}

void excerpt_add(struct excerpt *excerpt, struct span text)
{
	excerpt->bytes += (gint64)text.len;
	if (excerpt->bytes <= (gint64)excerpt->limit) {
		g_string_append_len(excerpt->whole, text.start, (gssize)text.len);
		return;
	}
	if (!excerpt->notable) {
		excerpt->notable = notable_lines_new(excerpt->limit);
		add_lines(excerpt, span_of_string(excerpt->whole));
	}
	add_lines(excerpt, text);
}

/* The lines that will be shown. */
struct line_selection {
	GTree *lines;	 /* their texts, by number */
	gint64 room;	 /* bytes that are still free */
	gint64 jump_len; /* of the longest JUMP */
};

static int by_number(const void *a, const void *b, void *unused)
{
	const gint64 first = *(const gint64 *)a, second = *(const gint64 *)b;

	(void)unused;
	return (first > second) - (first < second);
}

static bool is_selected(const struct line_selection *selection, gint64 number)
{
	return g_tree_lookup(selection->lines, &number) != NULL;
}

static gint64 cost_of(const struct line_selection *selection, const struct numbered_line *line)
{
	gint64 cost = (gint64)strlen(line->text) + 1;

	if (line->number > 1 && !is_selected(selection, line->number - 1))
		cost += selection->jump_len;
	if (is_selected(selection, line->number + 1))
		cost -= selection->jump_len;
	return cost;
}

static void select_lines(struct line_selection *selection, const GArray *lines, gint64 allowed)
{
	for (guint i = 0; i < lines->len; i++) {
		const struct numbered_line *line = &g_array_index(lines, struct numbered_line, i);
		if (is_selected(selection, line->number))
			continue;

		const gint64 cost = cost_of(selection, line);
		if (cost > MIN(allowed, selection->room))
			return;
		g_tree_insert(selection->lines, g_memdup2(&line->number, sizeof(line->number)),
			      g_strdup(line->text));
		allowed -= cost;
		selection->room -= cost;
	}
}

static void select_shares(struct excerpt *excerpt, struct line_selection *selection)
{
	const bool has_failures = notable_lines_of(excerpt->notable, LINES_OF_FAILURES)->len > 0 ||
				  notable_lines_of(excerpt->notable, LINES_OF_ERRORS)->len > 0;

	for (const struct share *share = shares; share < shares + COUNT(shares); share++) {
		if (share->group == LINES_OF_HINTS && has_failures)
			continue;
		select_lines(selection, notable_lines_of(excerpt->notable, share->group),
			     (gint64)(excerpt->limit * share->percent / 100));
	}
}

static void append_selection(GString *text, const struct line_selection *selection)
{
	gint64 previous = 0;

	for (GTreeNode *node = g_tree_node_first(selection->lines); node;
	     node = g_tree_node_next(node)) {
		const gint64 number = *(const gint64 *)g_tree_node_key(node);
		if (number != previous + 1)
			g_string_append_printf(text, JUMP, number);
		g_string_append(text, g_tree_node_value(node));
		g_string_append_c(text, '\n');
		previous = number;
	}
}

GString *excerpt_finish(struct excerpt *excerpt)
{
	if (excerpt_is_whole(excerpt))
		return g_string_new(excerpt->whole->str);
	if (excerpt->line->len)
		end_line(excerpt);

	GString *text = g_string_new(NULL);
	g_string_printf(text,
			"[the start, the failures and the end of %" G_GINT64_FORMAT
			" lines, %" G_GINT64_FORMAT " bytes]\n",
			excerpt->lines, excerpt->bytes);

	g_autofree char *longest_jump = g_strdup_printf(JUMP, excerpt->lines);
	g_autoptr(GTree) lines = g_tree_new_full(by_number, NULL, g_free, g_free);
	struct line_selection selection = { lines, (gint64)(excerpt->limit - text->len),
					    (gint64)strlen(longest_jump) };
	select_shares(excerpt, &selection);
	append_selection(text, &selection);
	return text;
}
