/* Suggests tags, names and tasks while a field of the drawer is typed in. */
#include "tui/board/drawer.h"

#define MAX_SUGGESTIONS 5

/* Returns the word that ends at the cursor. The caller frees it. */
static char *typed_word(const struct drawer *drawer)
{
	const struct field *field = drawer->view.field;
	const bool is_list = form_rows[drawer->row].kind == FORM_LIST;
	size_t start = is_list ? field->cursor : 0;

	while (start > 0 && !strchr(", ", field->text->str[start - 1]))
		start--;
	return g_strndup(field->text->str + start, field->cursor - start);
}

void drawer_suggest(const struct app *app, struct drawer *drawer)
{
	const struct form_row *row = &form_rows[drawer->row];

	g_clear_pointer(&drawer->suggestions, g_ptr_array_unref);
	drawer->suggestion = 0;
	if (!row->complete || !drawer->view.field)
		return;

	g_autofree char *word = typed_word(drawer);
	if (!*word)
		return;

	GPtrArray *found = row->complete(app, word);
	guint whole;
	/* A word that is whole already comes first, so that Tab does not make it a longer one. */
	if (g_ptr_array_find_with_equal_func(found, word, g_str_equal, &whole))
		g_ptr_array_insert(found, 0, g_ptr_array_steal_index(found, whole));
	g_ptr_array_set_size(found, MIN((int)found->len, MAX_SUGGESTIONS));
	if (found->len)
		drawer->suggestions = found;
	else
		g_ptr_array_unref(found);
}

bool drawer_can_complete(const struct drawer *drawer)
{
	if (!drawer->suggestions)
		return false;

	const char *suggestion = drawer->suggestions->pdata[drawer->suggestion];
	g_autofree char *word = typed_word(drawer);
	g_autofree char *id = id_normal(word, 'T');
	return *word && !text_is(word, suggestion) && !text_is(id, suggestion);
}

void drawer_complete(struct drawer *drawer)
{
	struct field *field = drawer->view.field;
	g_autofree char *word = typed_word(drawer);
	g_autofree char *after = g_strdup(field->text->str + field->cursor);
	g_autofree char *before =
		g_strdup_printf("%.*s%s", (int)(field->cursor - strlen(word)), field->text->str,
				(const char *)drawer->suggestions->pdata[drawer->suggestion]);
	g_autofree char *text = g_strconcat(before, after, NULL);

	field_set(field, text);
	for (glong left = g_utf8_strlen(after, -1); left > 0; left--)
		field_move(field, MOTION_LEFT);
	g_clear_pointer(&drawer->suggestions, g_ptr_array_unref);
}

void drawer_draw_suggestions(const struct app *app, const struct drawer *drawer, struct rect *space,
			     int indent)
{
	const bool are_tasks = form_names_tasks(drawer->row);

	for (guint i = 0; drawer->suggestions && i < drawer->suggestions->len; i++) {
		const char *text = drawer->suggestions->pdata[i];
		const struct task *task = are_tasks ? board_find(app->board, text) : NULL;
		const bool chosen = (int)i == drawer->suggestion;
		const enum role role = chosen ? ROLE_SELECTED : ROLE_FAINT;
		struct rect line = rect_take_top(space, 1);
		rect_take_left(&line, indent - 1);
		rect_take_right(&line, 1);
		draw_fill(line, role, " ");
		draw_format(&line, role, "%s%s %s", chosen ? glyph(GLYPH_POINTER) : " ", text,
			    task ? task->title : "");
	}
}
