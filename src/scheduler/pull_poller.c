#include "scheduler/pull_poller.h"

#include "base/thread.h"
#include "plan/pull/job_pull.h"
#include "review/pulls/follow.h"

/* GitHub locks out a user whose bad token keeps coming, so that is tried this many times slower. */
#define REFUSED_SLOWDOWN 15

struct pull_poller {
	struct workspace workspace; /* a view, whose configuration only the thread changes */
	pthread_t thread;
	struct event stop;
	struct event wanted; /* there are requests, or it is to stop */
};

/* Returns how long to wait before the next poll, or 0 if there is nothing to follow. */
static gint64 poll_once(struct pull_poller *poller)
{
	const struct follow_order order = { WATCH_LIGHTLY, .cancel = &poller->stop };
	struct config *config = workspace_read_config(&poller->workspace, NULL);
	g_auto(FollowOutcome) outcome = { 0 };

	if (config)
		workspace_view_change(&poller->workspace, config);
	config_unref(config);
	/* The cause of a failure is recorded with the requests, where their cards show it. */
	pulls_follow(&poller->workspace, &order, &outcome, NULL);

	const gint64 interval = pulls_follow_interval(poller->workspace.config);
	if (!outcome.followed)
		return 0;
	return outcome.refused ? REFUSED_SLOWDOWN * interval : interval;
}

static void *follow(void *data)
{
	struct pull_poller *poller = data;

	for (;;) {
		event_lower(&poller->wanted);
		if (event_raised(&poller->stop))
			return NULL;
		const gint64 pause = poll_once(poller);
		if (pause)
			event_wait(&poller->stop, pause);
		else
			event_wait(&poller->wanted, -1);
	}
}

static void pull_poller_free(struct pull_poller *poller)
{
	workspace_view_clear(&poller->workspace);
	event_clear(&poller->stop);
	event_clear(&poller->wanted);
	g_free(poller);
}

static struct pull_poller *pull_poller_start(const struct workspace *workspace)
{
	struct pull_poller *poller = g_new0(struct pull_poller, 1);

	poller->workspace = workspace_view(workspace);
	event_init(&poller->stop);
	event_init(&poller->wanted);
	if (thread_start(&poller->thread, follow, poller) == 0)
		return poller;
	pull_poller_free(poller);
	return NULL;
}

static bool has_requests(const struct plan_set *plan_set)
{
	for (guint i = 0; i < plan_set->open_plans->len; i++) {
		g_autoptr(GPtrArray) pulls = run_followed_pulls(plan_set_at(plan_set, i)->run);
		if (pulls->len)
			return true;
	}
	return false;
}

void pull_poller_attend(struct pull_poller **poller, const struct plan_set *plan_set)
{
	if (!has_requests(plan_set))
		return;
	if (*poller)
		event_raise(&(*poller)->wanted);
	else
		*poller = pull_poller_start(plan_set->workspace);
}

void pull_poller_stop(struct pull_poller *poller)
{
	if (!poller)
		return;
	event_raise(&poller->stop);
	event_raise(&poller->wanted);
	pthread_join(poller->thread, NULL);
	pull_poller_free(poller);
}
