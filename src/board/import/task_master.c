/*
 * Imports task-master's tasks.json. It holds a list of tasks under each of its tags, or in older
 * versions a single list. Ids count from 1 in each list, and again in each task's subtasks.
 */
#include "board/import/formats.h"

#include "base/text.h"
#include "base/text_search.h"
#include "board/import/json_items.h"
#include "board/import/record.h"

#define DEFAULT_TAG "master"
#define TITLES_KEY "titlesFromTop"

struct task_list {
	struct record_reader *reader;
	struct span text; /* the whole file */
	const char *tag;
};

/* Returns the list of tasks in a checked object, or no span. */
static struct span tasks_in(struct span object)
{
	struct scan scan = scan_of(object);
	struct span key;

	if (scan_peek(&scan) != '{')
		return span_of(NULL);
	for (scan_enter(&scan, '{'); scan_member(&scan, &key);) {
		const struct span value = scan_value(&scan);
		if (span_names(key, "tasks") && *value.start == '[')
			return value;
	}
	return span_of(NULL);
}

/* Whether the scan is at a list, or inside one, whose first item is a task of task-master. */
static bool starts_with_task(struct scan scan)
{
	if (scan_peek(&scan) == '[')
		scan_enter(&scan, '[');
	return mapping_recognises("task-master", scan);
}

bool import_is_task_master(struct span text)
{
	struct scan scan = scan_of(text);
	struct span key;

	if (starts_with_task(scan))
		return true;
	for (scan_enter(&scan, '{'); scan_member(&scan, &key);) {
		if (span_names(key, "tasks"))
			return starts_with_task(scan);
		const struct span value = scan_value(&scan);
		const struct span list = value.start ? tasks_in(value) : value;
		if (list.start && starts_with_task(scan_of(list)))
			return true;
	}
	return false;
}

static void set_member(cJSON *record, const char *name, const char *text)
{
	cJSON_DeleteItemFromObject(record, name);
	json_set_string(record, name, text);
}

/* In a subtask, "2" means its sibling if there is one, and "4.2" the subtask of any task. */
static void qualify_dependencies(const struct task_list *list, cJSON *record, const char *parent,
				 GHashTable *siblings)
{
	g_autofree char *own_id = record_text(record, "id");
	g_auto(GStrv) ids = json_texts(record_member(record, "dependencies"));

	cJSON_DeleteItemFromObject(record, "dependencies");
	for (char **id = ids; *id; id++) {
		g_autofree char *full = NULL;
		if (parent && g_hash_table_contains(siblings, *id) && !text_is(*id, own_id))
			full = g_strconcat(parent, ".", *id, NULL);
		else
			full = g_strconcat(list->tag, "/", *id, NULL);
		json_push(record, "dependencies", cJSON_CreateString(full));
	}
}

/* Subtasks of different projects often have the same id and title, but not the same parent. */
static void set_titles(cJSON *record, const cJSON *parent_record)
{
	g_autofree char *title = record_text(record, "title");
	g_autofree char *titles =
		g_strjoin("\n", text_or(json_string(parent_record, TITLES_KEY), ""), title, NULL);

	set_member(record, TITLES_KEY, titles);
}

/* `parent_record` is the task whose subtask this is, after its own call, or NULL. */
static bool add_task(const struct task_list *list, cJSON *record, const cJSON *parent_record,
		     GHashTable *siblings, GError **err)
{
	const char *parent = json_string(parent_record, "id");
	g_autofree char *id = record_text(record, "id");
	g_autofree char *full = NULL;

	if (!id)
		return fail(err, ERR_FAILED, "a task has no id");
	if (parent && !strchr(id, '.'))
		full = g_strconcat(parent, ".", id, NULL);
	else
		full = g_strconcat(list->tag, "/", id, NULL);
	qualify_dependencies(list, record, parent, siblings);
	set_member(record, "id", full);
	set_member(record, "parent", parent);
	set_titles(record, parent_record);
	if (g_ascii_strcasecmp(list->tag, DEFAULT_TAG) != 0)
		json_push(record, "tags", cJSON_CreateString(list->tag));
	if (!record_add(list->reader, record, err))
		return false;

	g_autoptr(GHashTable) children =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	const cJSON *subtasks = record_member(record, "subtasks");
	cJSON *subtask;
	cJSON_ArrayForEach(subtask, subtasks) {
		char *child = record_text(subtask, "id");
		if (child)
			g_hash_table_add(children, child);
	}
	cJSON_ArrayForEach(subtask, subtasks)
		if (!add_task(list, subtask, record, children, err))
			return false;
	return true;
}

static bool add_list(const struct task_list *list, struct span tasks, GError **err)
{
	struct json_items items = json_items_of(tasks);

	if (!json_items_check_count(tasks, err))
		return false;
	while (json_items_next(&items)) {
		g_autoptr(cJSON) record = json_parse_bounded(items.item, err);
		if (!record || !add_task(list, record, NULL, NULL, err)) {
			g_prefix_error(
				err, "line %zu: ", span_line_number(list->text, items.item.start));
			return false;
		}
	}
	return true;
}

static bool add_tags(struct task_list *list, struct span file, GError **err)
{
	struct scan scan = scan_of(file);
	struct span key;
	bool has_tasks = false;

	for (scan_enter(&scan, '{'); scan_member(&scan, &key);) {
		const struct span tasks = tasks_in(scan_value(&scan));
		g_autofree char *tag = json_span_text((struct span){ key.start - 1, key.len + 2 });
		if (!tasks.start)
			continue;
		const struct task_list tagged = { list->reader, list->text, tag };
		if (!add_list(&tagged, tasks, err))
			return false;
		has_tasks = true;
	}
	if (has_tasks)
		return true;
	/* What is left is a single task. */
	return add_list(list, file, err);
}

bool import_task_master(struct import *import, struct span text, GError **err)
{
	g_auto(RecordReader) reader = { 0 };
	struct task_list list = { &reader, text, DEFAULT_TAG };
	struct scan scan = scan_of(text);
	const struct span file = scan_value(&scan);

	if (!scan_finish(&scan, text, err))
		return false;
	record_reader_init(&reader, import, "task-master");
	reader.distinguishing_key = TITLES_KEY;
	if (*file.start != '{')
		return add_list(&list, file, err);
	if (tasks_in(file).start)
		return add_list(&list, tasks_in(file), err);
	return add_tags(&list, file, err);
}
