#include "ops/job_ref.h"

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

void job_ref_clear(struct job_ref *ref)
{
	plan_set_free(ref->plan_set);
	g_free(ref->job);
	*ref = (struct job_ref){ 0 };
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
