#include "board/merge/link_times.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "board/merge/references.h"
#include "board/merge/renumbering.h"
#include "board/rows.h"

static bool is_named(const GArray *named, const char *id)
{
	for (guint i = 0; i < named->len; i++)
		if (text_is(g_array_index(named, struct named_id, i).id, id))
			return true;
	return false;
}

/* Returns the time that `entries` have for an id, or NULL. */
static const char *recorded_time(char *const *entries, const char *id)
{
	for (; *entries; entries++)
		if (g_str_has_prefix(*entries, id) && (*entries)[strlen(id)] == ' ')
			return *entries + strlen(id) + 1;
	return NULL;
}

static void add_entry(cJSON *entries, const struct board *board, const char *target)
{
	g_autofree char *time = board_created_at(board, target);
	g_autofree char *entry = g_strjoin(" ", target, time, NULL);

	if (!text_empty(time))
		cJSON_AddItemToArray(entries, cJSON_CreateString(entry));
}

void link_times_record_all(const struct board *board, GString *row)
{
	g_autoptr(GArray) named = references_list(span_of_string(row));
	g_autoptr(cJSON) entries = cJSON_CreateArray();

	for (guint i = 0; i < named->len; i++)
		add_entry(entries, board, g_array_index(named, struct named_id, i).id);
	row_set_member(row, LINK_TIMES, entries, board_indent(board, 3));
}

void link_times_record(struct board *board, const char *id, struct span old)
{
	const struct span now = board_row_text(board, id);
	g_autoptr(GString) row = g_string_new_len(now.start, (gssize)now.len);
	g_autoptr(GArray) named_before = references_list(old);
	g_autoptr(GArray) named = references_list(now);
	g_auto(GStrv) old_entries = task_read_list(span_get(old, LINK_TIMES));
	g_autoptr(cJSON) entries = cJSON_CreateArray();

	for (guint i = 0; i < named->len; i++) {
		const char *target = g_array_index(named, struct named_id, i).id;
		if (!is_named(named_before, target) || recorded_time(old_entries, target))
			add_entry(entries, board, target);
	}
	row_set_member(row, LINK_TIMES, entries, board_indent(board, 3));
	row_keep_remote_last(row, now, board_indent(board, 3));
	board_put_row(board, id, span_of_string(row));
}

/* Another program may write the same time in another form. */
static bool is_same_time(const char *a, const char *b)
{
	gint64 first, second;

	return clock_parse(a, &first) && clock_parse(b, &second) && first == second;
}

/* The present id of what was meant by `id`, or NULL if that is not on the board. */
static char *find_target(const struct board *board, char *const *entries, const char *id)
{
	const char *time = recorded_time(entries, id);
	const struct span target = time ? board_find_created(board, id, time) : span_of(NULL);

	if (target.start)
		return json_span_name(span_get(target, "id"));

	g_autofree char *holders_time = board_created_at(board, id);
	if (holders_time && (!time || is_same_time(holders_time, time)))
		return g_strdup(id);
	return NULL;
}

char *link_times_find_target(const struct board *board, struct span row, const char *id)
{
	g_auto(GStrv) entries = task_read_list(span_get(row, LINK_TIMES));

	return find_target(board, entries, id);
}

struct time_translator {
	struct id_translator translator;
	const struct board *board;
	char **entries;
	GStringChunk *new_ids;
};

static const char *translate_by_time(const struct id_translator *translator, enum list_kind kind,
				     const char *id)
{
	const struct time_translator *by = (const struct time_translator *)translator;
	g_autofree char *now = find_target(by->board, by->entries, id);

	(void)kind;
	if (now)
		return g_string_chunk_insert(by->new_ids, now);

	g_autofree char *time_of_another = board_created_at(by->board, id);
	return text_empty(time_of_another) ? id : NULL;
}

/* This is nearly always so, and is much quicker to find than a translation. */
static bool all_targets_are_in_place(const struct board *board, char *const *entries)
{
	for (; *entries; entries++) {
		const char *space = strchr(*entries, ' ');
		g_autofree char *id = g_strndup(*entries, strcspn(*entries, " "));
		if (space && !board_holds(board, id, space + 1))
			return false;
	}
	return true;
}

/* The cause may also be that somebody has changed a createdAt by hand, so they are told. */
static void notice_if_dropped(struct board *board, const char *id, struct span old, struct span now)
{
	g_autoptr(GArray) named_before = references_list(old);
	g_autoptr(GArray) named = references_list(now);

	if (named->len == named_before->len)
		return;
	g_ptr_array_insert(board->notices, (int)board->notices->len - 1,
			   g_strdup_printf("%s loses a reference, because its target is gone or "
					   "has another createdAt than " LINK_TIMES " says",
					   id));
}

static void follow_in_row(struct board *board, const char *id)
{
	const struct span old = board_row_text(board, id);
	g_auto(GStrv) entries = task_read_list(span_get(old, LINK_TIMES));

	if (all_targets_are_in_place(board, entries))
		return;

	g_autoptr(GStringChunk) new_ids = g_string_chunk_new(64);
	const struct time_translator by = { { translate_by_time }, board, entries, new_ids };
	g_autoptr(GString) row = g_string_new_len(old.start, (gssize)old.len);
	references_translate(row, &by.translator, board_indent(board, 3));
	notice_if_dropped(board, id, old, span_of_string(row));
	board_put_row(board, id, span_of_string(row));
}

void link_times_follow(struct board *board)
{
	for (size_t row = 0; board->has_link_times && row < board_rows(board); row++)
		if (row_at(board, row)->outline.has_link_times)
			follow_in_row(board, board_id_at(board, row));
}
