/* Brings ready jobs and waiting requests before admit(), and acts on what it grants. */
#include "scheduler/internal.h"

#include "base/text.h"
#include "run/daily_tokens.h"
#include "scheduler/brief_inputs.h"

struct candidate {
	struct admit_request request; /* first, so that a granted request is its candidate */
	struct open_plan *open_plan;
	struct assignment assignment;
};

/* Tells the endpoints' lanes and the context which jobs wait for an endpoint that is down. */
static void note_outages(struct scheduler *scheduler, struct schedule_context *context)
{
	pthread_mutex_lock(&scheduler->mutex);
	for (guint i = 0; i < scheduler->capacity.count; i++)
		scheduler->capacity.endpoints[i].is_down = false;
	for (guint i = 0; i < scheduler->attempts->len; i++) {
		const struct attempt *attempt = scheduler->attempts->pdata[i];
		if (!attempt->endpoint_is_down)
			continue;
		attempt_lanes(attempt)->is_down = true;
		if (attempt->job.kind == JOB_TASK)
			g_ptr_array_add(context->paused, attempt->open_plan->run);
	}
	pthread_mutex_unlock(&scheduler->mutex);
}

static void context_of(struct scheduler *scheduler, struct schedule_context *context)
{
	schedule_context_init(context, scheduler->config->workspace.config,
			      scheduler->plan_set->plans->board, scheduler->preferred_workers);
	context->at_daily_cap =
		daily_tokens_reached(scheduler->workspace, daily_tokens_cap(context->config));
	for (guint i = 0; i < scheduler->plan_set->open_plans->len; i++)
		schedule_context_add(context, plan_set_at(scheduler->plan_set, i)->run);
	note_outages(scheduler, context);
}

static bool in_scope(const struct scheduler *scheduler, const struct run *run)
{
	return !run->problem && (!scheduler->only || text_is(scheduler->only, run->id));
}

/* With `only` naming one of its helper jobs, that alone is in scope. */
static bool is_wanted(const struct scheduler *scheduler, const struct run *run,
		      const struct job *job)
{
	return in_scope(scheduler, run) || text_is(scheduler->only, job->id);
}

static bool has_running_job(const struct scheduler *scheduler, const struct run *run)
{
	if (run->problem)
		return false;
	if (in_scope(scheduler, run))
		return run_is_running(run);

	const struct job *job = run_find(run, scheduler->only);
	return job && job->state == STATE_RUNNING;
}

/* Whether the job has ended and is requeued, but its thread is still cleaning up. */
static bool is_cleaning_up(const struct scheduler *scheduler, const struct open_plan *open_plan,
			   const struct job *job)
{
	for (guint i = 0; i < scheduler->attempts->len; i++) {
		const struct attempt *attempt = scheduler->attempts->pdata[i];
		if (attempt->open_plan == open_plan && text_is(attempt->job.id, job->id))
			return true;
	}
	return false;
}

/* Leaves one endpoint in the pool: the tries of a task take them in turn. */
static void spread_try(const struct job *try, struct assignment *assignment)
{
	guint64 pool = assignment->pool;

	for (int turn = (try->try_number - 1) % __builtin_popcountll(pool); turn > 0; turn--)
		pool &= pool - 1;
	assignment->pool = 1ULL << __builtin_ctzll(pool);
}

static bool assign(const struct scheduler *scheduler, const struct job *job,
		   struct assignment *assignment, GError **err)
{
	if (!catalog_assign(scheduler->config->catalog, job->spec, job->kind, job->worker,
			    assignment, err))
		return false;
	if (job->try_number && assignment->pool)
		spread_try(job, assignment);
	return true;
}

/*
 * Another process may have what we lack, so these jobs stay queued, and say why. `causes` maps ids
 * to causes. False if nothing could be recorded.
 */
