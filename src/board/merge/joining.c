#include "board/merge/joining.h"

#include "base/text.h"

/* Comparing two texts takes time and memory for each pair of their lines. */
#define MOST_JOINED_LINES 3000

static GHashTable *set_of(const GPtrArray *texts)
{
	GHashTable *set = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < texts->len; i++)
		g_hash_table_add(set, texts->pdata[i]);
	return set;
}

/* One version of a set. A text is known by a key, which all spellings of its value share. */
struct keyed_set {
	GPtrArray *keys;   /* in the order of the texts; NULL for an untouched one */
	GHashTable *texts; /* by key */
};

/* A line of an archive may be damaged, and is then known by its bytes. */
static char *key_of(char *text, GStringChunk *keys)
{
	struct scan scan = scan_of(span_of(text));
	const struct span value = scan_value(&scan);

	if (!scan_finish(&scan, span_of(text), NULL))
		return text;

	g_autofree char *canonical = json_canonical(value);
	return g_string_chunk_insert(keys, canonical);
}

/* The texts that all versions have byte for byte. They are most of an archive, and need no key. */
static GHashTable *find_untouched(const GPtrArray *const sets[VERSION_COUNT])
{
	const GPtrArray *base = sets[VERSION_BASE];
	g_autoptr(GHashTable) ours = set_of(sets[VERSION_OURS]);
	g_autoptr(GHashTable) theirs = set_of(sets[VERSION_THEIRS]);
	GHashTable *untouched = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < base->len; i++)
		if (g_hash_table_contains(ours, base->pdata[i]) &&
		    g_hash_table_contains(theirs, base->pdata[i]))
			g_hash_table_add(untouched, base->pdata[i]);
	return untouched;
}

static struct keyed_set key_set(const GPtrArray *texts, GHashTable *untouched, GStringChunk *keys)
{
	const struct keyed_set set = { g_ptr_array_new(),
				       g_hash_table_new(g_str_hash, g_str_equal) };

	for (guint i = 0; i < texts->len; i++) {
		char *text = texts->pdata[i];
		if (g_hash_table_contains(untouched, text)) {
			g_ptr_array_add(set.keys, NULL);
			continue;
		}

		char *key = key_of(text, keys);
		g_ptr_array_add(set.keys, key);
		g_hash_table_insert(set.texts, key, text);
	}
	return set;
}

static int compare_texts(const void *left, const void *right)
{
	return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

static void append_added(GPtrArray *joined, const struct keyed_set sets[VERSION_COUNT])
{
	g_autoptr(GHashTable) added = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) keys = g_ptr_array_new();
	GHashTableIter iter;

	for (int side = VERSION_OURS; side < VERSION_COUNT; side++) {
		g_hash_table_iter_init(&iter, sets[side].texts);
		for (void *key, *text; g_hash_table_iter_next(&iter, &key, &text);) {
			if (g_hash_table_contains(sets[VERSION_BASE].texts, key) ||
			    g_hash_table_contains(added, key))
				continue;
			g_hash_table_insert(added, key, text);
			g_ptr_array_add(keys, key);
		}
	}
	g_ptr_array_sort(keys, compare_texts);
	for (guint i = 0; i < keys->len; i++)
		g_ptr_array_add(joined, g_hash_table_lookup(added, keys->pdata[i]));
}

