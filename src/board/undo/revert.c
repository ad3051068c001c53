#include "board/undo/revert.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "board/details/subtasks.h"
#include "board/edit.h"
#include "board/layout.h"
#include "board/merge/lost_comments.h"
#include "board/undo/history.h"
#include "board/query.h"

/* A restored row goes after the row that it followed or, if that is gone, to its old index. */
static void restore_position(struct board *board, const struct recorded_change *change)
{
	gssize previous = -1;

	if (change->follows)
		previous = board_position(board, change->follows);
	if (previous >= 0)
		board_save_before(board, change->id, (size_t)previous + 1);
	else
		board_save_before(board, change->id, (size_t)change->index);
}

/* The text of one row or member before the step, after the step, and now. */
struct revert_versions {
	const char *name;
	struct span before, after, now;
};

/*
 * Where the step's value has won a merge, the value before the step is older than the one that
 * lost. Going back to it would drop the other branch's change without a word.
 */
static bool check_no_value_was_lost(const struct revert_versions *v, const char *member,
				    GError **err)
{
	g_autofree char *lost =
		lost_comments_find(v->now, v->after, member, span_get(v->before, member));

	if (!lost)
		return true;

	g_autofree char *shown = merge_shown_line(lost);
	return fail(err, ERR_CONFLICT,
		    "another branch changed the %s of %s to '%s', which a merge replaced and this "
		    "would not bring back; set the value with 'edit'",
		    member, v->name, shown);
}

/* Reverts in `row` each member of `keys` that the step changed. */
static bool revert_members(GString *row, const struct revert_versions *v, struct span keys,
			   const char *indent, GError **err)
{
	struct scan scan = scan_of(keys);
	struct span key;

	for (scan_enter(&scan, '{'); scan_member(&scan, &key); scan_value(&scan)) {
		g_autofree char *name = json_key_text(key);
		const struct span before = span_get(v->before, name);
		const struct span after = span_get(v->after, name);
		const struct span now = span_get(v->now, name);
		if (text_is(name, "updatedAt") || json_same(before, after) ||
		    json_same(before, now))
			continue;
		if (!json_same(now, after))
			return fail(err, ERR_CONFLICT, "there is a later change to the %s of %s",
				    name, v->name);
		if (!check_no_value_was_lost(v, name, err))
			return false;
		span_set(row, name, before, indent);
	}
	return true;
}

/* Whether `row` has every member of `other`, with the same value. */
static bool has_members_of(struct span row, struct span other)
{
	struct scan scan = scan_of(other);
	struct span key;

	for (scan_enter(&scan, '{'); scan_member(&scan, &key); scan_value(&scan)) {
		g_autofree char *name = json_key_text(key);
		if (!text_is(name, "updatedAt") && !text_is(name, FORMER_IDS) &&
		    !json_same(span_get(row, name), span_get(other, name)))
			return false;
	}
	return true;
}

/* An undo changes updatedAt and may reorder members, and a merge adds former ids. None of that
 * counts. */
static bool same_row(struct span a, struct span b)
{
	return span_same(a, b) || (has_members_of(a, b) && has_members_of(b, a));
}

/*
 * Returns a time that is later than any updatedAt of the row, even if the clock was set back, so
 * that the row never gets an earlier rev again.
 */
static gint64 time_after(const struct revert_versions *v)
{
	const struct span rows[] = { v->before, v->after, v->now };
	gint64 latest = clock_now(), time;

	for (size_t i = 0; i < COUNT(rows); i++) {
		g_autofree char *text = json_span_name(span_get(rows[i], "updatedAt"));
		if (text && clock_parse(text, &time))
			latest = MAX(latest, time + 1);
	}
	return latest;
}

/*
 * A removed row is restored byte for byte. It gets its old rev back, which is right because nothing
 * can have changed it in between.
 */
