#include "plan/ready.h"

#include "base/text.h"
#include "plan/parallel/tries.h"
#include "plan/parallel/writers.h"
#include "plan/record.h"
#include "plan/stack/stack.h"

void schedule_context_init(struct schedule_context *context, const struct config *config,
			   const struct board *board, gint64 preferred_workers)
{
	*context = (struct schedule_context){ config,
					      board,
					      preferred_workers,
					      g_hash_table_new(NULL, NULL),
					      g_ptr_array_new_with_free_func(g_free),
					      g_ptr_array_new(),
					      g_ptr_array_new() };
}

/* The results of one stack are accepted together, so they count as one. */
static const struct task_spec *review_key(const struct run *run, const struct job *job)
{
	return stack_is_allowed(run) ? job->spec->stack : job->spec;
}

static void count_reviews(struct schedule_context *context, const struct run *run)
{
	guint left = run->counts[STATE_REVIEW];

	for (guint i = run->passed; left && i < run->order->len; i++) {
		const struct job *job = run_job(run, plan_index(run->order, i));
		if (job->state != STATE_REVIEW)
			continue;
		left--;
		g_hash_table_add(context->in_review, (struct task_spec *)review_key(run, job));
	}
}

void schedule_context_add(struct schedule_context *context, const struct run *run)
{
	guint running = run->counts[STATE_RUNNING];

	g_ptr_array_add(context->runs, (struct run *)run);
	if (!run->discarded)
		count_reviews(context, run);
	for (guint i = run->passed; running && i < run->order->len; i++) {
		const struct job *job = run_job(run, plan_index(run->order, i));
		if (job->state != STATE_RUNNING)
			continue;
		running--;
		if (job->spec->writes) {
			const struct writer writer = { run->plan, job->spec };
			g_ptr_array_add(context->writers, g_memdup2(&writer, sizeof(writer)));
		}
	}
}

void schedule_context_clear(struct schedule_context *context)
{
	g_clear_pointer(&context->in_review, g_hash_table_unref);
	g_clear_pointer(&context->writers, g_ptr_array_unref);
	g_clear_pointer(&context->runs, g_ptr_array_unref);
	g_clear_pointer(&context->paused, g_ptr_array_unref);
}

enum acceptance plan_acceptance(const struct config *config, const struct plan *plan)
{
	return plan->accept_all ? ACCEPT_ALL : config->acceptance;
}

gint64 ready_allowance(const struct config *config, const struct run *run)
{
	return config->max_plan_tokens - (usage_tokens(&run->usage) - run->allowance_from);
}

static const struct task_spec *conflicting_writer(const struct schedule_context *context,
						  const struct run *run, const struct job *job)
{
	for (guint i = 0; job->spec->writes && i < context->writers->len; i++) {
		const struct writer *other = context->writers->pdata[i];
		if (!writers_may_run_at_once(context->config, other,
					     &(struct writer){ run->plan, job->spec }))
			return other->spec;
	}
	return NULL;
}

/* The started job of a card, or NULL. It sets `run` to that job's. */
static const struct job *job_of_card(const struct schedule_context *context,
				     const struct task *card, const struct run **run)
{
	for (guint i = 0; card->plan && i < context->runs->len; i++) {
		*run = context->runs->pdata[i];
		const struct job *job = run_find(*run, card->id);
		if (job && job->state != STATE_DRAFT &&
		    text_is(job->spec->created_at, card->created_at))
			return job;
	}
	return NULL;
}

/* A reader may have passed on work that has yet to be accepted, and that other plans cannot see. */
static const struct job *waiting_below_reader(const struct run *run, const struct job *job)
{
	if (job->state != STATE_PASSED || job->spec->writes || job->by_hand)
		return NULL;
	return stack_accept_first(run, job);
}

/* A card's status follows its journal, and may lag behind it. */
static bool is_done(const struct schedule_context *context, const struct task *task)
{
	const struct run *run = NULL;
	const struct job *job = job_of_card(context, task, &run);

	if (!job)
		return task->status == STATUS_DONE;
	return job->state == STATE_PASSED && !waiting_below_reader(run, job);
}

static char *explain_card(const struct schedule_context *context, const struct task *card)
{
	const struct run *run = NULL;
	const struct job *job = job_of_card(context, card, &run);
	const struct job *below = job ? waiting_below_reader(run, job) : NULL;

	if (below)
		return g_strdup_printf("waits on %s (review), on which %s stands", below->id,
				       card->id);
	return g_strdup_printf("waits on %s", card->id);
}

