#include "ops/await.h"

#include "base/clock.h"
#include "base/text.h"
#include "run/overview_thread.h"
#include "run/scheduler_lock.h"

#include <poll.h>

#define MAX_REST_MS 500
#define DOUBT_MS 5000

enum work_state {
	AT_REST,
	IN_DOUBT, /* one scheduler lacks the job's key or agent, but another may yet take it */
	ACTIVE,
};

static enum work_state work_state_of_job(const struct overview *overview, const struct run *run,
					 const struct job *job)
{
	if (job->state == STATE_RUNNING && !job->question)
		return ACTIVE;
	if (job->landing || overview_will_start(overview, run, job))
		return ACTIVE;
	if (job->state == STATE_QUEUED && job->reason && overview->attended)
		return IN_DOUBT;
	return AT_REST;
}

/* Looks at the job `id`, or without one at all jobs of the plan but Chat itself. */
static enum work_state present_work_state(struct plan_set *plan_set, const char *journal,
					  const char *id)
{
	g_autoptr(Board) board = plan_set_read_board(plan_set, NULL);
	enum work_state found = AT_REST;

	plan_set_update(plan_set, board);
	/* The plan is not pinned, so that its journal is read anew after it has followed a merge.
	 */
	const struct open_plan *open_plan = plan_set_include(plan_set, journal);
	g_autoptr(Overview) overview = overview_new(plan_set);
	const struct plan_summary *plan = overview_plan(overview, open_plan->run->id);
	if (!plan || plan->run->problem)
		return AT_REST;
	for (guint i = 0; i < plan->run->jobs->len; i++) {
		const struct job *job = run_job(plan->run, i);
		const bool counts = id ? text_is(job->id, id) : job->kind != JOB_CHAT;
		if (!counts)
			continue;
		const enum work_state work_state = work_state_of_job(overview, plan->run, job);
		if (work_state == ACTIVE)
			return ACTIVE;
		if (work_state == IN_DOUBT)
			found = IN_DOUBT;
	}
	return found;
}

bool await_rest(const struct session *session, const char *journal, const char *job, gint64 ms,
		GError **err)
{
	const gint64 deadline = clock_ticks() + ms;

	if (!ms)
		return true;
	g_autoptr(Watch) watch = workspace_watch(session->workspace, err);
	if (!watch)
		return false;
	g_autoptr(PlanSet) plan_set = plan_set_open(session->workspace, PLAN_SET_OPEN, err);
	if (!plan_set)
		return false;

	struct pollfd fds[] = { { watch_fd(watch), POLLIN, 0 },
				{ event_fd(session->cancel), POLLIN, 0 } };
	gint64 doubted_since = 0;
	while (!event_raised(session->cancel) && (ms < 0 || clock_ticks() < deadline)) {
		const gint64 now = clock_ticks();
		const enum work_state work_state = present_work_state(plan_set, journal, job);
		if (work_state != IN_DOUBT)
			doubted_since = 0;
		else if (!doubted_since)
			doubted_since = now;
		if (work_state == AT_REST || (doubted_since && now - doubted_since > DOUBT_MS))
			break;
		/* A large plan changes all the time, and is slow to look at. */
		event_wait(session->cancel, MIN(10 * (clock_ticks() - now), MAX_REST_MS));
		int timeout = -1;
		if (doubted_since)
			timeout = SCHEDULER_RECHECK_MS;
		else if (ms >= 0)
			timeout = clock_until(deadline);
		poll(fds, COUNT(fds), timeout);
		watch_drain(watch);
	}
	return true;
}