static bool revert_row(struct board *board, const struct revert_versions *v, GError **err)
{
	if (!v->after.start && v->now.start) {
		if (v->before.start &&
		    !json_same(span_get(v->now, "createdAt"), span_get(v->before, "createdAt")))
			return fail(err, ERR_CONFLICT, "%s is another task now", v->name);
		if (v->before.start && !same_row(v->now, v->before))
			return fail(err, ERR_CONFLICT, "%s is on the board again", v->name);
		return true;
	}
	if (v->before.start && v->after.start && !v->now.start)
		return fail(err, ERR_CONFLICT, "%s has been removed since", v->name);
	if (v->now.start &&
	    !json_same(span_get(v->now, "createdAt"), span_get(v->after, "createdAt")))
		return fail(err, ERR_CONFLICT, "%s is another task now", v->name);
	if (!v->before.start && v->now.start && !same_row(v->now, v->after))
		return fail(err, ERR_CONFLICT, "%s has been changed since", v->name);
	if (!v->before.start || !v->after.start) {
		board_put_row(board, v->name, v->before);
		return true;
	}

	/* Only a row that has changed again since the step is reverted member by member. */
	const bool has_changed_again = !span_same(v->now, v->after);
	const struct span start = has_changed_again ? v->now : v->before;
	g_autoptr(GString) row = g_string_new_len(start.start, (gssize)start.len);
	g_autofree char *now = clock_format(time_after(v));
	g_autofree char *quoted = g_strdup_printf("\"%s\"", now);
	const char *indent = board_indent(board, 3);
	if (has_changed_again && (!revert_members(row, v, v->before, indent, err) ||
				  !revert_members(row, v, v->after, indent, err)))
		return false;
	if (span_same(span_of_string(row), v->now))
		return true;
	span_set(row, "updatedAt", span_of(quoted), indent);
	board_put_row(board, v->name, span_of_string(row));
	return true;
}

static const cJSON *find_same_id(const cJSON *list, const cJSON *item)
{
	const cJSON *other;
	cJSON_ArrayForEach(other, list)
		if (text_is(json_string(other, "id"), json_string(item, "id")))
			return other;
	return NULL;
}

static bool same_item(const cJSON *a, const cJSON *b)
{
	g_autoptr(cJSON) x = cJSON_Duplicate(a, true);
	g_autoptr(cJSON) y = cJSON_Duplicate(b, true);

	if (!a || !b)
		return a == b;
	json_set(x, FORMER_IDS, NULL);
	json_set(y, FORMER_IDS, NULL);
	return cJSON_Compare(x, y, true);
}

/* Members such as `plans` are lists of objects with ids, and revert item by item. */
static bool revert_list(struct board *board, const struct revert_versions *v, GError **err)
{
	g_autoptr(cJSON) before = json_parse(v->before, NULL);
	g_autoptr(cJSON) after = json_parse(v->after, NULL);
	g_autoptr(cJSON) now = json_parse(v->now, NULL);
	g_autoptr(cJSON) list = cJSON_CreateArray();
	const cJSON *item;
	cJSON_ArrayForEach(item, now) {
		const cJSON *old = find_same_id(before, item), *made = find_same_id(after, item);
		const bool stays = same_item(old, made) || same_item(item, old);
		if (!stays && !same_item(item, made))
			return fail(err, ERR_CONFLICT, "%s has been changed again since",
				    text_or(json_string(item, "id"), v->name));
		cJSON_AddItemToArray(list, cJSON_Duplicate(stays ? item : old, true));
	}
	cJSON_ArrayForEach(item, before)
		if (!find_same_id(after, item) && !find_same_id(now, item))
			cJSON_AddItemToArray(list, cJSON_Duplicate(item, true));
	if (!same_item(list, now))
		board_put_member(board, v->name, list);
	return true;
}

static bool changes_dependencies(const struct recorded_change *change)
{
	return !json_same(span_get(change->before, "dependsOn"),
			  span_get(change->after, "dependsOn"));
}

