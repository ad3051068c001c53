/*
 * Markdown checklists. md4c says which lines are items, how they nest and what the headings are;
 * titles and notes are then taken from the text, so that they keep their own Markdown.
 */
#include "board/import/import.h"

#include "base/text.h"
#include "board/edit.h"
#include "board/import/export.h"

#include <md4c.h>

#define HEADING_LEVELS 6

struct checklist_item {
	const char *mark; /* the character between its brackets */
	int parent;	  /* an index, or -1 */
	int status;	  /* from a heading, or -1 */
	char *section;	  /* the nearest other heading, or NULL */
	cJSON *children;  /* their names */
	char *origin;
};

struct checklist_reader {
	struct span text;
	GArray *items;
	GArray *open; /* for each open list item, the innermost task at or around it, or -1 */
	char *headings[HEADING_LEVELS];
	GString *heading;   /* while inside one */
	int quotes;	    /* open block quotes inside a task, which are its notes */
	bool at_item_start; /* nothing of the innermost list item was seen yet */
	size_t plain;	    /* list items that are no tasks and belong to none */
	size_t empty;	    /* boxes without a title */
};

static struct checklist_item *item_at(const struct checklist_reader *r, int index)
{
	return &g_array_index(r->items, struct checklist_item, index);
}

static int innermost(const struct checklist_reader *r)
{
	if (!r->open->len)
		return -1;
	return g_array_index(r->open, int, r->open->len - 1);
}

static void add_item(struct checklist_reader *r, const char *mark)
{
	struct checklist_item item = { mark, innermost(r), -1, NULL, cJSON_CreateArray() };
	g_autofree char *name = g_strdup_printf("#%u", r->items->len);

	for (int level = 0; level < HEADING_LEVELS; level++) {
		const int status = status_of(span_of(r->headings[level]));
		if (status >= 0)
			item.status = status;
		else if (!text_empty(r->headings[level]))
			text_take(&item.section, g_strdup(r->headings[level]));
	}
	if (item.parent >= 0)
		cJSON_AddItemToArray(item_at(r, item.parent)->children, cJSON_CreateString(name));
	else
		r->plain--;
	r->at_item_start = false;
	g_array_index(r->open, int, r->open->len - 1) = (int)r->items->len;
	g_array_append_val(r->items, item);
}

static int enter_block(MD_BLOCKTYPE type, void *detail, void *data)
{
	struct checklist_reader *r = data;
	const MD_BLOCK_LI_DETAIL *li = detail;
	const int task = innermost(r);

	if (type == MD_BLOCK_LI)
		r->at_item_start = r->quotes == 0;
	else if (type != MD_BLOCK_P)
		r->at_item_start = false;
	if (type == MD_BLOCK_H && task < 0)
		r->heading = g_string_new(NULL);
	if (type == MD_BLOCK_QUOTE && task >= 0)
		r->quotes++;
	if (type != MD_BLOCK_LI)
		return 0;
	if (task < 0)
		r->plain++;
	g_array_append_val(r->open, task);
	if (li->is_task && r->at_item_start)
		add_item(r, r->text.start + li->task_mark_offset);
	if (!import_check_count(r->items->len, NULL))
		return -1;
	return 0;
}

static int leave_block(MD_BLOCKTYPE type, void *detail, void *data)
{
	struct checklist_reader *r = data;

	r->at_item_start = false;
	if (type == MD_BLOCK_LI)
		g_array_set_size(r->open, r->open->len - 1);
	if (type == MD_BLOCK_QUOTE && r->quotes > 0)
		r->quotes--;
	if (type != MD_BLOCK_H || !r->heading)
		return 0;
	const unsigned level = ((const MD_BLOCK_H_DETAIL *)detail)->level - 1;
	for (unsigned below = level; below < HEADING_LEVELS; below++)
		text_take(&r->headings[below], NULL);
	r->headings[level] = g_strstrip(g_strdelimit(text_steal(&r->heading), "\n", ' '));
	return 0;
}

static bool is_box(const char *at)
{
	return g_ascii_isspace(at[-1]) && at[0] == '[' && at[1] && strchr(" xX", at[1]) &&
	       at[2] == ']' && (!at[3] || g_ascii_isspace(at[3]));
}

static int take_text(MD_TEXTTYPE type, const MD_CHAR *text, MD_SIZE size, void *data)
{
	struct checklist_reader *r = data;

	/* md4c 0.4 overlooks the box of an item that follows a block quote. */
	if (r->at_item_start && type == MD_TEXT_NORMAL && is_box(text))
		add_item(r, text + 1);
	r->at_item_start = false;
	if (r->heading && type != MD_TEXT_HTML)
		g_string_append_len(r->heading, text, size);
	return 0;
}

static int ignore_span(MD_SPANTYPE type, void *detail, void *data)
{
	(void)type, (void)detail, (void)data;
	return 0;
}

static const char *line_start(const struct checklist_reader *r, const char *at)
{
	const char *newline = memrchr(r->text.start, '\n', (size_t)(at - r->text.start));

	return newline ? newline + 1 : r->text.start;
}

/* Removes the margin that all non-blank lines share: up to `most` characters from `margin`. */
static void remove_margin(GPtrArray *lines, const char *margin, size_t most)
{
	for (guint i = 0; i < lines->len; i++) {
		const char *line = lines->pdata[i];
		if (line[strspn(line, " \t")])
			most = MIN(most, strspn(line, margin));
	}
	for (guint i = 0; i < lines->len; i++) {
		char *line = lines->pdata[i];
		lines->pdata[i] = line + MIN(most, strspn(line, margin));
	}
}

