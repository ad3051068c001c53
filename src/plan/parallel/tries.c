#include "plan/parallel/tries.h"

#include "base/text.h"
#include "plan/parallel/ranking.h"
#include "plan/stack/restack.h"

static bool is_try_of(const struct job *job, const struct job *task)
{
	return job_is_try(job) && text_is(job->spec->id, task->id);
}

struct job *tries_task(const struct run *run, const struct job *job)
{
	if (!job_is_try(job))
		return (struct job *)job;
	return run_find(run, job->spec->id);
}

struct job *tries_find(const struct run *run, const struct job *task, int number)
{
	for (guint i = run->tasks; i < run->jobs->len; i++)
		if (run_job(run, i)->try_number == number && is_try_of(run_job(run, i), task))
			return run_job(run, i);
	return NULL;
}

const struct job *tries_current(const struct run *run, const struct job *task, int number)
{
	if (number == task->chosen_try)
		return task;
	return tries_find(run, task, number);
}

GArray *tries_ranked(const struct run *run, const struct job *task)
{
	GArray *order = g_array_new(FALSE, FALSE, sizeof(int));

	/* Of two that are as good, the earlier stays ahead. */
	for (int number = 1; number <= task->try_count; number++) {
		const struct job *try = tries_current(run, task, number);
		guint place = 0;
		while (place < order->len &&
		       ranking_compare(tries_current(run, task, g_array_index(order, int, place)),
				       try) <= 0)
			place++;
		g_array_insert_val(order, place, number);
	}
	return order;
}

bool tries_is_own_work(const struct run *run, const struct job *job)
{
	if (!job_is_try(job))
		return !job_is_trying(job);

	const struct job *task = tries_task(run, job);
	return task && job_is_trying(task);
}

char *tries_describe_progress(const struct run *run, const struct job *task)
{
	int ended = 0;

	for (int number = 1; number <= task->try_count; number++)
		if (state_has_ended(tries_find(run, task, number)->state))
			ended++;
	return g_strdup_printf("%d of %d tries have ended", ended, task->try_count);
}

/* The next tries reuse the ids, so the task's conversation gets a number that none of these had. */
static void remove_tries(struct run *run, struct job *task)
{
	for (guint i = run->jobs->len; i-- > run->tasks;) {
		const struct job *job = run_job(run, i);
		if (!is_try_of(job, task))
			continue;
		if (job->attempts)
			task->conversation = MAX(task->conversation, job->conversation + 1);
		g_array_remove_index(run->jobs, i);
	}
}

static bool is_before_conversation(const struct job *task)
{
	return task->state == STATE_QUEUED && !task->worker && !task->resumes && !task->chosen_try;
}

void tries_begin(struct run *run, struct job *task)
{
	const int count = task->spec->tries > 1 ? task->spec->tries : 0;
	const bool may_have_old_tries = count || task->attempts || task->try_count;

	if (job_is_try(task) || !is_before_conversation(task) ||
	    (count && task->try_count == count))
		return;
	if (may_have_old_tries)
		remove_tries(run, task);

	struct job try = *task;
	task->try_count = count;
	try.try_count = 0;
	try.usage = (struct usage){ 0 };
	for (try.try_number = 1; try.try_number <= count; try.try_number++) {
		g_autofree char *id = g_strdup_printf("%s.try%d", try.spec->id, try.try_number);
		try.id = arena_text(run->arena, id);
		g_array_append_val(run->jobs, try);
	}
}

void tries_follow_plan(struct run *run)
{
	for (guint i = run->jobs->len; i-- > run->tasks;) {
		struct job *try = run_job(run, i);
		if (!job_is_try(try))
			continue;
		/* A task that has left the plan, or whose id names another card now, has no tries.
		 */
		const struct job *task = tries_task(run, try);
		if (!task || !task->try_count) {
			g_array_remove_index(run->jobs, i);
			continue;
		}
		try->spec = task->spec;
		try->project_checks = task->project_checks;
	}
	for (guint place = 0; place < run->tasks; place++) {
		tries_begin(run, run_job(run, place));
		tries_settle(run, run_job(run, place));
	}
}

