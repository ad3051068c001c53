/* What each kind of record does to a run. */
#include "base/text.h"
#include "plan/arena.h"
#include "plan/result.h"

static const struct record_list *add_entry(struct run *run, const struct record_list *earlier,
					   const cJSON *record)
{
	return arena_copy(run->arena, &(struct record_list){ record, earlier },
			  sizeof(struct record_list));
}

static bool is_by_model(const cJSON *record)
{
	return text_is(json_string(record, "by"), "model");
}

static void explain_review(struct run *run, struct job *job)
{
	if (job->state != STATE_REVIEW)
		return;
	g_autofree char *reason = result_reason(job);
	job->reason = arena_text(run->arena, reason);
}

static void adopt(struct run *run, const struct plan *plan, enum state unstarted)
{
	GArray *jobs = g_array_sized_new(FALSE, FALSE, sizeof(struct job), plan->count);

	memset(run->counts, 0, sizeof(run->counts));
	for (const struct task_spec *spec = plan->tasks; spec < plan->tasks + plan->count; spec++) {
		const struct job *old = run_find(run, spec->id);
		struct job job = { .conversation = 1, .priority = spec->priority };
		if (old && old->kind == JOB_TASK &&
		    text_is(old->spec->created_at, spec->created_at))
			job = *old;
		job.id = spec->id;
		job.spec = spec;
		job.state = state_is_waiting_to_start(job.state) ? unstarted : job.state;
		run->counts[job.state]++;
		g_array_append_val(jobs, job);
	}
	if (run->jobs->len > run->tasks)
		g_array_append_vals(jobs, run_job(run, run->tasks), run->jobs->len - run->tasks);
	g_array_unref(run->jobs);
	run->jobs = jobs;
	run->tasks = plan->count;
	run->plan = arena_plan(run->arena, plan_ref(plan));
	run_sort(run);
}

void run_show_draft(struct run *copy, const struct plan *plan)
{
	adopt(copy, plan, STATE_DRAFT);
}

static void on_made(struct run *run, struct job *job, const cJSON *record)
{
	(void)job;
	run->made = record;
	if (json_int(record, "version", 0) > RUN_VERSION)
		run_set_problem(run, "its journal is from a newer dshboard; upgrade dshboard");
}

static void on_approve(struct run *run, struct job *job, const cJSON *record)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Plan) plan = plan_new(json_get(record, "plan"), &error);
	const cJSON *id;

	if (!plan) {
		run_set_problem(run, error->message);
		return;
	}
	adopt(run, plan, STATE_QUEUED);
	for (guint i = 0; i < run->tasks; i++)
		explain_review(run, run_job(run, i));
	run->approval = arena_json(run->arena, cJSON_Duplicate(json_get(record, "terms"), true));
	run->discarded = false;
	if (!json_bool(record, "edit", false))
		run->stopped_by_person = false;
	run->epoch++;
	cJSON_ArrayForEach(id, json_get(record, "done")) {
		job = run_find(run, cJSON_GetStringValue(id));
		if (job && job->state == STATE_QUEUED && !job->attempts) {
			job->by_hand = true;
			run_set_state(run, job, STATE_PASSED, "already done");
		}
	}
}

static void start_over(struct run *run, struct job *job)
{
	job->conversation += job->attempts > 0;
	job->worker = job->base = job->tree = NULL;
	job->resumes = job->stopping = job->stale = job->by_hand = false;
	job->edited_by_person = false;
	job->told_by_person = job->told_by_person && job->heard < job->said;
	run_set_state(run, job, STATE_QUEUED, NULL);
}

/* The old conversation's notes do not reach the new one. */
static void start_over_without_notes(struct run *run, struct job *job)
{
	job->heard = job->said;
	start_over(run, job);
}

