#include "run/former_plan.h"

#include "base/text.h"

typedef struct job *job_finder(const struct run *run, const struct task *card);

struct job *former_plan_job(const struct run *run, const struct task *card)
{
	if (!card || text_is(card->plan, run->id))
		return NULL;
	return run_card_job(run, card);
}

struct job *former_plan_live_job(const struct run *run, const struct task *card)
{
	struct job *job = former_plan_job(run, card);

	if (!job || (job->state != STATE_REVIEW && job->state != STATE_RUNNING))
		return NULL;
	return job;
}

static struct job *job_with_result(const struct run *run, const struct task *card)
{
	struct job *job = former_plan_job(run, card);

	return job && job->results ? job : NULL;
}

/* It frees `journals`. */
static struct open_plan *search(struct plan_set *plan_set, char **journals, job_finder *find,
				const struct task *card)
{
	g_auto(GStrv) names = journals;

	for (char **name = names; *name; name++) {
		const struct open_plan *open_plan = plan_set_include(plan_set, *name);
		if (find(open_plan->run, card))
			return plan_set_by_journal(plan_set, *name);
	}
	return NULL;
}

struct open_plan *former_plan_find(struct plan_set *plan_set, const struct task *card)
{
	return search(plan_set, journal_open_names(plan_set->workspace), former_plan_live_job,
		      card);
}

struct open_plan *former_plan_find_ended(struct plan_set *plan_set, const struct task *card)
{
	const struct workspace *workspace = plan_set->workspace;
	struct open_plan *found =
		search(plan_set, journal_open_names(workspace), job_with_result, card);

	if (found)
		return found;
	return search(plan_set, journal_closed_names(workspace), job_with_result, card);
}
