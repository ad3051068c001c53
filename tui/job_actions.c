/* The keys that act on a job, whether it is shown as a card, a pane, a node or a sheet. */
#include "tui/selection.h"

#include "plan/edits.h"
#include "plan/parallel/tries.h"
#include "plan/stack/stack.h"
#include "plan/whole/waiting.h"
#include "run/former_plan.h"
#include "tui/board/card_list.h"
#include "tui/conflicts.h"
#include "tui/host_question.h"
#include "tui/views.h"
#include "tui/widgets/widgets.h"

void keep_refused_text(struct app *app, const struct op_outcome *outcome)
{
	if (!outcome->error)
		return;
	text_take(&app->cut, g_strdup(outcome->context->valuestring));
	app_say(app, TONE_ERROR, "%s; C-y in any field brings your text back",
		outcome->error->message);
}

static bool ask_gate(const struct app *app, enum decision decision, GError **err)
{
	const struct selection selection = selection_of(app);
	struct gate_request request = { .actor = app->session.actor,
					.decision = decision,
					.id = selection.id,
					.job = selection.job };

	if (!selection.id)
		return fail(err, ERR_USAGE, "nothing is selected");
	if (selection.plan) {
		request.run = selection.plan->run;
		request.has_left_plan =
			former_plan_job(request.run, board_find(app->board, selection.id)) != NULL;
	}
	return gate_allows(&request, err);
}

const char *why_cannot_decide(const struct app *app, enum decision decision)
{
	g_autoptr(GError) error = NULL;

	if (ask_gate(app, decision, &error))
		return why_not_writable(app);
	/* A reason is borrowed by whoever shows it, and there are only a few for each task. */
	return g_intern_string(error->message);
}

/* A draft, and a planner that has made a plan, have nothing to show but their plan. */
static bool has_own_sheet(const struct job *job)
{
	if (!job || job->state == STATE_DRAFT)
		return false;
	return job->kind != JOB_PLANNER || job->state != STATE_PASSED || planner_answer(job);
}

void selection_open(struct app *app, const struct selection *selection)
{
	if (has_own_sheet(selection->job))
		result_sheet_open(app, selection->id);
	else
		plan_sheet_open(app, selection->plan->run->id);
}

static const struct task *card_of(const struct app *app)
{
	const char *id = selection_of(app).id;

	if (!id)
		return NULL;
	return board_find(app->board, id);
}

static const char *why_not_planned(const struct app *app)
{
	const struct selection selection = selection_of(app);

	if (selection.plan)
		return NULL;
	if (selection.id)
		return "it is in no open plan";
	return "nothing is selected";
}

static void inspect(struct app *app)
{
	const struct selection selection = selection_of(app);

	selection_open(app, &selection);
}

static const char *why_not_started(const struct app *app)
{
	const struct selection selection = selection_of(app);

	if (app_focus(app)->ops == &log_view || app_focus(app)->ops == &chat_view)
		return "";
	/* A plan that ended long ago is read only when it is asked for. */
	if (!selection.plan && card_of(app) && card_of(app)->plan)
		return NULL;
	if (!selection.job || !selection.job->attempts)
		return "no worker has started on it";
	return NULL;
}

static void watch(struct app *app)
{
	if (card_of(app))
		overview_thread_include(app->overview_thread, card_of(app)->plan);
	const struct selection selection = selection_of(app);

	/* Each try has its own log, and Streams shows them side by side. */
	if (selection.job && job_is_trying(selection.job))
		app_show_tab(app, &streams_view);
	else
		log_view_open(app, selection.id);
}

/* Marks are drawn only on the board and in the list, so they count only there. */
static bool acts_on_marks(const struct app *app)
{
	const struct view_ops *ops = app_focus(app)->ops;

	return (ops == &board_view || ops == &list_view) && g_hash_table_size(app->cards->marks);
}

