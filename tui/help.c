/* The help view. It lists the keys of the view below it, as they are bound now. */
#include "tui/views.h"

#include "tui/keys.h"
#include "tui/widgets/widgets.h"

#define KEYS_WIDTH 17
#define NAME_WIDTH 16

struct help {
	struct scroller scroller;
	GPtrArray *keymaps;
	char *search; /* folded */
};

void help_open(struct app *app)
{
	const struct view *below = app_focus(app);
	struct help *help = (struct help *)app_find(app, &help_view);

	if (help) {
		app_close(app, &help->scroller.view);
		return;
	}
	help = (struct help *)app_push(app, &help_view);
	help->keymaps = keymaps_of(below);
	if (below->ops->typing)
		g_ptr_array_add(help->keymaps, (struct keymap *)below->ops->typing);
	g_ptr_array_add(help->keymaps, (struct keymap *)&field_keys);
}

static void help_close(struct app *app, struct view *view)
{
	struct help *help = (struct help *)view;

	(void)app;
	richtext_free(help->scroller.doc);
	g_ptr_array_unref(help->keymaps);
	g_free(help->search);
}

static void add_cell(struct richtext *doc, enum role role, const char *text, int width)
{
	g_autofree char *cell =
		g_strdup_printf("%s%*s", text, MAX(width - text_width(text), 1), "");

	richtext_add_verbatim(doc, role, cell);
}

static void add_action(struct richtext *doc, const struct action *action, const char *keys)
{
	const bool wide = doc->width >= 2 * (KEYS_WIDTH + NAME_WIDTH);

	add_cell(doc, ROLE_KEY, keys, KEYS_WIDTH);
	if (wide) {
		add_cell(doc, ROLE_FAINT, action->name, NAME_WIDTH);
		g_string_printf(doc->margin, "%*s", KEYS_WIDTH + NAME_WIDTH, "");
	} else {
		add_cell(doc, ROLE_FAINT, action->name, 0);
		g_string_assign(doc->margin, "  ");
		richtext_break(doc);
	}
	richtext_add(doc, ROLE_TEXT, action->help);
	g_string_truncate(doc->margin, 0);
	richtext_break(doc);
}

static void add_keymap(const struct app *app, const struct help *help, const struct keymap *keymap)
{
	struct richtext *doc = help->scroller.doc;
	bool titled = false;

	for (const struct action *action = keymap->actions; action->name; action++) {
		g_autofree char *keys = text_join(keys_of(app, action), " ");
		g_autofree char *all = g_strjoin(" ", keys, action->name, action->help, NULL);
		g_autofree char *folded = text_fold(all);
		if (!strstr(folded, text_or(help->search, "")))
			continue;
		if (!titled) {
			richtext_gap(doc);
			richtext_format(doc, ROLE_HEADING, "%s\n", keymap->title);
		}
		titled = true;
		add_action(doc, action, keys);
	}
}

static void help_draw(struct app *app, struct view *view, struct rect rect)
{
	struct help *help = (struct help *)view;
	g_autoptr(GString) title = g_string_new("Keys");

	if (!text_empty(help->search))
		g_string_append_printf(title, " /%s", help->search);

	if (!help->scroller.doc || help->scroller.doc->width != scroller_width(rect)) {
		richtext_free(help->scroller.doc);
		help->scroller.doc = richtext_new(scroller_width(rect));
		for (guint i = 0; i < help->keymaps->len; i++)
			add_keymap(app, help, help->keymaps->pdata[i]);
		if (!richtext_height(help->scroller.doc))
			richtext_add(help->scroller.doc, ROLE_FAINT, "No key matches.");
	}
	scroller_draw(app, &help->scroller, rect, title->str);
}

static void filter(struct app *app, const char *text)
{
	struct help *help = (struct help *)app_find(app, &help_view);

	text_take(&help->search, text_fold(text));
	g_clear_pointer(&help->scroller.doc, richtext_free);
	help->scroller.first = 0;
}

static void ask_filter(struct app *app)
{
	prompt_open(app, &(struct question){ "/", ((struct help *)app_focus(app))->search,
					     .typed = filter });
}

static const struct keymap help_keys = {
	"Help",
	ACTIONS({ "search", "/", "Show only the keys that match", ask_filter, "search" }),
};

const struct view_ops help_view = {
	.title = "Help",
	.size = sizeof(struct help),
	.keymaps = KEYMAPS(&scroll_keys, &help_keys),
	.draw = help_draw,
	.close = help_close,
};
