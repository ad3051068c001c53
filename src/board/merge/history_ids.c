#include "board/merge/history_ids.h"

#include "base/file.h"
#include "base/text.h"
#include "board/undo/history.h"
#include "board/merge/references.h"

struct table_translator {
	struct id_translator translator;
	GHashTable *ids;
	const char *indent;
};

static const char *translate_by_table(const struct id_translator *translator, enum list_kind kind,
				      const char *id)
{
	(void)kind;
	return text_or(g_hash_table_lookup(((const struct table_translator *)translator)->ids, id),
		       id);
}

static void replace_ids_in_member(cJSON *object, const char *name, GHashTable *ids)
{
	if (!json_string(object, name))
		return;

	g_autofree char *replaced = ids_replace_in_text(ids, json_string(object, name));
	json_set_string(object, name, replaced);
}

static void append_item(GString *out, struct span text, const struct table_translator *table)
{
	g_autoptr(GString) item = g_string_new_len(text.start, (gssize)text.len);
	g_autofree char *id = json_span_text(span_get(text, "id"));
	const char *now = id ? g_hash_table_lookup(table->ids, id) : NULL;

	if (now) {
		g_autoptr(cJSON) value = cJSON_CreateString(now);
		row_set_member(item, "id", value, table->indent);
	}
	references_translate(item, &table->translator, table->indent);
	g_string_append(out, item->str);
}

/* The member holds the text of a row, or of a list of plans or rules. */
static void follow_in_text(cJSON *change, const char *name, const struct table_translator *table)
{
	const struct span text = span_of(json_string(change, name));
	g_autoptr(GString) followed = g_string_new(NULL);

	if (!text.start || (*text.start != '{' && *text.start != '['))
		return;
	if (*text.start == '{') {
		append_item(followed, text, table);
	} else {
		struct scan scan = scan_of(text);
		for (scan_enter(&scan, '['); scan_item(&scan);) {
			if (followed->len > 0)
				g_string_append_c(followed, ',');
			append_item(followed, scan_value(&scan), table);
		}
		g_string_append_c(g_string_prepend_c(followed, '['), ']');
	}
	json_set_string(change, name, followed->str);
}

static void append_line(GString *out, const char *line, const struct table_translator *table)
{
	g_autofree char *replaced = ids_replace_in_text(table->ids, line);
	g_autoptr(cJSON) step = NULL;

	if (!text_is(replaced, line))
		step = json_parse(span_of(line), NULL);
	if (!step) {
		g_string_append(out, line);
		return;
	}
	replace_ids_in_member(step, "label", table->ids);
	replace_ids_in_member(step, "landing", table->ids);
	replace_ids_in_member(cJSON_GetObjectItemCaseSensitive(step, "dropped"), "job", table->ids);

	/* The changes must stay the last member of a line. */
	cJSON *changes = cJSON_DetachItemFromObjectCaseSensitive(step, "changes");
	for (cJSON *change = changes ? changes->child : NULL; change; change = change->next) {
		replace_ids_in_member(change, "id", table->ids);
		replace_ids_in_member(change, "follows", table->ids);
		follow_in_text(change, "before", table);
		follow_in_text(change, "after", table);
	}
	json_set(step, "changes", changes);
	json_append(out, step);
}

static GHashTable *find_new_ids(const struct renumberings *renumberings,
				const struct board *last_saved)
{
	GHashTable *ids = g_hash_table_new(g_str_hash, g_str_equal);

	for (size_t i = 0; i < renumberings_count(renumberings); i++) {
		const struct renumbering *one = renumberings_at(renumberings, i);
		if (board_holds(last_saved, one->from, one->created_at))
			g_hash_table_insert(ids, (char *)one->from, (char *)one->to);
	}
	return ids;
}

bool history_follow_ids(const char *state, const struct renumberings *renumberings,
			const struct board *last_saved, GError **err)
{
	g_autoptr(GHashTable) ids = find_new_ids(renumberings, last_saved);
	const struct table_translator table = { { translate_by_table },
						ids,
						board_indent(last_saved, 3) };
	g_autofree char *path = history_path(state);

	if (g_hash_table_size(ids) == 0 || !file_exists(path))
		return true;

	g_autoptr(GBytes) text = file_read(path, G_MAXINT, err);
	if (!text)
		return false;

	g_auto(GStrv) lines = g_strsplit(span_of_bytes(text).start, "\n", -1);
	g_autoptr(GString) followed = g_string_new(NULL);
	for (char **line = lines; *line; line++) {
		if (line != lines)
			g_string_append_c(followed, '\n');
		append_line(followed, *line, &table);
	}
	return file_save(path, span_of_string(followed), FILE_DURABLE, err);
}