/* What has the network may have acted outside its copy, so a person decides on a further round. */
static void judge_again(struct run *run, struct job *judge)
{
	start_over(run, judge);
	if (!spec_has_network(judge->spec))
		return;
	judge->resumes = true;
	run_set_state(run, judge, STATE_BLOCKED,
		      "the work that it judged has changed; it has the network, so it runs again "
		      "only when resumed");
}

/* Those who judged this job's work must judge it again. */
static void redo_judges(struct run *run, const struct job *changed)
{
	g_autoptr(GPtrArray) queue = g_ptr_array_new();

	for (guint next = 0; changed; changed = next < queue->len ? queue->pdata[next++] : NULL) {
		for (guint i = 0; changed->spec->dependents && i < changed->spec->dependents->len;
		     i++) {
			struct job *judge = run_job(run, plan_index(changed->spec->dependents, i));
			if (!spec_starts_early(judge->spec) || judge->by_hand || judge->stale ||
			    judge->state == STATE_STOPPED ||
			    (state_is_waiting_to_start(judge->state) && !judge->resumes))
				continue;
			if (judge->state == STATE_RUNNING)
				judge->stopping = judge->stale = true;
			else
				judge_again(run, judge);
			g_ptr_array_add(queue, judge);
		}
	}
}

static void on_ask(struct run *run, struct job *job, const cJSON *record)
{
	const int kind = text_index(json_string(record, "duty"), job_kind_names);
	struct task_spec spec;

	if (kind <= JOB_TASK || !json_string(record, "job") || (job && job->kind == JOB_TASK)) {
		run_set_problem(run, "its journal asks for an unknown duty; upgrade dshboard");
		return;
	}
	if (!job) {
		const struct job helper = { .id = json_string(record, "job"),
					    .kind = (enum job_kind)kind,
					    .conversation = 1 };
		g_array_append_val(run->jobs, helper);
		job = run_job(run, run->jobs->len - 1);
	}
	spec_read(&spec, json_get(record, "spec"));
	spec.id = spec.key = job->id;
	job->spec = arena_copy(run->arena, &spec, sizeof(spec));
	job->priority = spec.priority;
	run->discarded = run->stopped_by_person = job->stopped_by_person = false;
	run->epoch++;
	start_over_without_notes(run, job);
}

static void on_start(struct run *run, struct job *job, const cJSON *record)
{
	job->attempts += !job->resumes;
	job->resumes = true;
	job->at_token_cap = false;
	job->started_at = json_int(record, "at", 0);
	job->worker = arena_text(run->arena, json_string(record, "worker"));
	run_set_state(run, job, STATE_RUNNING, NULL);
}

static void on_base(struct run *run, struct job *job, const cJSON *record)
{
	job->base = arena_text(run->arena, json_string(record, "base"));
	job->tree = arena_text(run->arena, json_string(record, "tree"));
	job->unsaved = text_is(json_string(record, "e"), "base");
}

static void add_usage(struct usage *sum, const cJSON *record)
{
	const cJSON *cost = json_get(record, "cost");

	sum->prompt += json_int(record, "prompt", 0);
	sum->cached += json_int(record, "cached", 0);
	sum->output += json_int(record, "output", 0);
	sum->cost += cost ? cost->valuedouble : 0;
	sum->estimated |= json_bool(record, "estimated", false);
}

static void on_usage(struct run *run, struct job *job, const cJSON *record)
{
	add_usage(&job->usage, record);
	add_usage(&run->usage, record);
}

static void on_wait(struct run *run, struct job *job, const cJSON *record)
{
	job->reason = arena_text(run->arena, json_string(record, "reason"));
}

static void mark_redone_by_model(struct run *run, struct job *job)
{
	g_autoptr(GPtrArray) dependents = run_dependents(run, job);

	job->redone_by_model = true;
	for (guint i = 0; i < dependents->len; i++)
		((struct job *)dependents->pdata[i])->redone_by_model = true;
}

