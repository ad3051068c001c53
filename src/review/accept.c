#include "review/accept.h"

#include "base/mask.h"
#include "base/text.h"
#include "forge/binding.h"
#include "review/checkout_target.h"
#include "review/edit_result.h"
#include "review/landing.h"
#include "run/card_sync.h"
#include "run/decisions.h"
#include "run/project_checks.h"

#define MAX_SUMMARY 1000 /* bytes of a report's summary in a commit's message */

/* What differs between the kinds of landing target. checkout_target.h describes the three
 * functions. */
static const struct target_steps {
	bool (*land)(struct open_plan *open_plan, const struct acceptance_order *order,
		     bool *conflicts, GError **err);
	bool (*undo)(struct open_plan *open_plan, const char *id, GError **err);
	bool (*resume)(struct open_plan *open_plan, const char *id);
} targets[] = {
	[LANDING_IN_CHECKOUT] = { checkout_target_land, checkout_target_undo,
				  checkout_target_resume },
};

/* A command's summary is only its exit status, and an unreadable one is a whole answer. */
static bool has_useful_summary(const struct job *job)
{
	const struct report *report = job_report(job);

	if (job->spec->run || !report)
		return false;
	return report->status != REPORT_UNREADABLE && !text_empty(report->summary);
}

char *accept_message(const struct board *board, const struct job *job)
{
	const struct task *card = board_find(board, job->id);
	g_auto(Binding) binding = { 0 };
	g_autoptr(GString) message = g_string_new(job->spec->title);

	if (has_useful_summary(job)) {
		g_autofree char *redacted = placeholders_redacted(job_report(job)->summary);
		g_autofree char *summary = text_cut(redacted, MAX_SUMMARY);
		g_string_append_printf(message, "\n\n%s", summary);
	}
	if (card && binding_read(&binding, card))
		g_string_append_printf(message, "\n\nCloses #%" G_GINT64_FORMAT, binding.number);
	return text_clean(message->str, TEXT_BLOCK);
}

/* Whoever added a check expects it to count, but no command runs before it is approved. */
static bool has_unapproved_checks(struct plan_set *plan_set, struct open_plan *open_plan,
				  const struct job *job)
{
	const struct plan *current = open_plan_current(plan_set, open_plan, NULL);
	g_auto(GStrv) configured = project_checks_configured(plan_set->workspace->config);
	const bool project_has_checks = job->spec->writes && configured && *configured;

	if (project_has_checks && !run_has_project_checks(open_plan->run, text_list(configured)))
		return true;
	if (!current)
		return false;

	const struct task_spec *spec = plan_find(current, job->id);
	return spec && spec->verify && !cJSON_Compare(spec->verify, job->spec->verify, true);
}

static bool accept_read_only(struct open_plan *open_plan, const struct acceptance_order *order,
			     const struct job *job, GError **err)
{
	const struct record record = { RECORD_PASS, job->id, .reason = "accepted" };

	if (!order_check_verified(order, job, err))
		return false;
	return result_edit_append(open_plan, job, &record, err);
}

static bool accept_files(const struct plan_set *plan_set, struct open_plan *open_plan,
			 const struct acceptance_order *order, const struct job *job, GError **err)
{
	g_autofree char *usual_message = accept_message(plan_set->plans->board, job);
	struct acceptance_order worded = *order;
	g_autoptr(GError) error = NULL;
	bool conflicts = false;

	worded.message = text_or(order->message, usual_message);
	if (targets[order->target.kind].land(open_plan, &worded, &conflicts, &error))
		return true;
	if (accept_has_landed(error)) {
		g_propagate_error(err, g_steal_pointer(&error));
		return false;
	}
	if (conflicts)
		return fail(err, error_code(error),
			    "cannot accept %s: %s. Nothing was changed; rejecting it lets the "
			    "worker merge",
			    job->id, error->message);
	return fail(err, error_code(error), "cannot accept %s: %s", job->id, error->message);
}

bool accept_result(struct plan_set *plan_set, struct open_plan *open_plan,
		   const struct acceptance_order *order, GError **err)
{
	const struct job *found = order_find_job(order, open_plan, err);

	if (!found)
		return false;

	/* The job is copied, because reading the journal may move it. */
	const struct job job = *found;
	if (!gate_allows_changes(&job, err))
		return false;
	if (!order->force && has_unapproved_checks(plan_set, open_plan, &job))
		return fail(err, ERR_WAITING,
			    "the verify commands of %s have changed; 'dshboard approve %s' lets "
			    "them run",
			    job.id, open_plan->run->id);
	if (!job.tree)
		return accept_read_only(open_plan, order, &job, err);
	return accept_files(plan_set, open_plan, order, &job, err);
}

bool accept_note_step(struct plan_set *plan_set, const struct open_plan *open_plan, const char *job,
		      const char *by, GError **err)
{
	g_autofree char *label = g_strconcat("accept ", job, NULL);
	const struct author author = { .label = label,
				       .by = by,
				       .landing = job,
				       .attempt = run_find(open_plan->run, job)->attempts };

	return cards_sync(plan_set, &author, err);
}

bool accept_has_landed(const GError *error)
{
	return g_error_matches(error, landing_domain(), LANDING_UNRECORDED);
}

bool accept_undo(struct open_plan *open_plan, const char *id, GError **err)
{
	const struct job *job = decide_find(open_plan, id, err);

	if (!job)
		return false;
	if (job->state != STATE_PASSED)
		return fail(err, ERR_CONFLICT, "%s is %s now", id, state_names[job->state]);
	if (job->landed)
		return targets[job->landed->target.kind].undo(open_plan, id, err);

	const struct record record = { RECORD_UNPASS, id, .reason = "its acceptance was undone" };
	return journal_append(open_plan->journal, &record, FILE_DURABLE, err);
}

/* An acceptance that was cut off and is now complete. */
struct recovered {
	struct open_plan *open_plan;
	const char *id;
	const char *by;
};

static void recover_plan(struct open_plan *open_plan, GArray *accepted)
{
	for (guint place = 0; place < open_plan->run->tasks; place++) {
		const struct job *job = run_job(open_plan->run, place);
		const struct landing *landing = job->landing;
		if (!landing)
			continue;
		const struct recovered recovered = { open_plan, job->id,
						     landing->by_policy ? BY_CHECKS : BY_USER };
		if (!targets[landing->target.kind].resume(open_plan, recovered.id))
			continue;
		/* A resumed undo adds no step to the history. */
		if (run_find(open_plan->run, recovered.id)->state != STATE_PASSED)
			continue;
		open_plan->pin_count++;
		g_array_append_val(accepted, recovered);
	}
}

void accept_recover(struct plan_set *plan_set)
{
	g_autoptr(GArray) accepted = g_array_new(FALSE, FALSE, sizeof(struct recovered));

	for (guint i = 0; i < plan_set->open_plans->len; i++)
		recover_plan(plan_set_at(plan_set, i), accepted);
	/* Noting a step changes the set of open plans, so it waits until that loop is done. */
	for (guint i = 0; i < accepted->len; i++) {
		const struct recovered *recovered = &g_array_index(accepted, struct recovered, i);
		accept_note_step(plan_set, recovered->open_plan, recovered->id, recovered->by,
				 NULL);
		recovered->open_plan->pin_count--;
	}
}