static const struct task *unfinished_outside_task(const struct schedule_context *context,
						  const struct job *job)
{
	const cJSON *id;

	if (job->forced || !context->board)
		return NULL;
	cJSON_ArrayForEach(id, job->spec->waits_for) {
		const struct task *task = board_find(context->board, id->valuestring);
		if (task && !is_done(context, task))
			return task;
	}
	return NULL;
}

/* A plan starts with the preferred number of workers, and gains one with each result. */
static gint64 allowed_workers(const struct schedule_context *context, const struct run *run)
{
	return MIN(context->preferred_workers + run->results, config_worker_cap(context->config));
}

static gint64 busy_workers(const struct schedule_context *context, const struct run *run)
{
	gint64 busy = run->counts[STATE_RUNNING];

	for (guint i = 0; i < context->paused->len; i++)
		if (context->paused->pdata[i] == run)
			busy--;
	return busy;
}

/* Whether the job would add to results that are already too many for a person to review. */
static bool waits_for_reviews(const struct schedule_context *context, const struct run *run,
			      const struct job *job)
{
	if (g_hash_table_size(context->in_review) < context->config->max_awaiting_review)
		return false;
	if (job->user_requested || job->attempts || spec_starts_early(job->spec))
		return false;
	if (g_hash_table_contains(context->in_review, review_key(run, job)))
		return false;
	return job->spec->writes || plan_acceptance(context->config, run->plan) == ACCEPT_ALL;
}

/*
 * Whether a person approved the job as a card of its own, which asks for it as `dispatch` does.
 * The tasks of a plan that was written as one have keys.
 */
static bool is_dispatched_card(const struct run *run, const struct job *job)
{
	if (!run->approval || run->approval->by_policy)
		return false;
	return run->tasks == 1 && !json_has(job->spec->json, "key");
}

enum wait_reason ready_wait_reason(const struct schedule_context *context, const struct run *run,
				   const struct job *job)
{
	const struct task_spec *spec = job->spec;

	if (job->kind != JOB_TASK)
		return WAIT_NONE;
	/* A try waits for whatever its task would wait for. */
	job = tries_task(run, job);
	if (run->voided || job->state == STATE_DRAFT)
		return WAIT_APPROVAL;
	if (stack_blocker(run, job))
		return WAIT_DEPENDENCY;
	if (unfinished_outside_task(context, job))
		return WAIT_CARD;
	if (!spec->run && (context->at_daily_cap || ready_allowance(context->config, run) <= 0))
		return WAIT_TOKENS;
	if (!is_dispatched_card(run, job) && waits_for_reviews(context, run, job))
		return WAIT_REVIEWS;
	if (job->state != STATE_RUNNING &&
	    busy_workers(context, run) >= allowed_workers(context, run))
		return WAIT_RAMP;
	if (conflicting_writer(context, run, job))
		return WAIT_WRITER;
	return WAIT_NONE;
}

static const char *key_for_more_workers(const struct schedule_context *context,
					const struct run *run)
{
	const struct config *config = context->config;
	const gint64 allowed = allowed_workers(context, run);

	if (allowed == config->max_workers && json_has(config->given, "maxWorkers"))
		return "maxWorkers";
	if (allowed == config->max_total_agents && json_has(config->given, "maxTotalAgents"))
		return "maxTotalAgents";
	return "concurrency";
}

char *ready_explain(const struct schedule_context *context, const struct run *run,
		    const struct job *job)
{
	switch (ready_wait_reason(context, run, job)) {
	case WAIT_APPROVAL:
		if (run->voided)
			return g_strdup_printf("%s changed after its approval and needs another",
					       run->id);
		return g_strdup_printf("waits for %s to be approved", run->id);
	case WAIT_DEPENDENCY:
		return stack_explain_wait(run, job);
	case WAIT_CARD:
		return explain_card(context, unfinished_outside_task(context, job));
	case WAIT_TOKENS:
		if (context->at_daily_cap)
			return g_strdup_printf("maxDailyTokens is reached, so all plans wait until "
					       "tomorrow; 'resume %s' allows as much again",
					       run->id);
		return g_strdup_printf(
			"the plan has reached maxPlanTokens; 'resume %s' allows as much again",
			run->id);
	case WAIT_REVIEWS:
		return g_strdup_printf("%u results wait for review (maxAwaitingReview); decide "
				       "one, or 'resume %s'",
				       g_hash_table_size(context->in_review), job->id);
	case WAIT_RAMP:
		return g_strdup_printf(
			"waits for a free worker, %u of %d busy in this plan; raise %s",
			run->counts[STATE_RUNNING], (int)allowed_workers(context, run),
			key_for_more_workers(context, run));
	case WAIT_WRITER:
		return g_strdup_printf("waits for the writer %s to end",
				       conflicting_writer(context, run, job)->id);
	default:
		return NULL;
	}
}

