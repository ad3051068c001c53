#include "board/import.h"

#include "base/text.h"
#include "board/edit.h"
#include "board/query.h"

#define ORIGIN_KEY "importedFrom"
#define MAX_MEMBERS 1000

static char *birth_of(const struct task *task)
{
	g_autofree char *birth =
		g_strdup_printf("%s %s", task->id, text_or(task->created_at, task->title));

	return g_strdup_printf("dshboard:%016" G_GINT64_MODIFIER "x",
			       text_hash(birth, strlen(birth)));
}

char *import_origin(const struct task *task)
{
	char *origin = json_span_text(span_get(span_of(task->extra), ORIGIN_KEY));

	return origin ? origin : birth_of(task);
}

size_t import_line(struct span text, const char *at)
{
	size_t line = 1;

	for (const char *p = text.start; p < at; p++)
		line += *p == '\n';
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
	return tasks <= IMPORT_MAX_TASKS ||
	       fail(err, ERR_FAILED, "it holds more than %d tasks; split it", IMPORT_MAX_TASKS);
}

bool import_add(struct import *import, const char *origin, const char *name, cJSON *fields,
		GError **err)
{
	const char *id = g_hash_table_lookup(import->origins, origin);

	import->known += id != NULL;
	if (!id) {
		g_autoptr(cJSON) needs =
			cJSON_DetachItemFromObjectCaseSensitive(fields, "dependsOn");
		json_set_string(fields, ORIGIN_KEY, origin);
		const struct task *task = edit_add(import->board, fields, err);
		if (!task)
			return false;
		id = task->id;
		if (needs && (!cJSON_IsArray(needs) || needs->child))
			json_set(cJSON_AddObjectToObject(import->later, id), "dependsOn",
				 g_steal_pointer(&needs));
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

/* Returns how many of the names stand for no task. */
static size_t resolve(const struct import *import, cJSON *later)
{
	g_auto(GStrv) names = json_texts(json_get(later, "dependsOn"));
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	size_t unknown = 0;

	json_set(later, "dependsOn", NULL);
	for (char **name = names; *name; name++) {
		char *id = g_hash_table_lookup(import->names, *name);
		/* A file may name a task that an earlier file brought. */
		id = id ? id : g_hash_table_lookup(import->origins, *name);
		if (id && g_hash_table_add(seen, id))
			json_push(later, "dependsOn", cJSON_CreateString(id));
		unknown += !id;
	}
	return unknown;
}

bool import_finish(struct import *import, GError **err)
{
	size_t unknown = 0;

	for (cJSON *later = import->later->child; later; later = later->next) {
		unknown += resolve(import, later);
		edit_store(import->board, later->string, later);
	}
	import_left_out(import, unknown, "dependencies on tasks that are not imported");

	const struct task *looped = query_cycle(import->board, import->first_row);
	return !looped || fail(err, ERR_FAILED,
			       "'%s' is in a cycle of dependencies; break it first", looped->title);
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
	/* These describe its place on the other board. */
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
	struct scan scan = scan_of(list.start ? list : span_of(""));
	size_t count = 0;

	for (scan_enter(&scan, '['); scan_item(&scan); scan_value(&scan))
		count++;
	return count;
}

/* A list of tasks, as `list --json` prints it, or one task, gets the store's wrapping. */
static struct board *parse_own(struct span text, GError **err)
{
	struct scan scan = scan_of(text);
	const struct span value = scan_value(&scan);

	if (!scan_finish(&scan, text, err))
		return NULL;
	const bool list = *value.start == '[';
	if (!import_check_count(count_items(list ? value : span_get(value, "tasks")), err))
		return NULL;
	const bool whole = !list && !span_get(value, "title").start;
	char *wrapped = whole ? g_strdup(text.start)
			      : g_strconcat("{\"tasks\":", list ? "" : "[", text.start,
					    list ? "" : "]", "}", NULL);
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
		others += !board_id_at(from, row);
	}
	import_left_out(import, others, "rows with neither an id nor a title");
	for (const char *const *notice = board_notices(from); *notice; notice++)
		if (!strstr(*notice, BOARD_SET_ASIDE))
			g_string_append_printf(import->notices, "%s\n", *notice);
}

static int by_order(const void *left, const void *right)
{
	const struct task *a = *(const struct task *const *)left;
	const struct task *b = *(const struct task *const *)right;

	return (a->order > b->order) - (a->order < b->order);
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
	g_ptr_array_sort(tasks, by_order);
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
	/* A comment is claimed too, so that it is refused as what it is. */
	return scan_peek(&scan) == '{' || g_str_has_prefix(scan.at, "//") ||
	       g_str_has_prefix(scan.at, "/*");
}
