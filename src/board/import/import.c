#include "board/import/import.h"

#include "base/text.h"
#include "board/archive.h"
#include "board/edit.h"
#include "board/import/links.h"

#define MAX_NAMES_SHOWN 12

static const struct {
	const char *verb, *what;
} count_texts[COUNT_KINDS] = {
	[COUNT_DELETED] = { "left out", "deleted tasks" },
	[COUNT_UNTITLED] = { "left out", "items without a title" },
	[COUNT_REPEATED] = { "left out", "tasks that repeat an id" },
	[COUNT_NOT_TASKS] = { "left out", "entries that are no tasks" },
	[COUNT_LINKS] = { "left out", "links that are neither a dependency nor the parent" },
	[COUNT_UNMAPPED] = { "left out", "values that a task has no field for" },
	[COUNT_IN_NOTES] = { "put in the notes", "values that do not fit their field" },
	[COUNT_UNKNOWN_STATUS] = { "put in To Do",
				   "tasks with an unknown status, which is now a tag" },
};

static char *derive_origin(const struct task *task)
{
	g_autofree char *identity =
		g_strdup_printf("%s %s", task->id, text_or(task->created_at, task->title));

	return g_strdup_printf("dshboard:%016" G_GINT64_MODIFIER "x",
			       text_hash(identity, strlen(identity)));
}

char *import_origin(const struct task *task)
{
	char *origin = json_span_text(span_get(span_of(task->extra), IMPORT_ORIGIN_KEY));

	if (origin)
		return origin;
	return derive_origin(task);
}

void import_init(struct import *import, struct board *board)
{
	*import = (struct import){
		.board = board,
		.first_row = board_rows(board),
		.notices = g_string_new(NULL),
		.origins = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
		.names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
		.links = links_new(board),
	};
	for (size_t row = 0; row < board_rows(board); row++) {
		const struct task *task = board_at(board, row);
		if (task)
			g_hash_table_insert(import->origins, import_origin(task),
					    g_strdup(task->id));
	}
}

bool import_know_archive(struct import *import, const char *board_path, GError **err)
{
	g_autoptr(NewBoard) archived = archive_read(board_path, import->board, err);

	if (!archived)
		return false;
	for (size_t row = 0; row < board_rows(archived); row++) {
		const struct task *task = board_at(archived, row);
		g_autofree char *origin = task ? import_origin(task) : NULL;
		if (origin && !g_hash_table_contains(import->origins, origin))
			g_hash_table_insert(import->origins, g_steal_pointer(&origin), NULL);
		board_forget_task(archived, row);
	}
	return true;
}

void import_clear(struct import *import)
{
	if (!import->board)
		return;
	g_string_free(import->notices, TRUE);
	g_hash_table_unref(import->origins);
	g_hash_table_unref(import->names);
	g_clear_pointer(&import->earlier_names, g_hash_table_unref);
	links_free(import->links);
	for (int kind = 0; kind < COUNT_KINDS; kind++)
		g_clear_pointer(&import->counts[kind].names, g_ptr_array_unref);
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

void import_count(struct import *import, enum import_count_kind kind, const char *name)
{
	struct import_count *count = &import->counts[kind];

	count->total++;
	if (!name)
		return;
	if (!count->names)
		count->names = g_ptr_array_new_with_free_func(g_free);
	/* One name more than is shown says that there are others. */
	if (count->names->len <= MAX_NAMES_SHOWN &&
	    !g_ptr_array_find_with_equal_func(count->names, name, g_str_equal, NULL))
		g_ptr_array_add(count->names, g_strdup(name));
}

static void report_count(struct import *import, enum import_count_kind kind)
{
	const struct import_count *count = &import->counts[kind];
	const guint names = count->names ? count->names->len : 0;

	if (!count->total)
		return;
	g_string_append_printf(import->notices, "%s %zu: %s", count_texts[kind].verb, count->total,
			       count_texts[kind].what);
	for (guint i = 0; i < MIN(names, MAX_NAMES_SHOWN); i++) {
		g_autofree char *line = text_clean(count->names->pdata[i], TEXT_LINE);
		g_autofree char *name = text_cut(line, 60);
		g_string_append_printf(import->notices, "%s%s", i ? ", " : " (", name);
	}
	if (names > MAX_NAMES_SHOWN)
		g_string_append(import->notices, " and others");
	g_string_append(import->notices, names ? ")\n" : "\n");
}

static bool add_new(struct import *import, const char *origin, cJSON *fields, GError **err)
{
	g_auto(GStrv) dependencies = json_texts(json_get(fields, "dependsOn"));
	g_autofree char *parent = json_text(json_get(fields, "parent"));

	json_set(fields, "dependsOn", NULL);
	json_set(fields, "parent", NULL);
	json_set_string(fields, IMPORT_ORIGIN_KEY, origin);
	char *id = edit_add_row(import->board, fields, err);
	if (!id)
		return false;
	links_add(import->links, id, dependencies, parent);
	g_hash_table_insert(import->origins, g_strdup(origin), id);
	return true;
}

bool import_add(struct import *import, const char *origin, const char *name, cJSON *fields,
		GError **err)
{
	if (g_hash_table_contains(import->origins, origin))
		import->known++;
	else if (!add_new(import, origin, fields, err))
		return false;
	if (name)
		import_alias(import, origin, name);
	return true;
}

/* A name that two tasks have means neither, so that no link goes to the wrong one. */
static void add_name(GHashTable *names, const char *name, const char *id)
{
	if (g_hash_table_contains(names, name) && !text_is(g_hash_table_lookup(names, name), id))
		id = NULL;
	g_hash_table_insert(names, g_strdup(name), g_strdup(id));
}

void import_alias(struct import *import, const char *origin, const char *name)
{
	add_name(import->names, name, g_hash_table_lookup(import->origins, origin));
}

void import_recall_names(struct import *import, const char *prefix)
{
	GHashTableIter iter;
	void *origin, *id;

	import->earlier_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_hash_table_iter_init(&iter, import->origins);
	while (g_hash_table_iter_next(&iter, &origin, &id)) {
		g_autofree char *name = g_strndup(origin, strcspn(origin, IMPORT_ORIGIN_MARK));
		if (g_str_has_prefix(name, prefix))
			add_name(import->earlier_names, name, id);
	}
}

void import_blocks(struct import *import, const char *origin, const char *name)
{
	links_add_dependent(import->links, g_hash_table_lookup(import->origins, origin), name);
}

bool import_finish(struct import *import, GError **err)
{
	/* A file may name a task that an earlier file brought. */
	const struct link_resolver resolver = { { import->names, import->earlier_names,
						  import->origins } };
	struct dropped_links dropped = { 0 };

	if (!links_store(import->links, &resolver, &dropped, err))
		return false;
	for (enum import_count_kind kind = 0; kind < COUNT_KINDS; kind++)
		report_count(import, kind);
	import_left_out(import, dropped.dependencies,
			"dependencies on tasks that are not imported, or that share their id");
	import_left_out(import, dropped.parents,
			"links to parents that are not imported, or that share their id");
	import_left_out(import, dropped.in_cycles,
			"dependencies that close a cycle with a task that is done");
	return true;
}
