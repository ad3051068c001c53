#include "plan/ready.h"

#include "base/text.h"
#include "plan/scope.h"

void terms_init(struct terms *terms, const struct config *config, const struct board *board,
		gint64 preferred_workers)
{
	*terms = (struct terms){ config,
				 board,
				 preferred_workers,
				 0,
				 g_ptr_array_new_with_free_func(g_free),
				 g_ptr_array_new() };
}

static struct writer writer_of(const struct terms *terms, const struct run *run,
			       const struct job *job)
{
	return (struct writer){ job->spec, terms->config->allow_parallel_writes ||
						   run->plan->parallel_writes };
}

void terms_add(struct terms *terms, const struct run *run)
{
	guint running = run->counts[STATE_RUNNING];

	g_ptr_array_add(terms->runs, (struct run *)run);
	terms->in_review += run->discarded ? 0 : run->counts[STATE_REVIEW];
	for (guint i = run->passed; running && i < run->order->len; i++) {
		const struct job *job = run_job(run, plan_place(run->order, i));
		running -= job->state == STATE_RUNNING;
		if (job->state == STATE_RUNNING && job->spec->writes) {
			const struct writer writer = writer_of(terms, run, job);
			g_ptr_array_add(terms->writers, g_memdup2(&writer, sizeof(writer)));
		}
	}
}

void terms_clear(struct terms *terms)
{
	g_clear_pointer(&terms->writers, g_ptr_array_unref);
	g_clear_pointer(&terms->runs, g_ptr_array_unref);
}

gint64 ready_allowance(const struct config *config, const struct run *run)
{
	return config->max_plan_tokens - (usage_tokens(&run->usage) - run->allowance_from);
}

static const struct spec *rival_writer(const struct terms *terms, const struct run *run,
				       const struct job *job)
{
	for (guint i = 0; job->spec->writes && i < terms->writers->len; i++) {
		const struct writer *other = terms->writers->pdata[i];
		if (!other->parallel || !writer_of(terms, run, job).parallel ||
		    !scope_disjoint(other->spec->scopes, job->spec->scopes))
			return other->spec;
	}
	return NULL;
}

/* A card's status follows its journal, and may lag behind it. */
static bool is_done(const struct terms *terms, const struct task *card)
{
	for (guint i = 0; card->plan && i < terms->runs->len; i++) {
		const struct job *job = run_find(terms->runs->pdata[i], card->id);
		if (job && job->state != STATE_DRAFT &&
		    text_is(job->spec->created_at, card->created_at))
			return job->state == STATE_PASSED;
	}
	return card->status == STATUS_DONE;
}

static const struct task *open_card(const struct terms *terms, const struct job *job)
{
	const cJSON *id;

	cJSON_ArrayForEach(id, (job->forced ? NULL : job->spec->waits_for)) {
		const struct task *card =
			terms->board ? board_find(terms->board, id->valuestring) : NULL;
		if (card && !is_done(terms, card))
			return card;
	}
	return NULL;
}

static gint64 ramp(const struct terms *terms, const struct run *run)
{
	return MIN(terms->preferred_workers + run->results, config_worker_cap(terms->config));
}

enum hold ready_hold(const struct terms *terms, const struct run *run, const struct job *job)
{
	const struct spec *spec = job->spec;

	if (job->kind != JOB_TASK)
		return HOLD_NONE;
	if (run->voided || job->state == STATE_DRAFT)
		return HOLD_APPROVAL;
	if (run_blocker(run, job))
		return HOLD_DEPENDENCY;
	if (open_card(terms, job))
		return HOLD_CARD;
	if (!spec->run && ready_allowance(terms->config, run) <= 0)
		return HOLD_TOKENS;
	if (terms->in_review >= terms->config->max_awaiting_review && !job->urged &&
	    !job->attempts && !spec_starts_early(spec) &&
	    (spec->writes || terms->config->acceptance == ACCEPT_ALL))
		return HOLD_REVIEWS;
	if (run->counts[STATE_RUNNING] >= ramp(terms, run))
		return HOLD_RAMP;
	return rival_writer(terms, run, job) ? HOLD_WRITER : HOLD_NONE;
}