static void requeue(struct run *run, struct job *job, const cJSON *record)
{
	if (is_by_model(record)) {
		mark_redone_by_model(run, job);
	} else {
		job->user_requested = true;
		job->stopped_by_person = false;
	}
	job->by_hand = false;
	run->epoch++;
	run_set_state(run, job, STATE_QUEUED, NULL);
	redo_judges(run, job);
}

static void on_say(struct run *run, struct job *job, const cJSON *record)
{
	if (job->question) {
		job->answer = json_string(record, "text");
		job->question = NULL;
		return;
	}
	job->notes = add_entry(run, job->notes, record);
	job->said++;
	if (!is_by_model(record))
		job->told_by_person = true;
	if (state_has_ended(job->state))
		requeue(run, job, record);
	else if (is_by_model(record))
		mark_redone_by_model(run, job);
}

static void on_question(struct run *run, struct job *job, const cJSON *record)
{
	job->question = arena_text(run->arena, json_string(record, "text"));
	job->answer = NULL;
}

static void on_heard(struct run *run, struct job *job, const cJSON *record)
{
	(void)run;
	job->heard = (int)CLAMP(json_int(record, "count", 0), 0, job->said);
}

static void take_result(struct run *run, struct job *job, const struct record_list *earlier,
			const cJSON *record)
{
	if (json_has(record, "tree"))
		on_base(run, job, record);
	if (!json_has(record, "report") && !json_has(record, "files"))
		return;
	run->results += job->kind == JOB_TASK && !job->results;
	job->results = add_entry(run, earlier, record);
	job->result = record;
}

static void on_finish(struct run *run, struct job *job, const cJSON *record)
{
	const int named = text_index(json_string(record, "state"), state_names);
	const enum state state =
		named > STATE_DRAFT && named != STATE_RUNNING ? (enum state)named : STATE_FAILED;
	const bool stopped = job->stopping;

	take_result(run, job, job->results, record);
	job->resumes = json_bool(record, "resumes", false);
	job->at_token_cap = json_bool(record, "atTokenCap", false);
	job->stopping = false;
	if (job->stale) {
		judge_again(run, job);
	} else if (stopped) {
		run_set_state(run, job, STATE_STOPPED, "stopped");
	} else if (json_has(record, "budget")) {
		job->budget = json_int(record, "budget", 0);
		job->conversation += !job->resumes;
		run_set_state(run, job, STATE_QUEUED, NULL);
	} else if (job->heard < job->said && json_has(record, "report")) {
		/* A note came as it was ending. */
		run_set_state(run, job, STATE_QUEUED, NULL);
	} else {
		run_set_state(run, job, state, json_string(record, "reason"));
		explain_review(run, job);
	}
}

static void on_amend(struct run *run, struct job *job, const cJSON *record)
{
	const bool same_work = text_is(job->tree, json_string(record, "tree"));

	take_result(run, job, job->results ? job->results->earlier : NULL, record);
	explain_review(run, job);
	if (same_work)
		return;
	job->edited_by_person = true;
	redo_judges(run, job);
}

static void on_stop(struct run *run, struct job *job, const cJSON *record)
{
	if (!is_by_model(record))
		job->stopped_by_person = true;
	job->stale = false;
	if (job->state == STATE_RUNNING)
		job->stopping = true;
	else
		run_set_state(run, job, STATE_STOPPED,
			      job->state == STATE_REVIEW ? "its result was discarded" : "stopped");
}

static void on_resume(struct run *run, struct job *job, const cJSON *record)
{
	if (job->state == STATE_QUEUED)
		job->user_requested = true;
	else
		requeue(run, job, record);
}

static void on_dispatch(struct run *run, struct job *job, const cJSON *record)
{
	job->forced = json_bool(record, "force", false);
	job->budget = 0;
	if (!state_is_waiting_to_start(job->state) || job->resumes)
		start_over_without_notes(run, job);
	requeue(run, job, record);
}

static void on_landing(struct run *run, struct job *job, const cJSON *record)
{
	job->landing = json_has(record, "to") ? record : NULL;
	if (!job->landing)
		on_wait(run, job, record);
}

