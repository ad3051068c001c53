/* Appends an attempt's records to its plan's journal, from the attempt's own thread. */
#include "scheduler/internal.h"

enum journal_outcome attempt_post(struct attempt *attempt, const struct record *record,
				  int patience_ms)
{
	struct scheduler *scheduler = attempt->scheduler;
	GError *error = NULL;

	pthread_mutex_lock(&scheduler->mutex);
	const bool broken = attempt->broken;
	pthread_mutex_unlock(&scheduler->mutex);
	if (broken)
		return JOURNAL_FAILED;

	struct record own = *record;
	own.job = attempt->job.id;
	const enum journal_outcome outcome =
		journal_post(scheduler->workspace, attempt->journal, &own, patience_ms, &error);
	if (outcome != JOURNAL_FAILED)
		return outcome;

	pthread_mutex_lock(&scheduler->mutex);
	attempt->broken = true;
	attempt->failure = error;
	pthread_mutex_unlock(&scheduler->mutex);
	event_raise(&attempt->cancel);
	event_raise(&scheduler->wake);
	return JOURNAL_FAILED;
}

bool attempt_record(struct attempt *attempt, const struct record *record)
{
	const enum journal_outcome outcome = attempt_post(attempt, record, JOURNAL_PATIENCE_MS);

	if (outcome != JOURNAL_BUSY)
		return outcome == JOURNAL_DONE;
	/* No request is open now, so other plans may as well have the lane. */
	pthread_mutex_lock(&attempt->scheduler->mutex);
	attempt_release_lane(attempt);
	pthread_mutex_unlock(&attempt->scheduler->mutex);
	return attempt_post(attempt, record, FILE_WAIT_FOR_EVER) == JOURNAL_DONE;
}
