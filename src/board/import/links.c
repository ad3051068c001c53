#include "board/import/links.h"

#include "base/text.h"
#include "board/edit.h"

enum visit {
	NOT_VISITED,
	BEING_VISITED,
	VISITED,
};

/* The texts are names until they are resolved, and ids after that. */
struct task_links {
	GPtrArray *dependencies; /* or NULL; one that is dropped becomes NULL */
	const char *parent;
	enum visit visit;
	guint next; /* the dependency that the search for cycles follows next */
	guint walk; /* the search for a cycle of parents that came by first, from 1 */
};

struct dependent {
	const char *id, *name;
};

struct links {
	struct board *board;
	size_t first_row;
	GArray *tasks; /* of struct task_links, one for each new row */
	GArray *dependents;
	GStringChunk *texts;
};

static void task_links_clear(void *data)
{
	struct task_links *task = data;

	g_clear_pointer(&task->dependencies, g_ptr_array_unref);
}

struct links *links_new(struct board *board)
{
	struct links *links = g_new(struct links, 1);

	*links = (struct links){
		.board = board,
		.first_row = board_rows(board),
		.tasks = g_array_new(FALSE, TRUE, sizeof(struct task_links)),
		.dependents = g_array_new(FALSE, FALSE, sizeof(struct dependent)),
		.texts = g_string_chunk_new(1 << 12),
	};
	g_array_set_clear_func(links->tasks, task_links_clear);
	return links;
}

void links_free(struct links *links)
{
	g_array_unref(links->tasks);
	g_array_unref(links->dependents);
	g_string_chunk_free(links->texts);
	g_free(links);
}

static struct task_links *task_at(const struct links *links, gssize index)
{
	return &g_array_index(links->tasks, struct task_links, index);
}

/* Returns the position of a task among the new ones, or a negative number for any other id. */
static gssize index_of(const struct links *links, const char *id)
{
	if (!id)
		return -1;
	return board_position(links->board, id) - (gssize)links->first_row;
}

static void make_room(struct links *links)
{
	g_array_set_size(links->tasks, (guint)(board_rows(links->board) - links->first_row));
}

static void add_dependency(struct task_links *task, const char *text)
{
	if (!task->dependencies)
		task->dependencies = g_ptr_array_sized_new(1);
	g_ptr_array_add(task->dependencies, (char *)text);
}

void links_add(struct links *links, const char *id, char **dependencies, const char *parent)
{
	make_room(links);

	struct task_links *task = task_at(links, index_of(links, id));
	if (parent)
		task->parent = g_string_chunk_insert(links->texts, parent);
	for (char **name = dependencies; *name; name++)
		add_dependency(task, g_string_chunk_insert(links->texts, *name));
}

void links_add_dependent(struct links *links, const char *id, const char *name)
{
	if (!id)
		return;

	const struct dependent dependent = { g_string_chunk_insert(links->texts, id),
					     g_string_chunk_insert(links->texts, name) };
	g_array_append_val(links->dependents, dependent);
}

static const char *resolve(const struct link_resolver *resolver, const char *name)
{
	void *id;

	for (size_t i = 0; i < COUNT(resolver->tables); i++)
		if (resolver->tables[i] &&
		    g_hash_table_lookup_extended(resolver->tables[i], name, NULL, &id))
			return id;
	return NULL;
}

static void resolve_task(struct task_links *task, const struct link_resolver *resolver,
			 struct dropped_links *dropped)
{
	for (guint i = 0; task->dependencies && i < task->dependencies->len; i++) {
		task->dependencies->pdata[i] =
			(char *)resolve(resolver, task->dependencies->pdata[i]);
		if (!task->dependencies->pdata[i])
			dropped->dependencies++;
	}
	if (!task->parent)
		return;
	task->parent = resolve(resolver, task->parent);
	if (!task->parent)
		dropped->parents++;
}

