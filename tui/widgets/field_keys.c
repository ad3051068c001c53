/* The keys that edit text in every field. They are those of a shell. */
#include "tui/app.h"

static struct field *field_of(const struct app *app)
{
	return app_focus(app)->field;
}

static void notify_typed(struct app *app)
{
	struct view *view = app_focus(app);

	if (view->ops->typed)
		view->ops->typed(app, view);
}

static void move(struct app *app, int motion)
{
	field_move(field_of(app), (enum field_motion)motion);
}

static void erase(struct app *app, int motion)
{
	g_free(field_cut(field_of(app), (enum field_motion)motion));
	notify_typed(app);
}

static void cut(struct app *app, int motion)
{
	g_autofree char *text = field_cut(field_of(app), (enum field_motion)motion);

	if (*text)
		text_take(&app->cut, g_steal_pointer(&text));
	notify_typed(app);
}

static void yank(struct app *app)
{
	field_insert(field_of(app), text_or(app->cut, ""));
	notify_typed(app);
}

static void undo(struct app *app)
{
	field_undo(field_of(app));
	notify_typed(app);
}

#define WITH(function, motion) .run_with = (function), .arg = MOTION_##motion

const struct keymap field_keys = {
	"Typing",
	ACTIONS({ "char-left", "Left C-b", "Go back a character", WITH(move, LEFT) },
		{ "char-right", "Right C-f", "Go forward a character", WITH(move, RIGHT) },
		{ "word-left", "C-Left M-b", "Go back a word", WITH(move, WORD_LEFT) },
		{ "word-right", "C-Right M-f", "Go forward a word", WITH(move, WORD_RIGHT) },
		{ "line-start", "Home C-a", "Go to the start of the line", WITH(move, LINE_START) },
		{ "line-end", "End C-e", "Go to the end of the line", WITH(move, LINE_END) },
		{ "line-up", "Up C-p", "Go up a row", WITH(move, UP) },
		{ "line-down", "Down C-n", "Go down a row", WITH(move, DOWN) },
		{ "screen-up", "PgUp", "Go up a screen", WITH(move, PAGE_UP) },
		{ "screen-down", "PgDn", "Go down a screen", WITH(move, PAGE_DOWN) },
		{ "erase-left", "Backspace", "Erase the character before", WITH(erase, LEFT) },
		{ "erase-right", "Delete C-d", "Erase the character after", WITH(erase, RIGHT) },
		{ "cut-word-left", "C-w M-Backspace", "Cut the word before", WITH(cut, WORD_LEFT) },
		{ "cut-word-right", "M-d", "Cut the word after", WITH(cut, WORD_RIGHT) },
		{ "cut-to-start", "C-u", "Cut to the start of the line", WITH(cut, LINE_START) },
		{ "cut-to-end", "C-k", "Cut to the end of the line", WITH(cut, LINE_END) },
		{ "yank", "C-y", "Insert what was last cut or discarded", yank },
		{ "undo-typing", "C-_ C-z", "Take back the last change to the text", undo }),
};
