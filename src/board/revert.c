#include "board/revert.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "board/edit.h"
#include "board/query.h"

static void put_back_in_place(struct board *board, const cJSON *change)
{
	const char *follows = json_string(change, "follows");
	const gssize anchor = follows ? board_position(board, follows) : -1;

	board_save_before(board, json_string(change, "id"),
			  (size_t)(anchor < 0 ? json_int(change, "place", 0) : anchor + 1));
}

static bool same_json(struct span a, struct span b)
{
	g_autoptr(GString) x = g_string_new(NULL);
	g_autoptr(GString) y = g_string_new(NULL);

	if (!a.start || !b.start)
		return a.start == b.start;
	span_append_compact(x, a);
	span_append_compact(y, b);
	return g_string_equal(x, y);
}

struct versions {
	const char *name;
	struct span before, after, now;
};

/* Reverts in `row` each member of `keys` that the step changed. */
static bool revert_members(GString *row, const struct versions *v, struct span keys,
			   const char *indent, GError **err)
{
	struct scan scan = scan_of(keys);
	struct span key;

	for (scan_enter(&scan, '{'); scan_member(&scan, &key); scan_value(&scan)) {
		g_autofree char *name = g_strndup(key.start, key.len);
		const struct span before = span_get(v->before, name),
				  after = span_get(v->after, name);
		const struct span now = span_get(v->now, name);
		if (text_is(name, "updatedAt") || same_json(before, after) ||
		    same_json(before, now))
			continue;
		if (!same_json(now, after))
			return fail(err, ERR_CONFLICT, "the %s of %s has been changed again since",
				    name, v->name);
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
		g_autofree char *name = g_strndup(key.start, key.len);
		if (!text_is(name, "updatedAt") &&
		    !same_json(span_get(row, name), span_get(other, name)))
			return false;
	}
	return true;
}

/* An undo is itself an update and may reorder members, so neither makes a row another one. */
static bool same_row(struct span a, struct span b)
{
	return span_same(a, b) || (has_members_of(a, b) && has_members_of(b, a));
}

/* Later than the row ever was, even if the clock is not, so that no earlier rev comes back. */
static gint64 time_after(const struct versions *v)
{
	const struct span rows[] = { v->before, v->after, v->now };
	gint64 latest = clock_now(), time;

	for (size_t i = 0; i < COUNT(rows); i++) {
		g_autofree char *text = json_span_text(span_get(rows[i], "updatedAt"));
		if (text && clock_parse(text, &time))
			latest = MAX(latest, time + 1);
	}
	return latest;
}

/* A removed row returns byte for byte: its old rev is right again, as nothing came between. */
static bool revert_row(struct board *board, const struct versions *v, GError **err)
{
	if (!v->after.start && v->now.start)
		return !v->before.start || same_row(v->now, v->before) ||
		       fail(err, ERR_CONFLICT, "%s is on the board again", v->name);
	if (v->before.start && v->after.start && !v->now.start)
		return fail(err, ERR_CONFLICT, "%s has been removed since", v->name);
	if (!v->before.start && v->now.start && !same_row(v->now, v->after))
		return fail(err, ERR_CONFLICT, "%s has been changed since", v->name);
	if (!v->before.start || !v->after.start) {
		board_put_row(board, v->name, v->before);
		return true;
	}

	g_autoptr(GString) row = g_string_new_len(v->now.start, (gssize)v->now.len);
	g_autofree char *now = clock_format(time_after(v));
	g_autofree char *quoted = g_strdup_printf("\"%s\"", now);
	const char *indent = board_indent(board, 3);
	if (!revert_members(row, v, v->before, indent, err) ||
	    !revert_members(row, v, v->after, indent, err))
		return false;
	if (span_same(span_of_string(row), v->now))
		return true;
	span_set(row, "updatedAt", span_of(quoted), indent);
	board_put_row(board, v->name, span_of_string(row));
	return true;
}

