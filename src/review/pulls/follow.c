#include "review/pulls/follow.h"

#include "base/clock.h"
#include "base/text.h"
#include "git/branch.h"
#include "review/pulls/feedback.h"
#include "review/pulls/fork.h"
#include "review/pulls/publish.h"
#include "run/card_sync.h"
#include "run/decisions.h"

/* A request as it was when the poll began. The run's arena keeps it. */
struct followed {
	struct open_plan *open_plan;
	const struct pull *pull;
};

void follow_outcome_clear(struct follow_outcome *outcome)
{
	if (outcome->news)
		g_string_free(outcome->news, TRUE);
	*outcome = (struct follow_outcome){ 0 };
}

static GArray *find_followed(const struct plan_set *plan_set)
{
	GArray *all = g_array_new(FALSE, FALSE, sizeof(struct followed));

	for (guint i = 0; i < plan_set->open_plans->len; i++) {
		struct open_plan *open_plan = plan_set_at(plan_set, i);
		g_autoptr(GPtrArray) pulls = run_followed_pulls(open_plan->run);
		for (guint j = 0; j < pulls->len; j++) {
			const struct followed followed = { open_plan, pulls->pdata[j] };
			g_array_append_val(all, followed);
		}
	}
	return all;
}

/* A NULL cause says that the request could be read. That of a failed push stays until it is mended.
 */
static void record_problem(const struct followed *followed, const struct shadow_repo *repo,
			   const GError *cause)
{
	const struct run *run = followed->open_plan->run;
	g_autoptr(Pull) pull = pull_copy(run_find_pull(run, followed->pull->branch));

	if (repo && pull_last_unpushed(repo, run, pull))
		return;
	text_take(&pull->problem, cause ? g_strdup(cause->message) : NULL);
	pull_record(followed->open_plan, pull, NULL);
}

/*
 * A further round starts on the local branch, so that gets what others have pushed. Work that
 * waited for the merge starts from that, or else from the branch if this fetch fails.
 */
static void take_in_commits(struct pull_session *session, struct pull *pull)
{
	if (pull->merged_as && pull_session_find_fork(session, NULL))
		origin_fetch(&session->upstream, pull->base, pull->merged_as, NULL);
	if (pull->state != PULL_OPEN || !pull->head || pull_has_shared(pull, pull->head))
		return;
	/* If this fails, the round's result is merged with those commits when it is accepted. */
	if (origin_fetch(&session->origin, pull->branch, pull->head, NULL))
		pull_adopt_tip(session, pull, pull->head, NULL);
}

/* For a moment after a push, a forge may still show the commit before it, with its failed jobs. */
static bool is_behind_our_push(const struct pull_session *session, const struct pull *pull)
{
	return pull->state == PULL_OPEN && !text_is(pull->head, pull->pushed) &&
	       pull_has_shared(pull, pull->head) &&
	       commit_is_in(session->repo, pull->head, pull->pushed);
}

static bool read_request(struct pull_session *session, struct pull_watch *watch,
			 const struct followed *followed, GError **err)
{
	g_autoptr(Pull) pull = pull_copy(followed->pull);
	g_auto(PullNews) news = { 0 };

	pull_news_init(&news);
	if (!pulls_read(session->client, pull, &news, err))
		return false;
	if (is_behind_our_push(session, pull)) {
		pull->ci = CI_NONE;
		g_array_set_size(news.failed_jobs, 0);
	}
	if (!feedback_collect(session, followed->open_plan->run, pull, &news, err))
		return false;
	take_in_commits(session, pull);
	if (!pull_record(followed->open_plan, pull, err))
		return false;
	pull_watch_note_read(watch, followed->pull, &news);
	return true;
}

/* Nobody asks for these rounds, so the gate judges them as it would a model's. */
static void send_feedback(const struct plan_set *plan_set, const struct followed *followed,
			  struct follow_outcome *outcome)
{
	struct open_plan *open_plan = followed->open_plan;

	for (char **id = followed->pull->tasks; *id; id++) {
		const struct job *job = run_find(open_plan->run, *id);
		const struct decision_request request = { ACTOR_MODEL, DECIDE_FEEDBACK, *id };
		g_autoptr(GError) refusal = NULL;
		if (!job || !job_has_feedback(job))
			continue;
		if (decide_job(plan_set, open_plan, &request, &refusal)) {
			g_string_append_printf(outcome->news,
					       "%s: the feedback on %s goes to its worker\n", *id,
					       followed->pull->label);
			outcome->queued = true;
		} else {
			g_string_append_printf(outcome->news,
					       "%s: the feedback on %s waits for 'resume %s': %s\n",
					       *id, followed->pull->label, *id, refusal->message);
		}
	}
}

