#include "ops/await.h"

#include "base/clock.h"
#include "base/text.h"
#include "engine/follow.h"

#include <poll.h>

#define MAX_REST_MS 500

static bool moves(const struct overview *o, const struct run *run, const char *id)
{
	for (guint i = 0; !run->problem && i < run->jobs->len; i++) {
		const struct job *job = run_job(run, i);
		if (id ? !text_is(job->id, id) : job->duty == DUTY_CHAT)
			continue;
		if ((job->state == STATE_RUNNING && !job->question) || job->landing ||
		    overview_will_start(o, run, job))
			return true;
	}
	return false;
}

static bool is_moving(struct desk *desk, const struct docket *docket, const char *job)
{
	g_autoptr(Board) board = store_read(desk->workspace->store, NULL);

	desk_update(desk, board ? board : desk->plans->board);
	g_autoptr(Overview) o = overview_new(desk);
	const struct plan_view *plan = overview_plan(o, docket->run->id);
	return plan && moves(o, plan->run, job);
}

bool await_rest(const struct session *session, const char *journal, const char *job, gint64 ms,
		GError **err)
{
	const gint64 deadline = clock_ticks() + ms;

	if (!ms)
		return true;
	g_autoptr(Watch) watch = follow_watch(session->workspace, err);
	g_autoptr(Desk) desk = watch ? desk_open(session->workspace, DESK_OPEN, err) : NULL;
	if (!desk)
		return false;

	const struct docket *docket = desk_named(desk, journal);
	struct pollfd fds[] = { { watch_fd(watch), POLLIN, 0 },
				{ flag_fd(session->cancel), POLLIN, 0 } };
	while (!flag_raised(session->cancel) && (ms < 0 || clock_ticks() < deadline)) {
		const gint64 began = clock_ticks();
		if (!is_moving(desk, docket, job))
			break;
		/* A large plan changes all the time, and is slow to look at. */
		flag_wait(session->cancel, MIN(10 * (clock_ticks() - began), MAX_REST_MS));
		poll(fds, COUNT(fds), ms < 0 ? -1 : clock_until(deadline));
		watch_drain(watch);
	}
	return true;
}
