#include "board/history.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "board/edit.h"
#include "board/query.h"

#include <unistd.h>

static char *history_path(const char *state)
{
	return g_build_filename(state, "history.jsonl", NULL);
}

/* Notes for each removed row which of the remaining ones it followed, and how many. */
static void note_places(const struct board *board, GHashTable *removals)
{
	const char *follows = NULL;
	gint64 place = 0;

	for (size_t row = 0; g_hash_table_size(removals) && row < board_rows(board); row++) {
		const char *id = board_id_at(board, row);
		if (board_text_at(board, row).start) {
			follows = id;
			place++;
		} else if (g_hash_table_contains(removals, id)) {
			json_set_string(g_hash_table_lookup(removals, id), "follows", follows);
			json_set_int(g_hash_table_lookup(removals, id), "place", place);
		}
	}
}

static void put_back_in_place(struct board *board, const cJSON *change)
{
	const char *follows = json_string(change, "follows");
	const gssize anchor = follows ? board_position(board, follows) : -1;

	board_save_before(board, json_string(change, "id"),
			  (size_t)(anchor < 0 ? json_int(change, "place", 0) : anchor + 1));
}

cJSON *history_describe(const struct board *board)
{
	const GPtrArray *changes = board_changes(board);
	g_autoptr(GHashTable) removals = g_hash_table_new(g_str_hash, g_str_equal);
	cJSON *list = cJSON_CreateArray();

	for (guint i = 0; i < changes->len; i++) {
		const struct change *c = changes->pdata[i];
		cJSON *item = json_object("id", c->id, "member", c->member, "before", c->before,
					  "after", c->after, NULL);
		cJSON_AddItemToArray(list, item);
		if (c->id && c->before && !c->after)
			g_hash_table_insert(removals, c->id, item);
	}
	note_places(board, removals);
	return list;
}

static GPtrArray *items_of(const char *list)
{
	GPtrArray *items = g_ptr_array_new_with_free_func(g_free);
	struct scan scan = scan_of(span_of(text_or(list, "")));

	for (scan_enter(&scan, '['); scan_item(&scan);) {
		const struct span item = scan_value(&scan);
		g_ptr_array_add(items, g_strndup(item.start, item.len));
	}
	return items;
}

static void set_items_except(cJSON *change, const char *name, const GPtrArray *items,
			     const GPtrArray *others)
{
	g_autoptr(GHashTable) shared = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GString) list = g_string_new("[");

	for (guint i = 0; i < others->len; i++)
		g_hash_table_add(shared, others->pdata[i]);
	for (guint i = 0; i < items->len; i++)
		if (!g_hash_table_contains(shared, items->pdata[i]))
			g_string_append(list->len > 1 ? g_string_append_c(list, ',') : list,
					items->pdata[i]);
	json_set_string(change, name, g_string_append_c(list, ']')->str);
}

/* A list such as `plans` only grows, so a step keeps just the items that it changed. */
static void drop_unchanged_items(cJSON *change)
{
	g_autoptr(GPtrArray) before = items_of(json_string(change, "before"));
	g_autoptr(GPtrArray) after = items_of(json_string(change, "after"));

	set_items_except(change, "before", before, after);
	set_items_except(change, "after", after, before);
}

void history_replay(struct board *board, const cJSON *changes)
{
	for (const cJSON *c = changes ? changes->child : NULL; c; c = c->next) {
		const struct span after = span_of(json_string(c, "after"));
		if (json_string(c, "id"))
			board_put_row(board, json_string(c, "id"), after);
		else if (json_string(c, "member"))
			board_put_member_text(board, json_string(c, "member"), after);
	}
}

static bool drop_older_half(const char *path, GError **err)
{
	g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, err);

	if (!file)
		return false;
	const char *text = g_mapped_file_get_contents(file);
	const size_t len = g_mapped_file_get_length(file);
	const char *cut = memchr(text + len / 2, '\n', len - len / 2);
	return !cut || cut + 1 == text + len ||
	       file_save(path, (struct span){ cut + 1, (size_t)(text + len - cut - 1) },
			 FILE_CACHED, err);
}

static bool append(const char *state, const cJSON *entry, GError **err)
{
	g_autofree char *path = history_path(state);
	g_autofree char *line = json_print(entry);
	autofd int fd = file_open_log(path, err);

	return fd >= 0 && file_append_line(fd, span_of(line), FILE_CACHED, err) &&
	       (lseek(fd, 0, SEEK_END) <= HISTORY_MAX_SIZE || drop_older_half(path, err));
}

