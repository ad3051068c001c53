#include "run/upkeep/recovery.h"

#include "plan/parallel/tries.h"
#include "run/card_sync.h"
#include "run/scheduler_lock.h"
#include "run/steps/accept_step.h"

/* A command with the network may have acted outside its copy, so a person decides what is next. */
static bool record_interruption(struct journal *journal, const struct job *job, GError **err)
{
	const struct result no_result = { 0 };
	struct record record = {
		RECORD_FINISH, job->id,
		.finish = { .state = STATE_QUEUED, .resumes = true, .result = &no_result }
	};

	if (spec_has_network(job->spec) && (job->spec->run || job->spec->verify)) {
		record.finish.state = STATE_BLOCKED;
		record.reason = RECOVERY_CUT_OFF;
	}
	return journal_append(journal, &record, FILE_CACHED, err);
}

bool recovery_interrupt(struct open_plan *open_plan, GError **err)
{
	journal_read(open_plan->journal);
	for (guint place = 0; place < open_plan->run->jobs->len; place++) {
		if (open_plan->run->problem)
			break;
		const struct job *job = run_job(open_plan->run, place);
		if (job->state == STATE_RUNNING && !job_is_trying(job) &&
		    !record_interruption(open_plan->journal, job, err))
			return false;
	}
	return true;
}

void recovery_catch_up(const struct workspace *workspace)
{
	struct scheduler_lock lock = { .fd = -1 };

	accept_step_recover(workspace);
	if (!scheduler_lock_left_cards(workspace))
		return;
	g_autoptr(PlanSet) plan_set = plan_set_open(workspace, PLAN_SET_OPEN, NULL);
	if (!plan_set)
		return;

	/* Only while no scheduler runs is a job that is recorded as running known to be cut off. */
	const bool held = scheduler_lock_try(&lock, workspace, NULL) && lock.held;
	for (guint i = 0; held && i < plan_set->open_plans->len; i++)
		recovery_interrupt(plan_set_at(plan_set, i), NULL);
	scheduler_lock_release(&lock, workspace);
	file_close(&lock.fd);
	cards_sync(plan_set, NULL, NULL);
}