char *ready_explain(const struct terms *terms, const struct run *run, const struct job *job)
{
	const struct job *blocker;

	switch (ready_hold(terms, run, job)) {
	case HOLD_APPROVAL:
		return g_strdup_printf(run->voided
					       ? "%s changed after its approval and needs another"
					       : "waits for %s to be approved",
				       run->id);
	case HOLD_DEPENDENCY:
		blocker = run_blocker(run, job);
		if (blocker->state <= STATE_RUNNING || blocker->state == STATE_PASSED)
			return g_strdup_printf("waits on %s", blocker->id);
		return g_strdup_printf("waits on %s (%s)", blocker->id,
				       state_names[blocker->state]);
	case HOLD_CARD:
		return g_strdup_printf("waits on %s", open_card(terms, job)->id);
	case HOLD_TOKENS:
		return g_strdup_printf(
			"the plan has reached maxPlanTokens; 'resume %s' allows as much again",
			run->id);
	case HOLD_REVIEWS:
		return g_strdup_printf("%u results wait for review (maxAwaitingReview); decide "
				       "one, or 'resume %s'",
				       terms->in_review, job->id);
	case HOLD_RAMP:
		return g_strdup_printf("waits for a free worker, %u of %d busy in this plan",
				       run->counts[STATE_RUNNING], (int)ramp(terms, run));
	case HOLD_WRITER:
		return g_strdup_printf("waits for the writer %s to end",
				       rival_writer(terms, run, job)->id);
	default:
		return NULL;
	}
}

/* Notes since when it has been ready. */
static bool is_ready(const struct terms *terms, const struct run *run, struct job *job, gint64 now)
{
	const enum hold hold = ready_hold(terms, run, job);

	if ((hold == HOLD_NONE || hold >= HOLD_RAMP) && !job->ready_since)
		job->ready_since = now;
	return hold == HOLD_NONE;
}

/* The ready tasks that need the same to start. */
struct window {
	const struct job *first;
	guint count;
};

/* These fields decide which worker a task gets, and how much of an endpoint it takes. */
static bool need_the_same(const struct job *a, const struct job *b)
{
	const struct spec *left = a->spec, *right = b->spec;

	if (left->run || right->run)
		return left->run && right->run;
	return left->role == right->role && left->budget == right->budget &&
	       a->budget == b->budget && left->output_reserve == right->output_reserve &&
	       (a->reason == NULL) == (b->reason == NULL) && g_strcmp0(a->worker, b->worker) == 0 &&
	       g_strcmp0(left->worker, right->worker) == 0;
}

static struct window *window_for(GArray *windows, const struct job *job)
{
	guint i = 0;

	while (i < windows->len &&
	       !need_the_same(g_array_index(windows, struct window, i).first, job))
		i++;
	if (i == windows->len)
		g_array_append_vals(windows, &(struct window){ .first = job }, 1);
	return &g_array_index(windows, struct window, i);
}

GPtrArray *ready_jobs(const struct terms *terms, struct run *run, gint64 now)
{
	GPtrArray *ready = g_ptr_array_new();
	g_autoptr(GArray) windows = g_array_new(FALSE, FALSE, sizeof(struct window));
	/* While the plan is full, looking at the window's worth is enough to start their aging. */
	const bool full = run->counts[STATE_RUNNING] >= ramp(terms, run);
	const guint end = full ? MIN(run->passed + READY_WINDOW, run->order->len) : run->order->len;

	if (run->problem || run->discarded)
		return ready;
	for (guint i = run->passed; i < end; i++) {
		struct job *job = run_job(run, plan_place(run->order, i));
		if (job->state != STATE_QUEUED)
			continue;
		struct window *window = window_for(windows, job);
		if (window->count < READY_WINDOW && is_ready(terms, run, job, now)) {
			window->count++;
			g_ptr_array_add(ready, job);
		}
	}
	for (guint place = run->tasks; place < run->jobs->len; place++) {
		struct job *helper = run_job(run, place);
		if (helper->state == STATE_QUEUED && is_ready(terms, run, helper, now))
			g_ptr_array_add(ready, helper);
	}
	return ready;
}

struct claim ready_claim(struct run *run, struct job *job, gint64 since)
{
	const bool main = job->kind != JOB_TASK && job->kind != JOB_SUBAGENT;

	return (struct claim){ .run = run,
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

	for (const struct spec *spec = plan->tasks; spec < plan->tasks + plan->count; spec++) {
		if (spec->network)
			return "it asks for the network";
		if (spec->writes)
			why = "it writes";
		else if (!why && (spec->run || spec->verify))
			why = "it runs commands";
	}
	if (why && !writes_allowed)
		return why;
	if (agent)
		return "it names another agent";
	if (plan->confirm)
		return "it asks for confirmation";
	return config->mode == MODE_SUGGEST ? "mode is suggest" : NULL;
}
