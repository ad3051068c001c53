#include "board/import/markdown_items.h"

#include "base/markdown.h"
#include "base/text.h"
#include "board/import/import.h"

struct item_finder {
	struct markdown_items *list;
	GArray *open; /* for each open list item, the innermost task at or around it, or -1 */
	const char *headings[HEADING_LEVELS];
	GString *heading;   /* while inside one */
	int quotes;	    /* open block quotes inside a task, which are its notes */
	bool at_item_start; /* nothing of the innermost list item was seen yet */
};

static int innermost(const struct item_finder *r)
{
	if (!r->open->len)
		return -1;
	return g_array_index(r->open, int, r->open->len - 1);
}

static void add_item(struct item_finder *r, const char *mark)
{
	struct markdown_item item = { mark, innermost(r) };

	memcpy(item.headings, r->headings, sizeof(item.headings));
	if (item.parent < 0)
		r->list->plain--;
	r->at_item_start = false;
	g_array_index(r->open, int, r->open->len - 1) = (int)r->list->items->len;
	g_array_append_val(r->list->items, item);
}

static int enter_block(MD_BLOCKTYPE type, void *detail, void *data)
{
	struct item_finder *r = data;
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
		r->list->plain++;
	g_array_append_val(r->open, task);
	if (li->is_task && r->at_item_start)
		add_item(r, r->list->text.start + li->task_mark_offset);
	if (!import_check_count(r->list->items->len, NULL))
		return -1;
	return 0;
}

static int leave_block(MD_BLOCKTYPE type, void *detail, void *data)
{
	struct item_finder *r = data;

	r->at_item_start = false;
	if (type == MD_BLOCK_LI)
		g_array_set_size(r->open, r->open->len - 1);
	if (type == MD_BLOCK_QUOTE && r->quotes > 0)
		r->quotes--;
	if (type != MD_BLOCK_H || !r->heading)
		return 0;
	const unsigned level = ((const MD_BLOCK_H_DETAIL *)detail)->level - 1;
	for (unsigned below = level; below < HEADING_LEVELS; below++)
		r->headings[below] = NULL;
	g_autofree char *heading = g_strstrip(g_strdelimit(text_steal(&r->heading), "\n", ' '));
	r->headings[level] = g_string_chunk_insert(r->list->headings, heading);
	return 0;
}

static bool is_box(const char *at)
{
	return g_ascii_isspace(at[-1]) && at[0] == '[' && at[1] && strchr(" xX", at[1]) &&
	       at[2] == ']' && (!at[3] || g_ascii_isspace(at[3]));
}

static int take_text(MD_TEXTTYPE type, const MD_CHAR *text, MD_SIZE size, void *data)
{
	struct item_finder *r = data;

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

bool markdown_items_read(struct markdown_items *list, struct span text, GError **err)
{
	static const MD_PARSER parser = { .flags = MD_FLAG_TASKLISTS | MD_FLAG_NOINDENTEDCODEBLOCKS,
					  .enter_block = enter_block,
					  .leave_block = leave_block,
					  .enter_span = ignore_span,
					  .leave_span = ignore_span,
					  .text = take_text };
	g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(int));
	struct item_finder finder = { list, open };

	*list = (struct markdown_items){ text,
					 g_array_new(FALSE, FALSE, sizeof(struct markdown_item)),
					 g_string_chunk_new(1024) };
	g_autoptr(GError) error = NULL;
	const bool is_parsed = markdown_parse(text, &parser, &finder, &error);
	/* Too many items stop the parser too, and then that is the cause to name. */
	if (!import_check_count(list->items->len, err))
		return false;
	if (!is_parsed)
		g_propagate_error(err, g_steal_pointer(&error));
	return is_parsed;
}

void markdown_items_clear(struct markdown_items *list)
{
	g_clear_pointer(&list->items, g_array_unref);
	g_clear_pointer(&list->headings, g_string_chunk_free);
}

const struct markdown_item *markdown_item_at(const struct markdown_items *list, int index)
{
	return &g_array_index(list->items, struct markdown_item, index);
}

char *markdown_item_line(const struct markdown_item *item)
{
	const char *text = item->mark + strlen("x]");

	return g_strndup(text, strcspn(text, "\n"));
}

static const char *line_start(const struct markdown_items *list, const char *at)
{
	const char *newline = memrchr(list->text.start, '\n', (size_t)(at - list->text.start));

	return newline ? newline + 1 : list->text.start;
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

char *markdown_item_notes(const struct markdown_items *list, int index)
{
	const char *mark = markdown_item_at(list, index)->mark, *from = strchrnul(mark, '\n');
	const char *to = span_end(list->text);

	if (index + 1 < (int)list->items->len)
		to = line_start(list, markdown_item_at(list, index + 1)->mark);
	const size_t indent = strspn(line_start(list, mark), " \t");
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
