#include "ops/job_ref.h"

#include "base/text.h"
#include "board/journal_name.h"
#include "plan/parallel/tries.h"
#include "run/card_sync.h"

bool job_ref_open(struct job_ref *ref, const struct session *session, const char *id, GError **err)
{
	*ref = (struct job_ref){ 0 };
	ref->plan_set = plan_set_open(session->workspace, PLAN_SET_NAMED, err);
	if (!ref->plan_set)
		return false;
	ref->open_plan = plan_set_find_job(ref->plan_set, id, &ref->job, err);
	return ref->open_plan != NULL;
}

bool job_ref_open_to_show(struct job_ref *ref, const struct session *session, const char *id,
			  GError **err)
{
	if (!job_ref_open(ref, session, id, err))
		return false;

	const struct run *run = ref->open_plan->run;
	const struct job *job = run_find(run, ref->job);
	if (job && job_is_try(job))
		text_take(&ref->job,
			  g_strdup(tries_current(run, tries_task(run, job), job->try_number)->id));
	return true;
}

/* The running plan's journal, if that still has one of the plan's former ids; or NULL. */
static struct open_plan *find_former_plan(const struct job_ref *ref)
{
	const cJSON *entry = plans_entry(ref->plan_set->plans, ref->open_plan->run->id);
	g_auto(GStrv) ids = json_texts(json_get(entry, FORMER_IDS));

	for (char **id = ids; *id; id++) {
		g_autofree char *name = state_journal_name(*id, json_string(entry, "createdAt"));
		if (!journal_exists(ref->plan_set->workspace, name))
			continue;

		struct open_plan *former = plan_set_by_journal(ref->plan_set, name);
		if (run_is_running(former->run))
			return former;
	}
	return NULL;
}

/* The tasks of a plan are created at one time, so their keys must tell them apart. */
static const char *find_former_task(const struct run *run, const struct task *card)
{
	g_autoptr(cJSON) fields = card_extra_fields(card);

	for (guint i = 0; i < run->jobs->len; i++) {
		const struct job *job = run_job(run, i);
		const bool had_id = text_is(job->id, card->id) ||
				    g_strv_contains(text_list(card->former_ids), job->id);
		if (had_id && text_is(job->spec->created_at, card->created_at) &&
		    g_strcmp0(json_string(job->spec->json, "key"), json_string(fields, "key")) == 0)
			return job->id;
	}
	return NULL;
}

void job_ref_use_former_id(struct job_ref *ref)
{
	if (!ref->plan_set->ids_are_behind)
		return;

	struct open_plan *former_plan = find_former_plan(ref);
	struct open_plan *open_plan = former_plan ? former_plan : ref->open_plan;
	const struct task *card = board_find(ref->plan_set->plans->board, ref->job);
	const char *former_id = NULL;
	if (is_plan_id(ref->job) && former_plan)
		former_id = former_plan->run->id;
	else if (card)
		former_id = find_former_task(open_plan->run, card);
	if (!former_id || (!former_plan && text_is(former_id, ref->job)))
		return;
	ref->open_plan = open_plan;
	ref->is_former_id = true;
	text_take(&ref->job, g_strdup(former_id));
}

void job_ref_clear(struct job_ref *ref)
{
	plan_set_free(ref->plan_set);
	g_free(ref->job);
	*ref = (struct job_ref){ 0 };
}

char *job_ref_result_rev(const struct job_ref *ref, const char *id)
{
	const struct job *job = run_find(ref->open_plan->run, id);

	if (!job)
		return NULL;
	return result_rev(ref->open_plan->run, job, job->results);
}

bool job_ref_status(struct job_ref *ref, const struct author *author, struct work_status *status,
		    GError **err)
{
	if (!cards_sync(ref->plan_set, author, err))
		return false;
	status->overview = overview_new(ref->plan_set);
	status->plan = overview_plan(status->overview, ref->open_plan->run->id);
	if (status->plan && !is_plan_id(ref->job))
		status->job = run_find(status->plan->run, ref->job);
	return true;
}

bool job_ref_settle(struct job_ref *ref, const struct author *author, struct reply *reply,
		    GError **err)
{
	g_auto(WorkStatus) status = { 0 };

	if (!job_ref_status(ref, author, &status, err))
		return false;
	status_show_line(&status, reply);
	return true;
}
