/* Imports our own JSON: an export, the output of `list --json`, or another board's file. */
#include "board/import/formats.h"

#include "base/text.h"
#include "board/edit.h"
#include "board/import/json_items.h"
#include "board/import/mapping.h"
#include "board/query.h"

#define MAX_MEMBERS 1000

/* Members that we do not know are carried as text, so that large integers stay exact. */
static void add_extras(cJSON *fields, const struct task *task)
{
	struct scan scan = scan_of(span_of(text_or(task->extra, "{}")));
	struct span key;

	for (scan_enter(&scan, '{'); scan_member(&scan, &key);) {
		const struct span value = scan_value(&scan);
		g_autofree char *name = json_key_text(key);
		g_autofree char *raw = g_strndup(value.start, value.len);
		json_set(fields, name, cJSON_CreateRaw(raw));
	}
	if (task->remote)
		json_set(fields, "remote", cJSON_CreateRaw(task->remote));
}

static bool add_own(struct import *import, const struct task *task, GError **err)
{
	/* These members only have a meaning on the board that the task comes from. */
	static const char *const local[] = { "id", "order", "rev", "plan", "key", "sessionId" };
	g_autoptr(cJSON) members = task_json(task);
	g_autofree char *origin = import_origin(task);

	if (!members)
		return fail(err, ERR_FAILED, "a number has too many digits");
	if (cJSON_GetArraySize(members) > MAX_MEMBERS)
		return fail(err, ERR_FAILED, "a task has more than %d members", MAX_MEMBERS);

	g_autoptr(cJSON) fields = json_without_repeats(members);
	add_extras(fields, task);
	for (size_t i = 0; i < COUNT(local); i++)
		while (cJSON_HasObjectItem(fields, local[i]))
			cJSON_DeleteItemFromObject(fields, local[i]);
	if (!task->created_at)
		json_set(fields, "createdAt", NULL);
	return import_add(import, origin, task->id, fields, err);
}

static size_t count_items(struct span list)
{
	if (!list.start || *list.start != '[')
		return 0;
	return json_items_count(list);
}

/*
 * Returns the text in the shape of a store. Besides a whole store, it may be a list of tasks, as
 * `list --json` prints it, or a single task.
 */
static char *wrap_as_store(struct span text, struct span value)
{
	if (*value.start == '[')
		return g_strconcat("{\"tasks\":", text.start, "}", NULL);
	if (span_get(value, "title").start)
		return g_strconcat("{\"tasks\":[", text.start, "]}", NULL);
	return g_strdup(text.start);
}

static struct board *parse_own(struct span text, GError **err)
{
	struct scan scan = scan_of(text);
	const struct span value = scan_value(&scan);

	if (!scan_finish(&scan, text, err))
		return NULL;
	const struct span tasks = *value.start == '[' ? value : span_get(value, "tasks");
	if (!import_check_count(count_items(tasks), err))
		return NULL;
	char *wrapped = wrap_as_store(text, value);
	g_autoptr(GBytes) bytes = g_bytes_new_take(wrapped, strlen(wrapped));
	return board_parse(bytes, err);
}

static size_t count_member(const struct board *board, const char *name)
{
	return count_items(board_member_text(board, name));
}

/* A task needs no id of its own to be imported, since it gets a new one. */
static void adopt_rows(struct import *import, struct board *from)
{
	size_t others = 0;

	for (size_t row = 0; row < board_rows(from); row++) {
		const struct span text = board_text_at(from, row);
		if (*text.start == '{' && span_get(text, "title").start)
			edit_adopt(from, row);
		if (!board_id_at(from, row))
			others++;
	}
	import_left_out(import, others, "rows with neither an id nor a title");
	for (const char *const *notice = board_notices(from); *notice; notice++)
		if (!strstr(*notice, BOARD_SET_ASIDE))
			g_string_append_printf(import->notices, "%s\n", *notice);
}

static int compare_order(const void *left, const void *right)
{
	const struct task *a = *(const struct task *const *)left;
	const struct task *b = *(const struct task *const *)right;

	if (a->order < b->order)
		return -1;
	return a->order > b->order ? 1 : 0;
}

bool import_own(struct import *import, struct span text, GError **err)
{
	g_autoptr(NewBoard) from = parse_own(text, err);

	if (!from)
		return false;
	if (board_read_only(from))
		return fail(err, ERR_FAILED, "%s", board_read_only(from));
	adopt_rows(import, from);
	import_left_out(import, count_member(from, "plans"),
			"plans, whose tasks become plain cards");
	import_left_out(import, count_member(from, "rules"), "rules, which 'rules add' adds");

	g_autoptr(GPtrArray) tasks = query_run(&(struct query){ .as_stored = true }, from);
	g_ptr_array_sort(tasks, compare_order);
	for (guint i = 0; i < tasks->len; i++) {
		const struct task *task = tasks->pdata[i];
		if (!add_own(import, task, err)) {
			g_prefix_error(err, "%s: ", task->id);
			return false;
		}
	}
	return true;
}

bool import_is_own(struct span text)
{
	struct scan scan = scan_of(text);

	if (scan_peek(&scan) == '[' && scan_enter(&scan, '[') && scan_peek(&scan) == ']')
		return scan.at[1 + strspn(scan.at + 1, " \t\n")] == '\0';
	/* Text that starts with a comment counts too, so that the error says that JSON has none. */
	return scan_peek(&scan) == '{' || g_str_has_prefix(scan.at, "//") ||
	       g_str_has_prefix(scan.at, "/*");
}

static bool is_unset(struct span value)
{
	return span_names(value, "null") || span_names(value, "[]") || span_names(value, "false") ||
	       span_names(value, "\"\"");
}

static bool check_lacks_keys(struct span task, const cJSON *keys, GError **err)
{
	const cJSON *key;

	cJSON_ArrayForEach(key, keys) {
		const struct span value = span_get(task, key->valuestring);
		if (value.start && !is_unset(value))
			return fail(
				err, ERR_FAILED,
				"it is JSON from a tool that dshboard does not know, so the key "
				"'%s' would have no effect; add --format json to import it anyway",
				key->valuestring);
	}
	return true;
}

static bool check_task(struct span task, GError **err)
{
	/* Every task that we wrote has this member, and may have any others. */
	if (*task.start != '{' || span_get(task, "createdBy").start)
		return true;

	const bool has_only_id = span_get(task, "id").start && !span_get(task, "title").start;
	if (has_only_id && !check_lacks_keys(task, mapping_table("foreign_titles"), err))
		return false;
	if (!check_lacks_keys(task, mapping_table("foreign_keys"), err))
		return false;
	return !span_get(task, "title").start ||
	       check_lacks_keys(task, mapping_table("foreign_details"), err);
}

bool import_check_own(struct span text, GError **err)
{
	struct scan scan = scan_of(text);
	const struct span file = scan_value(&scan);

	if (!scan_finish(&scan, text, err))
		return false;

	struct span tasks = file;
	if (*file.start == '{' && span_get(file, "tasks").start)
		tasks = span_get(file, "tasks");
	struct json_items items = json_items_of(tasks);
	while (json_items_next(&items))
		if (!check_task(items.item, err))
			return false;
	return true;
}
