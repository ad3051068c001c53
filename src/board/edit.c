#include "board/edit.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "board/details/comments.h"
#include "board/details/subtasks.h"
#include "board/field_values.h"
#include "board/merge/joined_rows.h"
#include "board/merge/link_times.h"
#include "board/merge/references.h"
#include "board/query.h"

#define MAX_PATH_SHOWN 500 /* bytes of a cycle's path */

/*
 * A new row has the keys of dsh-task-board, in its order, and ours before the last of them: see
 * row_keep_remote_last(). These keys are never removed.
 */
static const struct standard_key {
	const char *name;
	const char *lead;  /* the name as a row has it, up to the value */
	const char *blank; /* the JSON of a value that is not given */
} standard_keys[] = {
#define KEY(name, blank)                                                                           \
	{                                                                                          \
		name, "\"" name "\": ", blank                                                      \
	}
	KEY("id", "null"),	  KEY("title", "null"),	 KEY("status", "null"),
	KEY("priority", "null"),  KEY("tags", "[]"),	 KEY("assignee", "null"),
	KEY("notes", "\"\""),	  KEY("order", "0"),	 KEY("createdAt", "null"),
	KEY("updatedAt", "null"), KEY("doneAt", "null"), KEY("createdBy", "\"user\""),
	KEY("sessionId", "null"), KEY("remote", "null"),
#undef KEY
};
#define REMOTE_KEY (COUNT(standard_keys) - 1)

/* Returns the place of a name in `standard_keys`, or -1. */
static int standard_place(const char *name)
{
	for (int i = 0; i < (int)COUNT(standard_keys); i++)
		if (text_is(name, standard_keys[i].name))
			return i;
	return -1;
}

static bool is_null_or_empty(const cJSON *field)
{
	return cJSON_IsNull(field) || (cJSON_IsArray(field) && !field->child);
}

/* Our own keys are in the file only while they have a value. */
static bool is_unused(const cJSON *field)
{
	return is_null_or_empty(field) && standard_place(field->string) < 0;
}

/* Returns how the file spells this status or priority, or no span for any other field. */
static struct span file_spelling(const struct board *board, const cJSON *field)
{
	const struct span word = span_of(cJSON_GetStringValue(field));
	const int status = text_is(field->string, "status") ? status_of(word) : -1;
	const int priority = text_is(field->string, "priority") ? priority_of(word) : -1;

	if (status >= 0)
		return board_status_spelling(board, (enum status)status);
	if (priority >= 0)
		return board_priority_spelling(board, (enum priority)priority);
	return span_of(NULL);
}

static void append_value(GString *out, const struct board *board, const cJSON *field)
{
	const struct span own = file_spelling(board, field);

	if (own.start)
		g_string_append_len(out, own.start, (gssize)own.len);
	else
		json_append_pretty(out, field, board_indent(board, 3));
}

void edit_store(struct board *board, const char *id, const cJSON *fields)
{
	const struct span old = board_row_text(board, id);
	g_autoptr(GString) row = g_string_new_len(old.start, (gssize)old.len);
	g_autoptr(GString) value = g_string_new(NULL);

	for (const cJSON *field = fields->child; field; field = field->next) {
		struct span text = span_of(NULL);
		if (!is_unused(field)) {
			g_string_truncate(value, 0);
			append_value(value, board, field);
			text = span_of_string(value);
		}
		span_set(row, field->string, text, board_indent(board, 3));
	}
	row_keep_remote_last(row, old, board_indent(board, 3));
	board_put_row(board, id, span_of_string(row));
}

static bool same_value(const cJSON *field, const cJSON *object)
{
	const cJSON *other = json_get(object, field->string);

	if (!other)
		return is_null_or_empty(field);
	return cJSON_Compare(field, other, true);
}

static bool check_references(const struct board *board, const cJSON *checked,
			     const struct task *old, GError **err)
{
	const char *parent = json_string(checked, "parent");
	const bool keeps_parent = old && text_is(old->parent, parent);
	const cJSON *id;

	if (parent && !keeps_parent && !board_find(board, parent))
		return fail(err, ERR_USAGE, "cannot be a subtask of %s: there is no such task",
			    parent);
	cJSON_ArrayForEach(id, json_get(checked, "dependsOn")) {
		if (board_find_summary(board, id->valuestring))
			continue;
		/* A task may keep a dependency that has left the board. */
		if (old && g_strv_contains(text_list(old->depends_on), id->valuestring))
			continue;
		return fail(err, ERR_USAGE, "cannot depend on %s: there is no such task",
			    id->valuestring);
	}
	return true;
}

