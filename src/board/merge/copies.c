#include "board/merge/copies.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "board/merge/members.h"
#include "board/merge/references.h"
#include "board/merge/renumbering.h"

/* The clocks that dated a task and a commit may differ by this much. */
#define CLOCK_SLACK_MS (24LL * 3600 * 1000)

/* The items that one side has and the other lacks. */
struct lone_items {
	enum version holder, other;
	GPtrArray *matches;
	GPtrArray *times; /* of their creation */
	gint64 since;	  /* no commit before this time can have one of them */
};

static void collect(struct lone_items *lone, const struct matching *list)
{
	for (guint i = 0; i < list->matches->len; i++) {
		struct match *match = list->matches->pdata[i];
		const struct list_item *item = match->in[lone->holder];
		gint64 created;
		if (!match->stays || match->in[lone->other] || !item->id ||
		    !clock_parse(item->created_at, &created))
			continue;
		g_ptr_array_add(lone->matches, match);
		g_ptr_array_add(lone->times, item->created_at);
		lone->since = MIN(lone->since, created - CLOCK_SLACK_MS);
	}
}

static struct span find_on(const struct board *board, const struct list_item *item)
{
	return board_find_created(board, text_or(*item->former_ids, item->id), item->created_at);
}

struct creation_translator {
	struct id_translator translator;
	const struct board *board;
	GStringChunk *times;
};

static const char *translate_to_time(const struct id_translator *translator, enum list_kind kind,
				     const char *id)
{
	const struct creation_translator *on = (const struct creation_translator *)translator;
	g_autofree char *time = board_created_at(on->board, id);

	(void)kind;
	return text_empty(time) ? id : g_string_chunk_insert(on->times, time);
}

/* Each copy of a commit may have given its tasks other ids, so targets are compared by age. */
static GString *without_ids(const struct board *board, struct span item)
{
	g_autoptr(GStringChunk) times = g_string_chunk_new(64);
	const struct creation_translator on = { { translate_to_time }, board, times };
	GString *text = g_string_new_len(item.start, (gssize)item.len);

	references_translate(text, &on.translator, "");
	return text;
}

static bool has_in_same_state(const struct board *earlier, const struct board *board,
			      const struct list_item *item)
{
	const struct span found = find_on(earlier, item);

	if (!found.start)
		return false;

	g_autoptr(GString) then = without_ids(earlier, found);
	g_autoptr(GString) now = without_ids(board, item->text);
	return items_are_same(span_of_string(then), span_of_string(now));
}

/* Returns whether it marked any. */
static bool mark_seen_by_other(const struct lone_items *lone, const struct board *board,
			       const struct board_history *history)
{
	g_autoptr(GArray) steps = history->steps(history, lone->other, HISTORY_OWN, lone->since);
	bool marked = false;

	for (guint step = 0; step < steps->len; step++) {
		g_autoptr(NewBoard) earlier = history->read(
			history, g_array_index(steps, struct board_step, step).before);
		for (guint i = 0; earlier && i < lone->matches->len; i++) {
			struct match *match = lone->matches->pdata[i];
			if (has_in_same_state(earlier, board, match->in[lone->holder]))
				match->removed_as_copy = marked = true;
		}
	}
	return marked;
}

/* A side that has removed an item itself, and has it again, has brought it back on purpose. */
static void unmark_restored(const struct lone_items *lone, const struct board_history *history)
{
	g_autoptr(GArray) steps = history->steps(history, lone->holder, HISTORY_ALL, lone->since);

	for (guint place = 0; place < steps->len; place++) {
		const struct board_step *step = &g_array_index(steps, struct board_step, place);
		g_autoptr(NewBoard) before = history->read(history, step->before);
		g_autoptr(NewBoard) after = history->read(history, step->after);
		for (guint i = 0; before && after && i < lone->matches->len; i++) {
			struct match *match = lone->matches->pdata[i];
			const struct list_item *item = match->in[lone->holder];
			if (find_on(before, item).start && !find_on(after, item).start)
				match->removed_as_copy = false;
		}
	}
}

void copies_find_removed(struct matching lists[LIST_COUNT],
			 const struct board *const boards[VERSION_COUNT],
			 const struct board_history *history)
{
	for (int holder = VERSION_OURS; holder < VERSION_COUNT; holder++) {
		g_autoptr(GPtrArray) matches = g_ptr_array_new();
		g_autoptr(GPtrArray) times = g_ptr_array_new();
		const enum version other = holder == VERSION_OURS ? VERSION_THEIRS : VERSION_OURS;
		struct lone_items lone = { holder, other, matches, times, G_MAXINT64 };

		for (int kind = 0; kind < LIST_COUNT; kind++)
			collect(&lone, &lists[kind]);
		if (matches->len > 0 && history->may_mention(history, other, times) &&
		    mark_seen_by_other(&lone, boards[holder], history))
			unmark_restored(&lone, history);
	}
}
