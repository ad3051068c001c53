#include "plan/run.h"

#include "base/text.h"
#include "plan/record.h"

const char *const state_names[] = { "draft",  "queued",	 "running", "review", "blocked",
				    "failed", "stopped", "passed",  NULL };
const char *const job_kind_names[] = { "task",	   "planner", "advisor", "chat",
				       "subagent", "checks",  NULL };

enum status state_column(enum state state)
{
	if (state_is_waiting_to_start(state))
		return STATUS_TODO;
	if (state_is_halted(state))
		return STATUS_BLOCKED;
	return state == STATE_PASSED ? STATUS_DONE : STATUS_IN_PROGRESS;
}

struct run *run_new(const char *id, const char *name)
{
	struct arena *arena = arena_new();
	struct run *run = g_new(struct run, 1);

	*run = (struct run){ .id = arena_text(arena, id),
			     .name = arena_text(arena, name),
			     .jobs = g_array_new(FALSE, FALSE, sizeof(struct job)),
			     .order = g_array_new(FALSE, FALSE, sizeof(guint)),
			     .arena = arena };
	return run;
}

struct run *run_share(const struct run *run)
{
	struct run *copy = g_memdup2(run, sizeof(*run));

	copy->jobs = g_array_ref(run->jobs);
	copy->order = g_array_copy(run->order);
	copy->arena = arena_above(run->arena);
	return copy;
}

bool run_may_be_shared(const struct run *run)
{
	return arena_is_shared(run->arena);
}

void run_own_jobs(struct run *run)
{
	g_autoptr(GArray) shared = run->jobs;

	run->jobs = g_array_copy(shared);
}

void run_free(struct run *run)
{
	if (!run)
		return;
	g_array_unref(run->jobs);
	g_array_unref(run->order);
	arena_unref(run->arena);
	g_free(run);
}

void run_set_problem(struct run *run, const char *problem)
{
	if (!run->problem)
		run->problem = arena_text(run->arena, problem);
}

struct job *run_find(const struct run *run, const char *id)
{
	const struct task_spec *spec = NULL;

	if (run->plan && id)
		spec = plan_find(run->plan, id);
	if (spec)
		return run_job(run, (guint)(spec - run->plan->tasks));
	for (guint i = run->tasks; i < run->jobs->len; i++)
		if (text_is(run_job(run, i)->id, id))
			return run_job(run, i);
	return NULL;
}

bool job_is_in_plan(const struct job *job, const struct plan *plan)
{
	const struct task_spec *spec = plan_find(plan, job->id);

	/* Its id may name another card by now. */
	return spec && job->kind == JOB_TASK && text_is(job->spec->created_at, spec->created_at);
}

void run_set_state(struct run *run, struct job *job, enum state state, const char *reason)
{
	if (job->kind == JOB_TASK && !job->try_number) {
		run->counts[job->state]--;
		run->counts[state]++;
	}
	if (job->state == STATE_PASSED)
		run->passed = 0;
	if (state != STATE_PASSED)
		job->accepted = false;
	if (state == STATE_REVIEW || state == STATE_PASSED)
		job->mends_findings = false;
	if (state != STATE_STOPPED && !job->by_hand)
		job->result_discarded = false;
	job->state = state;
	job->reason = arena_text(run->arena, reason);
	job->ready_since = 0;
	job->lane_starved = false;
	job->question = NULL;
	while (run->passed < run->order->len &&
	       run_job(run, plan_index(run->order, run->passed))->state == STATE_PASSED)
		run->passed++;
}

static int by_urgency(const void *left, const void *right, void *data)
{
	const struct run *run = data;
	const struct job *first = run_job(run, *(const guint *)left);
	const struct job *second = run_job(run, *(const guint *)right);

	if (first->priority != second->priority)
		return (int)first->priority - (int)second->priority;
	/* The task with the longer path of work behind it goes first. */
	return second->spec->path - first->spec->path;
}

void run_sort(struct run *run)
{
	g_array_set_size(run->order, 0);
	for (guint i = 0; i < run->tasks; i++)
		g_array_append_val(run->order, i);
	g_array_sort_with_data(run->order, by_urgency, run);
	run->passed = 0;
}

enum direction {
	UPSTREAM,
	DOWNSTREAM,
};

/* Adds to `found` the job's direct dependencies or dependents that are not in `seen` yet. */
static void add_neighbours(const struct run *run, const struct job *job, enum direction direction,
			   GHashTable *seen, GPtrArray *found)
{
	const GArray *places = direction == UPSTREAM ? job->spec->deps : job->spec->dependents;

	for (guint i = 0; places && i < places->len; i++) {
		struct job *neighbour = run_job(run, plan_index(places, i));
		if (g_hash_table_add(seen, neighbour))
			g_ptr_array_add(found, neighbour);
	}
}

static GPtrArray *reach(const struct run *run, const struct job *from, enum direction direction)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	GPtrArray *found = g_ptr_array_new();

	add_neighbours(run, from, direction, seen, found);
	for (guint next = 0; next < found->len; next++)
		add_neighbours(run, found->pdata[next], direction, seen, found);
	return found;
}

static int by_depth(const void *left, const void *right)
{
	return (*(const struct job *const *)left)->spec->depth -
	       (*(const struct job *const *)right)->spec->depth;
}

void jobs_sort_by_depth(GPtrArray *jobs)
{
	g_ptr_array_sort(jobs, by_depth);
}

GPtrArray *run_ancestors(const struct run *run, const struct job *job)
{
	GPtrArray *found = reach(run, job, UPSTREAM);

	jobs_sort_by_depth(found);
	return found;
}

GPtrArray *run_dependents(const struct run *run, const struct job *job)
{
	return reach(run, job, DOWNSTREAM);
}

guint run_count_dependents(const struct run *run, const struct job *job)
{
	g_autoptr(GPtrArray) found = run_dependents(run, job);

	return found->len;
}

bool run_is_running(const struct run *run)
{
	for (guint i = run->tasks; i < run->jobs->len; i++)
		if (run_job(run, i)->state == STATE_RUNNING)
			return true;
	return run->counts[STATE_RUNNING] > 0;
}

bool run_finished(const struct run *run)
{
	for (guint i = run->tasks; i < run->jobs->len; i++)
		if (!state_has_ended(run_job(run, i)->state))
			return false;
	if (run->discarded)
		return !run->counts[STATE_RUNNING];
	if (!run->plan)
		return run_is_chat(run) || run_is_answered(run);
	return run->counts[STATE_PASSED] == run->tasks;
}

bool run_is_empty(const struct run *run)
{
	return !run->problem && !run->plan && run->jobs->len == 0;
}

bool run_is_chat(const struct run *run)
{
	return text_is(run->id, CHAT_ID);
}

bool run_is_being_planned(const struct run *run)
{
	const struct job *planner = run_find(run, run->id);

	if (!planner || planner->kind != JOB_PLANNER || run->discarded)
		return false;
	return !state_has_ended(planner->state) || planner_question(planner);
}

const char *run_question(const struct run *run)
{
	if (run->discarded)
		return NULL;
	return planner_question(run_find(run, run->id));
}

bool run_is_answered(const struct run *run)
{
	if (run->plan)
		return false;

	const struct job *planner = run_find(run, run->id);
	return planner_answer(planner) && planner->result->answers_goal;
}

bool run_has_project_checks(const struct run *run, const char *const *commands)
{
	char **approved = run->approval->project_checks;

	if (!approved)
		return !*commands;
	return g_strv_equal(text_list(approved), commands);
}
