#include "tui/board/columns.h"

#define MIN_COLUMN 19 /* with the gap after it */
#define MAX_COLUMN 64 /* a column takes no more than this from the empty ones */
#define MIN_SPLIT 56  /* a narrower board shows one column at a time */

/* An empty column is as wide as its title, its count and the gaps around them. */
static int least_width(const struct card_list *cards, enum status status)
{
	if (card_list_count(cards, status))
		return MIN_COLUMN;
	return draw_width(status_titles[status]) + 4;
}

int columns_that_fit(const struct card_list *cards, int width)
{
	int needed = 0;

	for (enum status status = STATUS_TODO; status < STATUS_COUNT; status++)
		needed += least_width(cards, status);
	if (width >= MAX(needed, MIN_SPLIT))
		return STATUS_COUNT;
	return width >= MIN_SPLIT ? 2 : 1;
}

void columns_share_width(const struct card_list *cards, int first, int end, int room,
			 int widths[STATUS_COUNT])
{
	const int most = MAX(room / (end - first), MAX_COLUMN);
	int filled[STATUS_COUNT], empty[STATUS_COUNT];
	int filled_count = 0, empty_count = 0;

	for (int status = first; status < end; status++) {
		if (card_list_count(cards, (enum status)status)) {
			filled[filled_count++] = status;
			continue;
		}
		empty[empty_count++] = status;
		widths[status] = least_width(cards, (enum status)status);
		room -= widths[status];
	}
	for (int i = 0; i < filled_count; i++) {
		const int share = room / (filled_count - i);
		widths[filled[i]] = empty_count ? MIN(share, most) : share;
		room -= widths[filled[i]];
	}
	/* The empty columns keep what the others cannot use. */
	for (int i = 0; i < empty_count; i++) {
		const int share = room / (empty_count - i);
		widths[empty[i]] += share;
		room -= share;
	}
}
