/* Draws the title line of a pane. */
#include "tui/streams/pane.h"

#include "base/clock.h"
#include "tui/selection.h"

#define MIN_TITLE 5
#define MIN_TITLE_BESIDE_COST 16

static void add_figure(GString *text, const char *figure)
{
	if (!text_empty(figure))
		g_string_append_printf(text, " %s %s", glyph(GLYPH_DOT), figure);
}

/* A cost that was cut short would read as another amount, so it is shown whole or not at all. */
static char *spending_within(const struct app *app, const struct job *job, int room)
{
	g_autofree char *with_cost = job_spending(app, job);
	g_autoptr(GString) figure = g_string_new(NULL);

	add_figure(figure, with_cost);
	if (draw_width(figure->str) <= room)
		return g_steal_pointer(&with_cost);
	return job_tokens(app, job);
}

/* Tokens are the context against its budget while it runs, and afterwards all that it spent. */
static char *tokens_of(const struct app *app, const struct job *job, int room)
{
	const struct job_figures *live = overview_live(app->overview, job);

	if (job->state != STATE_RUNNING || !live->budget)
		return spending_within(app, job, room);
	g_autofree char *context = text_count(live->context);
	g_autofree char *budget = text_count(live->budget);
	return g_strconcat(context, "/", budget, NULL);
}

/* Returns how long the last attempt has taken, or NULL if that is not known. */
static char *age_of(const struct job *job)
{
	gint64 until = job_result_time(job);

	if (job->state == STATE_RUNNING)
		until = clock_now();
	if (!job->started_at || until < job->started_at)
		return NULL;
	return clock_format_age(until - job->started_at);
}

/* `width` is what the figures share with the job's title. */
static char *figures_of(const struct app *app, const struct job *job, int width)
{
	const int title = draw_width(job->spec->title) + 1;
	const int room = width - title;
	g_autofree char *age = age_of(job);
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(GString) role = g_string_new(NULL);

	add_figure(text, age);

	/* One cell is kept for the space after the figures. */
	const int taken = MIN(title, MIN_TITLE_BESIDE_COST) + draw_width(text->str) + 1;
	g_autofree char *tokens = tokens_of(app, job, width - taken);
	add_figure(text, tokens);
	if (job->kind == JOB_TASK)
		add_figure(role, spec_role_name(job->spec));
	else
		add_figure(role, job_kind_names[job->kind]);
	if (job->kind != JOB_CHAT && draw_width(role->str) + draw_width(text->str) < room)
		g_string_prepend(text, role->str);
	g_string_append_c(text, ' ');
	return text_steal(&text);
}

void pane_draw_title(const struct app *app, const struct job *job, struct rect line, enum box box)
{
	draw_format(&line, job_role(job), " %s", job_mark(job));
	if (job->kind != JOB_CHAT)
		draw_format(&line, box == BOX_HEAVY ? ROLE_FOCUS : ROLE_ID, " %s", job->id);

	g_autofree char *figures = figures_of(app, job, line.w);
	const int room = line.w - draw_width(figures);
	if (room >= MIN(MIN_TITLE, draw_width(job->spec->title) + 1)) {
		struct rect place =
			rect_take_left(&line, MIN(room, draw_width(job->spec->title) + 1));
		draw_format(&place, box == BOX_HEAVY ? ROLE_STRONG : ROLE_TEXT, " %s",
			    job->spec->title);
	}
	draw_text(&line, ROLE_FAINT, figures);
}