bool edit_check_cycle(const struct board *board, const char *id, GError **err)
{
	g_autoptr(GHashTable) came_from = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) queue = g_ptr_array_new();

	g_ptr_array_add(queue, (char *)id);
	for (guint i = 0; i < queue->len && !g_hash_table_contains(came_from, id); i++) {
		const struct task *task = board_find(board, queue->pdata[i]);
		if (!task)
			continue;
		for (char **next = task->depends_on; *next; next++) {
			if (g_hash_table_contains(came_from, *next))
				continue;
			g_hash_table_insert(came_from, *next, task->id);
			g_ptr_array_add(queue, *next);
		}
	}
	if (!g_hash_table_contains(came_from, id))
		return true;

	g_autoptr(GString) path = g_string_new(id);
	const char *step = g_hash_table_lookup(came_from, id);
	for (; !text_is(step, id) && path->len < MAX_PATH_SHOWN;
	     step = g_hash_table_lookup(came_from, step))
		g_string_prepend(g_string_prepend(path, " -> "), step);
	return fail(err, ERR_FAILED, "that would make a cycle: %s -> %s%s", id,
		    text_is(step, id) ? "" : "... -> ", path->str);
}

static void set_to_now(cJSON *checked, const char *name, gint64 now)
{
	g_autofree char *text = clock_format(now);

	json_set_string(checked, name, text);
}

/* Sets updatedAt and doneAt, unless they are given, as they are by an import. */
static void add_times(cJSON *checked, gint64 now)
{
	const char *status = json_string(checked, "status");

	if (!json_get(checked, "updatedAt"))
		set_to_now(checked, "updatedAt", now);
	if (!status || json_has(checked, "doneAt"))
		return;
	if (text_is(status, status_names[STATUS_DONE]))
		set_to_now(checked, "doneAt", now);
	else
		json_set(checked, "doneAt", cJSON_CreateNull());
}

char *edit_next_id(const struct board *board, gint64 skip)
{
	return g_strdup_printf("T-%" G_GINT64_FORMAT, board_last_number(board) + 1 + skip);
}

static void start_member(GString *row, const struct board *board)
{
	g_string_append_c(row, row->len ? ',' : '{');
	g_string_append(row, board_indent(board, 3));
}

static void append_standard(GString *row, const struct board *board, const struct standard_key *key,
			    const cJSON *given)
{
	start_member(row, board);
	g_string_append(row, key->lead);
	if (given)
		append_value(row, board, given);
	else
		g_string_append(row, key->blank);
}

static void put_new_row(struct board *board, const char *id, const cJSON *fields)
{
	g_autoptr(GString) row = g_string_sized_new(1000);
	g_autoptr(GPtrArray) ours = g_ptr_array_new();
	const cJSON *standard[COUNT(standard_keys)] = { 0 };

	for (cJSON *field = fields->child; field; field = field->next) {
		const int place = standard_place(field->string);
		if (place >= 0)
			standard[place] = field;
		else if (!is_null_or_empty(field))
			g_ptr_array_add(ours, field);
	}
	for (size_t i = 0; i < REMOTE_KEY; i++)
		append_standard(row, board, &standard_keys[i], standard[i]);
	for (guint i = 0; i < ours->len; i++) {
		const cJSON *field = ours->pdata[i];
		start_member(row, board);
		json_append_string(row, field->string);
		append_value(g_string_append(row, ": "), board, field);
	}
	append_standard(row, board, &standard_keys[REMOTE_KEY], standard[REMOTE_KEY]);
	g_string_append_c(g_string_append(row, board_indent(board, 2)), '}');
	board_put_row(board, id, span_of_string(row));
}

char *edit_add_row(struct board *board, cJSON *fields, GError **err)
{
	g_autofree char *id = edit_next_id(board, 0);
	const gint64 now = clock_now();

	if (!fields_check_values(fields, NULL, err) || !check_references(board, fields, NULL, err))
		return NULL;
	if (!json_has(fields, "title"))
		return fail_null(err, ERR_USAGE, "a task needs a title");
	if (!id_number(span_of(id), 'T'))
		return fail_null(err, ERR_FAILED,
				 "task numbers end before %s; give the last task a lower one", id);
	add_times(fields, now);
	/* These two are values, not blanks, so that they are spelled as the file spells them. */
	if (!json_has(fields, "status"))
		json_set_string(fields, "status", status_names[STATUS_TODO]);
	if (!json_has(fields, "priority"))
		json_set_string(fields, "priority", priority_names[PRIORITY_P2]);
	if (!json_has(fields, "createdAt"))
		set_to_now(fields, "createdAt", now);
	if (!json_has(fields, "order"))
		json_set(fields, "order",
			 cJSON_CreateNumber(board_last_order(board) + EDIT_ORDER_STEP));
	json_set_string(fields, "id", id);
	put_new_row(board, id, fields);
	return g_steal_pointer(&id);
}

const struct task *edit_add(struct board *board, const cJSON *fields, GError **err)
{
	g_autoptr(cJSON) own = json_without_repeats(fields);
	g_autofree char *id = edit_add_row(board, own, err);

	return board_find(board, id);
}

