#include "board/query.h"

#include "base/text.h"

const char *const sort_names[] = {
	"board", "id", "priority", "title", "assignee", "updated", NULL
};

void query_clear(struct query *query)
{
	g_clear_pointer(&query->words, g_ptr_array_unref);
	g_clear_pointer(&query->tags, g_ptr_array_unref);
	g_clear_pointer(&query->assignees, g_ptr_array_unref);
	g_free(query->plan);
	*query = (struct query){ 0 };
}

static void add_folded(GPtrArray **list, const char *text)
{
	if (!*text)
		return;
	if (!*list)
		*list = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(*list, text_fold(text));
}

void query_add_tag(struct query *query, const char *tag)
{
	add_folded(&query->tags, tag + (*tag == '#'));
}

void query_add_assignee(struct query *query, const char *name)
{
	add_folded(&query->assignees, name + (*name == '@'));
}

static const char *after(const char *word, const char *prefix)
{
	return g_ascii_strncasecmp(word, prefix, strlen(prefix)) == 0 ? word + strlen(prefix)
								      : NULL;
}

static void add_term(struct query *query, const char *word)
{
	const char *plan = after(word, "plan:");
	const int priority = priority_of(span_of(after(word, "p:")));
	const int status = status_of(span_of(after(word, "s:")));

	if (*word == '#' && !id_number(span_of(word), 'T'))
		query_add_tag(query, word);
	else if (*word == '@')
		query_add_assignee(query, word);
	else if (priority >= 0)
		query->priorities |= 1U << priority;
	else if (status >= 0)
		query->statuses |= 1U << status;
	else if (!text_empty(plan))
		text_take(&query->plan, id_normal(plan, 'P'));
	else
		add_folded(&query->words, word);
}

void query_add_text(struct query *query, const char *text)
{
	while (*(text += strspn(text, " \t\r\n"))) {
		const bool quoted = *text == '"';
		const size_t len = strcspn(text + quoted, quoted ? "\"" : " \t\r\n");
		g_autofree char *word = g_strndup(text + quoted, len);
		if (quoted)
			add_folded(&query->words, word);
		else
			add_term(query, word);
		text += quoted + len;
		text += quoted && *text;
	}
}

static bool name_matches(const struct query *query, const char *name, const char *wanted)
{
	g_autofree char *folded = text_fold(name);

	return query->prefixes ? g_str_has_prefix(folded, wanted) : text_is(folded, wanted);
}

static bool has_tags(const struct query *query, const struct board *board, size_t row)
{
	g_auto(GStrv) tags = query->tags ? board_tags(board, row) : NULL;

	for (guint i = 0; tags && i < query->tags->len; i++) {
		char **tag = tags;
		while (*tag && !name_matches(query, *tag, query->tags->pdata[i]))
			tag++;
		if (!*tag)
			return false;
	}
	return true;
}

static bool has_assignee(const struct query *query, const struct board *board, size_t row)
{
	g_autofree char *assignee = query->assignees ? board_assignee(board, row) : NULL;

	for (guint i = 0; assignee && i < query->assignees->len; i++)
		if (name_matches(query, assignee, query->assignees->pdata[i]))
			return true;
	return !query->assignees;
}

static bool has_words(const struct query *query, const struct board *board, size_t row)
{
	for (guint i = 0; query->words && i < query->words->len; i++)
		if (!board_holds(board, row, query->words->pdata[i]) &&
		    g_ascii_strcasecmp(board_id_at(board, row), query->words->pdata[i]) != 0)
			return false;
	return true;
}

const struct task *query_waits_on(const struct board *board, const struct task *task)
{
	for (char **id = task->depends_on; *id; id++) {
		const struct task *dependency = board_find(board, *id);
		if (dependency && dependency->status != STATUS_DONE)
			return dependency;
	}
	return NULL;
}