static bool record_why_unassigned(struct scheduler *scheduler, struct open_plan *open_plan,
				  const cJSON *causes)
{
	g_autoptr(GError) error = NULL;

	if (!causes->child || !scheduler_lock_journal(scheduler, open_plan))
		return false;
	for (const cJSON *cause = causes->child; cause && !error; cause = cause->next) {
		const struct job *job = run_find(open_plan->run, cause->string);
		if (job && job->state == STATE_QUEUED && !job->reason)
			journal_append(open_plan->journal,
				       &(struct record){ RECORD_WAIT, cause->string,
							 .reason = cause->valuestring },
				       FILE_CACHED, &error);
	}
	journal_unlock(open_plan->journal);
	if (error)
		scheduler_fail(scheduler, open_plan->run, error);
	return !error;
}

static bool can_start_any(struct scheduler *scheduler, const struct schedule_context *context,
			  struct open_plan *open_plan, gint64 now)
{
	/*
	 * ready_jobs() returns only the first few jobs of each group. Recording why a job has no
	 * worker moves it to another group, so the next call may return jobs that were left out.
	 */
	for (;;) {
		g_autoptr(GPtrArray) ready = ready_jobs(context, open_plan->run, now);
		g_autoptr(cJSON) causes = cJSON_CreateObject();
		bool any = false;

		for (guint i = 0; i < ready->len; i++) {
			const struct job *job = ready->pdata[i];
			g_autoptr(GError) error = NULL;
			if (!is_wanted(scheduler, open_plan->run, job))
				continue;
			if (assign(scheduler, job, &(struct assignment){ 0 }, &error))
				any = true;
			if (error && !job->reason)
				json_set_string(causes, job->id, error->message);
		}
		if (!record_why_unassigned(scheduler, open_plan, causes))
			return any || (causes->child && open_plan->busy_until);
	}
}

bool scheduler_has_work(struct scheduler *scheduler, gint64 now)
{
	g_auto(ScheduleContext) context = { 0 };
	bool any = false;

	context_of(scheduler, &context);
	/*
	 * Running writers are left out. They end without a person's help, so the scheduler must
	 * stay for a job that waits only for one of them.
	 */
	g_ptr_array_set_size(context.writers, 0);
	for (guint i = 0; i < scheduler->plan_set->open_plans->len && !any; i++) {
		struct open_plan *open_plan = plan_set_at(scheduler->plan_set, i);
		any = has_running_job(scheduler, open_plan->run) ||
		      can_start_any(scheduler, &context, open_plan, now);
	}
	return any;
}

/* With the mutex held, since workers lower the limits. */
static void size_request(const struct scheduler *scheduler, struct candidate *candidate)
{
	const struct job *job = candidate->request.job;
	const struct limits *limits =
		&scheduler->capacity.endpoints[__builtin_ctzll(candidate->assignment.pool)].limits;
	const struct budget budget = budget_of(job->spec, job->budget, limits);

	candidate->request.pool = candidate->assignment.pool;
	candidate->request.tier = tier_of(budget.total);
	candidate->request.cost = MIN(brief_estimate(scheduler->config->workspace.config, job) +
					      budget.output + budget.safety,
				      budget.total);
}

/* The job's agent is a large process, and yet the job holds neither a slot nor a lane. */
static bool is_uncounted_agent(const struct job *job, const cJSON *agent)
{
	return agent && (job->kind == JOB_PLANNER || job->kind == JOB_ADVISOR);
}

/*
 * Planners and advisors do not wait for the slots of tasks. But a model can ask for any number of
 * plans, so no more of them run as agents than there are slots.
 */
static bool waits_for_other_agents(const struct scheduler *scheduler,
				   const struct candidate *candidate)
{
	gint64 running = 0;

	if (!is_uncounted_agent(candidate->request.job, candidate->assignment.agent))
		return false;
	for (guint i = 0; i < scheduler->attempts->len; i++) {
		const struct attempt *attempt = scheduler->attempts->pdata[i];
		if (is_uncounted_agent(&attempt->job, attempt->work.agent))
			running++;
	}
	return running >= scheduler->capacity.slots;
}

