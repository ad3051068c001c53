#include "tui/host_question.h"

#include "run/refused_hosts.h"
#include "tui/selection.h"

struct host_question {
	struct view view;
	char *id;
	char **hosts; /* as they were when it opened, so that no answer goes to a newer one */
	guint asked;
	bool is_shown_whole;
};

static char *const *refused_hosts_of_selection(const struct app *app)
{
	const struct job *job = selection_of(app).job;
	const GArray *inbox = app->overview->inbox;

	for (guint i = 0; job && i < inbox->len; i++)
		if (g_array_index(inbox, struct inbox_item, i).job == job)
			return g_array_index(inbox, struct inbox_item, i).hosts;
	return NULL;
}

const char *why_no_refused_host(const struct app *app)
{
	if (!refused_hosts_of_selection(app))
		return "no host that it was refused waits for you";
	return NULL;
}

void host_question_ask(struct app *app, const char *job_id, char *const *refused_hosts)
{
	char *id = g_strdup(job_id);
	char **hosts = g_strdupv((char **)refused_hosts);
	struct host_question *question = (struct host_question *)app_push(app, &host_question_view);

	question->id = id;
	question->hosts = hosts;
}

void host_question_open(struct app *app)
{
	host_question_ask(app, selection_of(app).id, refused_hosts_of_selection(app));
}

static void close_question(struct app *app, struct view *view)
{
	struct host_question *question = (struct host_question *)view;

	(void)app;
	g_free(question->id);
	g_strfreev(question->hosts);
}

static void give_answer(struct app *app, int answer)
{
	struct host_question *question = (struct host_question *)app_focus(app);
	cJSON *args =
		json_object("id", question->id, "host", question->hosts[question->asked], NULL);

	json_set_bool(args, "always", answer == HOST_ALWAYS);
	json_set_bool(args, "never", answer == HOST_NEVER);
	question->asked++;
	question->is_shown_whole = false;
	if (!question->hosts[question->asked])
		app_back(app);
	op_queue_try(app, (struct op_request){ "allow", args, .done = op_queue_show_reply });
}

/* The end of a host's name tells who owns it, and a narrow screen would cut off that end. */
static const char *why_not_allowable(const struct app *app)
{
	if (!((const struct host_question *)app_focus(app))->is_shown_whole)
		return "the name is not shown whole; 'dshboard inbox' shows it";
	return NULL;
}

static void draw_question(struct app *app, struct view *view, struct rect line)
{
	struct host_question *question = (struct host_question *)view;
	g_autofree char *text =
		g_strdup_printf("Let %s reach %s?", question->id, question->hosts[question->asked]);

	(void)app;
	question->is_shown_whole = text_width(text) <= line.w;
	draw_text(&line, ROLE_WARNING, text);
}

static const struct keymap host_question_keys = {
	"A refused host",
	ACTIONS({ "allow-once", "o", "Allow it for this task", NULL, "once", why_not_allowable,
		  give_answer, HOST_ONCE },
		{ "allow-always", "a", "Allow it for later tasks of this workspace too", NULL,
		  "always", why_not_allowable, give_answer, HOST_ALWAYS },
		{ "allow-never", "n", "Leave it refused, and do not ask about it again", NULL,
		  "never", NULL, give_answer, HOST_NEVER },
		{ "allow-later", "Esc Enter C-c", "Decide later", app_back, "later" }),
};

const struct view_ops host_question_view = {
	.size = sizeof(struct host_question),
	.placement = PLACE_LINE,
	.modal = true,
	.keymaps = KEYMAPS(&host_question_keys),
	.draw = draw_question,
	.close = close_question,
};
