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

/* Returns what follows `prefix` in `word`, or NULL if the word does not start with it. */
static const char *after_prefix(const char *word, const char *prefix)
{
	const size_t len = strlen(prefix);

	if (g_ascii_strncasecmp(word, prefix, len) != 0)
		return NULL;
	return word + len;
}

static void add_term(struct query *query, const char *word)
{
	const char *plan = after_prefix(word, "plan:");
	const int priority = priority_of(span_of(after_prefix(word, "p:")));
	const int status = status_of(span_of(after_prefix(word, "s:")));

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

/* Adds the phrase after an opening quote, and returns the text after its closing quote. */
static const char *add_phrase(struct query *query, const char *text)
{
	const char *end = strchrnul(text, '"');
	g_autofree char *phrase = g_strndup(text, (size_t)(end - text));

	add_folded(&query->words, phrase);
	return *end ? end + 1 : end;
}

void query_add_text(struct query *query, const char *text)
{
	static const char spaces[] = " \t\r\n";

	for (text += strspn(text, spaces); *text; text += strspn(text, spaces)) {
		if (*text == '"') {
			text = add_phrase(query, text + 1);
			continue;
		}
		const size_t len = strcspn(text, spaces);
		g_autofree char *word = g_strndup(text, len);
		add_term(query, word);
		text += len;
	}
}

static bool name_matches(const struct query *query, const char *name, const char *wanted)
{
	g_autofree char *folded = text_fold(name);

	if (query->prefixes)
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
	for (guint i = 0; assignee && i < query->assignees->len; i++)
		if (name_matches(query, assignee, query->assignees->pdata[i]))
			return true;
	return false;
}

static bool has_words(const struct query *query, const struct board *board, size_t row)
{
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

static bool is_ready(const struct board *board, size_t row, enum status status)
{
	return status == STATUS_TODO && !query_waits_on(board, board_at(board, row));
}

bool query_matches(const struct query *query, const struct board *board, size_t row)
{
	const struct row_summary *summary = board_row_summary(board, row);

	if (!summary)
		return false;
	if (!allows(query->statuses, summary->status) ||
	    !allows(query->priorities, summary->priority))
		return false;
	if (query->plan && !text_is(query->plan, summary->plan))
		return false;
	if (query->ready && !is_ready(board, row, summary->status))
		return false;
	return has_words(query, board, row) && has_assignee(query, board, row) &&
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
	/* Tasks without an assignee come last. */
	if (!a->assignee)
		return b->assignee ? 1 : 0;
	if (!b->assignee)
		return -1;
	return g_ascii_strcasecmp(a->assignee, b->assignee);
}

/*
 * An entry holds a copy of the row's summary, so that sorting stays within the processor's cache.
 */
struct sort_entry {
	struct row_summary summary;
	guint row;
};

struct sort_context {
	const struct board *board;
	enum sort sort;
};

static int compare(const void *left, const void *right, void *data)
{
	const struct sort_context *by = data;
	const struct sort_entry *a = left, *b = right;

	switch (by->sort) {
	case SORT_BOARD:
		if (a->summary.status != b->summary.status)
			return (int)a->summary.status - (int)b->summary.status;
		if (a->summary.order < b->summary.order)
			return -1;
		return a->summary.order > b->summary.order ? 1 : 0;
	case SORT_ID:
		return strverscmp(a->summary.id, b->summary.id);
	case SORT_PRIORITY:
		return (int)a->summary.priority - (int)b->summary.priority;
	default:
		return compare_tasks(board_at(by->board, a->row), board_at(by->board, b->row),
				     by->sort);
	}
}

void query_sort(const struct board *board, GArray *rows, enum sort sort)
{
	g_autoptr(GArray) entries =
		g_array_sized_new(FALSE, FALSE, sizeof(struct sort_entry), rows->len);

	for (guint i = 0; i < rows->len; i++) {
		const guint row = g_array_index(rows, guint, i);
		g_array_append_vals(entries,
				    &(struct sort_entry){ *board_row_summary(board, row), row }, 1);
	}
	g_array_sort_with_data(entries, compare, &(struct sort_context){ board, sort });
	for (guint i = 0; i < rows->len; i++)
		g_array_index(rows, guint, i) = g_array_index(entries, struct sort_entry, i).row;
}