GPtrArray *join_sets(const GPtrArray *const sets[VERSION_COUNT])
{
	g_autoptr(GHashTable) untouched = find_untouched(sets);
	g_autoptr(GStringChunk) keys = g_string_chunk_new(1024);
	struct keyed_set keyed[VERSION_COUNT];
	GPtrArray *joined = g_ptr_array_new();

	for (int version = 0; version < VERSION_COUNT; version++)
		keyed[version] = key_set(sets[version], untouched, keys);
	for (guint i = 0; i < keyed[VERSION_BASE].keys->len; i++) {
		const char *key = keyed[VERSION_BASE].keys->pdata[i];
		if (!key)
			g_ptr_array_add(joined, sets[VERSION_BASE]->pdata[i]);
		else if (g_hash_table_contains(keyed[VERSION_OURS].texts, key) &&
			 g_hash_table_contains(keyed[VERSION_THEIRS].texts, key))
			g_ptr_array_add(joined,
					g_hash_table_lookup(keyed[VERSION_OURS].texts, key));
	}
	append_added(joined, keyed);
	for (int version = 0; version < VERSION_COUNT; version++) {
		g_ptr_array_unref(keyed[version].keys);
		g_hash_table_unref(keyed[version].texts);
	}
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

/*
 * Returns a table with a row for each line of `base` and a column for each of `side`, and one more
 * of both. A cell says how many lines the two texts have in common from there on.
 */
static guint *count_common_lines(char **base, char **side)
{
	const guint rows = g_strv_length(base) + 1, columns = g_strv_length(side) + 1;
	guint *common = g_new0(guint, rows * columns);

	for (guint row = rows - 1; row-- > 0;) {
		for (guint column = columns - 1; column-- > 0;) {
			guint *cell = &common[row * columns + column];
			if (text_is(base[row], side[column]))
				*cell = cell[columns + 1] + 1;
			else
				*cell = MAX(cell[columns], cell[1]);
		}
	}
	return common;
}

/* What one side did at a line of the base, or at its end. */
struct line_edit {
	char **inserted; /* the first of the side's lines that are new before it */
	guint inserted_count;
	const char *line; /* what it has become, or NULL if it is removed */
};

/* Returns an edit for each line of `base`, and one for its end. The caller frees. */
static struct line_edit *find_edits(char **base, char **side)
{
	const guint count = g_strv_length(base), columns = g_strv_length(side) + 1;
	g_autofree guint *common = count_common_lines(base, side);
	struct line_edit *edits = g_new0(struct line_edit, count + 1);

	for (guint row = 0, column = 0; base[row] || side[column];) {
		const guint *cell = &common[row * columns + column];
		const bool both_go_on = base[row] && side[column];
		/* Two different lines are paired if that costs no line that the texts share. */
		if (both_go_on &&
		    (text_is(base[row], side[column]) || cell[columns + 1] == *cell)) {
			edits[row++].line = side[column++];
		} else if (base[row] && cell[columns] == *cell) {
			row++;
		} else {
			if (edits[row].inserted_count++ == 0)
				edits[row].inserted = &side[column];
			column++;
		}
	}
	return edits;
}

/* NULL if it inserted nothing. */
static char *inserted_text(const struct line_edit *edit)
{
	if (edit->inserted_count == 0)
		return NULL;

	GString *text = g_string_new(edit->inserted[0]);
	for (guint i = 1; i < edit->inserted_count; i++)
		g_string_append(g_string_append_c(text, '\n'), edit->inserted[i]);
	return g_string_free(text, FALSE);
}

static void append_line(GString *text, const char *line)
{
	if (line)
		g_string_append_c(g_string_append(text, line), '\n');
}

/* Returns false if both sides changed the line, and differently. */
static bool append_edits(GString *text, const char *base, const struct line_edit *ours,
			 const struct line_edit *theirs)
{
	g_autofree char *our_lines = inserted_text(ours);
	g_autofree char *their_lines = inserted_text(theirs);
	const int order = g_strcmp0(our_lines, their_lines);

	append_line(text, order < 0 ? our_lines : their_lines);
	if (order != 0)
		append_line(text, order < 0 ? their_lines : our_lines);
	if (g_strcmp0(ours->line, base) == 0)
		append_line(text, theirs->line);
	else if (g_strcmp0(theirs->line, base) == 0 || g_strcmp0(theirs->line, ours->line) == 0)
		append_line(text, ours->line);
	else
		return false;
	return true;
}

cJSON *join_texts(const struct span values[VERSION_COUNT])
{
	g_auto(GStrv) base = lines_of(values[VERSION_BASE]);
	g_auto(GStrv) ours = lines_of(values[VERSION_OURS]);
	g_auto(GStrv) theirs = lines_of(values[VERSION_THEIRS]);
	const guint count = g_strv_length(base);

	if (MAX(count, MAX(g_strv_length(ours), g_strv_length(theirs))) > MOST_JOINED_LINES)
		return NULL;

	g_autofree struct line_edit *our_edits = find_edits(base, ours);
	g_autofree struct line_edit *their_edits = find_edits(base, theirs);
	g_autoptr(GString) text = g_string_new(NULL);
	for (guint i = 0; i <= count; i++)
		if (!append_edits(text, base[i], &our_edits[i], &their_edits[i]))
			return NULL;
	if (text->len > 0)
		g_string_truncate(text, text->len - 1);
	return cJSON_CreateString(text->str);
}