bool history_add(const char *state, const struct author *author, cJSON *changes, GError **err)
{
	g_autoptr(cJSON) entry = json_object("label", author->label, "by", author->by, "session",
					     author->session, "landing", author->landing, NULL);

	json_set_int(entry, "key", g_get_real_time());
	for (cJSON *change = changes->child; change; change = change->next)
		if (json_has(change, "member"))
			drop_unchanged_items(change);
	cJSON_AddItemReferenceToObject(entry, "changes", changes);
	return append(state, entry, err);
}

bool history_retire(const char *state, const struct step *step, GError **err)
{
	g_autoptr(cJSON) entry = cJSON_CreateObject();

	json_set_int(entry, "retired", step->key);
	return append(state, entry, err);
}

static bool is_theirs(const cJSON *entry, const struct author *author, gint64 since)
{
	return text_is(json_string(entry, "by"), author->by) &&
	       (!author->session || text_is(json_string(entry, "session"), author->session) ||
		json_int(entry, "key", 0) / 1000 < since);
}

bool history_last(const char *state, const struct author *author, gint64 since, struct step *step,
		  GError **err)
{
	g_autofree char *path = history_path(state);
	g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
	g_autoptr(GHashTable) retired =
		g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	const char *text = file ? g_mapped_file_get_contents(file) : NULL;
	const char *end = text ? memrchr(text, '\n', g_mapped_file_get_length(file)) : NULL;

	for (const char *before; end; end = before) {
		before = memrchr(text, '\n', (size_t)(end - text));
		const char *start = before ? before + 1 : text;
		g_autofree char *line = g_strndup(start, (size_t)(end - start));
		g_autoptr(cJSON) entry = json_parse(span_of(line), NULL);
		const gint64 key = json_int(entry, "key", json_int(entry, "retired", 0));
		if (json_has(entry, "retired")) {
			g_hash_table_add(retired, g_memdup2(&key, sizeof(key)));
		} else if (is_theirs(entry, author, since) &&
			   !g_hash_table_contains(retired, &key)) {
			*step = (struct step){ entry,
					       text_or(json_string(entry, "label"), "a change"),
					       json_string(entry, "landing"), key };
			entry = NULL;
			return true;
		}
	}
	return fail(err, ERR_FAILED, "there is nothing to undo");
}

GHashTable *history_landings(const char *state, GError **err)
{
	g_autofree char *path = history_path(state);
	g_autoptr(GBytes) text =
		file_exists(path) ? file_read(path, G_MAXINT, err) : g_bytes_new_static("", 0);

	if (!text)
		return NULL;
	GHashTable *tasks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_auto(GStrv) lines = text_split(span_of_bytes(text).start, "\n");
	for (char **line = lines; *line; line++) {
		g_autoptr(cJSON) entry = json_parse(span_of(*line), NULL);
		if (json_string(entry, "landing"))
			g_hash_table_add(tasks, g_strdup(json_string(entry, "landing")));
	}
	return tasks;
}

void step_clear(struct step *step)
{
	cJSON_Delete(step->entry);
	*step = (struct step){ 0 };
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

/* An undo is itself an update, so a row may differ in that alone and still be the same. */
static bool same_row(struct span a, struct span b)
{
	g_autoptr(GString) x = g_string_new_len(a.start, (gssize)a.len);

	span_set(x, "updatedAt", span_get(b, "updatedAt"), "");
	return same_json(span_of_string(x), b);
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
		return fail(err, ERR_CONFLICT, "%s is on the board again", v->name);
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
		if (!same_item(old, made) && !same_item(item, made))
			return fail(err, ERR_CONFLICT, "%s has been changed again since",
				    text_or(json_string(item, "id"), v->name));
		cJSON_AddItemToArray(list,
				     cJSON_Duplicate(same_item(old, made) ? item : old, true));
	}
	for (const cJSON *item = before ? before->child : NULL; item; item = item->next)
		if (!with_id(after, item) && !with_id(now, item))
			cJSON_AddItemToArray(list, cJSON_Duplicate(item, true));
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

bool history_revert(struct board *board, const struct step *step, GError **err)
{
	const cJSON *changes = json_get(step->entry, "changes");

	for (const cJSON *c = changes ? changes->child : NULL; c; c = c->next) {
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
		if (id && v.before.start && json_has(c, "place"))
			put_back_in_place(board, c);
	}
	return !changes || check_graph(board, changes, err);
}
