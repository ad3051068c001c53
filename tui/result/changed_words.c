#include "tui/result/changed_words.h"

#include "base/text.h"

#define MAX_WORDS 128 /* of the stretch that differs, for it to be compared word by word */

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

double line_likeness(const char *one, const char *other)
{
	return compare(&(struct side){ .text = one }, &(struct side){ .text = other });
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

char *shown_code(const struct patch *patch, guint row, gsize limit, const char *tab)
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
			g_string_append(code, tab);
		else
			g_string_append_c(code, *at);
	}
	return g_string_free(code, FALSE);
}
