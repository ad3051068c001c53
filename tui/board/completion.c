#include "tui/board/completion.h"

#include "board/details/spaced_names.h"
#include "ops/cmd/find_tasks.h"
#include "tui/board/card_list.h"

#define MAX_TASKS 8

static GHashTable *counts_new(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static void count_name(GHashTable *counts, const char *name)
{
	const guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, name));

	g_hash_table_insert(counts, g_strdup(name), GUINT_TO_POINTER(count + 1));
}

static int compare_counts(const void *left, const void *right, void *counts)
{
	const char *a = *(const char *const *)left, *b = *(const char *const *)right;
	const int more = GPOINTER_TO_INT(g_hash_table_lookup(counts, b)) -
			 GPOINTER_TO_INT(g_hash_table_lookup(counts, a));

	return more ? more : strcmp(a, b);
}

/* Returns the names that start with `word`, the most used first. */
static GPtrArray *names_starting(GHashTable *counts, const char *word)
{
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *wanted = text_fold(word);
	GHashTableIter iter;

	g_hash_table_iter_init(&iter, counts);
	for (void *name; g_hash_table_iter_next(&iter, &name, NULL);) {
		g_autofree char *folded = text_fold(name);
		if (g_str_has_prefix(folded, wanted))
			g_ptr_array_add(names, g_strdup(name));
	}
	g_ptr_array_sort_with_data(names, compare_counts, counts);
	return names;
}

GPtrArray *complete_tag(const struct app *app, const char *word)
{
	g_autoptr(GHashTable) counts = counts_new();

	for (size_t row = 0; row < board_rows(app->board); row++) {
		g_auto(GStrv) tags = board_tags(app->board, row);
		for (char **tag = tags; *tag; tag++)
			count_name(counts, *tag);
	}
	return names_starting(counts, word);
}

GPtrArray *complete_assignee(const struct app *app, const char *word)
{
	g_autoptr(GHashTable) counts = counts_new();

	for (size_t row = 0; row < board_rows(app->board); row++) {
		g_autofree char *name = board_assignee(app->board, row);
		if (name)
			count_name(counts, name);
	}
	return names_starting(counts, word);
}

/* Puts the first `len` bytes of `word` before each of `texts`, and returns that list. */
static GPtrArray *with_prefix(GPtrArray *texts, const char *word, size_t len)
{
	for (guint i = 0; i < texts->len; i++) {
		g_autofree char *text = texts->pdata[i];
		texts->pdata[i] = g_strdup_printf("%.*s%s", (int)len, word, text);
	}
	return texts;
}

/* Completes the tag or name that follows the first `signs` bytes of `word`. */
static GPtrArray *complete_after_signs(const struct app *app, const char *word, size_t signs,
				       GPtrArray *(*complete)(const struct app *app,
							      const char *word))
{
	GPtrArray *names = complete(app, word + signs + strspn(word + signs, "\""));

	for (guint i = 0; i < names->len; i++) {
		g_autofree char *name = names->pdata[i];
		names->pdata[i] = spaced_name_quote(name);
	}
	return with_prefix(names, word, signs);
}

GPtrArray *complete_tag_change(const struct app *app, const char *word)
{
	return complete_after_signs(app, word, strspn(word, "-#"), complete_tag);
}

/* A saved filter is also found by its name alone, and is all that an empty word stands for. */
static GPtrArray *complete_keyword(const struct app *app, const char *word)
{
	static const char *const keywords[] = {
		"is:ready",  "is:overdue",   "is:deferred", "is:open", "is:done",
		"due:today", "due:tomorrow", "due:none",    "s:todo",  "s:in_progress",
		"s:blocked", "s:done",	     "parent:",	    "plan:",   NULL,
	};
	GPtrArray *terms = g_ptr_array_new_with_free_func(g_free);
	const struct search_context context = tasks_search_context(app->workspace, app->board);
	const cJSON *filter;

	cJSON_ArrayForEach(filter, context.filters) {
		g_autofree char *term = g_strconcat("filter:", filter->string, NULL);
		if (g_str_has_prefix(term, word) || g_str_has_prefix(filter->string, word))
			g_ptr_array_add(terms, g_steal_pointer(&term));
	}
	for (const char *const *keyword = keywords; *word && *keyword; keyword++)
		if (g_str_has_prefix(*keyword, word))
			g_ptr_array_add(terms, g_strdup(*keyword));
	return terms;
}

GPtrArray *complete_term(const struct app *app, const char *word)
{
	const size_t sign = *word == '-' ? 1 : 0;

	if (word[sign] == '#')
		return complete_after_signs(app, word, sign + 1, complete_tag);
	if (word[sign] == '@')
		return complete_after_signs(app, word, sign + 1, complete_assignee);
	return with_prefix(complete_keyword(app, word + sign), word, sign);
}

static bool title_contains(const struct board *board, size_t row, const char *folded)
{
	/* This first test needs no parsing, and rules most rows out. */
	if (!board_row_contains(board, row, folded))
		return false;

	g_autofree char *title = text_fold(board_at(board, row)->title);
	return strstr(title, folded) != NULL;
}

GPtrArray *complete_task(const struct app *app, const char *word)
{
	const struct card_list *cards = app->cards;
	const struct task *named = board_find(app->board, word);
	GPtrArray *ids = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *folded = text_fold(word);
	g_autofree char *start = id_normal(word, 'T');

	if (named)
		g_ptr_array_add(ids, g_strdup(named->id));
	for (guint i = 0; *folded && i < cards->sorted->len && ids->len < MAX_TASKS; i++) {
		const guint row = card_list_row(cards->sorted, i);
		const char *id = board_id_at(app->board, row);
		if (text_is(id, cards->selected) || (named && text_is(id, named->id)))
			continue;
		if (g_ascii_strncasecmp(id, start, strlen(start)) == 0 ||
		    (!named && title_contains(app->board, row, folded)))
			g_ptr_array_add(ids, g_strdup(id));
	}
	return ids;
}