static void on_pass(struct run *run, struct job *job, const cJSON *record)
{
	job->by_hand = json_bool(record, "byHand", false);
	job->landed = g_steal_pointer(&job->landing);
	job->base = job->tree = NULL;
	job->resumes = false;
	run->epoch++;
	run_set_state(run, job, STATE_PASSED, json_string(record, "reason"));
}

static void on_unpass(struct run *run, struct job *job, const cJSON *record)
{
	const bool reviewed = !job->by_hand && job->result;

	job->landed = job->landing = NULL;
	job->by_hand = false;
	run->epoch++;
	if (reviewed)
		on_base(run, job, job->result);
	run_set_state(run, job,
		      reviewed	      ? STATE_REVIEW
		      : job->attempts ? STATE_STOPPED
				      : STATE_QUEUED,
		      json_string(record, "reason"));
}

static void on_allow(struct run *run, struct job *job, const cJSON *record)
{
	(void)job;
	run->allowance_from = json_int(record, "from", 0);
	for (guint i = 0; i < run->jobs->len; i++)
		run_job(run, i)->at_token_cap = false;
}

static void on_hold(struct run *run, struct job *job, const cJSON *record)
{
	(void)job;
	run->stopped_by_person = json_bool(record, "held", true);
}

static void on_discard(struct run *run, struct job *job, const cJSON *record)
{
	run->discarded = true;
	if (!is_by_model(record))
		run->stopped_by_person = true;
	for (guint i = 0; i < run->jobs->len; i++) {
		job = run_job(run, i);
		if (!state_has_ended(job->state))
			on_stop(run, job, record);
	}
}

enum subject {
	OF_RUN,
	OF_JOB,
};

enum life {
	DROPPED,
	KEPT, /* the run points into the record */
};

static const struct event {
	const char *name;
	void (*apply)(struct run *run, struct job *job, const cJSON *record);
	enum subject subject;
	enum life life;
} events[] = {
	{ "usage", on_usage, OF_JOB, DROPPED },
	{ "start", on_start, OF_JOB, DROPPED },
	{ "finish", on_finish, OF_JOB, KEPT },
	{ "base", on_base, OF_JOB, DROPPED },
	{ "made", on_made, OF_RUN, KEPT },
	{ "approve", on_approve, OF_RUN, DROPPED },
	{ "ask", on_ask, OF_RUN, KEPT },
	{ "wait", on_wait, OF_JOB, DROPPED },
	{ "say", on_say, OF_JOB, KEPT },
	{ "heard", on_heard, OF_JOB, DROPPED },
	{ "amend", on_amend, OF_JOB, KEPT },
	{ "stop", on_stop, OF_JOB, DROPPED },
	{ "resume", on_resume, OF_JOB, DROPPED },
	{ "dispatch", on_dispatch, OF_JOB, DROPPED },
	{ "landing", on_landing, OF_JOB, KEPT },
	{ "pass", on_pass, OF_JOB, DROPPED },
	{ "unpass", on_unpass, OF_JOB, DROPPED },
	{ "allow", on_allow, OF_RUN, DROPPED },
	{ "question", on_question, OF_JOB, DROPPED },
	{ "hold", on_hold, OF_RUN, DROPPED },
	{ "discard", on_discard, OF_RUN, DROPPED },
};

void run_apply(struct run *run, cJSON *record)
{
	g_autoptr(cJSON) owned = record;
	struct job *job = run_find(run, json_string(record, "job"));
	const struct event *event = events;

	run->changes++;
	while (event < events + COUNT(events) && !text_is(event->name, json_string(record, "e")))
		event++;
	if (event == events + COUNT(events))
		run_set_problem(run, "its journal has a record that this dshboard does not know");
	if (run->problem || (event->subject == OF_JOB && !job))
		return;
	if (event->life == KEPT)
		arena_json(run->arena, g_steal_pointer(&owned));
	event->apply(run, job, record);
}
