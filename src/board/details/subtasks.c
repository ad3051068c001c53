#include "board/details/subtasks.h"

#include "base/text.h"

GArray *subtasks_rows(const struct board *board, const char *id)
{
	GArray *rows = g_array_new(FALSE, FALSE, sizeof(guint));

	for (guint row = 0; row < board_rows(board); row++) {
		const struct row_summary *summary = board_row_summary(board, row);
		if (summary && summary->parent && text_is(summary->parent, id))
			g_array_append_val(rows, row);
	}
	return rows;
}

static void count_subtask(struct progress *progress, const struct row_summary *subtask)
{
	progress->total++;
	if (subtask->status == STATUS_DONE)
		progress->done++;
}

struct progress subtasks_progress(const struct board *board, const char *id)
{
	g_autoptr(GArray) rows = subtasks_rows(board, id);
	struct progress progress = { 0 };

	for (guint i = 0; i < rows->len; i++)
		count_subtask(&progress, board_row_summary(board, g_array_index(rows, guint, i)));
	return progress;
}

GHashTable *subtasks_all_progress(const struct board *board)
{
	GHashTable *all = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);

	for (size_t row = 0; row < board_rows(board); row++) {
		const struct row_summary *summary = board_row_summary(board, row);
		if (!summary || !summary->parent)
			continue;
		if (!g_hash_table_contains(all, summary->parent))
			g_hash_table_insert(all, (char *)summary->parent,
					    g_new0(struct progress, 1));
		count_subtask(g_hash_table_lookup(all, summary->parent), summary);
	}
	return all;
}

static const char *parent_of(const struct board *board, const char *id)
{
	const struct row_summary *summary = board_find_summary(board, id);

	return summary ? summary->parent : NULL;
}

bool subtasks_is_own_ancestor(const struct board *board, const char *id)
{
	const char *ancestor = parent_of(board, id);

	/* The walk is bounded, since a merge or an editor may have made a cycle further up. */
	for (size_t steps = 0; ancestor && steps < board_rows(board); steps++) {
		if (text_is(ancestor, id))
			return true;
		ancestor = parent_of(board, ancestor);
	}
	return false;
}