/* Only a dependency that comes back can close a cycle. */
static bool restores_dependencies(const cJSON *changes)
{
	for (const cJSON *c = changes->child; c; c = c->next) {
		const struct recorded_change change = history_decode_change(c);
		if (change.id && span_get(change.before, "dependsOn").start &&
		    changes_dependencies(&change))
			return true;
	}
	return false;
}

static bool makes_parent_cycle(const struct board *board, const struct recorded_change *change)
{
	return !json_same(span_get(change->before, "parent"), span_get(change->after, "parent")) &&
	       subtasks_is_own_ancestor(board, change->id);
}

static bool check_graph(const struct board *board, const cJSON *changes, GError **err)
{
	g_autoptr(GHashTable) removed = g_hash_table_new(g_str_hash, g_str_equal);
	/* One walk finds whether there is any cycle. Only then is each row examined. */
	const bool cyclic = restores_dependencies(changes) && query_cycle(board, 0) != NULL;

	for (const cJSON *c = changes->child; c; c = c->next) {
		const struct recorded_change change = history_decode_change(c);
		if (!change.id)
			continue;
		if (!change.before.start)
			g_hash_table_add(removed, (char *)change.id);
		else if (cyclic && changes_dependencies(&change) &&
			 !edit_check_cycle(board, change.id, NULL))
			return fail(err, ERR_CONFLICT, "%s would now be in a cycle", change.id);
		else if (makes_parent_cycle(board, &change))
			return fail(err, ERR_CONFLICT, "%s would now be a subtask of itself",
				    change.id);
	}
	for (size_t row = 0; g_hash_table_size(removed) && row < board_rows(board); row++) {
		const struct row_summary *summary = board_row_summary(board, row);
		if (summary && summary->parent && g_hash_table_contains(removed, summary->parent))
			return fail(err, ERR_CONFLICT, "%s is now a subtask of %s", summary->id,
				    summary->parent);

		g_auto(GStrv) deps = board_dependencies(board, row);
		for (char **id = deps; id && *id; id++)
			if (g_hash_table_contains(removed, *id))
				return fail(err, ERR_CONFLICT, "%s now depends on %s",
					    board_id_at(board, row), *id);
	}
	return true;
}

static bool revert_change(struct board *board, const struct recorded_change *change, GError **err)
{
	struct revert_versions v = { .before = change->before, .after = change->after };

	if (!change->id) {
		v.name = text_or(change->member, "?");
		v.now = board_member_text(board, v.name);
		return revert_list(board, &v, err);
	}
	v.name = change->id;
	v.now = board_row_text(board, change->id);

	/* The file may have been saved with other line ends or indentation since the step. */
	g_autoptr(GString) laid_out = NULL;
	const bool is_as_step_left_it = v.now.start && span_same(v.now, v.after);
	if (!is_as_step_left_it && layout_is_foreign(board, v.before)) {
		laid_out = g_string_new_len(v.before.start, (gssize)v.before.len);
		layout_apply(board, laid_out, 2);
		v.before = span_of_string(laid_out);
	}
	if (!revert_row(board, &v, err))
		return false;
	const bool is_restored = v.before.start && !v.now.start;
	if (is_restored && change->has_index)
		restore_position(board, change);
	return true;
}

bool revert_changes(struct board *board, const cJSON *changes, GError **err)
{
	for (const cJSON *c = changes->child; c; c = c->next) {
		const struct recorded_change change = history_decode_change(c);
		if (!revert_change(board, &change, err))
			return false;
	}
	return check_graph(board, changes, err);
}

cJSON *revert_describe(const cJSON *changes)
{
	cJSON *list = cJSON_CreateArray();

	for (const cJSON *c = changes->child; c; c = c->next) {
		const struct recorded_change change = history_decode_change(c);
		cJSON_AddItemToArray(list, json_object("id", change.id, "member", change.member,
						       "before", change.after.start, "after",
						       change.before.start, NULL));
	}
	return list;
}