static void tell_change(const struct followed *followed, GString *news)
{
	const struct pull *now = run_find_pull(followed->open_plan->run, followed->pull->branch);
	g_autofree char *before = pull_describe(followed->pull);
	g_autofree char *after = pull_describe(now);
	g_autofree char *tasks = g_strjoinv(", ", now->tasks);

	if (!text_is(before, after))
		g_string_append_printf(news, "%s: %s\n", tasks, after);
}

static bool is_due(const struct pull_watch *watch, const struct config *config)
{
	const gint64 age = clock_now() - pull_watch_polled_at(watch);

	/* The poller's own turn must not be taken for another's, so half the interval is enough. */
	return age < 0 || age >= pulls_follow_interval(config) / 2;
}

static bool poll_forge(struct pull_session *session, struct pull_watch *watch,
		       const struct workspace *workspace, const GArray *all,
		       enum pull_watch_depth depth, GError **err)
{
	if (!pull_session_connect(session, workspace, err))
		return false;
	for (guint i = 0; i < all->len; i++) {
		const struct pull *pull = g_array_index(all, struct followed, i).pull;
		if (pull_session_check_owns(session, pull, NULL))
			pull_watch_add(watch, pull);
	}
	return pull_watch_poll(watch, session->client, depth, err);
}

/* `failure` takes the first cause. */
static void follow_one(struct pull_session *session, struct pull_watch *watch,
		       const struct plan_set *plan_set, const struct followed *followed,
		       struct follow_outcome *outcome, GError **failure)
{
	g_autoptr(GError) error = NULL;

	if (pull_session_check_owns(session, followed->pull, &error) &&
	    pull_watch_is_stale(watch, followed->pull))
		read_request(session, watch, followed, &error);
	if (event_raised(session->observer.cancel))
		return;
	if (error || followed->pull->problem)
		record_problem(followed, session->repo, error);
	if (!error) {
		tell_change(followed, outcome->news);
		send_feedback(plan_set, followed, outcome);
	} else if (!*failure) {
		error_set(failure, ERR_FAILED, "cannot read %s: %s", followed->pull->label,
			  error->message);
	}
}

static bool follow_locked(struct pull_session *session, const struct workspace *workspace,
			  const struct follow_order *order, struct follow_outcome *outcome,
			  GError **err)
{
	g_autoptr(PlanSet) plan_set = plan_set_open(workspace, PLAN_SET_OPEN, err);
	g_autoptr(PullWatch) watch = pull_watch_open(workspace);
	g_autoptr(GError) failure = NULL;

	if (!plan_set)
		return false;
	if (order->depth == WATCH_LIGHTLY && !is_due(watch, workspace->config))
		return true;
	g_autoptr(GArray) all = find_followed(plan_set);
	if (!poll_forge(session, watch, workspace, all, order->depth, &failure)) {
		for (guint i = 0; i < all->len && !event_raised(order->cancel); i++)
			record_problem(&g_array_index(all, struct followed, i), session->repo,
				       failure);
		/* The time of the poll is kept, so that nobody repeats it at once. */
		if (session->client)
			pull_watch_save(watch, NULL);
		return fail(err, ERR_FAILED, "cannot follow the pull requests: %s",
			    failure->message);
	}
	for (guint i = 0; i < all->len; i++)
		follow_one(session, watch, plan_set, &g_array_index(all, struct followed, i),
			   outcome, &failure);
	if (!pull_watch_save(watch, err) || !cards_sync(plan_set, NULL, err))
		return false;
	if (failure)
		return fail(err, ERR_FAILED, "%s", failure->message);
	return true;
}

gint64 pulls_follow_interval(const struct config *config)
{
	return json_int(json_get(config->tree, "sync"), "followSeconds", 0) * 1000;
}

static guint count_followed(const struct workspace *workspace)
{
	g_auto(GStrv) open = journal_open_names(workspace);
	g_autoptr(PlanSet) plan_set = *open ? plan_set_open(workspace, PLAN_SET_OPEN, NULL) : NULL;

	if (!plan_set)
		return 0;
	g_autoptr(GArray) all = find_followed(plan_set);
	return all->len;
}

bool pulls_follow(const struct workspace *workspace, const struct follow_order *order,
		  struct follow_outcome *outcome, GError **err)
{
	g_autoptr(PullSession) session = pull_session_new(order->cancel);

	*outcome = (struct follow_outcome){ .followed = count_followed(workspace),
					    .news = g_string_new(NULL) };
	if (!outcome->followed)
		return true;
	if (!order->waits && !pull_session_try_lock(session, workspace))
		return true;
	if (order->waits && !pull_session_lock(session, workspace, err))
		return false;

	const bool ok = follow_locked(session, workspace, order, outcome, err);
	outcome->refused =
		session->client && session->client->halted && !session->client->lost_in_a_row;
	return ok;
}
