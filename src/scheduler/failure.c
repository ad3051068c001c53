/* What the scheduler does when a journal is locked by another process or cannot be written. */
#include "scheduler/internal.h"

#include "base/clock.h"

#define RETRY_MS 3000	 /* after a journal could not be written */
#define BUSY_RETRY_MS 25 /* after a journal was found locked */

void scheduler_fail(struct scheduler *scheduler, struct run *run, const GError *error)
{
	if (!scheduler->failure)
		scheduler->failure = g_error_copy(error);
	if (run)
		run_set_problem(run, error->message);
	scheduler->retry_at = clock_ticks() + RETRY_MS;
	g_free(atomic_exchange(&scheduler->unreported_error, g_strdup(error->message)));
	event_raise(&scheduler->trouble);
}

/* A lock is mostly held for a moment, so it is waited for once, and from then on only tried. */
bool scheduler_lock_journal(struct scheduler *scheduler, struct open_plan *open_plan)
{
	const int patience = open_plan->busy_until ? 0 : JOURNAL_PATIENCE_MS;
	g_autoptr(GError) error = NULL;

	if (clock_ticks() < open_plan->busy_until)
		return false;
	const enum journal_outcome outcome =
		journal_lock_within(open_plan->journal, patience, &error);
	open_plan->busy_until = 0;
	if (outcome == JOURNAL_BUSY)
		open_plan->busy_until = clock_ticks() + BUSY_RETRY_MS;
	if (error)
		scheduler_fail(scheduler, open_plan->run, error);
	return outcome == JOURNAL_DONE;
}
