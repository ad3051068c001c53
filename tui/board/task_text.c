#include "tui/board/task_text.h"

#include "board/describe.h"
#include "board/details/comments.h"
#include "plan/pull/job_pull.h"
#include "tui/board/card_details.h"
#include "tui/selection.h"

#define LABEL_WIDTH 12

void task_text_add_heading(struct richtext *doc, const char *title)
{
	richtext_gap(doc);
	richtext_format(doc, ROLE_FAINT, "%s ", title);
	for (int cell = text_width(title) + 1; cell < doc->width; cell++)
		richtext_add(doc, ROLE_BORDER, glyph(GLYPH_RULE));
	richtext_break(doc);
}

void task_text_add_work(struct richtext *doc, const struct app *app, const struct task *task)
{
	const struct selection selection = selection_named(app, task->id);

	if (!selection.job)
		return;

	g_autofree char *what = job_describe(app, selection.plan, selection.job);
	g_autofree char *spent = job_spending(app, selection.job);
	const struct pull *pull = job_pull(selection.job);
	richtext_format(doc, job_role(selection.job), "%s %s", job_mark(selection.job), what);
	if (*spent)
		richtext_format(doc, ROLE_FAINT, " %s tokens %s", glyph(GLYPH_DOT), spent);
	if (pull && pull->url)
		richtext_format(doc, ROLE_LINK, "\n%s", pull->url);
	richtext_break(doc);
}

static enum role fact_role(const struct task *task, const char *label)
{
	if (text_is(label, "status"))
		return role_of_status(task->status);
	if (text_is(label, "priority"))
		return role_of_priority(task->priority);
	if (text_is(label, "due"))
		return card_due_role(task);
	if (text_is(label, "tags"))
		return ROLE_TAG;
	if (text_is(label, "assignee"))
		return ROLE_ASSIGNEE;
	return ROLE_TEXT;
}

static void add_fact(struct richtext *doc, const char *label, enum role role, const char *value)
{
	g_autofree char *padded = g_strdup_printf("%-*s ", LABEL_WIDTH - 1, label);

	richtext_add_verbatim(doc, ROLE_FAINT, padded);
	g_string_printf(doc->margin, "%*s", LABEL_WIDTH, "");
	richtext_add(doc, role, value);
	richtext_break(doc);
	g_string_truncate(doc->margin, 0);
}

void task_text_add_facts(struct richtext *doc, const struct task *task, const GArray *facts,
			 const char *const *left_out)
{
	const char *label = "";

	for (guint i = 0; i < facts->len; i++) {
		const struct fact *fact = &g_array_index(facts, struct fact, i);
		label = text_or(fact->label, label);
		if (!g_strv_contains(left_out, label))
			add_fact(doc, fact->label, fact_role(task, label), fact->value);
	}
}

static void add_author(struct richtext *doc, const char *by, const char *at)
{
	g_autofree char *time = describe_time(text_or(at, ""));

	richtext_format(doc, ROLE_FAINT, "%s ", time);
	richtext_format(doc, ROLE_ASSIGNEE, "%s ", text_or(by, "someone"));
}

void task_text_add_comments(struct richtext *doc, const struct task *task)
{
	g_autoptr(GArray) comments = comments_read(task);

	if (comments->len)
		task_text_add_heading(doc, "Comments");
	for (guint i = 0; i < comments->len; i++) {
		const struct comment *comment = &g_array_index(comments, struct comment, i);
		add_author(doc, comment->by, comment->at);
		richtext_break(doc);
		/* The bar keeps a comment's lines from passing for another person's comment. */
		g_string_printf(doc->margin, "%s ", glyph(GLYPH_BAR));
		richtext_add_markdown(doc, ROLE_TEXT, comment->text);
		g_string_truncate(doc->margin, 0);
	}
}

void task_text_add_history(struct richtext *doc, const cJSON *timeline)
{
	g_autoptr(GPtrArray) changes = g_ptr_array_new();
	const cJSON *entry;

	cJSON_ArrayForEach(entry, timeline)
		if (text_is(json_string(entry, "kind"), "change"))
			g_ptr_array_add(changes, (cJSON *)entry);
	if (changes->len)
		task_text_add_heading(doc, "History");
	for (guint i = changes->len; i-- > 0;) {
		entry = changes->pdata[i];
		add_author(doc, json_string(entry, "by"), json_string(entry, "at"));
		g_string_assign(doc->margin, "  ");
		richtext_add(doc, ROLE_TEXT, json_string(entry, "text"));
		richtext_break(doc);
		g_string_truncate(doc->margin, 0);
	}
}
