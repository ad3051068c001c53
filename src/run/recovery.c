#include "run/recovery.h"

#include "run/card_sync.h"
#include "run/scheduler_lock.h"

static cJSON *interruption(const struct job *job)
{
	const bool risky = spec_has_network(job->spec) && (job->spec->run || job->spec->verify);
	cJSON *record = json_object("e", "finish", "job", job->id, "state",
				    state_names[risky ? STATE_BLOCKED : STATE_QUEUED], "reason",
				    risky ? RECOVERY_CUT_OFF : NULL, NULL);

	json_set_bool(record, "resumes", true);
	return record;
}

bool recovery_interrupt(struct open_plan *open_plan, GError **err)
{
	journal_read(open_plan->journal);
	for (guint place = 0; !open_plan->run->problem && place < open_plan->run->jobs->len;
	     place++) {
		const struct job *job = run_job(open_plan->run, place);
		if (job->state == STATE_RUNNING &&
		    !journal_append(open_plan->journal, interruption(job), FILE_CACHED, err))
			return false;
	}
	return true;
}

void recovery_catch_up(const struct workspace *w)
{
	g_autoptr(PlanSet) plan_set =
		scheduler_lock_left_cards(w) ? plan_set_open(w, PLAN_SET_OPEN, NULL) : NULL;
	struct scheduler_lock lock = { .fd = -1 };

	if (!plan_set)
		return;
	const bool held = scheduler_lock_try(&lock, w, NULL) && lock.held;
	for (guint i = 0; held && i < plan_set->open_plans->len; i++)
		recovery_interrupt(plan_set_at(plan_set, i), NULL);
	scheduler_lock_release(&lock, w);
	file_close(&lock.fd);
	cards_sync(plan_set, NULL, NULL);
}
