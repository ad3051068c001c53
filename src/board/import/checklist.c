/* Imports Markdown checklists: those that people write, and those of our own export. */
#include "board/import/formats.h"

#include "base/text.h"
#include "base/text_search.h"
#include "board/edit.h"
#include "board/import/export.h"
#include "board/import/markdown_items.h"
#include "board/quick_entry.h"

struct checklist_reader {
	struct import *import;
	struct markdown_items list;
	GPtrArray *origins; /* of each item so far */
	GHashTable *counts; /* how many items had the same section, parent and title */
};

/* Undoes the escapes of an export in place. A `word` is a tag or a name. */
static void unescape(cJSON *value, bool word)
{
	char *to = cJSON_GetStringValue(value);

	if (!to)
		return;
	for (const char *from = to; *from;) {
		if (word && g_str_has_prefix(from, EXPORT_SPACE)) {
			from += strlen(EXPORT_SPACE);
			*to++ = ' ';
			continue;
		}
		if (*from == '\\' && g_ascii_ispunct(from[1]))
			from++;
		*to++ = *from++;
	}
	*to = '\0';
}

/* Returns the nearest heading that names no status, or NULL. */
static const char *item_section(const struct markdown_item *item)
{
	for (int level = HEADING_LEVELS - 1; level >= 0; level--) {
		const char *heading = item->headings[level];
		if (!text_empty(heading) && status_of(span_of(heading)) < 0)
			return heading;
	}
	return NULL;
}

static enum status item_status(const struct markdown_item *item)
{
	int status = -1;

	if (*item->mark != ' ')
		return STATUS_DONE;
	for (int level = HEADING_LEVELS - 1; level >= 0 && status < 0; level--)
		status = status_of(span_of(item->headings[level]));
	/* An item with an empty box is not done, even under the heading "Done". */
	if (status < 0 || status == STATUS_DONE)
		return STATUS_TODO;
	return (enum status)status;
}

static cJSON *fields_of(const struct checklist_reader *r, int index, const char *line,
			bool exported)
{
	const struct markdown_item *item = markdown_item_at(&r->list, index);
	g_autofree char *notes = markdown_item_notes(&r->list, index);
	cJSON *fields = exported ? quick_entry_read_escaped(line) : quick_entry_read(line), *tag;

	unescape(cJSON_GetObjectItem(fields, "title"), false);
	unescape(cJSON_GetObjectItem(fields, "assignee"), true);
	cJSON_ArrayForEach(tag, json_get(fields, "tags"))
		unescape(tag, true);
	if (text_empty(json_string(fields, "title")))
		json_set_string(fields, "title", line);
	if (item_section(item))
		json_push(fields, "tags", cJSON_CreateString(item_section(item)));
	json_set_string(fields, "status", status_names[item_status(item)]);
	json_set_string(fields, "notes", notes);
	return fields;
}

/*
 * An item is identified by its section, parent and title, so it is not imported again after it is
 * ticked or moved.
 */
static char *origin_of(const struct checklist_reader *r, const struct markdown_item *item,
		       const char *title)
{
	const char *parent = "";

	if (item->parent >= 0)
		parent = r->origins->pdata[item->parent];
	g_autofree char *path =
		g_strjoin("\n", text_or(item_section(item), ""), parent, title, NULL);
	char *folded = text_fold(path);
	const guint64 hash = text_hash(folded, strlen(folded));
	const guint count = GPOINTER_TO_UINT(g_hash_table_lookup(r->counts, folded)) + 1;

	g_hash_table_insert(r->counts, folded, GUINT_TO_POINTER(count));
	return g_strdup_printf("markdown:%016" G_GINT64_MODIFIER "x-%u", hash, count);
}

/* Cuts our comment off an exported line, and returns its words. */
static char **take_mark(char *line)
{
	char *mark = strstr(line, " " EXPORT_MARK);

	if (!mark)
		return text_split("", " ");
	char *end = strstr(mark, " -->");
	if (!end || end < mark + strlen(EXPORT_MARK))
		return text_split("", " ");
	*end = '\0';
	char **words = text_split(mark + strlen(EXPORT_MARK), " ");
	memmove(mark, end + strlen(" -->"), strlen(end + strlen(" -->")) + 1);
	for (char **word = words; *word; word++) {
		char *plain = g_uri_unescape_string(*word, NULL);
		if (plain)
			text_take(word, plain);
	}
	return words;
}

/* After the id and the origin, a word of our comment is a dependency or "field=JSON". */
static void read_mark(cJSON *fields, char **words)
{
	for (char **word = words; *word; word++) {
		g_auto(GStrv) pair = g_strsplit(*word, "=", 2);
		if (g_strv_length(pair) == 2 && g_strv_contains(export_marked_fields, pair[0]))
			json_set(fields, pair[0], json_parse_bounded(span_of(pair[1]), NULL));
		else
			json_push(fields, "dependsOn", cJSON_CreateString(*word));
	}
}

static bool add_task(struct checklist_reader *r, int index, GError **err)
{
	const struct markdown_item *item = markdown_item_at(&r->list, index);
	g_autofree char *line = markdown_item_line(item);
	g_auto(GStrv) mark = take_mark(line);
	const bool exported = g_strv_length(mark) >= 2;
	g_autoptr(cJSON) fields = fields_of(r, index, g_strstrip(line), exported);
	const char *parent = item->parent < 0 ? NULL : r->origins->pdata[item->parent];
	char *origin =
		exported ? g_strdup(mark[1]) : origin_of(r, item, json_string(fields, "title"));

	g_ptr_array_add(r->origins, origin);
	if (!*line) {
		import_count(r->import, COUNT_UNTITLED, NULL);
		return true;
	}
	if (exported)
		read_mark(fields, mark + 2);
	if (parent)
		json_set_string(fields, "parent", parent);
	if (!import_add(r->import, origin, exported ? mark[0] : NULL, fields, err)) {
		g_prefix_error(err, "line %zu: ", span_line_number(r->list.text, item->mark));
		return false;
	}
	if (parent)
		import_blocks(r->import, origin, parent);
	return true;
}

static bool add_tasks(struct checklist_reader *r, GError **err)
{
	if (!r->list.items->len)
		return fail(
			err, ERR_FAILED,
			"it holds no checklist items, such as '- [ ] Title', and is neither JSON "
			"nor CSV with a column Title");
	import_left_out(r->import, r->list.plain,
			"list items that do not start with '[ ] ' or '[x] '");
	for (int i = 0; i < (int)r->list.items->len; i++)
		if (!add_task(r, i, err))
			return false;
	return true;
}

bool import_markdown(struct import *import, struct span text, GError **err)
{
	g_autoptr(GPtrArray) origins = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct checklist_reader r = { import, .origins = origins, .counts = counts };
	const bool is_read = markdown_items_read(&r.list, text, err) && add_tasks(&r, err);

	markdown_items_clear(&r.list);
	return is_read;
}
