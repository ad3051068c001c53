/* The keys that go through a task's tries on the result sheet, and choose one. */
#include "tui/result/sheet.h"

#include "plan/parallel/tries.h"
#include "tui/views.h"

static const char *why_no_tries(const struct app *app)
{
	const struct selection selection = selection_of(app);

	if (!selection.job || !tries_task(selection.plan->run, selection.job)->try_count)
		return "the task was not tried several times";
	return NULL;
}

/* Looking changes nothing. The chosen try is shown as the task, which it has become. */
static void show_next_try(struct app *app)
{
	const struct selection selection = selection_of(app);
	const struct run *run = selection.plan->run;
	const struct job *task = tries_task(run, selection.job);
	const int shown = job_is_try(selection.job) ? selection.job->try_number : task->chosen_try;
	g_autoptr(GArray) order = tries_ranked(run, task);
	guint next = 0;

	for (guint i = 0; i + 1 < order->len; i++)
		if (g_array_index(order, int, i) == shown)
			next = i + 1;
	result_sheet_open(app, tries_current(run, task, g_array_index(order, int, next))->id);
}

bool result_sheet_shows_try(const struct app *app)
{
	const struct job *job = selection_of(app).job;

	return job && job_is_try(job);
}

static const char *why_not_choosable(const struct app *app)
{
	if (!result_sheet_shows_try(app))
		return "no other try is shown";
	return why_cannot_decide(app, DECIDE_CHOOSE);
}

const char *why_not_try_to_accept(const struct app *app)
{
	if (selection_of(app).job->state != STATE_REVIEW)
		return "this try has no result to accept";
	if (!result_sheet_of(app)->evidence)
		return "the result is still being read";
	return why_not_choosable(app);
}

static void chosen(struct app *app, const struct op_outcome *outcome)
{
	const char *task = json_string(outcome->args, "id");

	if (outcome->error)
		return;
	if (app_focus(app)->ops == &result_sheet_view)
		result_sheet_open(app, task);
	if (outcome->reply->notice->len) {
		op_queue_show_reply(app, outcome);
		return;
	}
	app_say(app, TONE_INFO, "try %d is now the result of %s",
		(int)json_int(outcome->args, "try", 0), task);
}

static void choose_shown(struct app *app)
{
	const struct job *try = selection_of(app).job;
	cJSON *args = json_object("id", try->spec->id, NULL);

	json_set_int(args, "try", try->try_number);
	op_queue_start(app, (struct op_request){ "choose", args, .done = chosen });
}

const struct keymap result_try_keys = {
	"A task's tries",
	ACTIONS({ "next-try", "t", "Show the next try, which can be accepted as it is shown",
		  show_next_try, "next try", why_no_tries },
		{ "choose", "T", "Make this try the task's result, to edit it or send it back",
		  choose_shown, "choose", why_not_choosable }),
};
