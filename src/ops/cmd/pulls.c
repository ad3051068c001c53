#include "ops/cmd/pulls.h"

#include "base/text.h"
#include "ops/run_scheduler.h"
#include "plan/pull/job_pull.h"
#include "review/pulls/follow.h"
#include "ops/handlers.h"
#include "run/plan_set.h"

void pulls_sync(const struct session *session, const cJSON *args, struct reply *reply)
{
	const struct follow_order order = {
		.depth = json_bool(args, "full", false) ? WATCH_EVERYTHING : WATCH_ON_REQUEST,
		.waits = true,
		.cancel = session->cancel,
	};
	g_auto(FollowOutcome) outcome = { 0 };
	g_autoptr(GError) error = NULL;

	if (!pulls_follow(session->workspace, &order, &outcome, &error)) {
		reply_notice(reply, "%s", error->message);
		reply->status = ERR_FAILED;
	}
	g_string_append(reply->text, outcome.news->str);
	if (outcome.followed && !outcome.news->len && !error)
		g_string_append_printf(reply->text, "no news on %u pull request%s\n",
				       outcome.followed, outcome.followed == 1 ? "" : "s");
	if (outcome.queued)
		ensure_scheduler(session, reply, NULL);
}

void pulls_before_run(const struct session *session, struct reply *reply)
{
	const struct follow_order order = { WATCH_ON_REQUEST, .cancel = session->cancel };
	g_auto(FollowOutcome) outcome = { 0 };
	g_autoptr(GError) error = NULL;

	if (!pulls_follow(session->workspace, &order, &outcome, &error))
		reply_notice(reply, "%s", error->message);

	g_auto(GStrv) lines = text_split(outcome.news->str, "\n");
	for (char **line = lines; *line && session->progress; line++) {
		g_autofree char *clean = text_clean(*line, TEXT_LINE);
		session->progress(session, clean);
	}
}

void pulls_show(const struct session *session, const struct board *board, const struct task *card,
		struct reply *reply)
{
	if (!card->plan)
		return;

	g_autoptr(PlanSet) plan_set = plan_set_new(session->workspace, PLAN_SET_NAMED);
	plan_set_update(plan_set, board);
	const struct open_plan *open_plan = plan_set_find(plan_set, card->plan, NULL);
	const struct job *job = open_plan ? open_plan_card_job(open_plan, card) : NULL;
	const struct pull *pull = job ? job_pull(job) : NULL;
	if (!pull)
		return;

	g_autofree char *reason = job_pull_reason(job);
	g_string_append_printf(reply->text, "\npull request: %s\n", reason);
	if (pull->url)
		g_string_append_printf(reply->text, "%s\n", pull->url);
	reply_set_extra(reply, card, "pullRequest", pull_public_json(pull));
}
