#include "board/merge/joining.h"

#include "base/text.h"

static GHashTable *set_of(const GPtrArray *texts)
{
	GHashTable *set = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < texts->len; i++)
		g_hash_table_add(set, texts->pdata[i]);
	return set;
}

static int compare_texts(const void *left, const void *right)
{
	return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

GPtrArray *join_sets(const GPtrArray *const sets[VERSION_COUNT])
{
	const GPtrArray *base = sets[VERSION_BASE];
	g_autoptr(GHashTable) seen = set_of(base);
	g_autoptr(GHashTable) ours = set_of(sets[VERSION_OURS]);
	g_autoptr(GHashTable) theirs = set_of(sets[VERSION_THEIRS]);
	GPtrArray *joined = g_ptr_array_new();
	GPtrArray *added = g_ptr_array_new();

	for (guint i = 0; i < base->len; i++)
		if (g_hash_table_contains(ours, base->pdata[i]) &&
		    g_hash_table_contains(theirs, base->pdata[i]))
			g_ptr_array_add(joined, base->pdata[i]);
	for (int version = VERSION_OURS; version < VERSION_COUNT; version++)
		for (guint i = 0; i < sets[version]->len; i++)
			if (g_hash_table_add(seen, sets[version]->pdata[i]))
				g_ptr_array_add(added, sets[version]->pdata[i]);
	g_ptr_array_sort(added, compare_texts);
	g_ptr_array_extend_and_steal(joined, added);
	return joined;
}

/* Each item as compact JSON, or NULL if the value is neither a list nor missing. */
static GPtrArray *items_of(struct span value)
{
	const bool is_missing = !value.start || *value.start == 'n';

	if (!is_missing && *value.start != '[')
		return NULL;

	GPtrArray *items = g_ptr_array_new_with_free_func(g_free);
	struct scan scan = scan_of(is_missing ? span_of("[]") : value);
	for (scan_enter(&scan, '['); scan_item(&scan);) {
		GString *item = g_string_new(NULL);
		span_append_compact(item, scan_value(&scan));
		g_ptr_array_add(items, g_string_free(item, FALSE));
	}
	return items;
}

cJSON *join_lists(const struct span values[VERSION_COUNT])
{
	g_autoptr(GPtrArray) base = items_of(values[VERSION_BASE]);
	g_autoptr(GPtrArray) ours = items_of(values[VERSION_OURS]);
	g_autoptr(GPtrArray) theirs = items_of(values[VERSION_THEIRS]);

	if (!base || !ours || !theirs)
		return NULL;

	g_autoptr(GPtrArray) joined = join_sets((const GPtrArray *[]){ base, ours, theirs });
	cJSON *list = cJSON_CreateArray();
	for (guint i = 0; i < joined->len; i++)
		cJSON_AddItemToArray(list, json_parse(span_of(joined->pdata[i]), NULL));
	return list;
}

static char **lines_of(struct span value)
{
	g_autofree char *text = json_span_text(value);

	return g_strsplit(text_or(text, ""), "\n", -1);
}

/* NULL if both sides changed it, and differently. */
static const char *choose_line(const char *base, const char *ours, const char *theirs)
{
	if (text_is(ours, base))
		return theirs;
	if (text_is(theirs, base) || text_is(theirs, ours))
		return ours;
	return NULL;
}

static void append_endings(GPtrArray *lines, char **ours, char **theirs)
{
	g_autofree char *our_text = g_strjoinv("\n", ours);
	g_autofree char *their_text = g_strjoinv("\n", theirs);
	const int order = strcmp(our_text, their_text);
	char **const endings[] = { order < 0 ? ours : theirs, order < 0 ? theirs : ours };

	for (size_t i = 0; i < (order == 0 ? 1 : COUNT(endings)); i++)
		for (char **line = endings[i]; *line; line++)
			g_ptr_array_add(lines, *line);
}

/* After a line was inserted, the base's lines stand further down and cannot be paired by place. */
static bool keeps_lines_in_place(char **side, char **base)
{
	const guint count = g_strv_length(base);
	g_autoptr(GHashTable) present = g_hash_table_new(g_str_hash, g_str_equal);

	if (g_strv_length(side) < count)
		return false;
	for (char **line = side; *line; line++)
		g_hash_table_add(present, *line);
	for (guint i = 0; i < count; i++)
		if (*base[i] && !text_is(side[i], base[i]) &&
		    g_hash_table_contains(present, base[i]))
			return false;
	return true;
}

cJSON *join_texts(const struct span values[VERSION_COUNT])
{
	g_auto(GStrv) base = lines_of(values[VERSION_BASE]);
	g_auto(GStrv) ours = lines_of(values[VERSION_OURS]);
	g_auto(GStrv) theirs = lines_of(values[VERSION_THEIRS]);
	g_autoptr(GPtrArray) lines = g_ptr_array_new();
	const guint count = g_strv_length(base);

	if (!keeps_lines_in_place(ours, base) || !keeps_lines_in_place(theirs, base))
		return NULL;
	for (guint i = 0; i < count; i++) {
		const char *line = choose_line(base[i], ours[i], theirs[i]);
		if (!line)
			return NULL;
		g_ptr_array_add(lines, (char *)line);
	}
	append_endings(lines, ours + count, theirs + count);
	g_ptr_array_add(lines, NULL);

	g_autofree char *text = g_strjoinv("\n", (char **)lines->pdata);
	return cJSON_CreateString(text);
}
