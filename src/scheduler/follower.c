#include "scheduler/follower.h"

#include "plan/pull/job_pull.h"
#include "review/pulls/follow.h"

/* GitHub locks out a user whose bad token keeps coming, so that is tried this many times slower. */
#define REFUSED_SLOWDOWN 15

struct follower {
	struct workspace workspace; /* a view, whose configuration only the thread changes */
	pthread_t thread;
	struct event stop;
	struct event wanted; /* there are requests, or it is to stop */
};

/* Returns how long to wait before the next poll, or 0 if there is nothing to follow. */
static gint64 poll_once(struct follower *follower)
{
	const struct follow_order order = { WATCH_LIGHTLY, .cancel = &follower->stop };
	struct config *config = workspace_read_config(&follower->workspace, NULL);
	g_auto(FollowOutcome) outcome = { 0 };

	if (config)
		workspace_view_change(&follower->workspace, config);
	config_unref(config);
	/* The cause of a failure is recorded with the requests, where their cards show it. */
	pulls_follow(&follower->workspace, &order, &outcome, NULL);

	const gint64 interval = pulls_follow_interval(follower->workspace.config);
	if (!outcome.followed)
		return 0;
	return outcome.refused ? REFUSED_SLOWDOWN * interval : interval;
}

static void *follow(void *data)
{
	struct follower *follower = data;

	for (;;) {
		event_lower(&follower->wanted);
		if (event_raised(&follower->stop))
			return NULL;
		const gint64 pause = poll_once(follower);
		if (pause)
			event_wait(&follower->stop, pause);
		else
			event_wait(&follower->wanted, -1);
	}
}

static void follower_free(struct follower *follower)
{
	workspace_view_clear(&follower->workspace);
	event_clear(&follower->stop);
	event_clear(&follower->wanted);
	g_free(follower);
}

static struct follower *follower_start(const struct workspace *workspace)
{
	struct follower *follower = g_new0(struct follower, 1);

	follower->workspace = workspace_view(workspace);
	event_init(&follower->stop);
	event_init(&follower->wanted);
	if (pthread_create(&follower->thread, NULL, follow, follower) == 0)
		return follower;
	follower_free(follower);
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

void follower_attend(struct follower **follower, const struct plan_set *plan_set)
{
	if (!has_requests(plan_set))
		return;
	if (*follower)
		event_raise(&(*follower)->wanted);
	else
		*follower = follower_start(plan_set->workspace);
}

void follower_stop(struct follower *follower)
{
	if (!follower)
		return;
	event_raise(&follower->stop);
	event_raise(&follower->wanted);
	pthread_join(follower->thread, NULL);
	follower_free(follower);
}