static const char *why_not_dispatchable(const struct app *app)
{
	if (acts_on_marks(app))
		return why_not_writable(app);
	if (!card_of(app))
		return "only a task can be dispatched";
	/* For a task that waits, the key offers to force it. */
	return why_cannot_decide(app, DECIDE_FORCE);
}

/* The reply has a plan's status in place of each task that needs an approval. */
static char **plans_to_approve(const cJSON *reply)
{
	g_autoptr(GStrvBuilder) ids = g_strv_builder_new();
	const cJSON *first = cJSON_IsArray(reply) ? reply->child : reply;

	for (const cJSON *status = first; status; status = status->next)
		if (json_has(status, "tasks"))
			g_strv_builder_add(ids, json_string(status, "id"));
	return g_strv_builder_end(ids);
}

static void dispatched(struct app *app, const struct op_outcome *outcome)
{
	g_auto(GStrv) plans = plans_to_approve(outcome->reply->json);
	const bool needs_approval = !outcome->error && outcome->reply->status == ERR_WAITING;

	if (!outcome->error && cJSON_IsArray(json_get(outcome->args, "id")))
		g_hash_table_remove_all(app->cards->marks);
	if (needs_approval && *plans && !app_is_asking(app))
		plan_sheet_open_all(app, text_list(plans));
	else
		op_queue_show_reply(app, outcome);
}

static void dispatch_now(struct app *app, const cJSON *args)
{
	op_queue_try(app, (struct op_request){ "dispatch", cJSON_Duplicate(args, true),
					       .done = dispatched });
}

static bool has_result(const struct job *job)
{
	return job && (job->state == STATE_REVIEW || job->state == STATE_PASSED);
}

static void dispatch_marked(struct app *app)
{
	g_autoptr(cJSON) args = cJSON_CreateObject();
	const cJSON *id;
	int with_result = 0;

	json_set(args, "id", card_list_chosen(app));
	cJSON_ArrayForEach(id, json_get(args, "id"))
		if (has_result(selection_named(app, id->valuestring).job))
			with_result++;
	if (!with_result) {
		dispatch_now(app, args);
		return;
	}

	g_autofree char *question = g_strdup_printf(
		"There is a result for %d of the marked tasks. Do all from the start?",
		with_result);
	confirm_open(app, question, dispatch_now, g_steal_pointer(&args));
}

static void dispatch_selected(struct app *app)
{
	const struct selection selection = selection_of(app);
	const struct job *job = selection.job;
	const struct job *blocker = NULL;
	g_autoptr(cJSON) args = json_object("id", selection.id, NULL);
	g_autofree char *question = NULL;

	if (job && job->state != STATE_DRAFT)
		blocker = stack_blocker(selection.plan->run, job);
	if (blocker)
		question = g_strdup_printf("%s waits on %s. Start it anyway?", selection.id,
					   blocker->id);
	else if (has_result(job))
		question = g_strdup_printf("%s has a result. Do it again from the start?",
					   selection.id);
	json_set_bool(args, "force", blocker != NULL);
	if (question)
		confirm_open(app, question, dispatch_now, g_steal_pointer(&args));
	else
		dispatch_now(app, args);
}

static void dispatch(struct app *app)
{
	if (acts_on_marks(app))
		dispatch_marked(app);
	else
		dispatch_selected(app);
}

static bool stop_would_discard(const struct app *app)
{
	const struct selection selection = selection_of(app);

	return job_has_result_to_discard(selection.plan->run, selection.job);
}

static const char *why_not_stoppable(const struct app *app)
{
	const struct selection selection = selection_of(app);
	const struct job *job = selection.job;
	const bool is_at_work = job && !state_has_ended(job->state);

	if (selection.plan && is_plan_id(selection.id) && !is_at_work &&
	    whole_is_waiting(selection.plan->run))
		return "a result is discarded on its task's own sheet; open that first";
	/* A second stop is allowed, but the key would change nothing. */
	if (job && job->state == STATE_STOPPED && !stop_would_discard(app))
		return "it has ended";
	return why_cannot_decide(app, DECIDE_STOP);
}