static const cJSON *with_id(const cJSON *list, const cJSON *item)
{
	for (const cJSON *other = list ? list->child : NULL; other; other = other->next)
		if (text_is(json_string(other, "id"), json_string(item, "id")))
			return other;
	return NULL;
}

static bool same_item(const cJSON *a, const cJSON *b)
{
	return a == b || cJSON_Compare(a, b, true);
}

/* Members such as `plans` are lists of objects with ids, and revert item by item. */
static bool revert_list(struct board *board, const struct versions *v, GError **err)
{
	g_autoptr(cJSON) before = json_parse(v->before, NULL);
	g_autoptr(cJSON) after = json_parse(v->after, NULL);
	g_autoptr(cJSON) now = json_parse(v->now, NULL);
	g_autoptr(cJSON) list = cJSON_CreateArray();

	for (const cJSON *item = now ? now->child : NULL; item; item = item->next) {
		const cJSON *old = with_id(before, item), *made = with_id(after, item);
		const bool stays = same_item(old, made) || same_item(item, old);
		if (!stays && !same_item(item, made))
			return fail(err, ERR_CONFLICT, "%s has been changed again since",
				    text_or(json_string(item, "id"), v->name));
		cJSON_AddItemToArray(list, cJSON_Duplicate(stays ? item : old, true));
	}
	for (const cJSON *item = before ? before->child : NULL; item; item = item->next)
		if (!with_id(after, item) && !with_id(now, item))
			cJSON_AddItemToArray(list, cJSON_Duplicate(item, true));
	if (!same_item(list, now))
		board_put_member(board, v->name, list);
	return true;
}

static bool check_graph(const struct board *board, const cJSON *changes, GError **err)
{
	g_autoptr(GHashTable) removed = g_hash_table_new(g_str_hash, g_str_equal);
	/* One walk of the board spares a walk for each row, unless there is a cycle to blame. */
	const bool cyclic = query_cycle(board, 0) != NULL;

	for (const cJSON *c = changes->child; c; c = c->next) {
		const char *id = json_string(c, "id");
		const struct span before = span_of(json_string(c, "before"));
		const struct span after = span_of(json_string(c, "after"));
		if (id && !before.start)
			g_hash_table_add(removed, (char *)id);
		else if (id && cyclic &&
			 !same_json(span_get(before, "dependsOn"), span_get(after, "dependsOn")) &&
			 !edit_check_cycle(board, id, NULL))
			return fail(err, ERR_CONFLICT, "%s would now be in a cycle", id);
	}
	for (size_t row = 0; g_hash_table_size(removed) && row < board_rows(board); row++) {
		g_auto(GStrv) needs = board_dependencies(board, row);
		for (char **id = needs; id && *id; id++)
			if (g_hash_table_contains(removed, *id))
				return fail(err, ERR_CONFLICT, "%s now depends on %s",
					    board_id_at(board, row), *id);
	}
	return true;
}

bool revert_changes(struct board *board, const cJSON *changes, GError **err)
{
	for (const cJSON *c = changes->child; c; c = c->next) {
		const char *id = json_string(c, "id"),
			   *member = text_or(json_string(c, "member"), "?");
		const struct versions v = {
			.name = id ? id : member,
			.before = span_of(json_string(c, "before")),
			.after = span_of(json_string(c, "after")),
			.now = id ? board_row_text(board, id) : board_member_text(board, member),
		};
		if (!(id ? revert_row(board, &v, err) : revert_list(board, &v, err)))
			return false;
		if (id && v.before.start && !v.now.start && json_has(c, "place"))
			put_back_in_place(board, c);
	}
	return check_graph(board, changes, err);
}

cJSON *revert_describe(const cJSON *changes)
{
	cJSON *list = cJSON_CreateArray();

	for (const cJSON *c = changes->child; c; c = c->next)
		cJSON_AddItemToArray(list, json_object("id", json_string(c, "id"), "member",
						       json_string(c, "member"), "before",
						       json_string(c, "after"), "after",
						       json_string(c, "before"), NULL));
	return list;
}
