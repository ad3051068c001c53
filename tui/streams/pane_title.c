#include "tui/streams/pane.h"

#include "base/clock.h"
#include "tui/selection.h"

#define MIN_TITLE 5

static void add_figure(GString *text, const char *figure)
{
	if (!text_empty(figure))
		g_string_append_printf(text, " %s %s", glyph(GLYPH_DOT), figure);
}

/* Tokens are the context against its budget while it runs, and afterwards all that it spent. */
static char *figures_of(const struct app *app, const struct job *job, int room)
{
	const cJSON *live = job->state == STATE_RUNNING ? overview_live(app->overview, job) : NULL;
	const gint64 until =
		job->state == STATE_RUNNING ? clock_now() : json_int(job->result, "at", 0);
	g_autofree char *age = job->started_at && until >= job->started_at
				       ? clock_format_age(until - job->started_at)
				       : NULL;
	g_autofree char *context = text_count(json_int(live, "context", 0));
	g_autofree char *budget = text_count(json_int(live, "budget", 0));
	g_autofree char *tokens = json_has(live, "budget") ? g_strconcat(context, "/", budget, NULL)
							   : job_spending(app, job);
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(GString) role = g_string_new(NULL);

	add_figure(text, age);
	add_figure(text, tokens);
	add_figure(role,
		   job->kind == JOB_TASK ? spec_role_name(job->spec) : job_kind_names[job->kind]);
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

	g_autofree char *figures = figures_of(app, job, line.w - draw_width(job->spec->title) - 1);
	const int room = line.w - draw_width(figures);
	if (room >= MIN(MIN_TITLE, draw_width(job->spec->title) + 1)) {
		struct rect place =
			rect_take_left(&line, MIN(room, draw_width(job->spec->title) + 1));
		draw_format(&place, box == BOX_HEAVY ? ROLE_STRONG : ROLE_TEXT, " %s",
			    job->spec->title);
	}
	draw_text(&line, ROLE_FAINT, figures);
}
