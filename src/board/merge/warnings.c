#include "board/merge/warnings.h"

#include "base/file.h"
#include "base/text.h"
#include "board/merge/references.h"
#include "board/merge/renumbering.h"
#include "board/query.h"

static const struct match *find_named(const struct item_merge *merge, enum version version,
				      const struct named_id *named)
{
	const struct list_item *item =
		g_hash_table_lookup(merge->lists[named->kind].by_id[version], named->id);

	return item ? item->match : NULL;
}

static bool base_names(const struct item_merge *merge, const struct match *task,
		       const struct match *target)
{
	if (!task->in[VERSION_BASE])
		return false;

	g_autoptr(GArray) all = references_list(task->in[VERSION_BASE]->text);
	for (guint i = 0; i < all->len; i++)
		if (find_named(merge, VERSION_BASE, &g_array_index(all, struct named_id, i)) ==
		    target)
			return true;
	return false;
}

/* Whoever removes a task knows of the references that it had then, but not of later ones. */
static void warn_of_dropped_references(const struct item_merge *merge, const struct list_item *row,
				       enum version side)
{
	const struct match *task = row->match;
	const bool is_on_both_sides = task->in[VERSION_OURS] && task->in[VERSION_THEIRS];
	g_autoptr(GArray) all = references_list(row->text);

	for (guint i = 0; i < all->len; i++) {
		const struct named_id *named = &g_array_index(all, struct named_id, i);
		const struct match *target = find_named(merge, side, named);
		if (!target || target->stays ||
		    (is_on_both_sides && base_names(merge, task, target)))
			continue;
		g_string_append_printf(merge->remarks,
				       "one side removed %s, so %s no longer has it in '%s'\n",
				       named->id, task->id, named->member);
	}
}

/* The ids that mean something else after the merge than they did on this side. */
static GHashTable *find_changed_ids(const struct item_merge *merge, enum version side)
{
	GHashTable *ids = g_hash_table_new(g_str_hash, g_str_equal);

	for (int kind = 0; kind < LIST_COUNT; kind++) {
		const GPtrArray *items = merge->lists[kind].items[side];
		for (guint i = 0; i < items->len; i++) {
			const struct list_item *item = items->pdata[i];
			if (item->id && item->match->id && !text_is(item->id, item->match->id))
				g_hash_table_insert(ids, item->id, item->match->id);
		}
	}
	return ids;
}

/* What people wrote is never rewritten, since "T-4" may mean anything there. */
static void warn_of_mentions(const struct item_merge *merge, const struct list_item *row,
			     GHashTable *changed_ids)
{
	static const char *const written[] = { "title", "notes", "comments" };
	const struct list_item *base = row->match->in[VERSION_BASE];

	for (size_t i = 0; g_hash_table_size(changed_ids) > 0 && i < COUNT(written); i++) {
		const struct span value = span_get(row->text, written[i]);
		if (!value.start || (base && json_same(value, span_get(base->text, written[i]))))
			continue;

		g_autofree char *json = json_canonical(value);
		g_autofree char *text = g_strcompress(json);
		g_autofree char *replaced = ids_replace_in_text(changed_ids, text);
		if (!text_is(replaced, text))
			g_string_append_printf(merge->remarks,
					       "check the %s of %s for an id that has changed\n",
					       written[i], row->match->id);
	}
}

/* The issue or the imported item that a task stands for, or NULL. The caller frees. */
static char *origin_of(const struct list_item *task)
{
	char *url = json_span_text(span_get(span_get(task->text, "remote"), "url"));

	return url ? url : json_span_text(span_get(task->text, "importedFrom"));
}

static void warn_of_same_origins(const struct item_merge *merge)
{
	const GPtrArray *tasks = merge->lists[LIST_TASKS].matches;
	g_autoptr(GHashTable) ours = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	/* The matches that only their side has come after all of ours. */
	for (guint i = 0; i < tasks->len; i++) {
		const struct match *task = tasks->pdata[i];
		if (!task->id || task->in[VERSION_BASE] ||
		    (task->in[VERSION_OURS] && task->in[VERSION_THEIRS]))
			continue;

		g_autofree char *origin = origin_of(match_item(task));
		if (origin && task->in[VERSION_OURS])
			g_hash_table_insert(ours, g_steal_pointer(&origin), task->id);
		else if (origin && g_hash_table_contains(ours, origin))
			g_string_append_printf(
				merge->remarks,
				"both sides imported the same task, as %s and %s; remove one\n",
				(const char *)g_hash_table_lookup(ours, origin), task->id);
	}
}

void warnings_add(const struct item_merge *merge)
{
	for (int side = VERSION_OURS; side < VERSION_COUNT; side++) {
		const GPtrArray *tasks = merge->lists[LIST_TASKS].items[side];
		g_autoptr(GHashTable) changed_ids = find_changed_ids(merge, side);
		for (guint i = 0; i < tasks->len; i++) {
			const struct list_item *row = tasks->pdata[i];
			if (!row->match->id)
				continue;
			warn_of_dropped_references(merge, row, side);
			warn_of_mentions(merge, row, changed_ids);
		}
	}
	warn_of_same_origins(merge);
}

/* The walk is bounded, since it may run into a cycle that this task is not part of. */
static bool is_own_ancestor(const struct board *board, const char *id)
{
	const struct task *task = board_find(board, id);

	for (size_t steps = 0; task && task->parent && steps < board_rows(board); steps++) {
		task = board_find(board, task->parent);
		if (task && text_is(task->id, id))
			return true;
	}
	return false;
}

void warnings_add_cycles(const struct item_merge *merge, const struct board *merged)
{
	const GPtrArray *matches = merge->lists[LIST_TASKS].matches;
	const struct task *task = query_cycle(merged, 0);

	if (task)
		g_string_append_printf(
			merge->remarks,
			"%s is in a cycle of dependencies; break it with 'edit --not-after'\n",
			task->id);
	for (guint i = 0; i < matches->len; i++) {
		const char *id = ((const struct match *)matches->pdata[i])->id;
		if (id && is_own_ancestor(merged, id))
			g_string_append_printf(
				merge->remarks,
				"%s is among its own subtasks; see 'edit --parent'\n", id);
	}
}
