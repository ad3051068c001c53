#include "ops/cmd/plan_results.h"

#include "base/text.h"
#include "ops/viewing.h"
#include "plan/whole/waiting.h"
#include "run/decisions.h"
#include "review/whole/plan_evidence.h"

/* The plan's own id names what was shown for its approval. */
#define SHOWN_SUFFIX ".results"

bool names_plan_results(const struct job_ref *ref)
{
	const struct run *run = ref->open_plan->run;

	return text_is(ref->job, run->id) && !run->problem && whole_is_waiting(run);
}

const struct job *plan_results_find_job(const struct job_ref *ref, GError **err)
{
	const struct run *run = ref->open_plan->run;

	if (text_is(ref->job, run->id) && run->made && !run->problem && !run_find(run, run->id))
		return fail_null(err, ERR_FAILED,
				 "%s has no result that waits in review; name one of its tasks",
				 run->id);
	return decide_find(ref->open_plan, ref->job, err);
}

void plan_results_note_shown(const struct session *session, const struct run *run)
{
	g_autoptr(GPtrArray) results = whole_results(run);
	g_autofree char *id = g_strconcat(run->id, SHOWN_SUFFIX, NULL);
	g_autofree char *rev = whole_rev(run);

	viewing_note(session, run, id, rev);
	for (guint i = 0; i < results->len; i++) {
		const struct job *job = results->pdata[i];
		g_autofree char *own_rev = result_rev(run, job, job->results);
		viewing_note(session, run, job->id, own_rev);
	}
}

char *plan_results_shown_rev(const struct session *session, const struct run *run)
{
	g_autofree char *id = g_strconcat(run->id, SHOWN_SUFFIX, NULL);
	const struct viewing viewing = viewing_of(session, run, id);

	return shown_rev(&viewing);
}

bool plan_results_show(const struct session *session, const struct job_ref *ref, const cJSON *args,
		       struct reply *reply, GError **err)
{
	g_auto(PlanFacts) facts = { 0 };
	enum checkout_age age = CHECKOUT_AS_IT_IS;

	if (json_bool(args, "asLastSeen", false))
		age = CHECKOUT_AS_LAST_SEEN;
	if (!plan_facts_init(&facts, ref->plan_set, ref->open_plan->run, age, err))
		return false;
	facts.for_model = session->actor == ACTOR_MODEL;
	reply->evidence = plan_evidence_new(&facts);
	if (!json_bool(args, "evidenceOnly", false)) {
		reply->json = plan_facts_json(&facts);
		document_append_text(reply->text, &reply->evidence->document);
	}
	if (!json_bool(args, "unseen", false))
		plan_results_note_shown(session, facts.run);
	return true;
}
