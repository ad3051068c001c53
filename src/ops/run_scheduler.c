#include "ops/run_scheduler.h"

#include "base/text.h"
#include "board/config_watch.h"
#include "ops/handlers.h"
#include "run/overview_thread.h"
#include "run/scheduler_lock.h"
#include "scheduler/scheduler.h"

#include <poll.h>

/* A line of progress is reported whenever one of these changes. */
struct seen_job {
	enum state state;
	int attempts;
	bool paused;
};

struct progress_report {
	const struct session *session;
	const char *only;			 /* a plan's id, or NULL for all plans */
	struct overview_thread *overview_thread; /* NULL if nobody takes the progress */
	GHashTable *seen;			 /* of struct seen_job, by id */
	struct config_watch config_watch;	 /* its `watch` is NULL if nobody takes warnings */
	char *config_problem;			 /* as it was last reported */
};

static void report_job(const struct progress_report *report, const struct overview *overview,
		       const struct plan_summary *plan, const struct job *job)
{
	const struct seen_job now = {
		.state = job->state,
		.attempts = job->attempts,
		.paused = job->question || overview_live(overview, job)->paused,
	};
	const struct seen_job *before = g_hash_table_lookup(report->seen, job->id);
	const bool is_new = !before;

	if (before && before->state == now.state && before->attempts == now.attempts &&
	    before->paused == now.paused)
		return;
	g_hash_table_insert(report->seen, g_strdup(job->id), g_memdup2(&now, sizeof(now)));
	/* A job that had already ended when it was first seen is no news. */
	if (state_is_waiting_to_start(job->state) || (is_new && job->state != STATE_RUNNING))
		return;

	g_autofree char *reason = overview_reason(overview, plan, job);
	g_autoptr(GString) line = g_string_new(NULL);
	g_string_printf(line, "%-6s %-7s %s", job->id, state_names[job->state], job->spec->title);
	if (reason)
		g_string_append_printf(line, ": %s", reason);
	g_autofree char *clean = text_clean(line->str, TEXT_LINE);
	report->session->progress(report->session, clean);
}

static void report_config(struct progress_report *report)
{
	struct config_watch *config_watch = &report->config_watch;

	if (!config_watch->watch)
		return;
	watch_drain(config_watch->watch);
	config_watch_update(config_watch);
	if (text_is(config_watch->problem, report->config_problem))
		return;
	text_take(&report->config_problem, g_strdup(config_watch->problem));
	report->session->warn(report->session,
			      text_or(config_watch->problem, "the configuration is sound again"));
}

static void report_changes(struct progress_report *report)
{
	if (!report->overview_thread)
		return;

	g_autoptr(Overview) overview = overview_thread_take(report->overview_thread);
	if (!overview)
		return;
	for (guint i = 0; i < overview->plans->len; i++) {
		const struct plan_summary *plan = overview->plans->pdata[i];
		if (report->only && !text_is(report->only, plan->run->id))
			continue;
		for (guint j = 0; j < plan->run->jobs->len; j++)
			report_job(report, overview, plan, run_job(plan->run, j));
	}
}

static void report_until_idle(struct progress_report *report, const struct scheduler *scheduler)
{
	const struct event *idle = scheduler_idle(scheduler);
	const struct event *cancel = report->session->cancel;
	const int changes =
		report->overview_thread ? overview_thread_fd(report->overview_thread) : -1;
	const struct watch *watch = report->config_watch.watch;
	struct pollfd fds[] = { { event_fd(idle), POLLIN, 0 },
				{ event_fd(cancel), POLLIN, 0 },
				{ changes, POLLIN, 0 },
				{ watch ? watch_fd(watch) : -1, POLLIN, 0 } };

	while (!event_raised(idle) && !event_raised(cancel)) {
		poll(fds, COUNT(fds), -1);
		report_config(report);
		report_changes(report);
	}
}

bool finish_scheduler(const struct session *session, struct scheduler *scheduler, GError **err)
{
	if (!scheduler_stop(scheduler, err))
		return false;
	if (event_raised(session->cancel))
		return fail(err, ERR_FAILED, "interrupted; 'dshboard run' goes on from here");
	return true;
}

bool run_scheduler(const struct session *session, const char *plan, GError **err)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_autoptr(OverviewThread) overview_thread = NULL;
	g_autoptr(Watch) watch = session->warn ? watch_new(NULL) : NULL;

	if (session->progress)
		overview_thread = overview_thread_new(session->workspace, NULL);
	struct progress_report report = { session, plan, overview_thread, seen };
	if (watch)
		config_watch_init(&report.config_watch, session->workspace, watch);
	report_changes(&report);

	struct scheduler *scheduler = op_start_scheduler(session->workspace, plan, err);
	if (scheduler)
		report_until_idle(&report, scheduler);
	config_watch_clear(&report.config_watch);
	g_free(report.config_problem);
	return scheduler && finish_scheduler(session, scheduler, err);
}

bool ensure_scheduler(const struct session *session, struct reply *reply, GError **err)
{
	if (session->id)
		return true;
	if (session->actor == ACTOR_MODEL)
		return scheduler_detach(session->workspace, err);
	if (!scheduler_lock_is_attended(session->workspace))
		reply_notice(reply, NO_SCHEDULER_NOTICE);
	return true;
}

bool run_or_hand_over(const struct session *session, const char *plan, struct reply *reply,
		      GError **err)
{
	if (session->id || session->actor == ACTOR_MODEL)
		return ensure_scheduler(session, reply, err);
	return run_scheduler(session, plan, err);
}
