#include "board/import/import.h"

#include "base/text.h"
#include "board/edit.h"
#include "board/query.h"

#define ORIGIN_KEY "importedFrom"
#define MAX_NAMES_SHOWN 12

/* What a new task refers to. These are names, which import_finish() resolves. */
struct import_links {
	GPtrArray *dependencies; /* or NULL */
	char *parent;
};

/* The origin of a task, and the name of one that depends on it. */
struct import_block {
	char *origin, *dependent;
};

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

static void links_clear(void *data)
{
	struct import_links *links = data;

	g_clear_pointer(&links->dependencies, g_ptr_array_unref);
	g_clear_pointer(&links->parent, g_free);
}

static void block_clear(void *data)
{
	struct import_block *block = data;

	g_free(block->origin);
	g_free(block->dependent);
}

void import_init(struct import *import, struct board *board)
{
	*import = (struct import){
		.board = board,
		.first_row = board_rows(board),
		.notices = g_string_new(NULL),
		.origins = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
		.names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
		.links = g_array_new(FALSE, TRUE, sizeof(struct import_links)),
		.blocks = g_array_new(FALSE, FALSE, sizeof(struct import_block)),
	};
	g_array_set_clear_func(import->links, links_clear);
	g_array_set_clear_func(import->blocks, block_clear);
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
	g_clear_pointer(&import->earlier_names, g_hash_table_unref);
	g_array_unref(import->links);
	g_array_unref(import->blocks);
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

/* Returns NULL for a task that the board had before, since an import changes none of those. */
static struct import_links *links_of(struct import *import, const char *id)
{
	const gssize row = id ? board_position(import->board, id) : -1;

	if (row < (gssize)import->first_row)
		return NULL;
	const guint index = (guint)((size_t)row - import->first_row);
	if (index >= import->links->len)
		g_array_set_size(import->links, index + 1);
	return &g_array_index(import->links, struct import_links, index);
}

static void add_dependency(struct import_links *links, const char *name)
{
	if (!links->dependencies)
		links->dependencies = g_ptr_array_new_full(1, g_free);
	g_ptr_array_add(links->dependencies, g_strdup(name));
}

static bool add_new(struct import *import, const char *origin, cJSON *fields, GError **err)
{
	g_auto(GStrv) dependencies = json_texts(json_get(fields, "dependsOn"));
	g_autofree char *parent = json_text(json_get(fields, "parent"));

	json_set(fields, "dependsOn", NULL);
	json_set(fields, "parent", NULL);
	json_set_string(fields, ORIGIN_KEY, origin);
	const struct task *task = edit_add(import->board, fields, err);
	if (!task)
		return false;

	struct import_links *links = links_of(import, task->id);
	links->parent = g_steal_pointer(&parent);
	for (char **name = dependencies; *name; name++)
		add_dependency(links, *name);
	g_hash_table_insert(import->origins, g_strdup(origin), g_strdup(task->id));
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
	const struct import_block block = { g_strdup(origin), g_strdup(name) };

	g_array_append_val(import->blocks, block);
}

/* Returns the id on the board for a name, or NULL. It may be a task that an earlier file brought.
 */
static const char *resolve(const struct import *import, const char *name)
{
	if (g_hash_table_contains(import->names, name))
		return g_hash_table_lookup(import->names, name);
	if (import->earlier_names && g_hash_table_contains(import->earlier_names, name))
		return g_hash_table_lookup(import->earlier_names, name);
	return g_hash_table_lookup(import->origins, name);
}

/* Returns how many of the names belong to no task. */
static size_t reverse_blocks(struct import *import)
{
	size_t unknown = 0;

	for (guint i = 0; i < import->blocks->len; i++) {
		const struct import_block *block =
			&g_array_index(import->blocks, struct import_block, i);
		const char *id = resolve(import, block->dependent);
		struct import_links *links = links_of(import, id);
		if (links)
			add_dependency(links, block->origin);
		else if (!id)
			unknown++;
	}
	return unknown;
}

/* Puts the ids for the names in dependsOn. Returns how many of the names belong to no task. */
static size_t resolve_dependencies(const struct import *import, const GPtrArray *names,
				   cJSON *fields)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	size_t unknown = 0;

	for (guint i = 0; i < names->len; i++) {
		const char *id = resolve(import, names->pdata[i]);
		if (!id)
			unknown++;
		else if (g_hash_table_add(seen, (char *)id))
			json_push(fields, "dependsOn", cJSON_CreateString(id));
	}
	return unknown;
}

static void store_links(struct import *import)
{
	size_t unknown = reverse_blocks(import), orphans = 0;

	for (guint i = 0; i < import->links->len; i++) {
		const struct import_links *links =
			&g_array_index(import->links, struct import_links, i);
		g_autoptr(cJSON) fields = cJSON_CreateObject();
		if (links->dependencies)
			unknown += resolve_dependencies(import, links->dependencies, fields);
		if (links->parent)
			json_set_string(fields, "parent", resolve(import, links->parent));
		if (links->parent && !json_has(fields, "parent"))
			orphans++;
		if (!fields->child)
			continue;
		g_autofree char *id = g_strdup(board_id_at(import->board, import->first_row + i));
		edit_store(import->board, id, fields);
	}
	import_left_out(import, unknown,
			"dependencies on tasks that are not imported, or that share their id");
	import_left_out(import, orphans,
			"links to parents that are not imported, or that share their id");
}

/* Returns the index in `links` of a new task's parent, or -1 if that is no new task. */
static gssize parent_index(const struct import *import, gssize index)
{
	const char *name = g_array_index(import->links, struct import_links, index).parent;
	const char *id = name ? resolve(import, name) : NULL;
	const gssize row = id ? board_position(import->board, id) : -1;
	const gssize parent = row - (gssize)import->first_row;

	if (parent < 0 || parent >= (gssize)import->links->len)
		return -1;
	return parent;
}

/* Each task is passed once: a walk ends at a task that an earlier walk has passed. */
static const struct task *find_own_ancestor(const struct import *import)
{
	g_autofree guint *walk_of = g_new0(guint, import->links->len);

	for (guint walk = 1; walk <= import->links->len; walk++) {
		gssize index = walk - 1;
		for (; index >= 0 && !walk_of[index]; index = parent_index(import, index))
			walk_of[index] = walk;
		if (index >= 0 && walk_of[index] == walk)
			return board_at(import->board, import->first_row + (size_t)index);
	}
	return NULL;
}

bool import_finish(struct import *import, GError **err)
{
	for (enum import_count_kind kind = 0; kind < COUNT_KINDS; kind++)
		report_count(import, kind);

	const struct task *looped = find_own_ancestor(import);
	if (looped)
		return fail(err, ERR_FAILED,
			    "'%s' is a subtask of itself; take its parent away first",
			    looped->title);
	store_links(import);
	looped = query_cycle(import->board, import->first_row);
	if (looped)
		return fail(err, ERR_FAILED, "'%s' is in a cycle of dependencies; break it first",
			    looped->title);
	return true;
}