void tries_outdate(struct run *run, const struct job *task)
{
	for (int number = 1; number <= task->try_count; number++) {
		struct job *try = tries_find(run, task, number);
		if (job_is_trying(task) && !task->stopping && !state_is_halted(task->state)) {
			restack_outdate(run, try);
			continue;
		}
		/* It is merged and checked again only if it goes on, or is chosen. */
		try->outdated = true;
		try->outdated_in = run->changes;
	}
}

/* `to` takes all that `from` has done and been told, and stays the job that it is. */
static void take_over(struct run *run, struct job *to, const struct job *from)
{
	const struct job before = *to;

	*to = *from;
	to->id = before.id;
	to->state = before.state;
	to->priority = before.priority;
	to->try_number = before.try_number;
	to->try_count = before.try_count;
	to->chosen_try = before.chosen_try;
	to->files_id = before.files_id;
	to->usage = before.usage;
	to->offered_in = before.offered_in;
	if (before.redone_by_model)
		to->redone_by_model = true;
	run_set_state(run, to, from->state, from->reason);
}

void tries_choose(struct run *run, struct job *task, int number)
{
	const struct job *try = tries_find(run, task, number);

	if (!try || number == task->chosen_try)
		return;
	if (task->chosen_try)
		take_over(run, tries_find(run, task, task->chosen_try), task);
	if (!task->results && try->results)
		run->results++;
	take_over(run, task, try);
	task->chosen_try = number;
	task->files_id = try->id;
}

/* Tries that have all been paused may yet go on, so none is chosen until one has an answer. */
static void end_trying(struct run *run, struct job *task)
{
	g_autoptr(GArray) order = tries_ranked(run, task);
	const struct job *best = tries_find(run, task, g_array_index(order, int, 0));

	if (best->state != STATE_STOPPED && !best->resumes) {
		tries_choose(run, task, best->try_number);
		return;
	}
	task->at_token_cap = best->at_token_cap;
	run_set_state(run, task, best->state, best->reason);
}

/* What was decided about the task holds for its tries, and it has begun when one of them has. */
static void exchange_facts(struct job *task, struct job *try)
{
	try->forced = task->forced;
	try->priority = task->priority;
	try->user_requested = task->user_requested;
	task->attempts = MAX(task->attempts, try->attempts);
	task->started_in = MAX(task->started_in, try->started_in);
	task->started_at = MAX(task->started_at, try->started_at);
	if (try->state == STATE_RUNNING) {
		task->resumes = true;
		task->at_token_cap = false;
	}
}

static void stop_queued_tries(struct run *run, const struct job *task)
{
	for (int number = 1; number <= task->try_count; number++) {
		struct job *try = tries_find(run, task, number);
		if (try->state == STATE_QUEUED)
			run_set_state(run, try, STATE_STOPPED, "stopped");
	}
}

void tries_settle(struct run *run, struct job *task)
{
	const struct job *queued = NULL;
	bool is_running = false;

	if (task->chosen_try || task->stopping || task->state == STATE_PASSED)
		stop_queued_tries(run, task);
	if (!job_is_trying(task))
		return;
	for (int number = 1; number <= task->try_count; number++) {
		struct job *try = tries_find(run, task, number);
		exchange_facts(task, try);
		if (try->state == STATE_RUNNING)
			is_running = true;
		if (try->state == STATE_QUEUED && !queued)
			queued = try;
	}
	if (task->state == STATE_STOPPED || task->state == STATE_PASSED)
		return;
	if (is_running) {
		if (task->state != STATE_RUNNING)
			run_set_state(run, task, STATE_RUNNING, NULL);
	} else if (task->stopping) {
		task->stopping = false;
		run_set_state(run, task, STATE_STOPPED, "stopped");
	} else if (queued) {
		run_set_state(run, task, STATE_QUEUED, queued->reason);
	} else {
		end_trying(run, task);
	}
}
