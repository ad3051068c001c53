#include "tui/conflicts.h"

#include "plan/edits.h"
#include "review/conflicts/conflicts.h"
#include "tui/keys.h"
#include "tui/selection.h"

struct known_conflicts {
	cJSON *by_id;  /* as in struct conflicts; NULL until the first answer */
	char *results; /* names the results that waited when it was last asked for */
	bool is_asking, must_ask_again;
};

struct known_conflicts *known_conflicts_new(void)
{
	return g_new0(struct known_conflicts, 1);
}

void known_conflicts_free(struct known_conflicts *known)
{
	if (!known)
		return;
	cJSON_Delete(known->by_id);
	g_free(known->results);
	g_free(known);
}

static void got_conflicts(struct app *app, const struct op_outcome *outcome)
{
	struct known_conflicts *known = app->conflicts;

	known->is_asking = false;
	cJSON_Delete(known->by_id);
	known->by_id = cJSON_Duplicate(json_get(outcome->reply->json, "conflicts"), true);
	app_changed(app);
	if (known->must_ask_again || json_bool(outcome->reply->json, "partial", false))
		known_conflicts_refresh(app);
}

void known_conflicts_refresh(struct app *app)
{
	struct known_conflicts *known = app->conflicts;

	known->must_ask_again = known->is_asking;
	if (known->is_asking || app->quitting)
		return;
	if (text_empty(known->results)) {
		g_clear_pointer(&known->by_id, cJSON_Delete);
		return;
	}

	cJSON *args = cJSON_CreateObject();
	json_set_bool(args, "conflictsOnly", true);
	known->is_asking = true;
	op_queue_start(app,
		       (struct op_request){ "inbox", args, .done = got_conflicts, .quiet = true });
}

static char *name_results(const struct overview *overview)
{
	GString *names = g_string_new(NULL);

	for (guint i = 0; i < overview->plans->len; i++) {
		const struct run *run = ((struct plan_summary *)overview->plans->pdata[i])->run;
		for (guint place = 0; run->counts[STATE_REVIEW] && place < run->tasks; place++) {
			const struct job *job = run_job(run, place);
			if (conflicts_may_involve(job))
				g_string_append_printf(names, "%s %s\n", job->id, job->tree);
		}
	}
	return g_string_free(names, FALSE);
}

void known_conflicts_follow(struct app *app)
{
	g_autofree char *results = name_results(app->overview);

	if (text_is(results, app->conflicts->results))
		return;
	text_take(&app->conflicts->results, g_steal_pointer(&results));
	known_conflicts_refresh(app);
}

/* This is about the job or, without one, about the run. */
static bool has_waiting_result(const struct run *run, const struct job *job)
{
	return job ? conflicts_may_involve(job) : run->counts[STATE_REVIEW] > 0;
}

/* The answer may be older than the overview, in which the result may no longer wait. */
static const cJSON *conflicts_of(const struct app *app, const struct run *run,
				 const struct job *job)
{
	if (!app->conflicts || !run || !has_waiting_result(run, job))
		return NULL;
	return json_get(app->conflicts->by_id, job ? job->id : run->id);
}

char *known_conflicts_describe(const struct app *app, const struct run *run, const struct job *job)
{
	g_autofree char *text = conflicts_describe(conflicts_of(app, run, job));

	if (!text)
		return NULL;
	return text_clean(text, TEXT_LINE);
}

char *known_conflicts_advise(const struct app *app, const struct run *run, const struct job *job)
{
	g_autofree char *text = known_conflicts_describe(app, run, job);
	g_autofree char *key = keys_label(app, "resolve");
	const struct job *to_merge = conflicts_job_to_merge(conflicts_of(app, run, job), run, job);

	if (!text)
		return NULL;
	if (to_merge && job_is_merged_by_hand(to_merge))
		return g_strdup_printf("It %s. Press %s to merge it by hand.", text, key);
	if (to_merge)
		return g_strdup_printf("It %s. Press %s to have its worker merge.", text, key);
	return g_strdup_printf("It %s. Once one is in the checkout, %s has the other merged.", text,
			       key);
}

/* NULL if the selection is a plan. */
static const struct job *selected_task(const struct selection *selection)
{
	return is_plan_id(text_or(selection->id, "")) ? NULL : selection->job;
}

static const cJSON *selected_conflicts(const struct app *app)
{
	const struct selection selection = selection_of(app);

	if (!selection.plan)
		return NULL;
	return conflicts_of(app, selection.plan->run, selected_task(&selection));
}

bool selection_has_conflict(const struct app *app)
{
	return selected_conflicts(app) != NULL;
}

bool selection_conflicts_with_checkout(const struct app *app)
{
	return conflicts_with_checkout(selected_conflicts(app)) != NULL;
}

const char *why_not_mergeable(const struct app *app)
{
	const struct selection selection = selection_of(app);

	if (!selection.plan || !has_waiting_result(selection.plan->run, selected_task(&selection)))
		return "it has no result with a conflict";
	return why_not_writable(app);
}

void merge_selected(struct app *app)
{
	op_queue_start(app, (struct op_request){ "resolve",
						 json_object("id", selection_of(app).id, NULL),
						 .done = op_queue_show_reply });
}
