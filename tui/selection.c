#include "tui/selection.h"

#include "plan/pull/job_pull.h"
#include "tui/board/card_list.h"
#include "tui/conflicts.h"

static const struct {
	enum role role;
	enum glyph mark;
} looks[STATE_COUNT] = {
	[STATE_DRAFT] = { ROLE_TEXT, GLYPH_RING },
	[STATE_QUEUED] = { ROLE_FAINT, GLYPH_RING },
	[STATE_RUNNING] = { ROLE_ACTIVE, GLYPH_POINTER },
	[STATE_REVIEW] = { ROLE_ATTENTION, GLYPH_DIAMOND },
	[STATE_BLOCKED] = { ROLE_ATTENTION, GLYPH_ALERT },
	[STATE_FAILED] = { ROLE_ERROR, GLYPH_CROSS },
	[STATE_STOPPED] = { ROLE_FAINT, GLYPH_SQUARE },
	[STATE_PASSED] = { ROLE_SUCCESS, GLYPH_CHECK },
};

/* A planner, an advisor, a chat or a subagent has no task that would name its plan. */
static struct selection find_helper_job(const struct overview *overview, const char *id)
{
	for (guint i = 0; i < overview->plans->len; i++) {
		const struct plan_summary *plan = overview->plans->pdata[i];
		const struct job *job = run_find(plan->run, id);
		if (job)
			return (struct selection){ id, plan, job };
	}
	return (struct selection){ id };
}

struct selection selection_named(const struct app *app, const char *id)
{
	if (!id)
		return (struct selection){ 0 };

	const struct task *task = board_find(app->board, id);
	if (task) {
		struct selection selection = { id };
		selection.job = overview_card_job(app->overview, task, &selection.plan);
		return selection;
	}

	const struct plan_summary *plan = overview_plan(app->overview, id);
	if (plan)
		return (struct selection){ id, plan, run_find(plan->run, id) };
	return find_helper_job(app->overview, id);
}

struct selection selection_of(const struct app *app)
{
	const struct view *view = app_focus(app);

	if (view->ops->selection)
		return selection_named(app, view->ops->selection(view));
	return selection_named(app, app->cards->selected);
}

/* A job that has passed is not done before its pull request is merged, and does not look so. */
static enum state shown_state(const struct job *job)
{
	if (job->question || job_pull_needs_person(job))
		return STATE_BLOCKED;
	if (!job_awaits_merge(job))
		return job->state;
	if (job_pull(job)->ci == CI_FAILED || job_pull(job)->problem)
		return STATE_FAILED;
	return STATE_RUNNING;
}

enum role job_role(const struct job *job)
{
	return looks[shown_state(job)].role;
}

const char *job_mark(const struct job *job)
{
	return glyph(looks[shown_state(job)].mark);
}

static char *describe_passed(const struct job *job)
{
	const struct checks *checks = result_borrow(job).checks;
	guint passed = 0;

	if (!checks || !checks->count)
		return g_strdup(text_or(job->reason, "passed"));
	for (guint i = 0; i < checks->count; i++)
		if (checks->items[i].passed)
			passed++;
	return g_strdup_printf("%s%u/%u checks", job->landed ? "accepted, " : "", passed,
			       checks->count);
}

static const char *describe_draft(const struct plan_summary *plan)
{
	if (plan->run->discarded)
		return "discarded";
	if (plan->runs_elsewhere)
		return STARTED_ELSEWHERE;
	return "needs approval";
}

char *job_describe(const struct app *app, const struct plan_summary *plan, const struct job *job)
{
	if (job->state == STATE_PASSED && !job_pull(job))
		return describe_passed(job);
	if (job->state == STATE_DRAFT && !plan->problem)
		return g_strdup(describe_draft(plan));

	char *conflicts = known_conflicts_describe(app, plan->run, job);
	if (conflicts)
		return conflicts;

	g_autofree char *reason = overview_reason(app->overview, plan, job);
	const char *activity = overview_live(app->overview, job)->activity;
	return g_strdelimit(
		text_cut(text_or(reason, text_or(activity, state_names[job->state])), 1024), "\n",
		' ');
}

static char *usage_describe(const struct usage *usage)
{
	g_autofree char *tokens = text_count(usage_tokens(usage));
	g_autoptr(GString) text = g_string_new(NULL);

	if (usage_tokens(usage))
		g_string_printf(text, "%s%s", usage->estimated ? "~" : "", tokens);
	if (usage->cost > 0)
		g_string_append_printf(text, " cost %.*f", usage->cost < 1 ? 4 : 2, usage->cost);
	return text_steal(&text);
}

static struct usage usage_so_far(const struct app *app, const struct job *job)
{
	struct usage usage = job->usage;

	if (job->state == STATE_RUNNING)
		usage.output += overview_live(app->overview, job)->spent;
	return usage;
}

char *job_spending(const struct app *app, const struct job *job)
{
	const struct usage usage = usage_so_far(app, job);

	return usage_describe(&usage);
}

char *job_tokens(const struct app *app, const struct job *job)
{
	struct usage usage = usage_so_far(app, job);

	usage.cost = 0;
	return usage_describe(&usage);
}

char *plan_describe(const struct plan_summary *plan)
{
	const struct run *run = plan->run;
	g_autofree char *spent = usage_describe(&run->usage);
	g_autoptr(GString) text = g_string_new(NULL);

	g_string_printf(text, "%s %s", run->id,
			run->discarded ? "discarded" : plan_status_words(plan));
	if (run->tasks && run->counts[STATE_DRAFT] < run->tasks)
		g_string_append_printf(text, " %s %u/%u passed", glyph(GLYPH_DOT),
				       run->counts[STATE_PASSED], run->tasks);
	if (*spent)
		g_string_append_printf(text, " %s tokens %s", glyph(GLYPH_DOT), spent);
	return text_steal(&text);
}
