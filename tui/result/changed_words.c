#include "tui/result/changed_words.h"

#include "base/text.h"

#define MAX_WORDS 128	   /* of the stretch that differs, for it to be compared word by word */
#define MIN_LIKENESS 0.4   /* the share of two lines that they must have in common */
#define MAX_SEARCHED 64	   /* removed or added lines in a row, among which pairs are sought */
#define LOOK_AHEAD 8	   /* added lines that a removed one is compared with */
#define COMPARED_BYTES 400 /* of a line, while pairs are sought */

/* The stretch of a line between the start and the end that it shares with another. */
struct side {
	const char *text;
	struct text_range stretch;
	size_t starts[MAX_WORDS + 1]; /* of its words, and then the end of the last */
	bool shared[MAX_WORDS];
	int count;
};

static bool is_letter(char byte)
{
	return g_ascii_isalnum(byte) || byte == '_';
}

/* A word is a run of ASCII letters and digits, a run of spaces, or any other single character. */
static bool is_word_start(const char *text, size_t at)
{
	if (at == 0)
		return true;
	if ((text[at] & 0xc0) == 0x80)
		return false;
	if (is_letter(text[at]) && is_letter(text[at - 1]))
		return false;
	if (text[at] == ' ' && text[at - 1] == ' ')
		return false;
	/* A combining mark stays with its letter. */
	return !g_unichar_ismark(g_utf8_get_char(text + at));
}

static void find_stretches(struct side *a, struct side *b)
{
	const size_t a_len = strlen(a->text), b_len = strlen(b->text);
	size_t head = 0, tail = 0;

	while (a->text[head] && a->text[head] == b->text[head])
		head++;
	/* Spaces are split, so that only the indentation that was added is marked. */
	while (head && a->text[head - 1] != ' ' &&
	       !(is_word_start(a->text, head) && is_word_start(b->text, head)))
		head--;
	while (head + tail < MIN(a_len, b_len) &&
	       a->text[a_len - tail - 1] == b->text[b_len - tail - 1])
		tail++;
	while (tail &&
	       !(is_word_start(a->text, a_len - tail) && is_word_start(b->text, b_len - tail)))
		tail--;
	a->stretch = (struct text_range){ head, a_len - tail };
	b->stretch = (struct text_range){ head, b_len - tail };
}

/* A stretch with too many words becomes a single one. */
static void split_words(struct side *side)
{
	for (size_t at = side->stretch.start; at < side->stretch.end; at++) {
		if (at > side->stretch.start && !is_word_start(side->text, at))
			continue;
		if (side->count == MAX_WORDS) {
			side->count = 1;
			break;
		}
		side->starts[side->count++] = at;
	}
	side->starts[side->count] = side->stretch.end;
}

static bool same_word(const struct side *a, int i, const struct side *b, int j)
{
	const size_t len = a->starts[i + 1] - a->starts[i];

	return len == b->starts[j + 1] - b->starts[j] &&
	       memcmp(a->text + a->starts[i], b->text + b->starts[j], len) == 0;
}

/* Finds the longest common subsequence of words. */
static void find_shared(struct side *a, struct side *b)
{
	guint8 longest[MAX_WORDS + 1][MAX_WORDS + 1]; /* of the words from i and from j on */

	for (int i = a->count; i >= 0; i--) {
		for (int j = b->count; j >= 0; j--) {
			if (i == a->count || j == b->count)
				longest[i][j] = 0;
			else if (same_word(a, i, b, j))
				longest[i][j] = longest[i + 1][j + 1] + 1;
			else
				longest[i][j] = MAX(longest[i + 1][j], longest[i][j + 1]);
		}
	}
	for (int i = 0, j = 0; i < a->count && j < b->count;) {
		if (same_word(a, i, b, j))
			a->shared[i++] = b->shared[j++] = true;
		else if (longest[i + 1][j] >= longest[i][j + 1])
			i++;
		else
			j++;
	}
}

static size_t count_ink(const char *text, size_t start, size_t end)
{
	size_t count = 0;

	for (size_t at = start; at < end; at++)
		count += text[at] != ' ';
	return count;
}

static size_t count_changed_ink(const struct side *side)
{
	size_t count = 0;

	for (int i = 0; i < side->count; i++)
		if (!side->shared[i])
			count += count_ink(side->text, side->starts[i], side->starts[i + 1]);
	return count;
}

/* Returns how alike they are, from 0 to 1. Spaces do not count, since most lines share them. */
static double compare(struct side *a, struct side *b)
{
	find_stretches(a, b);
	split_words(a);
	split_words(b);
	/* A fixed order gives both lines of a pair the same shared words. */
	if (strcmp(a->text, b->text) < 0)
		find_shared(a, b);
	else
		find_shared(b, a);

	const size_t all =
		count_ink(a->text, 0, strlen(a->text)) + count_ink(b->text, 0, strlen(b->text));
	if (!all)
		return 1;
	return 1 - (double)(count_changed_ink(a) + count_changed_ink(b)) / (double)all;
}

/* Changed words with only a space between them are one part. */
static void add_part(GArray *parts, const char *text, struct text_range word)
{
	if (parts->len) {
		struct text_range *last = &g_array_index(parts, struct text_range, parts->len - 1);
		if (!count_ink(text, last->end, word.start)) {
			last->end = word.end;
			return;
		}
	}
	g_array_append_val(parts, word);
}

