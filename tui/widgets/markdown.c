/* Lays out Markdown in a doc. md4c parses it and calls back for each block, span and text. */
#include "tui/widgets/richtext.h"

#include "base/markdown.h"
#include "base/text.h"

/* An open block or span. */
struct markdown_level {
	enum role role;
	size_t margin; /* the length of the doc's margin outside it */
	/* The number of an ordered list's next item plus one, or 0 in any other list. */
	unsigned number;
};

struct markdown_renderer {
	struct richtext *doc;
	enum role role;
	GArray *levels;
	int lists;
	/* The current item, quote or table row has no content yet. */
	bool at_start;
	GArray *checkboxes; /* or NULL */
};

static struct markdown_level *top(const struct markdown_renderer *r)
{
	return &g_array_index(r->levels, struct markdown_level, r->levels->len - 1);
}

static void push(struct markdown_renderer *r)
{
	const struct markdown_level level = { top(r)->role, r->doc->margin->len, 0 };

	g_array_append_val(r->levels, level);
}

static void pop(struct markdown_renderer *r)
{
	g_string_truncate(r->doc->margin, top(r)->margin);
	g_array_set_size(r->levels, r->levels->len - 1);
}

/* Returns the bullet of a list's next item, and counts the item if the list is ordered. */
static char *next_bullet(struct markdown_level *list, bool is_task, bool ticked)
{
	if (is_task)
		return g_strdup_printf("[%s] ", ticked ? glyph(GLYPH_CHECK) : " ");
	if (!list->number)
		return g_strdup_printf("%s ", glyph(GLYPH_BULLET));
	const unsigned number = list->number - 1;
	list->number++;
	return g_strdup_printf("%u. ", number);
}

static void start_item(struct markdown_renderer *r, struct markdown_level *list,
		       const MD_BLOCK_LI_DETAIL *item)
{
	const bool ticked = item->is_task && item->task_mark != ' ';
	g_autofree char *bullet = next_bullet(list, item->is_task, ticked);

	richtext_break(r->doc);
	richtext_add_verbatim(r->doc, ticked ? ROLE_SUCCESS : ROLE_FAINT, bullet);
	if (item->is_task && r->checkboxes) {
		const struct checkbox checkbox = { richtext_height(r->doc) - 1,
						   item->task_mark_offset };
		g_array_append_val(r->checkboxes, checkbox);
	}
	g_string_append_printf(r->doc->margin, "%*s", text_width(bullet), "");
	r->at_start = true;
}

static void separate(struct markdown_renderer *r, MD_BLOCKTYPE type)
{
	if (type == MD_BLOCK_TH || type == MD_BLOCK_TD) {
		if (!r->at_start)
			richtext_format(r->doc, ROLE_BORDER, " %s ", glyph(GLYPH_BAR));
		r->at_start = false;
	} else if (type == MD_BLOCK_TR) {
		richtext_break(r->doc);
		r->at_start = true;
	} else if (type != MD_BLOCK_THEAD && type != MD_BLOCK_TBODY && !r->at_start) {
		if (r->lists)
			richtext_break(r->doc);
		else
			richtext_gap(r->doc);
	}
}

static int enter_block(MD_BLOCKTYPE type, void *detail, void *data)
{
	struct markdown_renderer *r = data;

	separate(r, type);
	push(r);
	switch (type) {
	case MD_BLOCK_QUOTE:
		g_string_append_printf(r->doc->margin, "%s ", glyph(GLYPH_BAR));
		r->at_start = true;
		break;
	case MD_BLOCK_OL:
		top(r)->number = ((const MD_BLOCK_OL_DETAIL *)detail)->start + 1;
		r->lists++;
		break;
	case MD_BLOCK_UL:
		r->lists++;
		break;
	case MD_BLOCK_LI:
		start_item(r, top(r) - 1, detail);
		break;
	case MD_BLOCK_HR:
		for (int i = text_width(r->doc->margin->str); i < r->doc->width; i++)
			richtext_add(r->doc, ROLE_BORDER, glyph(GLYPH_RULE));
		break;
	case MD_BLOCK_H:
		top(r)->role = ROLE_HEADING;
		break;
	case MD_BLOCK_TH:
		top(r)->role = ROLE_STRONG;
		break;
	case MD_BLOCK_CODE:
		top(r)->role = ROLE_CODE;
		g_string_append(r->doc->margin, "  ");
		break;
	default:
		break;
	}
	return 0;
}

static int leave_block(MD_BLOCKTYPE type, void *detail, void *data)
{
	struct markdown_renderer *r = data;

	(void)detail;
	if (type == MD_BLOCK_UL || type == MD_BLOCK_OL)
		r->lists--;
	r->at_start = false;
	pop(r);
	return 0;
}

