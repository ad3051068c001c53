/* Draws a task as a card on the board, or as one line. */
#include "tui/views.h"

#include "board/query.h"
#include "plan/pull/job_pull.h"
#include "tui/board/card_list.h"
#include "tui/board/issue_tag.h"
#include "tui/selection.h"

#define TITLE_LINES 3
#define DETAIL_LINES 2
#define MAX_TAGS 20  /* more cannot show */
#define MIN_DETAIL 4 /* cells */

static const struct task *open_dependency(const struct app *app, const struct task *task)
{
	/* A task that has a job shows the job's reason for waiting instead. */
	if (task->status == STATUS_DONE || overview_card_job(app->overview, task, NULL))
		return NULL;
	return query_waits_on(app->board, task);
}

static enum role title_role(const struct task *task)
{
	return task->status == STATUS_DONE ? ROLE_FAINT : ROLE_TEXT;
}

/* What its worker is doing, or NULL if it has none. */
static char *worker_line(const struct app *app, const struct task *task, enum role *role)
{
	const struct plan_summary *plan;
	const struct job *job = overview_card_job(app->overview, task, &plan);

	if (!job)
		return NULL;
	g_autofree char *what = job_describe(app, plan, job);
	g_autofree char *spent = job_spending(app, job);
	*role = job->state == STATE_DRAFT ? ROLE_WARNING : job_role(job);
	return g_strchomp(g_strdup_printf("%s %s %s", job_mark(job), what, spent));
}

/* The request of a task that is in a further round. Otherwise the worker's line is about it. */
static char *pull_tag(const struct app *app, const struct task *task)
{
	const struct job *job = overview_card_job(app->overview, task, NULL);

	if (!job || job->state == STATE_PASSED || !job_pull(job) || !job_pull(job)->number)
		return NULL;
	return pull_describe(job_pull(job));
}

static void add_details(struct richtext *doc, const struct app *app, const struct task *task)
{
	const struct task *awaited = open_dependency(app, task);
	enum role role = ROLE_TEXT;
	g_autofree char *issue = issue_tag(task, &role);
	g_autofree char *pull = pull_tag(app, task);

	if (pull)
		richtext_format(doc, ROLE_WARNING, "%s ", pull);
	if (issue)
		richtext_format(doc, role, "%s ", issue);
	if (awaited)
		richtext_format(doc, ROLE_WARNING, "waits on %s ", awaited->id);
	if (task->assignee)
		richtext_format(doc, ROLE_ASSIGNEE, "@%s ", task->assignee);
	for (size_t i = 0; task->tags[i] && i < MAX_TAGS; i++)
		richtext_format(doc, ROLE_TAG, "#%s ", task->tags[i]);
}

struct richtext *card_doc(const struct app *app, const struct task *task, int width)
{
	struct richtext *doc = richtext_new(width);
	g_autofree char *title = text_cut(task->title, (size_t)doc->width * TITLE_LINES * 8);

	if (g_hash_table_contains(app->cards->marks, task->id))
		richtext_format(doc, ROLE_MARKED, "%s ", glyph(GLYPH_MARK));
	richtext_format(doc, ROLE_ID, "%s ", task->id);
	if (task->priority != PRIORITY_P2)
		richtext_format(doc, role_of_priority(task->priority), "%s ",
				priority_names[task->priority]);
	const bool selected = text_is(task->id, app->cards->selected);
	richtext_add(doc, selected ? ROLE_STRONG : title_role(task),
		     g_strdelimit(title, "\n", ' '));
	richtext_limit(doc, TITLE_LINES);

	enum role role = ROLE_TEXT;
	g_autofree char *work = worker_line(app, task, &role);
	const int titled = richtext_height(doc);
	if (work)
		richtext_add(doc, role, work);
	richtext_limit(doc, titled + DETAIL_LINES);

	const int used = richtext_height(doc);
	add_details(doc, app, task);
	richtext_limit(doc, used + DETAIL_LINES);
	return doc;
}

void card_draw_title(const struct app *app, const struct task *task, struct rect line,
		     enum role role)
{
	const struct task *awaited = open_dependency(app, task);
	enum role work_role = ROLE_TEXT, issue_role = ROLE_TEXT;
	g_autofree char *work = worker_line(app, task, &work_role);
	g_autofree char *issue = issue_tag(task, &issue_role);
	g_autofree char *pull = pull_tag(app, task);

	draw_text(&line, role_in(role, title_role(task)), task->title);
	if (work && line.w > MIN_DETAIL)
		draw_format(&line, role_in(role, work_role), "  %s", work);
	if (pull && line.w > MIN_DETAIL)
		draw_format(&line, role_in(role, ROLE_WARNING), "  %s", pull);
	if (issue && line.w > MIN_DETAIL)
		draw_format(&line, role_in(role, issue_role), "  %s", issue);
	if (awaited && line.w > MIN_DETAIL)
		draw_format(&line, role_in(role, ROLE_WARNING), "  waits on %s", awaited->id);
	for (char **tag = task->tags; *tag && line.w > MIN_DETAIL; tag++)
		draw_format(&line, role_in(role, ROLE_TAG), " #%s", *tag);
}
