#include "tui/result/counterparts.h"

#include "tui/result/changed_words.h"

#define MAX_SEARCHED 64 /* removed or added lines in a row, among which pairs are sought */
#define LOOK_AHEAD 8	/* added lines that a removed one is compared with */
#define NEARBY                                                                                     \
	4 /* lines on each side of its likely place, where a line of a longer run is sought */
#define COMPARED_BYTES 400 /* of a line, while pairs are sought */

/* Removed lines, and the added lines that follow them. */
struct replaced_lines {
	guint first_removed, removed;
	guint first_added, added;
};

struct counterparts {
	GHashTable *of_rows;
	struct replaced_lines last; /* finding them takes as long as they are */
};

struct counterparts *counterparts_new(void)
{
	struct counterparts *known = g_new0(struct counterparts, 1);

	known->of_rows = g_hash_table_new(NULL, NULL);
	return known;
}

void counterparts_forget(struct counterparts *known)
{
	g_hash_table_remove_all(known->of_rows);
	known->last = (struct replaced_lines){ 0 };
}

void counterparts_free(struct counterparts *known)
{
	g_hash_table_unref(known->of_rows);
	g_free(known);
}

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
	g_autofree char *own = shown_code(patch, row, COMPARED_BYTES, TAB_AS_SPACES);
	double highest = MIN_LIKENESS;
	int best = -1;

	for (guint candidate = first; candidate < end; candidate++) {
		g_autofree char *other =
			shown_code(patch, candidate, COMPARED_BYTES, TAB_AS_SPACES);
		const double likeness = line_likeness(own, other);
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
	if (row < lines.first_added)
		return (int)(lines.first_added + row - lines.first_removed);
	return (int)(lines.first_removed + row - lines.first_added);
}

/*
 * In a long run, a line has moved by at most the difference between the two numbers of lines, and
 * likely by its share of that difference. Only the lines around that place are compared with it.
 */
static int most_alike_nearby(const struct patch *patch, struct replaced_lines lines, guint row)
{
	const bool is_removed = row < lines.first_added;
	const gint64 place = row - (is_removed ? lines.first_removed : lines.first_added);
	const gint64 own_count = is_removed ? lines.removed : lines.added;
	const gint64 other_count = is_removed ? lines.added : lines.removed;
	const gint64 other_first = is_removed ? lines.first_added : lines.first_removed;
	const gint64 difference = other_count - own_count;
	const gint64 likely_move = difference * place / own_count;
	const gint64 least_move = MAX(likely_move - NEARBY, MIN(difference, 0));
	const gint64 most_move = MIN(likely_move + NEARBY, MAX(difference, 0));
	const gint64 first = MAX(place + least_move, 0);
	const gint64 end = MIN(place + most_move + 1, other_count);

	return most_alike(patch, row, (guint)(other_first + first), (guint)(other_first + end));
}

static int counterpart_nearby(const struct patch *patch, struct replaced_lines lines, guint row)
{
	const int best = most_alike_nearby(patch, lines, row);

	if (best < 0 || most_alike_nearby(patch, lines, (guint)best) != (int)row)
		return -1;
	return best;
}

static bool is_among(struct replaced_lines lines, guint row)
{
	return row >= lines.first_removed && row < lines.first_added + lines.added;
}

int counterpart_of(const struct patch *patch, struct counterparts *known, guint row)
{
	if (!is_kind(patch, row, PATCH_REMOVED) && !is_kind(patch, row, PATCH_ADDED))
		return -1;
	if (!is_among(known->last, row))
		known->last = replacement_at(patch, row);

	const struct replaced_lines lines = known->last;
	const bool is_long = MAX(lines.removed, lines.added) > MAX_SEARCHED;
	if (lines.removed == 0 || lines.added == 0)
		return -1;
	if (lines.removed == lines.added && (is_long || lines.removed == 1))
		return counterpart_by_place(lines, row);

	const bool is_known = g_hash_table_contains(known->of_rows, GUINT_TO_POINTER(row));
	if (!is_known && is_long)
		remember(known->of_rows, row, counterpart_nearby(patch, lines, row));
	else if (!is_known)
		pair_by_likeness(patch, known->of_rows, lines);
	return GPOINTER_TO_INT(g_hash_table_lookup(known->of_rows, GUINT_TO_POINTER(row)));
}
