#include "board/merge/merge.h"

#include "base/file.h"
#include "base/text.h"
#include "board/layout.h"
#include "board/merge/items.h"
#include "board/merge/members.h"
#include "board/merge/warnings.h"

/* A row of ours, in the order of our file. */
struct our_row {
	struct span text;
	const struct list_item *item; /* NULL if all three versions have that same value */
};

struct merger {
	const struct merge_order *order;
	struct item_merge items;
	GArray *our_rows[LIST_COUNT];
};

static bool is_untouched(const struct merge_order *order, const char *id, struct span text)
{
	for (int version = 0; version < VERSION_COUNT; version++) {
		const struct span other = board_row_text(order->boards[version], id);
		if (other.start != text.start && !json_same(other, text))
			return false;
	}
	return true;
}

static void add_tasks(struct merger *merger)
{
	const struct merge_order *order = merger->order;
	struct matching *tasks = &merger->items.lists[LIST_TASKS];
	const struct board *ours = order->boards[VERSION_OURS];

	for (size_t row = 0; row < board_rows(ours); row++) {
		const char *id = board_id_at(ours, row);
		struct our_row entry = { board_text_at(ours, row) };
		if (!id || !is_untouched(order, id, entry.text))
			entry.item = matching_add(tasks, VERSION_OURS, entry.text, id);
		g_array_append_val(merger->our_rows[LIST_TASKS], entry);
	}
	for (int version = 0; version < VERSION_COUNT; version++) {
		const struct board *board = order->boards[version];
		tasks->last_number = MAX(tasks->last_number, board_last_number(board));
		for (size_t row = 0; version != VERSION_OURS && row < board_rows(board); row++) {
			const char *id = board_id_at(board, row);
			const bool was_passed_over =
				id && board_position(ours, id) >= 0 &&
				!g_hash_table_contains(tasks->by_id[VERSION_OURS], id);
			if (!was_passed_over)
				matching_add(tasks, version, board_text_at(board, row), id);
		}
	}
}

static void add_list(struct merger *merger, enum list_kind kind, enum version version)
{
	const struct span list =
		board_member_text(merger->order->boards[version], list_forms[kind].member);
	struct scan scan = scan_of(list.start ? list : span_of("[]"));

	for (scan_enter(&scan, '['); scan_item(&scan);) {
		struct our_row entry = { scan_value(&scan) };
		g_autofree char *id = task_read_name(span_get(entry.text, "id"));
		entry.item = matching_add(&merger->items.lists[kind], version, entry.text, id);
		if (version == VERSION_OURS)
			g_array_append_val(merger->our_rows[kind], entry);
	}
}

static bool is_new(const struct our_row *row)
{
	return row->item && !row->item->match->in[VERSION_BASE];
}

static void add_text(GArray *texts, const struct match *match, GHashTable *listed)
{
	if (!match->stays || !g_hash_table_add(listed, (struct match *)match))
		return;

	const struct span text = span_of_string(match->merged);
	g_array_append_val(texts, text);
}

/* The first item that only this side has added, or NULL. */
static const struct match *first_added(const struct matching *list, enum version side)
{
	const enum version other = side == VERSION_OURS ? VERSION_THEIRS : VERSION_OURS;

	for (guint i = 0; i < list->items[side]->len; i++) {
		const struct list_item *item = list->items[side]->pdata[i];
		if (!item->match->in[VERSION_BASE] && !item->match->in[other])
			return item->match;
	}
	return NULL;
}

/*
 * What each side added at the end stays in its order, because that of a plan's tasks is approved.
 * The side that began earlier comes first, so that both clones make the same file.
 */
static GArray *list_texts(const struct merger *merger, enum list_kind kind)
{
	const struct matching *list = &merger->items.lists[kind];
	const struct our_row *rows = (const struct our_row *)merger->our_rows[kind]->data;
	guint old_rows = merger->our_rows[kind]->len;
	GArray *texts = g_array_sized_new(FALSE, FALSE, sizeof(struct span), old_rows);
	g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);

	while (old_rows > 0 && is_new(&rows[old_rows - 1]))
		old_rows--;
	for (guint i = 0; i < old_rows; i++) {
		if (rows[i].item)
			add_text(texts, rows[i].item->match, listed);
		else
			g_array_append_vals(texts, &rows[i].text, 1);
	}

	const struct match *ours = first_added(list, VERSION_OURS);
	const struct match *theirs = first_added(list, VERSION_THEIRS);
	const bool theirs_first = ours && theirs && match_compare_ages(theirs, ours) < 0;
	const GPtrArray *const sides[] = {
		list->items[theirs_first ? VERSION_THEIRS : VERSION_OURS],
		list->items[theirs_first ? VERSION_OURS : VERSION_THEIRS]
	};
	for (size_t side = 0; side < COUNT(sides); side++)
		for (guint i = 0; i < sides[side]->len; i++)
			add_text(texts, ((const struct list_item *)sides[side]->pdata[i])->match,
				 listed);
	return texts;
}

static void append_list(GString *out, const struct merger *merger, enum list_kind kind)
{
	const struct board *ours = merger->order->boards[VERSION_OURS];
	g_autoptr(GArray) texts = list_texts(merger, kind);

	g_string_append_c(out, '[');
	for (guint i = 0; i < texts->len; i++) {
		const struct span text = g_array_index(texts, struct span, i);
		if (i > 0)
			g_string_append_c(out, ',');
		g_string_append(out, board_indent(ours, 2));
		g_string_append_len(out, text.start, (gssize)text.len);
	}
	if (texts->len > 0)
		g_string_append(out, board_indent(ours, 1));
	g_string_append_c(out, ']');
}