bool wait_ends_by_itself(enum wait_reason reason)
{
	return reason == WAIT_NONE || reason == WAIT_RAMP || reason == WAIT_WRITER;
}

/* A job starts to age as soon as it waits for nothing but its turn. */
static bool is_ready(const struct schedule_context *context, const struct run *run, struct job *job,
		     gint64 now)
{
	const enum wait_reason reason = ready_wait_reason(context, run, job);

	if (wait_ends_by_itself(reason) && !job->ready_since)
		job->ready_since = now;
	return reason == WAIT_NONE;
}

/* The ready tasks that need the same to start. */
struct ready_group {
	const struct job *first;
	guint count;
};

/* These fields decide which worker a task gets, and how much of an endpoint it takes. */
static bool need_the_same(const struct job *a, const struct job *b)
{
	const struct task_spec *left = a->spec, *right = b->spec;

	if (left->run || right->run)
		return left->run && right->run;
	return left->role == right->role && left->budget == right->budget &&
	       a->budget == b->budget && left->output_reserve == right->output_reserve &&
	       (a->reason == NULL) == (b->reason == NULL) && g_strcmp0(a->worker, b->worker) == 0 &&
	       g_strcmp0(left->worker, right->worker) == 0;
}

static struct ready_group *group_for(GArray *groups, const struct job *job)
{
	guint i = 0;

	while (i < groups->len &&
	       !need_the_same(g_array_index(groups, struct ready_group, i).first, job))
		i++;
	if (i == groups->len)
		g_array_append_vals(groups, &(struct ready_group){ .first = job }, 1);
	return &g_array_index(groups, struct ready_group, i);
}

GPtrArray *ready_jobs(const struct schedule_context *context, struct run *run, gint64 now)
{
	GPtrArray *ready = g_ptr_array_new();
	g_autoptr(GArray) groups = g_array_new(FALSE, FALSE, sizeof(struct ready_group));
	/* While the plan is full, looking at the window's worth is enough to start their aging. */
	const bool full = run->counts[STATE_RUNNING] >= allowed_workers(context, run);
	guint end = run->order->len;

	if (run->problem || run->discarded)
		return ready;
	if (full)
		end = MIN(run->passed + READY_WINDOW, end);
	for (guint i = run->passed; i < end; i++) {
		struct job *job = run_job(run, plan_index(run->order, i));
		if (job->state != STATE_QUEUED || job_is_trying(job))
			continue;
		struct ready_group *group = group_for(groups, job);
		if (group->count < READY_WINDOW && is_ready(context, run, job, now)) {
			group->count++;
			g_ptr_array_add(ready, job);
		}
	}
	for (guint index = run->tasks; index < run->jobs->len; index++) {
		struct job *helper = run_job(run, index);
		if (helper->state == STATE_QUEUED && is_ready(context, run, helper, now))
			g_ptr_array_add(ready, helper);
	}
	return ready;
}

struct admit_request ready_request(struct run *run, struct job *job, gint64 since)
{
	const bool main =
		job->kind == JOB_PLANNER || job->kind == JOB_ADVISOR || job->kind == JOB_CHAT;

	return (struct admit_request){ .run = run,
				       .job = job,
				       .main = main,
				       .needs_slot = !main,
				       .priority = job->priority,
				       .since = since,
				       .path = job->spec->path,
				       .endpoint = -1 };
}

const char *ready_gate(const struct config *config, const struct plan *plan, const char *agent,
		       enum consent consent)
{
	const bool writes_allowed =
		config->allow_writes && (config->mode == MODE_AUTO || consent == CONSENT_WRITES);
	const char *why = NULL;

	for (const struct task_spec *spec = plan->tasks; spec < plan->tasks + plan->count; spec++) {
		if (spec_has_network(spec))
			return "it asks for the network";
		if (spec->writes)
			why = "it writes";
		else if (!why && (spec->run || spec->verify))
			why = "it runs commands";
		else if (!why && spec->tries > 1)
			why = "it does a task several times";
	}
	if (why && !writes_allowed)
		return why;
	if (agent)
		return "it names another agent";
	if (plan->confirm)
		return "it asks for confirmation";
	if (config->mode == MODE_SUGGEST)
		return "mode is suggest";
	return NULL;
}
