#include "board/query.h"

#include "base/text.h"
#include "board/details/day.h"

const char *const sort_names[] = { "board",    "id",	  "priority", "title",
				   "assignee", "updated", "due",      NULL };

void query_clear(struct query *query)
{
	g_clear_pointer(&query->words, g_ptr_array_unref);
	g_clear_pointer(&query->tags, g_ptr_array_unref);
	g_clear_pointer(&query->assignees, g_ptr_array_unref);
	g_clear_pointer(&query->required, g_ptr_array_unref);
	g_clear_pointer(&query->excluded, g_ptr_array_unref);
	g_free(query->plan);
	g_free(query->parent);
	g_free(query->id);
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

void query_add_word(struct query *query, const char *word)
{
	add_folded(&query->words, word);
}

void query_add_tag(struct query *query, const char *tag)
{
	if (*tag == '#')
		tag++;
	add_folded(&query->tags, tag);
}

void query_add_assignee(struct query *query, const char *name)
{
	if (*name == '@')
		name++;
	add_folded(&query->assignees, name);
}

void query_add_unassigned(struct query *query)
{
	if (!query->assignees)
		query->assignees = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(query->assignees, g_strdup(""));
}

static void part_free(void *part)
{
	query_clear(part);
	g_free(part);
}

static struct query *add_part(GPtrArray **parts)
{
	struct query *part = g_new0(struct query, 1);

	if (!*parts)
		*parts = g_ptr_array_new_with_free_func(part_free);
	g_ptr_array_add(*parts, part);
	return part;
}

struct query *query_require(struct query *query)
{
	return add_part(&query->required);
}

struct query *query_exclude(struct query *query)
{
	return add_part(&query->excluded);
}

const char *query_named_id(const struct query *query)
{
	for (guint i = 0; query->required && i < query->required->len; i++) {
		const struct query *part = query->required->pdata[i];
		if (part->id)
			return part->id;
	}
	return NULL;
}

static bool name_matches(const struct query *query, const char *name, const char *wanted)
{
	g_autofree char *folded = text_fold(name);

	if (query->prefixes && *wanted)
		return g_str_has_prefix(folded, wanted);
	return text_is(folded, wanted);
}

static bool has_tags(const struct query *query, const struct board *board, size_t row)
{
	if (!query->tags)
		return true;

	g_auto(GStrv) tags = board_tags(board, row);
	for (guint i = 0; i < query->tags->len; i++) {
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
	if (!query->assignees)
		return true;

	g_autofree char *assignee = board_assignee(board, row);
	for (guint i = 0; i < query->assignees->len; i++)
		if (name_matches(query, text_or(assignee, ""), query->assignees->pdata[i]))
			return true;
	return false;
}

static bool has_words(const struct query *query, const struct board *board, size_t row)
{
	if (query->id && text_is(query->id, board_id_at(board, row)))
		return true;
	for (guint i = 0; query->words && i < query->words->len; i++)
		if (!board_row_contains(board, row, query->words->pdata[i]) &&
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

/*
 * This is a depth-first walk without recursion, because a chain of dependencies may be as long as
 * the board. `at` is the row that the walk is in, and `to` is the row that it looks at next.
 */
const struct task *query_cycle(const struct board *board, size_t first)
{
	struct cycle_visit {
		char **next;
		gssize parent;
		bool finished;
	};
	g_autofree struct cycle_visit *visits = g_new0(struct cycle_visit, board_rows(board) + 1);
	g_autoptr(GPtrArray) lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);

	for (size_t root = first; root < board_rows(board); root++) {
		for (gssize to = (gssize)root, at = -1;;) {
			const bool within = to >= (gssize)first;
			if (within && visits[to].next && !visits[to].finished)
				return board_at(board, (size_t)to);
			char **ids = NULL;
			if (within && !visits[to].next)
				ids = board_dependencies(board, (size_t)to);
			if (ids) {
				g_ptr_array_add(lists, ids);
				visits[to] = (struct cycle_visit){ ids, at, false };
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

/* An empty set of bits allows every value. */
static bool allows(unsigned bits, unsigned value)
{
	return !bits || (bits & (1U << value));
}

static bool is_ready(const struct board *board, size_t row, const struct row_summary *summary)
{
	if (summary->status != STATUS_TODO)
		return false;
	if (summary->defer != NO_DAY && summary->defer > day_today())
		return false;

	g_auto(GStrv) ids = board_dependencies(board, row);
	for (char **id = ids; id && *id; id++) {
		const struct row_summary *dependency = board_find_summary(board, *id);
		if (dependency && dependency->status != STATUS_DONE)
			return false;
	}
	return true;
}

static bool is_within(struct day_range range, int day)
{
	return range.last == NO_DAY || (day >= range.first && day <= range.last);
}

static bool matches_parts(const struct query *query, const struct board *board, size_t row)
{
	for (guint i = 0; query->required && i < query->required->len; i++)
		if (!query_matches(query->required->pdata[i], board, row))
			return false;
	for (guint i = 0; query->excluded && i < query->excluded->len; i++)
		if (query_matches(query->excluded->pdata[i], board, row))
			return false;
	return true;
}

bool query_matches(const struct query *query, const struct board *board, size_t row)
{
	const struct row_summary *summary = board_row_summary(board, row);

	if (!summary)
		return false;
	if (!allows(query->statuses, summary->status) ||
	    !allows(query->priorities, summary->priority))
		return false;
	if (query->plan && !text_is(query->plan, text_or(summary->plan, "")))
		return false;
	if (query->parent && !text_is(query->parent, text_or(summary->parent, "")))
		return false;
	if (!is_within(query->due, summary->due) || !is_within(query->defer, summary->defer))
		return false;
	if (query->ready && !is_ready(board, row, summary))
		return false;
	return has_words(query, board, row) && has_assignee(query, board, row) &&
	       has_tags(query, board, row) && matches_parts(query, board, row);
}

GArray *query_rows(const struct query *query, const struct board *board)
{
	GArray *rows = g_array_new(FALSE, FALSE, sizeof(guint));

	for (guint row = 0; row < board_rows(board); row++)
		if (query_matches(query, board, row))
			g_array_append_val(rows, row);
	query_sort(board, rows, query->as_stored ? SORT_STORED : SORT_BOARD);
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
	/* Tasks without an assignee come last. */
	if (!a->assignee)
		return b->assignee ? 1 : 0;
	if (!b->assignee)
		return -1;
	return g_ascii_strcasecmp(a->assignee, b->assignee);
}

/* An entry holds all that most orders compare, so that sorting stays within the processor's cache.
 */
struct sort_entry {
	gint64 rank;  /* the lower one comes first */
	double order; /* decides between equal ranks */
	guint row;
};

struct sort_context {
	const struct board *board;
	enum sort sort;
};

static struct sort_entry entry_of(const struct board *board, guint row, enum sort sort)
{
	const struct row_summary *summary = board_row_summary(board, row);

	if (sort == SORT_PRIORITY)
		return (struct sort_entry){ summary->priority, .row = row };
	if (sort == SORT_DUE)
		return (struct sort_entry){ summary->due == NO_DAY ? G_MAXINT : summary->due,
					    .row = row };
	if (sort == SORT_BOARD && summary->status == STATUS_DONE)
		return (struct sort_entry){ G_MAXINT64 - board_done_rank(board, row),
					    summary->order, row };
	if (sort == SORT_BOARD || sort == SORT_STORED)
		return (struct sort_entry){ summary->status, summary->order, row };
	return (struct sort_entry){ .row = row };
}

static int compare(const void *left, const void *right, void *data)
{
	const struct sort_context *by = data;
	const struct sort_entry *a = left, *b = right;

	switch (by->sort) {
	case SORT_ID:
		return strverscmp(board_id_at(by->board, a->row), board_id_at(by->board, b->row));
	case SORT_TITLE:
	case SORT_ASSIGNEE:
	case SORT_UPDATED:
		return compare_tasks(board_at(by->board, a->row), board_at(by->board, b->row),
				     by->sort);
	default:
		if (a->rank != b->rank)
			return a->rank < b->rank ? -1 : 1;
		if (a->order < b->order)
			return -1;
		return a->order > b->order ? 1 : 0;
	}
}

void query_sort(const struct board *board, GArray *rows, enum sort sort)
{
	g_autoptr(GArray) entries =
		g_array_sized_new(FALSE, FALSE, sizeof(struct sort_entry), rows->len);

	for (guint i = 0; i < rows->len; i++) {
		const struct sort_entry entry =
			entry_of(board, g_array_index(rows, guint, i), sort);
		g_array_append_val(entries, entry);
	}
	g_array_sort_with_data(entries, compare, &(struct sort_context){ board, sort });
	for (guint i = 0; i < rows->len; i++)
		g_array_index(rows, guint, i) = g_array_index(entries, struct sort_entry, i).row;
}