static GArray *candidates_of(struct scheduler *scheduler, gint64 now)
{
	GArray *candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));
	const bool for_others = scheduler->only && scheduler_lock_has_waiters(&scheduler->lock) &&
				scheduler_has_work(scheduler, now);
	g_auto(ScheduleContext) context = { 0 };

	context_of(scheduler, &context);
	for (guint i = 0; i < scheduler->plan_set->open_plans->len; i++) {
		struct open_plan *open_plan = plan_set_at(scheduler->plan_set, i);
		if (!open_plan->recovered || now < open_plan->busy_until)
			continue;

		g_autoptr(GPtrArray) ready = ready_jobs(&context, open_plan->run, now);
		for (guint j = 0; j < ready->len; j++) {
			struct job *job = ready->pdata[j];
			struct candidate candidate = {
				ready_request(open_plan->run, job, job->ready_since), open_plan
			};
			if (!for_others && !is_wanted(scheduler, open_plan->run, job))
				continue;
			if (is_cleaning_up(scheduler, open_plan, job))
				continue;
			if (assign(scheduler, job, &candidate.assignment, NULL) &&
			    !waits_for_other_agents(scheduler, &candidate))
				g_array_append_val(candidates, candidate);
		}
	}
	return candidates;
}

static struct attempt *attempt_of(const struct scheduler *scheduler,
				  const struct admit_request *request)
{
	for (guint i = 0; i < scheduler->attempts->len; i++)
		if (&((struct attempt *)scheduler->attempts->pdata[i])->request == request)
			return scheduler->attempts->pdata[i];
	return NULL;
}

/* Notes why each request waits. An overview works out for itself that a job waits for a free
 * worker. */
static void note_waits(struct scheduler *scheduler, const GPtrArray *requests)
{
	cJSON_Delete(scheduler->waits);
	scheduler->waits = cJSON_CreateObject();
	for (guint i = 0; i < requests->len; i++) {
		const struct admit_request *request = requests->pdata[i];
		if (request->capacity_wait == SHORT_OF_SLOT)
			continue;
		g_autofree char *reason = admit_explain(request, &scheduler->capacity);
		json_set(scheduler->waits, request->job->id, json_object("reason", reason, NULL));
	}
}

/* With the mutex held: the requests of running jobs that want a lane, and of the candidates. */
static GPtrArray *requests_of(const struct scheduler *scheduler, GArray *candidates)
{
	GPtrArray *requests = g_ptr_array_new();

	for (guint i = 0; i < scheduler->attempts->len; i++) {
		struct attempt *attempt = scheduler->attempts->pdata[i];
		if (attempt->wants_lane)
			g_ptr_array_add(requests, &attempt->request);
	}
	agent_lanes_add_requests(scheduler, requests);
	for (guint i = 0; i < candidates->len; i++) {
		struct candidate *candidate = &g_array_index(candidates, struct candidate, i);
		if (candidate->assignment.pool)
			size_request(scheduler, candidate);
		g_ptr_array_add(requests, candidate);
	}
	return requests;
}

static bool admit_one(struct scheduler *scheduler, gint64 now)
{
	g_autoptr(GArray) candidates = candidates_of(scheduler, now);

	pthread_mutex_lock(&scheduler->mutex);
	g_autoptr(GPtrArray) requests = requests_of(scheduler, candidates);
	const struct admit_request *granted = admit(requests, &scheduler->capacity, now);
	struct attempt *waiter = attempt_of(scheduler, granted);
	if (waiter) {
		waiter->wants_lane = false;
		waiter->has_lane = true;
		pthread_cond_broadcast(&scheduler->granted);
	}
	const bool is_relayed = agent_lanes_grant(scheduler, granted);
	if (!granted)
		note_waits(scheduler, requests);
	pthread_mutex_unlock(&scheduler->mutex);

	if (granted && !waiter && !is_relayed) {
		const struct candidate *candidate = (const struct candidate *)granted;
		attempt_start(scheduler, candidate->open_plan, granted, &candidate->assignment);
	}
	return granted != NULL;
}

gint64 scheduler_admit(struct scheduler *scheduler, gint64 now)
{
	gint64 again = 0;

	while (admit_one(scheduler, now))
		;
	pthread_mutex_lock(&scheduler->mutex);
	for (guint i = 0; i < scheduler->capacity.count; i++) {
		const gint64 until = scheduler->capacity.endpoints[i].paused_until;
		if (until > now && (!again || until < again))
			again = until;
	}
	pthread_mutex_unlock(&scheduler->mutex);
	return again;
}
