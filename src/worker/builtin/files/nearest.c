#include "worker/builtin/files/nearest.h"

#include "worker/builtin/files/lines.h"

#define MOST_COMPARED_LINES 24
#define LEAST_LIKENESS 0.3
#define WORDS 4
#define WORD_BITS 64

/* The pairs of neighbouring bytes in a line, as a small set in which some pairs share a bit. */
struct byte_pairs {
	guint64 bits[WORDS];
};

static struct byte_pairs pairs_of(struct span line)
{
	const struct span trimmed = line_trimmed(line);
	struct byte_pairs pairs = { 0 };
	guint previous = 0;

	for (size_t i = 0; i < trimmed.len; i++) {
		const guint byte = (guchar)trimmed.start[i];
		const guint bit = (previous * 37 + byte) % (WORDS * WORD_BITS);
		pairs.bits[bit / WORD_BITS] |= (guint64)1 << (bit % WORD_BITS);
		previous = byte;
	}
	return pairs;
}

static GArray *pairs_of_lines(struct span text, guint most)
{
	GArray *all = g_array_new(FALSE, FALSE, sizeof(struct byte_pairs));

	for (struct text_line line; all->len < most && lines_next(&text, &line);) {
		const struct byte_pairs pairs = pairs_of(line.text);
		g_array_append_val(all, pairs);
	}
	return all;
}

/* From 0 to 1: the share of their pairs that `wanted` and the lines from `start` on both have. */
static double likeness(const GArray *lines, guint start, const GArray *wanted)
{
	static const struct byte_pairs beyond_end;
	int in_both = 0, in_either = 0;

	for (guint i = 0; i < wanted->len; i++) {
		const struct byte_pairs *a = &g_array_index(wanted, struct byte_pairs, i);
		const struct byte_pairs *b = &beyond_end;
		if (start + i < lines->len)
			b = &g_array_index(lines, struct byte_pairs, start + i);
		for (int word = 0; word < WORDS; word++) {
			in_both += __builtin_popcountll(a->bits[word] & b->bits[word]);
			in_either += __builtin_popcountll(a->bits[word] | b->bits[word]);
		}
	}
	return (double)in_both / MAX(in_either, 1);
}

gint64 nearest_line(struct span text, struct span wanted)
{
	g_autoptr(GArray) lines = pairs_of_lines(text, G_MAXUINT);
	g_autoptr(GArray) wanted_lines = pairs_of_lines(wanted, MOST_COMPARED_LINES);
	double best = LEAST_LIKENESS;
	gint64 nearest = 0;

	for (guint start = 0; start < lines->len; start++) {
		const double here = likeness(lines, start, wanted_lines);
		if (here > best) {
			best = here;
			nearest = start + 1;
		}
	}
	return nearest;
}
