#include "tui/views.h"

#include "board/query.h"
#include "tui/cards.h"

#define TITLE_LINES 3
#define DETAIL_LINES 2
#define MAX_TAGS 20 /* more cannot show */

void card_add_details(struct doc *doc, const struct app *app, const struct task *task)
{
	const struct task *awaited =
		task->status == STATUS_DONE ? NULL : query_waits_on(app->board, task);

	if (awaited)
		doc_format(doc, ROLE_WARNING, "waits on %s ", awaited->id);
	if (task->assignee)
		doc_format(doc, ROLE_ASSIGNEE, "@%s ", task->assignee);
	for (size_t i = 0; task->tags[i] && i < MAX_TAGS; i++)
		doc_format(doc, ROLE_TAG, "#%s ", task->tags[i]);
}

struct doc *card_doc(const struct app *app, const struct task *task, int width)
{
	struct doc *doc = doc_new(width);
	g_autofree char *title = text_cut(task->title, (size_t)doc->width * TITLE_LINES * 8);

	if (g_hash_table_contains(app->cards->marks, task->id))
		doc_format(doc, ROLE_MARKED, "%s ", glyph(GLYPH_MARK));
	doc_format(doc, ROLE_ID, "%s ", task->id);
	if (task->priority != PRIORITY_P2)
		doc_format(doc, ROLE_P0 + task->priority, "%s ", priority_names[task->priority]);
	doc_add(doc,
		text_is(task->id, app->cards->selected) ? ROLE_STRONG
		: task->status == STATUS_DONE		? ROLE_FAINT
							: ROLE_TEXT,
		g_strdelimit(title, "\n", ' '));
	doc_limit(doc, TITLE_LINES);

	const int used = doc_height(doc);
	card_add_details(doc, app, task);
	doc_limit(doc, used + DETAIL_LINES);
	return doc;
}
