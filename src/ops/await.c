#include "ops/await.h"

#include "base/clock.h"
#include "base/text.h"
#include "run/overview_thread.h"
#include "run/scheduler_lock.h"

#include <poll.h>

#define MAX_REST_MS 500
#define DOUBT_MS 5000

enum motion {
	AT_REST,
	IN_DOUBT, /* one scheduler lacks its key or agent, but another may yet take it */
	MOVING,
};

static enum motion job_motion(const struct overview *o, const struct run *run,
			      const struct job *job)
{
	if ((job->state == STATE_RUNNING && !job->question) || job->landing ||
	    overview_will_start(o, run, job))
		return MOVING;
	return job->state == STATE_QUEUED && job->reason && o->attended ? IN_DOUBT : AT_REST;
}

static enum motion look(struct plan_set *plan_set, const struct open_plan *open_plan,
			const char *id)
{
	g_autoptr(Board) board = plan_set_read_board(plan_set, NULL);
	enum motion most = AT_REST;

	plan_set_update(plan_set, board);
	g_autoptr(Overview) o = overview_new(plan_set);
	const struct plan_summary *plan = overview_plan(o, open_plan->run->id);
	for (guint i = 0; plan && !plan->run->problem && most != MOVING && i < plan->run->jobs->len;
	     i++) {
		const struct job *job = run_job(plan->run, i);
		const enum motion own = job_motion(o, plan->run, job);
		if (id ? text_is(job->id, id) : job->kind != JOB_CHAT)
			most = MAX(most, own);
	}
	return most;
}

bool await_rest(const struct session *session, const char *journal, const char *job, gint64 ms,
		GError **err)
{
	const gint64 deadline = clock_ticks() + ms;

	if (!ms)
		return true;
	g_autoptr(Watch) watch = workspace_watch(session->workspace, err);
	g_autoptr(PlanSet) plan_set =
		watch ? plan_set_open(session->workspace, PLAN_SET_OPEN, err) : NULL;
	if (!plan_set)
		return false;

	const struct open_plan *open_plan = plan_set_by_journal(plan_set, journal);
	struct pollfd fds[] = { { watch_fd(watch), POLLIN, 0 },
				{ event_fd(session->cancel), POLLIN, 0 } };
	gint64 doubted_since = 0;
	while (!event_raised(session->cancel) && (ms < 0 || clock_ticks() < deadline)) {
		const gint64 now = clock_ticks();
		const enum motion motion = look(plan_set, open_plan, job);
		doubted_since = motion != IN_DOUBT ? 0 : doubted_since ? doubted_since : now;
		if (motion == AT_REST || (doubted_since && now - doubted_since > DOUBT_MS))
			break;
		/* A large plan changes all the time, and is slow to look at. */
		event_wait(session->cancel, MIN(10 * (clock_ticks() - now), MAX_REST_MS));
		poll(fds, COUNT(fds),
		     doubted_since ? SCHEDULER_RECHECK_MS
		     : ms < 0	   ? -1
				   : clock_until(deadline));
		watch_drain(watch);
	}
	return true;
}
