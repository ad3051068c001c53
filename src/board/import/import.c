#include "board/import/import.h"

#include "base/text.h"
#include "board/edit.h"
#include "board/query.h"

#define ORIGIN_KEY "importedFrom"
#define MAX_MEMBERS 1000

static char *derive_origin(const struct task *task)
{
	g_autofree char *identity =
		g_strdup_printf("%s %s", task->id, text_or(task->created_at, task->title));

	return g_strdup_printf("dshboard:%016" G_GINT64_MODIFIER "x",
			       text_hash(identity, strlen(identity)));
}

char *import_origin(const struct task *task)
{
	char *origin = json_span_text(span_get(span_of(task->extra), ORIGIN_KEY));

	if (origin)
		return origin;
	return derive_origin(task);
}

size_t import_line(struct span text, const char *at)
{
	size_t line = 1;

	for (const char *p = text.start; p < at; p++)
		if (*p == '\n')
			line++;
	return line;
}

void import_init(struct import *import, struct board *board)
{
	*import = (struct import){
		.board = board,
		.first_row = board_rows(board),
		.notices = g_string_new(NULL),
		.origins = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
		.names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
		.later = cJSON_CreateObject(),
	};
	for (size_t row = 0; row < board_rows(board); row++) {
		const struct task *task = board_at(board, row);
		if (task)
			g_hash_table_insert(import->origins, import_origin(task),
					    g_strdup(task->id));
	}
}

void import_clear(struct import *import)
{
	if (!import->board)
		return;
	g_string_free(import->notices, TRUE);
	g_hash_table_unref(import->origins);
	g_hash_table_unref(import->names);
	cJSON_Delete(import->later);
	*import = (struct import){ 0 };
}

void import_left_out(struct import *import, size_t count, const char *what)
{
	if (count)
		g_string_append_printf(import->notices, "left out %zu: %s\n", count, what);
}

bool import_check_count(size_t tasks, GError **err)
{
	if (tasks > IMPORT_MAX_TASKS)
		return fail(err, ERR_FAILED, "it holds more than %d tasks; split it",
			    IMPORT_MAX_TASKS);
	return true;
}

bool import_add(struct import *import, const char *origin, const char *name, cJSON *fields,
		GError **err)
{
	const char *id = g_hash_table_lookup(import->origins, origin);

	if (id) {
		import->known++;
	} else {
		g_autoptr(cJSON) deps =
			cJSON_DetachItemFromObjectCaseSensitive(fields, "dependsOn");
		json_set_string(fields, ORIGIN_KEY, origin);
		const struct task *task = edit_add(import->board, fields, err);
		if (!task)
			return false;
		id = task->id;
		if (deps && (!cJSON_IsArray(deps) || deps->child))
			json_set(cJSON_AddObjectToObject(import->later, id), "dependsOn",
				 g_steal_pointer(&deps));
		g_hash_table_insert(import->origins, g_strdup(origin), g_strdup(id));
	}
	if (name)
		import_alias(import, origin, name);
	return true;
}

void import_alias(struct import *import, const char *origin, const char *name)
{
	g_hash_table_insert(import->names, g_strdup(name),
			    g_strdup(g_hash_table_lookup(import->origins, origin)));
}

/* Replaces the names in dependsOn with ids. Returns how many of the names belong to no task. */
static size_t resolve_dependencies(const struct import *import, cJSON *later)
{
	g_auto(GStrv) names = json_texts(json_get(later, "dependsOn"));
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	size_t unknown = 0;

	json_set(later, "dependsOn", NULL);
	for (char **name = names; *name; name++) {
		char *id = g_hash_table_lookup(import->names, *name);
		/* A file may name a task that an earlier file brought. */
		if (!id)
			id = g_hash_table_lookup(import->origins, *name);
		if (!id)
			unknown++;
		else if (g_hash_table_add(seen, id))
			json_push(later, "dependsOn", cJSON_CreateString(id));
	}
	return unknown;
}

bool import_finish(struct import *import, GError **err)
{
	size_t unknown = 0;

	for (cJSON *later = import->later->child; later; later = later->next) {
		unknown += resolve_dependencies(import, later);
		edit_store(import->board, later->string, later);
	}
	import_left_out(import, unknown, "dependencies on tasks that are not imported");

	const struct task *looped = query_cycle(import->board, import->first_row);
	if (looped)
		return fail(err, ERR_FAILED, "'%s' is in a cycle of dependencies; break it first",
			    looped->title);
	return true;
}

/* Members that we do not know are carried as text, so that large integers stay exact. */
static void add_extras(cJSON *fields, const struct task *task)
{
	struct scan scan = scan_of(span_of(text_or(task->extra, "{}")));
	struct span key;

	for (scan_enter(&scan, '{'); scan_member(&scan, &key);) {
		const struct span value = scan_value(&scan);
		g_autofree char *name = json_span_text((struct span){ key.start - 1, key.len + 2 });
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
	g_autoptr(cJSON) fields = task_json(task);
	g_autofree char *origin = import_origin(task);

	if (!fields)
		return fail(err, ERR_FAILED, "a number has too many digits");
	if (cJSON_GetArraySize(fields) > MAX_MEMBERS)
		return fail(err, ERR_FAILED, "a task has more than %d members", MAX_MEMBERS);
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
	if (!list.start)
		return 0;

	struct scan scan = scan_of(list);
	size_t count = 0;

	for (scan_enter(&scan, '['); scan_item(&scan); scan_value(&scan))
		count++;
	return count;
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

	g_autoptr(GPtrArray) tasks = query_run(&(struct query){ 0 }, from);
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