const struct task *edit_change(struct board *board, const char *id, const cJSON *fields,
			       GError **err)
{
	const struct task *task = board_require(board, id, err);

	if (!task)
		return NULL;
	g_autofree char *own_id = g_strdup(task->id);
	g_autoptr(cJSON) old = task_json(task);
	g_autoptr(cJSON) checked = json_without_repeats(fields);
	if (!fields_check_values(checked, old, err) || !check_references(board, checked, task, err))
		return NULL;
	for (cJSON *field = checked->child, *next; field; field = next) {
		next = field->next;
		if (same_value(field, old))
			cJSON_Delete(cJSON_DetachItemViaPointer(checked, field));
	}
	if (!checked->child)
		return task;
	add_times(checked, clock_now());

	const struct span text = board_row_text(board, own_id);
	g_autofree char *old_row = NULL;
	if (references_are_among(checked))
		old_row = g_strndup(text.start, text.len);
	edit_store(board, own_id, checked);
	if (old_row)
		link_times_record(board, own_id, span_of(old_row));
	if (json_has(checked, "dependsOn") && !edit_check_cycle(board, own_id, err))
		return NULL;
	if (json_has(checked, "parent") && subtasks_is_own_ancestor(board, own_id))
		return fail_null(err, ERR_FAILED, "that would make %s a subtask of itself", own_id);
	return board_find(board, own_id);
}

const struct task *edit_comment(struct board *board, const char *id, const char *by,
				const char *text, GError **err)
{
	const struct task *task = board_require(board, id, err);
	g_autofree char *trimmed = g_strchomp(g_strdup(text));
	g_autoptr(cJSON) fields = cJSON_CreateObject();

	if (!task)
		return NULL;
	if (!*trimmed)
		return fail_null(err, ERR_USAGE, "a comment needs some text");
	if (strlen(trimmed) > EDIT_MAX_NOTES)
		return fail_null(err, ERR_USAGE, "the comment is larger than %d MiB",
				 EDIT_MAX_NOTES >> 20);
	json_set(fields, "comments", comments_with_new(task, by, trimmed));
	return edit_change(board, id, fields, err);
}

bool edit_remove(struct board *board, const char *const *ids, GError **err)
{
	g_autoptr(GHashTable) gone = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (; *ids; ids++) {
		const struct task *task = board_require(board, *ids, err);
		if (!task)
			return false;
		g_hash_table_add(gone, g_strdup(task->id));
	}
	for (size_t row = 0; row < board_rows(board); row++) {
		const char *id = board_id_at(board, row);
		if (id && g_hash_table_contains(gone, id))
			board_put_row(board, id, span_of(NULL));

		g_auto(GStrv) deps = board_dependencies(board, row);
		g_autoptr(cJSON) fields = NULL;
		for (char **dependency = deps; deps && *dependency; dependency++) {
			if (!g_hash_table_contains(gone, *dependency))
				continue;
			if (!fields)
				fields = cJSON_CreateObject();
			json_push(fields, "removeDependsOn", cJSON_CreateString(*dependency));
		}

		const struct row_summary *summary = board_row_summary(board, row);
		if (summary && summary->parent && g_hash_table_contains(gone, summary->parent)) {
			if (!fields)
				fields = cJSON_CreateObject();
			json_set(fields, "parent", cJSON_CreateNull());
		}
		if (fields && !edit_change(board, id, fields, err))
			return false;
	}
	return true;
}

const struct task *edit_adopt(struct board *board, size_t row)
{
	const struct span text = board_text_at(board, row);

	if (board_id_at(board, row) || !text.start || *text.start != '{')
		return NULL;
	g_autofree char *id = edit_next_id(board, 0);
	g_autoptr(cJSON) fields = json_object("id", id, NULL);
	board_adopt_row(board, row, id);
	edit_store(board, id, fields);
	return board_at(board, row);
}

void edit_separate(struct board *board, size_t row)
{
	const struct span text = board_text_at(board, row);
	const guint count = board_row_summary(board, row) ? joined_row_count(text) : 0;

	for (guint part = 0; count > 1 && part < count; part++) {
		g_autoptr(GString) own = joined_row_part(text, part, board_indent(board, 3));
		const bool is_last = part == count - 1;
		g_autofree char *id =
			is_last ? g_strdup(board_id_at(board, row)) : edit_next_id(board, 0);
		g_autoptr(cJSON) fields = json_object("id", id, NULL);
		board_put_row(board, id, span_of_string(own));
		edit_store(board, id, fields);
	}
}

static bool has_changed(const char *name, const cJSON *base, const cJSON *now)
{
	const cJSON *was = cJSON_GetObjectItemCaseSensitive(base, name);

	if (!was)
		return json_has(now, name);
	return !same_value(was, now);
}

bool edit_check_rev(const struct task *task, const char *rev, const cJSON *fields,
		    const cJSON *base, GError **err)
{
	if (!rev || text_is(rev, task->rev))
		return true;
	if (!base)
		return fail(err, ERR_CONFLICT,
			    "%s has changed since rev %s and is now at rev %s; read it again first",
			    task->id, rev, task->rev);

	g_autoptr(cJSON) now = task_json(task);
	for (const cJSON *field = fields->child; field; field = field->next) {
		if (!same_value(field, now) && has_changed(field->string, base, now))
			return fail(err, ERR_CONFLICT,
				    "someone else changed the %s of %s meanwhile", field->string,
				    task->id);
	}
	return true;
}