static void resolve_all(struct links *links, const struct link_resolver *resolver,
			struct dropped_links *dropped)
{
	for (guint i = 0; i < links->tasks->len; i++)
		resolve_task(task_at(links, i), resolver, dropped);
	for (guint i = 0; i < links->dependents->len; i++) {
		const struct dependent *dependent =
			&g_array_index(links->dependents, struct dependent, i);
		const gssize index = index_of(links, resolve(resolver, dependent->name));
		if (index >= 0)
			add_dependency(task_at(links, index), dependent->id);
		else if (index_of(links, dependent->id) >= 0)
			dropped->dependencies++;
	}
}

static const char *title_at(const struct links *links, gssize index)
{
	return board_at(links->board, links->first_row + (size_t)index)->title;
}

static bool is_done(const struct links *links, gssize index)
{
	return board_row_summary(links->board, links->first_row + (size_t)index)->status ==
	       STATUS_DONE;
}

/* Each task is passed once: a walk ends at a task that an earlier walk has passed. */
static bool check_parents(struct links *links, GError **err)
{
	for (guint walk = 1; walk <= links->tasks->len; walk++) {
		gssize index = walk - 1;
		while (index >= 0 && !task_at(links, index)->walk) {
			task_at(links, index)->walk = walk;
			index = index_of(links, task_at(links, index)->parent);
		}
		if (index >= 0 && task_at(links, index)->walk == walk)
			return fail(err, ERR_FAILED,
				    "'%s' is a subtask of itself; take its parent away first",
				    title_at(links, index));
	}
	return true;
}

/*
 * Searches depth first from one task. Other tools let cycles arise, and one in work that is long
 * finished should not keep a whole project out.
 */
static bool break_cycles(struct links *links, gssize first, GArray *path, size_t *dropped,
			 GError **err)
{
	g_array_append_val(path, first);
	while (path->len) {
		const gssize index = g_array_index(path, gssize, path->len - 1);
		struct task_links *task = task_at(links, index);
		if (!task->dependencies || task->next == task->dependencies->len) {
			task->visit = VISITED;
			g_array_set_size(path, path->len - 1);
			continue;
		}
		task->visit = BEING_VISITED;

		void **dependency = &task->dependencies->pdata[task->next++];
		const gssize other = index_of(links, *dependency);
		if (other < 0 || task_at(links, other)->visit == VISITED)
			continue;
		if (task_at(links, other)->visit == NOT_VISITED) {
			g_array_append_val(path, other);
		} else if (is_done(links, index) || is_done(links, other)) {
			*dependency = NULL;
			++*dropped;
		} else {
			return fail(err, ERR_FAILED,
				    "'%s' is in a cycle of dependencies with '%s'; break it first",
				    title_at(links, other), title_at(links, index));
		}
	}
	return true;
}

static void store_task(struct links *links, guint index)
{
	const struct task_links *task = task_at(links, index);

	if (!task->dependencies && !task->parent)
		return;

	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(cJSON) fields = cJSON_CreateObject();
	for (guint i = 0; task->dependencies && i < task->dependencies->len; i++) {
		char *id = task->dependencies->pdata[i];
		if (id && g_hash_table_add(seen, id))
			json_push(fields, "dependsOn", cJSON_CreateString(id));
	}
	json_set_string(fields, "parent", task->parent);
	edit_store(links->board, board_id_at(links->board, links->first_row + index), fields);
	board_forget_earlier_text(links->board, links->first_row + index);
}

bool links_store(struct links *links, const struct link_resolver *resolver,
		 struct dropped_links *dropped, GError **err)
{
	g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(gssize));

	make_room(links);
	resolve_all(links, resolver, dropped);
	if (!check_parents(links, err))
		return false;
	for (guint i = 0; i < links->tasks->len; i++)
		if (!break_cycles(links, i, path, &dropped->in_cycles, err))
			return false;
	for (guint i = 0; i < links->tasks->len; i++)
		store_task(links, i);
	return true;
}
