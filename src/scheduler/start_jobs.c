/* Brings ready jobs and waiting requests before admit(), and acts on what it grants. */
#include "scheduler/internal.h"

#include "base/text.h"
#include "scheduler/brief_inputs.h"

struct candidate {
	struct claim claim; /* first, so that a granted claim is its candidate */
	struct docket *docket;
	struct assignment assignment;
};

static void terms_of(struct engine *e, struct terms *terms)
{
	terms_init(terms, e->workspace->config, e->desk->plans->board,
		   roster_limits(e->roster)->preferred_workers);
	for (guint i = 0; i < e->desk->dockets->len; i++)
		terms_add(terms, desk_at(e->desk, i)->run);
}

static bool in_scope(const struct engine *e, const struct run *run)
{
	return !run->problem && (!e->only || text_is(e->only, run->id));
}

/* With `only` naming one of its aides, that alone is in scope. */
static bool is_wanted(const struct engine *e, const struct run *run, const struct job *job)
{
	return in_scope(e, run) || text_is(e->only, job->id);
}

static bool wants_running(const struct engine *e, const struct run *run)
{
	const struct job *one = run->problem ? NULL : run_find(run, e->only);

	return in_scope(e, run) ? run_is_running(run) : one && one->state == STATE_RUNNING;
}

/* It has ended and is requeued, but its thread is still cleaning up. */
static bool is_winding_up(const struct engine *e, const struct docket *docket,
			  const struct job *job)
{
	for (guint i = 0; i < e->attempts->len; i++) {
		const struct attempt *a = e->attempts->pdata[i];
		if (a->docket == docket && text_is(a->job.id, job->id))
			return true;
	}
	return false;
}

static bool assign(const struct engine *e, const struct job *job, struct assignment *assignment,
		   GError **err)
{
	return roster_assign(e->roster, job->spec, job->duty, job->worker, assignment, err);
}

/*
 * Another process may have what we lack, so these jobs stay queued, and say why. `lacks` maps ids
 * to causes. False if nothing could be recorded.
 */
static bool note_lacks(struct engine *e, struct docket *docket, const cJSON *lacks)
{
	g_autoptr(GError) error = NULL;

	if (!lacks->child || !engine_lock_journal(e, docket))
		return false;
	for (const cJSON *lack = lacks->child; lack && !error; lack = lack->next) {
		const struct job *job = run_find(docket->run, lack->string);
		if (job && job->state == STATE_QUEUED && !job->reason)
			journal_append(docket->journal,
				       json_object("e", "wait", "job", lack->string, "reason",
						   lack->valuestring, NULL),
				       FILE_CACHED, &error);
	}
	journal_unlock(docket->journal);
	if (error)
		engine_fail(e, docket->run, error);
	return !error;
}

static bool can_start_any(struct engine *e, const struct terms *terms, struct docket *docket,
			  gint64 now)
{
	/* Jobs that have their reason make way in the window for those behind them. */
	for (;;) {
		g_autoptr(GPtrArray) ready = ready_jobs(terms, docket->run, now);
		g_autoptr(cJSON) lacks = cJSON_CreateObject();
		bool any = false;

		for (guint i = 0; i < ready->len; i++) {
			const struct job *job = ready->pdata[i];
			g_autoptr(GError) error = NULL;
			if (!is_wanted(e, docket->run, job))
				continue;
			any |= assign(e, job, &(struct assignment){ 0 }, &error);
			if (error && !job->reason)
				json_set_string(lacks, job->id, error->message);
		}
		if (!note_lacks(e, docket, lacks))
			return any || (lacks->child && docket->busy_until);
	}
}

bool engine_has_work(struct engine *e, gint64 now)
{
	g_auto(Terms) terms = { 0 };
	bool any = false;

	terms_of(e, &terms);
	/* A writer ends by itself, so a job that only waits for one is work. */
	g_ptr_array_set_size(terms.writers, 0);
	for (guint i = 0; i < e->desk->dockets->len && !any; i++) {
		struct docket *docket = desk_at(e->desk, i);
		any = wants_running(e, docket->run) || can_start_any(e, &terms, docket, now);
	}
	return any;
}

