#include "run/recovery.h"

#include "run/card_sync.h"
#include "run/scheduler_lock.h"

static cJSON *interruption(const struct job *job)
{
	const bool risky = job->spec->network && (job->spec->run || job->spec->verify);
	cJSON *record = json_object("e", "finish", "job", job->id, "state",
				    state_names[risky ? STATE_BLOCKED : STATE_QUEUED], "reason",
				    risky ? RECOVERY_CUT_OFF : NULL, NULL);

	json_set_bool(record, "resumes", true);
	return record;
}

bool recovery_interrupt(struct docket *docket, GError **err)
{
	journal_read(docket->journal);
	for (guint place = 0; !docket->run->problem && place < docket->run->jobs->len; place++) {
		const struct job *job = run_job(docket->run, place);
		if (job->state == STATE_RUNNING &&
		    !journal_append(docket->journal, interruption(job), FILE_CACHED, err))
			return false;
	}
	return true;
}

void recovery_catch_up(const struct workspace *w)
{
	g_autoptr(Desk) desk = engine_lock_left_cards(w) ? desk_open(w, DESK_OPEN, NULL) : NULL;
	struct engine_lock lock = { .fd = -1 };

	if (!desk)
		return;
	const bool held = engine_lock_try(&lock, w, NULL) && lock.held;
	for (guint i = 0; held && i < desk->dockets->len; i++)
		recovery_interrupt(desk_at(desk, i), NULL);
	engine_lock_release(&lock, w);
	file_close(&lock.fd);
	cards_sync(desk, NULL, NULL);
}
