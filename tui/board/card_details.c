#include "tui/board/card_details.h"

#include "board/details/day.h"
#include "board/details/subtasks.h"
#include "board/query.h"
#include "plan/pull/job_pull.h"
#include "tui/board/card_list.h"
#include "tui/board/issue_tag.h"
#include "tui/selection.h"

#define MAX_DAYS_WITHOUT_YEAR 300
#define MAX_TAGS 20 /* more cannot show */

bool card_is_quiet(const struct task *task)
{
	return task->status == STATUS_DONE || task->defer_day > day_today();
}

enum role card_due_role(const struct task *task)
{
	if (task->status == STATUS_DONE || task->due_day == NO_DAY)
		return ROLE_TEXT;
	if (task->due_day < day_today())
		return ROLE_ERROR;
	return task->due_day <= day_today() + 1 ? ROLE_WARNING : ROLE_DUE;
}

bool card_is_active(const struct app *app, const struct task *task)
{
	const struct job *job = overview_card_job(app->overview, task, NULL);

	if (!job)
		return false;
	if (job->state == STATE_PASSED)
		return job_awaits_merge(job);
	return job->state != STATE_DRAFT && job->state != STATE_QUEUED;
}

char *card_work(const struct app *app, const struct task *task, enum role *role)
{
	const struct plan_summary *plan;
	const struct job *job = overview_card_job(app->overview, task, &plan);

	if (!job)
		return NULL;
	g_autofree char *what = job_describe(app, plan, job);
	g_autofree char *spent = job_tokens(app, job);
	*role = job->state == STATE_DRAFT ? ROLE_WARNING : job_role(job);
	return g_strchomp(g_strdup_printf("%s %s %s", job_mark(job), what, spent));
}

static void clear_detail(void *data)
{
	struct card_detail *detail = data;

	g_free(detail->text);
	g_free(detail->brief);
}

/* Takes the detail's texts. A detail without any is left out. */
static void add(GArray *details, struct card_detail detail)
{
	if (detail.text)
		g_array_append_val(details, detail);
}

/* The request of a task that is in a further round. Otherwise the worker's line is about it. */
static void add_pull(GArray *details, const struct job *job)
{
	if (!job || job->state == STATE_PASSED || !job_pull(job) || !job_pull(job)->number)
		return;
	add(details, (struct card_detail){ pull_describe(job_pull(job)), ROLE_WARNING, true });
}

/* "today", "Fri" within a week, "Mar 5" within most of a year, and else the whole date. */
static char *brief_day(int day)
{
	const int distance = day - day_today();
	char text[32];
	GDate date;

	if (distance == 0)
		return g_strdup("today");
	if (distance > MAX_DAYS_WITHOUT_YEAR)
		return day_format(day);
	g_date_clear(&date, 1);
	g_date_set_julian(&date, (guint32)day);
	if (!g_date_strftime(text, sizeof(text), distance < 7 ? "%a" : "%b %-d", &date))
		return day_format(day);
	return g_strdup(text);
}

static void add_days(GArray *details, const struct task *task)
{
	const int today = day_today();

	if (task->status == STATUS_DONE)
		return;
	if (task->due_day != NO_DAY && task->due_day < today) {
		add(details,
		    (struct card_detail){ g_strdup_printf("!%dd late", today - task->due_day),
					  ROLE_ERROR, true });
	} else if (task->due_day != NO_DAY) {
		g_autofree char *day = brief_day(task->due_day);
		add(details, (struct card_detail){ g_strconcat("due ", day, NULL),
						   card_due_role(task), true, g_strdup(day) });
	}
	if (task->defer_day > today) {
		g_autofree char *day = brief_day(task->defer_day);
		add(details, (struct card_detail){ g_strconcat("from ", day, NULL), ROLE_FAINT });
	}
}

static void add_progress(GArray *details, const struct progress *progress)
{
	if (!progress)
		return;

	char *text = g_strdup_printf("[%u/%u]", progress->done, progress->total);
	const bool complete = progress->done == progress->total;
	add(details, (struct card_detail){ text, complete ? ROLE_SUCCESS : ROLE_ACTIVE, true });
}

static void add_issue(GArray *details, const struct task *task)
{
	enum role role = ROLE_TEXT;
	char *text = issue_tag(task, &role);

	add(details, (struct card_detail){ text, role });
}

static void add_awaited(GArray *details, const struct board *board, const struct task *task)
{
	const struct task *awaited = query_waits_on(board, task);

	if (!awaited || task->status == STATUS_DONE)
		return;
	add(details,
	    (struct card_detail){ g_strconcat("waits on ", awaited->id, NULL), ROLE_WARNING, true,
				  g_strconcat(glyph(GLYPH_LEFT), awaited->id, NULL) });
}

static void add_names(GArray *details, const struct task *task)
{
	if (task->assignee)
		add(details, (struct card_detail){ g_strconcat("@", task->assignee, NULL),
						   ROLE_ASSIGNEE, .is_assignee = true });
	for (size_t i = 0; task->tags[i] && i < MAX_TAGS; i++)
		add(details,
		    (struct card_detail){ g_strconcat("#", task->tags[i], NULL), ROLE_TAG });
}

GArray *card_details(const struct app *app, const struct task *task)
{
	const struct job *job = overview_card_job(app->overview, task, NULL);
	GArray *details = g_array_new(FALSE, FALSE, sizeof(struct card_detail));

	g_array_set_clear_func(details, clear_detail);
	add_pull(details, job);
	add_days(details, task);
	add_progress(details, g_hash_table_lookup(app->cards->progress, task->id));
	add_issue(details, task);
	/* A task that has a job shows the job's reason for waiting instead. */
	if (!job)
		add_awaited(details, app->board, task);
	add_names(details, task);
	for (guint i = 0; card_is_quiet(task) && i < details->len; i++) {
		struct card_detail *detail = &g_array_index(details, struct card_detail, i);
		if (detail->role != ROLE_ERROR)
			detail->role = ROLE_FAINT;
	}
	return details;
}