/* A depth-first walk with its stack in `visits`, since a chain may be as long as the board. */
const struct task *query_cycle(const struct board *board, size_t first)
{
	struct visit {
		char **next;
		gssize parent;
		bool finished;
	};
	g_autofree struct visit *visits = g_new0(struct visit, board_rows(board) + 1);
	g_autoptr(GPtrArray) lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);

	for (size_t root = first; root < board_rows(board); root++) {
		for (gssize to = (gssize)root, at = -1;;) {
			const bool within = to >= (gssize)first;
			if (within && visits[to].next && !visits[to].finished)
				return board_at(board, (size_t)to);
			char **ids = within && !visits[to].next
					     ? board_dependencies(board, (size_t)to)
					     : NULL;
			if (ids) {
				g_ptr_array_add(lists, ids);
				visits[to] = (struct visit){ ids, at, false };
				at = to;
			}
			for (; at >= 0 && !*visits[at].next; at = visits[at].parent)
				visits[at].finished = true;
			if (at < 0)
				break;
			to = board_position(board, *visits[at].next++);
		}
	}
	return NULL;
}

bool query_matches(const struct query *query, const struct board *board, size_t row)
{
	const struct gist *gist = board_gist(board, row);

	return gist && (!query->statuses || query->statuses >> gist->status & 1) &&
	       (!query->priorities || query->priorities >> gist->priority & 1) &&
	       (!query->plan || text_is(query->plan, gist->plan)) &&
	       (!query->ready ||
		(gist->status == STATUS_TODO && !query_waits_on(board, board_at(board, row)))) &&
	       has_words(query, board, row) && has_assignee(query, board, row) &&
	       has_tags(query, board, row);
}

GArray *query_rows(const struct query *query, const struct board *board)
{
	GArray *rows = g_array_new(FALSE, FALSE, sizeof(guint));

	for (guint row = 0; row < board_rows(board); row++)
		if (query_matches(query, board, row))
			g_array_append_val(rows, row);
	query_sort(board, rows, SORT_BOARD);
	return rows;
}

GPtrArray *query_tasks(const struct board *board, const GArray *rows)
{
	GPtrArray *tasks = g_ptr_array_sized_new(rows->len);

	for (guint i = 0; i < rows->len; i++)
		g_ptr_array_add(tasks,
				(struct task *)board_at(board, g_array_index(rows, guint, i)));
	return tasks;
}

GPtrArray *query_run(const struct query *query, const struct board *board)
{
	g_autoptr(GArray) rows = query_rows(query, board);

	return query_tasks(board, rows);
}

static int compare_tasks(const struct task *a, const struct task *b, enum sort sort)
{
	if (sort == SORT_TITLE)
		return strcmp(task_folded(a), task_folded(b));
	if (sort == SORT_UPDATED)
		return g_strcmp0(b->updated_at, a->updated_at);
	if (!a->assignee || !b->assignee)
		return !a->assignee - !b->assignee;
	return g_ascii_strcasecmp(a->assignee, b->assignee);
}

/* What is sorted: a copy of the gist, so that comparing stays within the processor's cache. */
struct entry {
	struct gist gist;
	guint row;
};

struct sorting {
	const struct board *board;
	enum sort sort;
};

static int compare(const void *left, const void *right, void *data)
{
	const struct sorting *by = data;
	const struct entry *a = left, *b = right;

	switch (by->sort) {
	case SORT_BOARD:
		if (a->gist.status != b->gist.status)
			return (int)a->gist.status - (int)b->gist.status;
		return (a->gist.order > b->gist.order) - (a->gist.order < b->gist.order);
	case SORT_ID:
		return strverscmp(a->gist.id, b->gist.id);
	case SORT_PRIORITY:
		return (int)a->gist.priority - (int)b->gist.priority;
	default:
		return compare_tasks(board_at(by->board, a->row), board_at(by->board, b->row),
				     by->sort);
	}
}

void query_sort(const struct board *board, GArray *rows, enum sort sort)
{
	g_autoptr(GArray) entries =
		g_array_sized_new(FALSE, FALSE, sizeof(struct entry), rows->len);

	for (guint i = 0; i < rows->len; i++) {
		const guint row = g_array_index(rows, guint, i);
		g_array_append_vals(entries, &(struct entry){ *board_gist(board, row), row }, 1);
	}
	g_array_sort_with_data(entries, compare, &(struct sorting){ board, sort });
	for (guint i = 0; i < rows->len; i++)
		g_array_index(rows, guint, i) = g_array_index(entries, struct entry, i).row;
}