GArray *changed_words(const char *own, const char *other)
{
	struct side a = { .text = own }, b = { .text = other };

	if (compare(&a, &b) < MIN_LIKENESS)
		return NULL;

	GArray *parts = g_array_new(FALSE, FALSE, sizeof(struct text_range));
	for (int i = 0; i < a.count; i++)
		if (!a.shared[i])
			add_part(parts, own, (struct text_range){ a.starts[i], a.starts[i + 1] });
	return parts;
}

static bool is_printable_ascii(const char *text, size_t len)
{
	for (size_t at = 0; at < len; at++)
		if (text[at] < ' ' || text[at] > '~')
			return false;
	return true;
}

char *shown_code(const struct patch *patch, guint row, gsize limit)
{
	const struct span line = patch_line(patch, row);
	const size_t len = MIN(line.len, limit);

	/* Very long lines are mostly minified code, which is shown as it is. */
	if (is_printable_ascii(line.start, len))
		return g_strndup(line.start + 1, len - 1);

	g_autofree char *text = patch_text(patch, row, limit);
	GString *code = g_string_sized_new(strlen(text));

	for (const char *at = text + 1; *at; at++) {
		if (*at == '\t')
			g_string_append(code, "    ");
		else
			g_string_append_c(code, *at);
	}
	return g_string_free(code, FALSE);
}

/* Removed lines, and the added lines that follow them. */
struct replaced_lines {
	guint first_removed, removed;
	guint first_added, added;
};

static bool is_kind(const struct patch *patch, guint row, enum patch_kind kind)
{
	return row < patch->rows->len && patch_at(patch, row)->kind == kind;
}

/* The remark that the old file has no final line feed may stand between the two. */
static struct replaced_lines replacement_at(const struct patch *patch, guint row)
{
	struct replaced_lines found = { 0 };

	if (is_kind(patch, row, PATCH_ADDED)) {
		while (is_kind(patch, row - 1, PATCH_ADDED))
			row--;
		if (is_kind(patch, row - 1, PATCH_REMARK))
			row--;
	}
	while (is_kind(patch, row - 1, PATCH_REMOVED))
		row--;
	for (found.first_removed = row; is_kind(patch, row, PATCH_REMOVED); row++)
		found.removed++;
	if (is_kind(patch, row, PATCH_REMARK))
		row++;
	for (found.first_added = row; is_kind(patch, row, PATCH_ADDED); row++)
		found.added++;
	return found;
}

static void remember(GHashTable *known, guint row, int counterpart)
{
	g_hash_table_insert(known, GUINT_TO_POINTER(row), GINT_TO_POINTER(counterpart));
}

/* Returns the row from `first` up to `end` that is most like `row`, or -1 if none is like it. */
static int most_alike(const struct patch *patch, guint row, guint first, guint end)
{
	g_autofree char *own = shown_code(patch, row, COMPARED_BYTES);
	double highest = MIN_LIKENESS;
	int best = -1;

	for (guint candidate = first; candidate < end; candidate++) {
		g_autofree char *other = shown_code(patch, candidate, COMPARED_BYTES);
		const double likeness =
			compare(&(struct side){ .text = own }, &(struct side){ .text = other });
		if (likeness > highest) {
			highest = likeness;
			best = (int)candidate;
		}
	}
	return best;
}

/* Pairs keep their order, so each removed line looks only past the last added one that is taken. */
static void pair_by_likeness(const struct patch *patch, GHashTable *known,
			     struct replaced_lines lines)
{
	const guint removed_end = lines.first_removed + lines.removed;
	const guint end = lines.first_added + lines.added;
	guint next = lines.first_added;

	for (guint row = lines.first_removed; row < end; row++)
		remember(known, row, -1);
	for (guint row = lines.first_removed; row < removed_end; row++) {
		const int best = most_alike(patch, row, next, MIN(next + LOOK_AHEAD, end));
		if (best < 0)
			continue;
		/* The added line is left to a later removed one that is more like it. */
		if (most_alike(patch, (guint)best, row, MIN(row + LOOK_AHEAD, removed_end)) !=
		    (int)row)
			continue;
		remember(known, row, best);
		remember(known, (guint)best, (int)row);
		next = (guint)best + 1;
	}
}

static int counterpart_by_place(struct replaced_lines lines, guint row)
{
	if (lines.removed != lines.added)
		return -1;
	if (row < lines.first_added)
		return (int)(lines.first_added + row - lines.first_removed);
	return (int)(lines.first_removed + row - lines.first_added);
}

int counterpart_of(const struct patch *patch, GHashTable *known, guint row)
{
	if (!is_kind(patch, row, PATCH_REMOVED) && !is_kind(patch, row, PATCH_ADDED))
		return -1;
	if (!g_hash_table_contains(known, GUINT_TO_POINTER(row))) {
		const struct replaced_lines lines = replacement_at(patch, row);
		const bool is_long = MAX(lines.removed, lines.added) > MAX_SEARCHED;
		if (is_long || (lines.removed == 1 && lines.added == 1))
			remember(known, row, counterpart_by_place(lines, row));
		else
			pair_by_likeness(patch, known, lines);
	}
	return GPOINTER_TO_INT(g_hash_table_lookup(known, GUINT_TO_POINTER(row)));
}