static void put_list(GString *header, const struct merger *merger, enum list_kind kind)
{
	const char *indent = board_indent(merger->order->boards[VERSION_OURS], 1);
	g_autoptr(GString) list = g_string_new(NULL);

	append_list(list, merger, kind);
	if (text_is(list->str, "[]"))
		span_set(header, list_forms[kind].member, span_of(NULL), indent);
	else
		span_set(header, list_forms[kind].member, span_of_string(list), indent);
}

/* The numbers that only this clone has issued stay out of the file, unless a task took a new id. */
static gint64 next_id(const struct merger *merger)
{
	const GPtrArray *matches = merger->items.lists[LIST_TASKS].matches;
	gint64 last = 0;

	for (int version = 0; version < VERSION_COUNT; version++)
		last = MAX(last, board_last_number(merger->order->boards[version]));
	for (guint i = 0; i < matches->len; i++) {
		const struct match *match = matches->pdata[i];
		last = MAX(last, id_number(span_of(match->id), 'T'));
	}
	return last + 1;
}

static GString *merge_header(const struct merger *merger, GString *remarks)
{
	static const char *const skipped[] = { "tasks", "plans", "rules", "nextId", NULL };
	const struct board *const *boards = merger->order->boards;
	struct object_merge merge = { .skipped = skipped,
				      .indent = board_indent(boards[VERSION_OURS], 1) };
	g_autoptr(GArray) lost = lost_values_new();
	g_autofree char *next = g_strdup_printf("%" G_GINT64_FORMAT, next_id(merger));

	for (int version = 0; version < VERSION_COUNT; version++)
		merge.in[version] = board_header(boards[version]);

	GString *header = members_merge(&merge, lost);
	if (!layout_is_same(boards[VERSION_OURS], boards[VERSION_THEIRS]))
		layout_apply(boards[VERSION_OURS], header, 0);
	items_remark_lost(remarks, "the board", lost);
	span_set(header, "nextId", span_of(next), merge.indent);
	/*
	 * A clone that adds a task meanwhile may issue the new id too, and arrive at the same
	 * nextId. Plain git stops there only if a line beside that one differs.
	 */
	if (merger->items.renumbered)
		item_advance_time(header, merge.indent);
	put_list(header, merger, LIST_PLANS);
	put_list(header, merger, LIST_RULES);
	return header;
}

static GString *write_board(const struct merger *merger, GString *remarks)
{
	g_autoptr(GString) header = merge_header(merger, remarks);
	const struct span tasks = span_get(span_of_string(header), "tasks");
	GString *text = g_string_new_len(header->str, tasks.start - header->str);

	append_list(text, merger, LIST_TASKS);
	return g_string_append(text, span_end(tasks));
}

static bool side_sets(const struct merger *merger, enum version side, const char *member)
{
	const GPtrArray *items = merger->items.lists[LIST_TASKS].items[side];

	for (guint i = 0; i < items->len; i++) {
		const struct list_item *item = items->pdata[i];
		const struct list_item *base = item->match->in[VERSION_BASE];
		const struct span now = span_get(item->text, member);
		if (now.start && (!base || !json_same(now, span_get(base->text, member))))
			return true;
	}
	return false;
}

static bool both_sides_set(const struct merger *merger, const char *member)
{
	return side_sets(merger, VERSION_OURS, member) && side_sets(merger, VERSION_THEIRS, member);
}

/* This parses the whole board again, so it is left out where no cycle can be new. */
static void look_for_cycles(const struct merger *merger, const struct merged_board *merged)
{
	if (!both_sides_set(merger, "dependsOn") && !both_sides_set(merger, "parent"))
		return;

	g_autoptr(GBytes) text = g_bytes_new_static(merged->text->str, merged->text->len);
	g_autoptr(Board) board = board_parse(text, NULL);
	if (board)
		warnings_add_cycles(&merger->items, board);
}

void board_merge(const struct merge_order *order, struct merged_board *merged)
{
	struct merger merger = { order };

	*merged = (struct merged_board){ .remarks = g_string_new(NULL) };
	merger.items.remarks = merged->remarks;
	merger.items.boards = order->boards;
	merger.items.history = order->history;
	merger.items.indent = board_indent(order->boards[VERSION_OURS], 3);
	for (int kind = 0; kind < LIST_COUNT; kind++) {
		matching_init(&merger.items.lists[kind], kind);
		merger.items.lists[kind].last_number = order->issued[kind];
		merger.our_rows[kind] = g_array_new(FALSE, FALSE, sizeof(struct our_row));
		for (int version = 0; kind != LIST_TASKS && version < VERSION_COUNT; version++)
			add_list(&merger, kind, version);
	}
	add_tasks(&merger);
	items_merge(&merger.items);
	warnings_add(&merger.items);
	merged->renumbered = merger.items.renumbered;
	merged->text = write_board(&merger, merged->remarks);
	look_for_cycles(&merger, merged);
	for (int kind = 0; kind < LIST_COUNT; kind++) {
		matching_clear(&merger.items.lists[kind]);
		g_array_unref(merger.our_rows[kind]);
	}
}

void merged_board_clear(struct merged_board *merged)
{
	if (merged->text)
		g_string_free(merged->text, TRUE);
	if (merged->remarks)
		g_string_free(merged->remarks, TRUE);
	*merged = (struct merged_board){ 0 };
}
