#include "tui/views.h"

#include "board/query.h"
#include "tui/cards.h"

#define TITLE_LINES 3
#define DETAIL_LINES 2
#define MAX_TAGS 20  /* more cannot show */
#define MIN_DETAIL 4 /* cells */

static const struct task *awaited_by(const struct app *app, const struct task *task)
{
	return task->status == STATUS_DONE ? NULL : query_waits_on(app->board, task);
}

static void add_details(struct doc *doc, const struct app *app, const struct task *task)
{
	const struct task *awaited = awaited_by(app, task);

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
	add_details(doc, app, task);
	doc_limit(doc, used + DETAIL_LINES);
	return doc;
}

void card_draw_title(const struct app *app, const struct task *task, struct rect line,
		     enum role role)
{
	const struct task *awaited = awaited_by(app, task);

	draw_text(&line, role_in(role, task->status == STATUS_DONE ? ROLE_FAINT : ROLE_TEXT),
		  task->title);
	if (awaited && line.w > MIN_DETAIL)
		draw_format(&line, role_in(role, ROLE_WARNING), "  waits on %s", awaited->id);
	for (char **tag = task->tags; *tag && line.w > MIN_DETAIL; tag++)
		draw_format(&line, role_in(role, ROLE_TAG), " #%s", *tag);
}