/* The lines after an item that are indented more than it, up to the next item. */
static char *notes_of(const struct checklist_reader *r, int index)
{
	const char *mark = item_at(r, index)->mark, *from = strchrnul(mark, '\n');
	const char *to = span_end(r->text);

	if (index + 1 < (int)r->items->len)
		to = line_start(r, item_at(r, index + 1)->mark);
	const size_t indent = strspn(line_start(r, mark), " \t");
	g_autofree char *copy = g_strndup(from, (size_t)MAX(to - from, 0));
	g_autoptr(GPtrArray) lines = g_ptr_array_new();
	bool quoted = true;

	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
		const size_t own = strspn(line, " \t");
		if (line[own] && own <= indent)
			break;
		if (line[own] && line[own] != '>')
			quoted = false;
		if (line[own] || lines->len)
			g_ptr_array_add(lines, line);
	}
	remove_margin(lines, " \t", G_MAXSIZE);
	if (quoted) {
		remove_margin(lines, ">", 1);
		remove_margin(lines, " ", 1);
	}
	g_ptr_array_add(lines, NULL);
	return g_strchomp(g_strjoinv("\n", (char **)lines->pdata));
}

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

static enum status item_status(const struct checklist_item *item)
{
	if (*item->mark != ' ')
		return STATUS_DONE;
	/* An item with an empty box is not done, even under the heading "Done". */
	if (item->status < 0 || item->status == STATUS_DONE)
		return STATUS_TODO;
	return (enum status)item->status;
}

static cJSON *fields_of(const struct checklist_reader *r, int index, const char *line,
			bool exported)
{
	const struct checklist_item *item = item_at(r, index);
	g_autofree char *notes = notes_of(r, index);
	cJSON *fields = exported ? edit_escaped_entry(line) : edit_quick_entry(line), *tag;

	unescape(cJSON_GetObjectItem(fields, "title"), false);
	unescape(cJSON_GetObjectItem(fields, "assignee"), true);
	cJSON_ArrayForEach(tag, json_get(fields, "tags"))
		unescape(tag, true);
	if (text_empty(json_string(fields, "title")))
		json_set_string(fields, "title", line);
	if (item->section)
		json_push(fields, "tags", cJSON_CreateString(item->section));
	json_set_string(fields, "status", status_names[item_status(item)]);
	json_set_string(fields, "notes", notes);
	json_set_copy(fields, "dependsOn", item->children);
	return fields;
}

/*
 * An item is identified by its section, parent and title, so it is not imported again after it is
 * ticked or moved.
 */
static char *origin_of(const struct checklist_reader *r, const struct checklist_item *item,
		       const char *title, GHashTable *counts)
{
	const char *parent = "";

	if (item->parent >= 0)
		parent = item_at(r, item->parent)->origin;
	g_autofree char *path = g_strjoin("\n", text_or(item->section, ""), parent, title, NULL);
	char *folded = text_fold(path);
	const guint64 hash = text_hash(folded, strlen(folded));
	const guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, folded)) + 1;

	g_hash_table_insert(counts, folded, GUINT_TO_POINTER(count));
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

static bool add_task(struct import *import, struct checklist_reader *r, int index,
		     GHashTable *counts, GError **err)
{
	struct checklist_item *item = item_at(r, index);
	const char *text = item->mark + 2;
	g_autofree char *line = g_strndup(text, strcspn(text, "\n"));
	g_auto(GStrv) mark = take_mark(line);
	const bool exported = g_strv_length(mark) >= 2;
	g_autoptr(cJSON) fields = fields_of(r, index, g_strstrip(line), exported);
	g_autofree char *name = g_strdup_printf("#%d", index);

	if (exported)
		item->origin = g_strdup(mark[1]);
	else
		item->origin = origin_of(r, item, json_string(fields, "title"), counts);
	if (!*line) {
		r->empty++;
		return true;
	}
	for (guint i = 2; exported && mark[i]; i++)
		json_push(fields, "dependsOn", cJSON_CreateString(mark[i]));
	if (!import_add(import, item->origin, name, fields, err)) {
		g_prefix_error(err, "line %zu: ", import_line(r->text, text));
		return false;
	}
	if (exported)
		import_alias(import, item->origin, mark[0]);
	return true;
}

static void item_clear(void *data)
{
	struct checklist_item *item = data;

	g_free(item->section);
	g_free(item->origin);
	cJSON_Delete(item->children);
}

bool import_markdown(struct import *import, struct span text, GError **err)
{
	static const MD_PARSER parser = { .flags = MD_FLAG_TASKLISTS | MD_FLAG_NOINDENTEDCODEBLOCKS,
					  .enter_block = enter_block,
					  .leave_block = leave_block,
					  .enter_span = ignore_span,
					  .leave_span = ignore_span,
					  .text = take_text };
	g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(struct checklist_item));
	g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(int));
	g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct checklist_reader r = { text, items, open };

	g_array_set_clear_func(items, item_clear);
	const int status = md_parse(text.start, (MD_SIZE)text.len, &parser, &r);
	for (int level = 0; level < HEADING_LEVELS; level++)
		g_free(r.headings[level]);
	if (!import_check_count(items->len, err))
		return false;
	if (status != 0)
		return fail(err, ERR_FAILED, "there is too little memory to read it; split it");
	if (!items->len)
		return fail(err, ERR_FAILED,
			    "it holds no checklist items, such as '- [ ] Title', and is no JSON");
	import_left_out(import, r.plain, "list items that do not start with '[ ] ' or '[x] '");
	for (int i = 0; i < (int)items->len; i++)
		if (!add_task(import, &r, i, counts, err))
			return false;
	import_left_out(import, r.empty, "items without a title");
	return true;
}