/* With the mutex held, since workers lower the limits. */
static void size_claim(const struct engine *e, struct candidate *c)
{
	const struct job *job = c->claim.job;
	const struct limits *limits =
		&e->capacity.endpoints[__builtin_ctzll(c->assignment.pool)].limits;
	const struct budget budget = budget_of(job->spec, job->budget, limits);

	c->claim.pool = c->assignment.pool;
	c->claim.tier = tier_of(budget.total);
	c->claim.cost =
		MIN(briefing_estimate(e->workspace->config, job) + budget.output + budget.safety,
		    budget.total);
}

static GArray *candidates_of(struct engine *e, gint64 now)
{
	GArray *candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));
	const bool for_others =
		e->only && engine_lock_has_waiters(&e->lock) && engine_has_work(e, now);
	g_auto(Terms) terms = { 0 };

	terms_of(e, &terms);
	for (guint i = 0; i < e->desk->dockets->len; i++) {
		struct docket *docket = desk_at(e->desk, i);
		if (!docket->recovered || now < docket->busy_until)
			continue;

		g_autoptr(GPtrArray) ready = ready_jobs(&terms, docket->run, now);
		for (guint j = 0; j < ready->len; j++) {
			struct job *job = ready->pdata[j];
			struct candidate c = { ready_claim(docket->run, job, job->ready_since),
					       docket };
			if (!(for_others || is_wanted(e, docket->run, job)) ||
			    is_winding_up(e, docket, job) || !assign(e, job, &c.assignment, NULL))
				continue;
			g_array_append_val(candidates, c);
		}
	}
	return candidates;
}

static struct attempt *attempt_of(const struct engine *e, const struct claim *claim)
{
	for (guint i = 0; i < e->attempts->len; i++)
		if (&((struct attempt *)e->attempts->pdata[i])->claim == claim)
			return e->attempts->pdata[i];
	return NULL;
}

/* Followers work out for themselves that a job waits for a free worker. */
static void explain(struct engine *e, const GPtrArray *claims)
{
	cJSON_Delete(e->waits);
	e->waits = cJSON_CreateObject();
	for (guint i = 0; i < claims->len; i++) {
		const struct claim *claim = claims->pdata[i];
		if (claim->shortage == SHORT_OF_SLOT)
			continue;
		g_autofree char *reason = claim_explain(claim, &e->capacity);
		json_set(e->waits, claim->job->id, json_object("reason", reason, NULL));
	}
}

/* With the mutex held: the claims of running jobs that want a lane, and of the candidates. */
static GPtrArray *claims_of(const struct engine *e, GArray *candidates)
{
	GPtrArray *claims = g_ptr_array_new();

	for (guint i = 0; i < e->attempts->len; i++) {
		struct attempt *a = e->attempts->pdata[i];
		if (a->wants_lane)
			g_ptr_array_add(claims, &a->claim);
	}
	for (guint i = 0; i < candidates->len; i++) {
		struct candidate *c = &g_array_index(candidates, struct candidate, i);
		if (c->assignment.pool)
			size_claim(e, c);
		g_ptr_array_add(claims, c);
	}
	return claims;
}

static bool admit_one(struct engine *e, gint64 now)
{
	g_autoptr(GArray) candidates = candidates_of(e, now);

	pthread_mutex_lock(&e->mutex);
	g_autoptr(GPtrArray) claims = claims_of(e, candidates);
	const struct claim *granted = admit(claims, &e->capacity, now);
	struct attempt *waiter = attempt_of(e, granted);
	if (waiter) {
		waiter->wants_lane = false;
		waiter->has_lane = true;
		pthread_cond_broadcast(&e->granted);
	}
	if (!granted)
		explain(e, claims);
	pthread_mutex_unlock(&e->mutex);

	if (granted && !waiter) {
		const struct candidate *c = (const struct candidate *)granted;
		attempt_start(e, c->docket, granted, &c->assignment);
	}
	return granted != NULL;
}

gint64 engine_admit(struct engine *e, gint64 now)
{
	gint64 again = 0;

	while (admit_one(e, now))
		;
	pthread_mutex_lock(&e->mutex);
	for (guint i = 0; i < e->capacity.count; i++) {
		const gint64 until = e->capacity.endpoints[i].paused_until;
		if (until > now && (!again || until < again))
			again = until;
	}
	pthread_mutex_unlock(&e->mutex);
	return again;
}