static void stop_now(struct app *app, const cJSON *args)
{
	op_queue_try(app, (struct op_request){ "stop", cJSON_Duplicate(args, true),
					       .done = op_queue_show_reply });
}

static const char *why_not_discardable(const struct app *app)
{
	const char *reason = why_not_stoppable(app);

	if (reason)
		return reason;
	return offered_if(stop_would_discard(app));
}

static void stop(struct app *app)
{
	const struct selection selection = selection_of(app);
	g_autoptr(cJSON) args = json_object("id", selection.id, NULL);
	g_autofree char *question = g_strdup_printf("Discard the result of %s?", selection.id);

	if (stop_would_discard(app))
		confirm_open(app, question, stop_now, g_steal_pointer(&args));
	else
		stop_now(app, args);
}

static const char *why_cannot_say(const struct app *app)
{
	return why_cannot_decide(app, DECIDE_SAY);
}

static void said(struct app *app, const struct op_outcome *outcome)
{
	const char *id = json_string(outcome->args, "id");
	const bool is_on_its_sheet =
		app_focus(app)->ops == &result_sheet_view && text_is(selection_of(app).id, id);

	keep_refused_text(app, outcome);
	if (outcome->error)
		return;
	/* What a planner gives next is a plan, which has another sheet. */
	if (is_on_its_sheet && is_plan_id(id))
		app_back(app);
	app_say(app, TONE_INFO, "said to %s", id);
}

static bool say(struct app *app, const char *text, const cJSON *id)
{
	return op_queue_try(
		app,
		(struct op_request){ "say", json_object("id", id->valuestring, "note", text, NULL),
				     cJSON_CreateString(text), said });
}

static void ask_say(struct app *app)
{
	const char *id = selection_of(app).id;
	g_autofree char *label = g_strdup_printf("Say to %s: ", id);

	prompt_open(app, &(struct question){ label, .context = cJSON_CreateString(id),
					     .answered = say });
}

/* Whether a queued job is held back by something that resuming it would lift. */
static bool is_paused(const struct app *app, const struct run *run, const struct job *job)
{
	return job->reason || ready_wait_reason(&app->overview->context, run, job) == WAIT_TOKENS;
}

static const char *why_not_resumable(const struct app *app)
{
	const struct selection selection = selection_of(app);
	const struct job *job = selection.job;

	/* The key is offered for a queued task only where that would change something. */
	if (job && job->state == STATE_QUEUED && !is_paused(app, selection.plan->run, job))
		return "it is not blocked, failed or stopped";
	return why_cannot_decide(app, DECIDE_RESUME);
}

static void resume(struct app *app)
{
	op_queue_try(app,
		     (struct op_request){ "resume", json_object("id", selection_of(app).id, NULL),
					  .done = op_queue_show_reply });
}

const struct keymap job_keys = {
	"Workers",
	ACTIONS({ "allow", "T", "Decide about the hosts that the sandbox refused it",
		  host_question_open, "allow", why_no_refused_host },
		{ "resolve", "M", "Have the worker resolve its result's conflict with the checkout",
		  merge_selected, "merge", why_not_mergeable, .is_hinted = selection_has_conflict },
		{ "say", "s", "Say something to the worker, or answer it", ask_say, "say",
		  why_cannot_say },
		{ "resume", "R", "Go on with what was stopped, failed or paused", resume, "resume",
		  why_not_resumable },
		{ "stop", "x", "Discard the result that waits in review", stop, "discard",
		  why_not_discardable },
		{ "stop", "x", "Stop the worker", stop, "stop", why_not_stoppable },
		{ "dispatch", "d",
		  "Give the task, or each marked one, to a worker, who starts afresh", dispatch,
		  "dispatch", why_not_dispatchable },
		{ "watch", "w", "Show all that the worker said and did", watch, "log",
		  why_not_started },
		{ "sheet", "I", "Open the sheet of the task's result, or of its plan", inspect,
		  .why_not = why_not_planned }),
};