static int enter_span(MD_SPANTYPE type, void *detail, void *data)
{
	static const enum role roles[] = {
		[MD_SPAN_EM] = ROLE_EMPHASIS, [MD_SPAN_STRONG] = ROLE_STRONG,
		[MD_SPAN_A] = ROLE_LINK,      [MD_SPAN_IMG] = ROLE_LINK,
		[MD_SPAN_CODE] = ROLE_CODE,   [MD_SPAN_DEL] = ROLE_FAINT,
	};
	struct markdown_renderer *r = data;

	(void)detail;
	push(r);
	if (type < COUNT(roles))
		top(r)->role = roles[type];
	if (type == MD_SPAN_DEL)
		richtext_add(r->doc, ROLE_FAINT, "~");
	return 0;
}

/* A link's address is shown, unless its text is the address. */
static void add_address(const struct markdown_renderer *r, const MD_ATTRIBUTE *href)
{
	g_autofree char *address = g_strndup(href->text, href->size);
	const GString *text = r->doc->text;
	g_autoptr(GString) tail = g_string_new(NULL);

	for (size_t i = text->len - MIN(text->len, (size_t)href->size * 4); i < text->len; i++)
		if (text->str[i] && text->str[i] != ' ')
			g_string_append_c(tail, text->str[i]);
	if (address && !g_str_has_suffix(tail->str, address))
		richtext_format(r->doc, ROLE_FAINT, " (%s)", address);
}

static int leave_span(MD_SPANTYPE type, void *detail, void *data)
{
	struct markdown_renderer *r = data;

	if (type == MD_SPAN_A)
		add_address(r, &((const MD_SPAN_A_DETAIL *)detail)->href);
	if (type == MD_SPAN_DEL)
		richtext_add(r->doc, ROLE_FAINT, "~");
	pop(r);
	return 0;
}

/* GLib knows XML's entities and the numeric ones; others stay as they are written. */
static void take_entity(GMarkupParseContext *context, const char *text, gsize len, void *data,
			GError **err)
{
	(void)context, (void)err;
	text_take(data, g_strndup(text, len));
}

static void decode_entity(char **entity)
{
	static const GMarkupParser parser = { .text = take_entity };
	g_autofree char *xml = g_strdup_printf("<e>%s</e>", *entity);
	g_autoptr(GMarkupParseContext) context =
		g_markup_parse_context_new(&parser, 0, entity, NULL);

	g_markup_parse_context_parse(context, xml, -1, NULL);
}

static int add_text(MD_TEXTTYPE type, const MD_CHAR *start, MD_SIZE size, void *data)
{
	struct markdown_renderer *r = data;
	g_autofree char *text = g_strndup(start, size);

	r->at_start = false;
	if (type == MD_TEXT_ENTITY)
		decode_entity(&text);
	/* Every line break in notes is kept, as it is in a comment on an issue. */
	if (type == MD_TEXT_BR || type == MD_TEXT_SOFTBR)
		richtext_break(r->doc);
	else if (type == MD_TEXT_CODE && top(r)->margin < r->doc->margin->len)
		richtext_add_verbatim(r->doc, role_in(r->role, ROLE_CODE), text);
	else
		richtext_add(r->doc, role_in(r->role, top(r)->role), text);
	return 0;
}

static void render(struct richtext *doc, enum role role, const char *markdown, GArray *checkboxes)
{
	static const MD_PARSER parser = { .flags = MD_DIALECT_GITHUB | MD_FLAG_NOHTML,
					  .enter_block = enter_block,
					  .leave_block = leave_block,
					  .enter_span = enter_span,
					  .leave_span = leave_span,
					  .text = add_text };
	g_autofree char *clean = text_clean(markdown, TEXT_BLOCK);
	g_autoptr(GArray) levels = g_array_new(FALSE, TRUE, sizeof(struct markdown_level));
	struct markdown_renderer r = { doc, role, g_array_set_size(levels, 1), .at_start = true,
				       .checkboxes = checkboxes };
	g_autoptr(GError) error = NULL;

	if (!markdown_parse(span_of(clean), &parser, &r, &error))
		richtext_add(doc, ROLE_ERROR, error->message);
	richtext_break(doc);
}

void richtext_add_markdown(struct richtext *doc, enum role role, const char *markdown)
{
	render(doc, role, markdown, NULL);
}

void richtext_add_checklist(struct richtext *doc, const char *markdown, GArray *checkboxes)
{
	render(doc, ROLE_TEXT, markdown, checkboxes);
}
