#include "board/merge/files.h"

#include "base/file.h"
#include "base/text.h"
#include "base/thread.h"
#include "board/merge/conflict_text.h"
#include "board/merge/joining.h"
#include "board/merge/link_times.h"

static const char *const version_names[] = { "the common version", "our version", "their version" };

/* Where two branches have several common ancestors, git merges those, and may leave markers. */
static struct board *parse_conflict(GBytes *text, GError **err)
{
	static const gint64 none_issued[LIST_COUNT];
	g_autoptr(GBytes) ours = conflict_side(span_of_bytes(text), VERSION_OURS);
	g_autoptr(GBytes) theirs = conflict_side(span_of_bytes(text), VERSION_THEIRS);
	g_auto(MergedBoard) merged = { 0 };

	if (!merge_board_texts((GBytes *[]){ NULL, ours, theirs }, none_issued, NULL, &merged, err))
		return NULL;

	g_autoptr(GBytes) whole = g_string_free_to_bytes(g_steal_pointer(&merged.text));
	return board_parse(whole, err);
}

static struct board *parse_version(GBytes *text, GError **err)
{
	g_autoptr(GError) error = NULL;

	if (!text || g_bytes_get_size(text) == 0)
		return board_new();

	g_autoptr(NewBoard) board = board_parse(text, &error);
	if (!board && conflict_is_in(span_of_bytes(text)))
		return parse_conflict(text, err);
	if (!board)
		return fail_null(err, ERR_FAILED, "it is damaged at %s", error->message);
	if (board_read_only(board))
		return fail_null(err, ERR_FAILED, "%s", board_read_only(board));
	link_times_follow(board);
	return g_steal_pointer(&board);
}

/* Parsing is most of a merge's work, so each version has a thread for it. */
struct parsing {
	GBytes *text;
	pthread_t thread;
	struct board *board;
	GError *error;
};

static void *parse_on_thread(void *data)
{
	struct parsing *parsing = data;

	parsing->board = parse_version(parsing->text, &parsing->error);
	return NULL;
}

/* Fills in all of `boards` even if it fails, with NULL for a version that cannot be parsed. */
static bool parse_versions(GBytes *const texts[VERSION_COUNT],
			   const struct board *boards[VERSION_COUNT], GError **err)
{
	struct parsing parsings[VERSION_COUNT];
	bool parsed = true;

	for (int version = 0; version < VERSION_COUNT; version++) {
		struct parsing *parsing = &parsings[version];
		*parsing = (struct parsing){ texts[version] };
		thread_start_or_abort(&parsing->thread, parse_on_thread, parsing);
	}
	for (int version = 0; version < VERSION_COUNT; version++) {
		pthread_join(parsings[version].thread, NULL);
		boards[version] = parsings[version].board;

		g_autoptr(GError) error = parsings[version].error;
		if (parsed && error)
			parsed = fail(err, error_code(error), "cannot merge %s of the board: %s",
				      version_names[version], error->message);
	}
	return parsed;
}

bool merge_board_texts(GBytes *const texts[VERSION_COUNT], const gint64 issued[LIST_COUNT],
		       const struct board_history *history, struct merged_board *merged,
		       GError **err)
{
	struct merge_order order = { .history = history };
	const bool parsed = parse_versions(texts, order.boards, err);

	memcpy(order.issued, issued, sizeof(order.issued));
	if (parsed)
		board_merge(&order, merged);
	for (int version = 0; version < VERSION_COUNT; version++)
		board_unref(order.boards[version]);
	return parsed;
}

/* A line that is no task is left in, for its reader to name, unless it is a marker of git's. */
static GPtrArray *archive_lines(GBytes *text)
{
	g_autofree char **split = text_split(text ? span_of_bytes(text).start : "", "\n");
	GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);

	for (char **line = split; *line; line++) {
		if (strspn(*line, "<|=>") >= strlen("======="))
			g_free(*line);
		else
			g_ptr_array_add(lines, *line);
	}
	return lines;
}

void merge_archive_texts(GBytes *const texts[VERSION_COUNT], struct merged_board *merged)
{
	g_autoptr(GPtrArray) base = archive_lines(texts[VERSION_BASE]);
	g_autoptr(GPtrArray) ours = archive_lines(texts[VERSION_OURS]);
	g_autoptr(GPtrArray) theirs = archive_lines(texts[VERSION_THEIRS]);
	g_autoptr(GPtrArray) lines = join_sets((const GPtrArray *[]){ base, ours, theirs });

	*merged = (struct merged_board){ g_string_new(NULL), g_string_new(NULL) };
	for (guint i = 0; i < lines->len; i++)
		g_string_append_c(g_string_append(merged->text, lines->pdata[i]), '\n');
}
