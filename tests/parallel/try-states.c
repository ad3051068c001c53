/* Random attempts and decisions on a task with tries, and on one that stands on it. */
#include "tests/harness.h"

#include "base/text.h"
#include "plan/gate.h"
#include "plan/parallel/tries.h"
#include "plan/records/json.h"
#include "plan/stack/stack.h"

#define SEEDS 10
#define RUNS 30
#define STEPS 120

static const char approval[] =
	"{\"e\": \"approve\", \"terms\": {\"by\": \"person\", \"stacks\": true}, \"plan\": {"
	"\"tasks\": [{\"id\": \"a\", \"prompt\": \"A\", \"writeScopes\": [\"a\"], \"tries\": 3},"
	"{\"id\": \"b\", \"prompt\": \"B\", \"writeScopes\": [\"b\"], \"tries\": 2,"
	" \"dependsOn\": [\"a\"]}]}}";

/* Takes `json`. */
static void apply(struct run *run, cJSON *json)
{
	g_autofree char *line = json_print(json);
	g_auto(StoredRecord) stored = stored_record_parse(span_of(line));

	run_apply_stored(run, &stored);
	cJSON_Delete(json);
	ck_assert_pstr_eq(run->problem, NULL);
}

static void start(struct run *run, const char *id)
{
	apply(run, json_object("e", "start", "job", id, "worker", "m", NULL));
	apply(run, json_object("e", "base", "job", id, "base", "base", "tree", "base", NULL));
}

static void finish(struct run *run, const char *id, enum state state)
{
	g_autofree char *tree = g_strdup_printf("tree %u", run->changes);
	cJSON *json = json_object("e", "finish", "job", id, "state", state_names[state], "base",
				  "base", "tree", tree, NULL);
	const bool is_cut_off = state == STATE_QUEUED || state == STATE_BLOCKED;
	cJSON *heard = json_object("e", "heard", "job", id, NULL);

	json_set_int(heard, "count", run_find(run, id)->said);
	apply(run, heard);
	json_set_bool(json, "resumes", is_cut_off);
	if (!is_cut_off)
		json_set(json, "report",
			 json_object("status", state == STATE_FAILED ? "failed" : "done", NULL));
	apply(run, json);
}

/* Does what the scheduler would do next with the job. False if that is nothing. */
static bool work(struct run *run, const struct job *job, enum state ending)
{
	if (!tries_is_own_work(run, job))
		return false;
	if (job->state == STATE_RUNNING)
		finish(run, job->id, job->stopping ? STATE_QUEUED : ending);
	else if (job->state == STATE_QUEUED && !stack_blocker(run, tries_task(run, job)))
		start(run, job->id);
	else
		return false;
	return true;
}

static void decide(struct run *run, const struct job *job, GRand *random)
{
	static const struct {
		enum decision decision;
		const char *record;
	} choices[] = { { DECIDE_SAY, "say" },		 { DECIDE_STOP, "stop" },
			{ DECIDE_RESUME, "resume" },	 { DECIDE_CHOOSE, "choose" },
			{ DECIDE_DISPATCH, "dispatch" }, { DECIDE_CHOOSE, "choose" } };
	const int pick = g_rand_int_range(random, 0, COUNT(choices));
	const struct gate_request request = { .actor = ACTOR_PERSON,
					      .decision = choices[pick].decision,
					      .id = job->id,
					      .run = run,
					      .job = job };

	if (gate_allows(&request, NULL))
		apply(run,
		      json_object("e", choices[pick].record, "job", job->id, "text", "Note", NULL));
}

static void check_task(const struct run *run, const struct job *task)
{
	int running = 0, queued = 0;

	ck_assert_int_eq(task->try_count, task->spec->tries);
	for (int number = 1; number <= task->try_count; number++) {
		running += tries_find(run, task, number)->state == STATE_RUNNING;
		queued += tries_find(run, task, number)->state == STATE_QUEUED;
	}
	if (!job_is_trying(task)) {
		ck_assert_int_eq(running + queued, 0);
		return;
	}
	ck_assert_int_ne(task->state, STATE_REVIEW);
	ck_assert_int_eq(task->state == STATE_RUNNING, running > 0);
	ck_assert_int_eq(task->state == STATE_QUEUED, !running && queued > 0);
}

static void check_run(const struct run *run)
{
	const struct job *lower = run_job(run, 0), *upper = run_job(run, 1);
	guint counts[STATE_COUNT] = { 0 };

	ck_assert_uint_eq(run->jobs->len, 2 + 3 + 2);
	check_task(run, lower);
	check_task(run, upper);
	counts[lower->state]++;
	counts[upper->state]++;
	ck_assert_mem_eq(counts, run->counts, sizeof(counts));
	/* Whichever try waits in review was made or merged on the result that is below it now. */
	if (upper->state == STATE_REVIEW) {
		ck_assert_int_eq(lower->state, STATE_REVIEW);
		ck_assert_uint_gt(upper->started_in, lower->offered_in);
	}
}

static void play(GRand *random)
{
	static const enum state endings[] = { STATE_REVIEW, STATE_REVIEW,  STATE_REVIEW,
					      STATE_FAILED, STATE_BLOCKED, STATE_QUEUED };
	g_autoptr(Run) run = run_new("P-1", "P-1.test");

	apply(run, cJSON_Parse(approval));
	for (int step = 0; step < STEPS; step++) {
		const struct job *job = run_job(run, (guint)g_rand_int_range(random, 0, 7));
		if (g_rand_int_range(random, 0, 6) == 0)
			decide(run, job, random);
		else
			work(run, job, endings[g_rand_int_range(random, 0, COUNT(endings))]);
		check_run(run);
	}
	/* Left alone, the work comes to an end. */
	for (guint round = 0; round < 10 * run->jobs->len; round++)
		work(run, run_job(run, round % run->jobs->len), STATE_REVIEW);
	check_run(run);
	ck_assert(state_has_ended(run_job(run, 0)->state));
	ck_assert(!run_is_running(run));
}

START_TEST(a_task_stands_for_its_tries)
{
	g_autoptr(GRand) random = g_rand_new_with_seed((guint32)_i);

	for (int i = 0; i < RUNS; i++)
		play(random);
}
END_TEST

void test_suite(TCase *tests)
{
	tcase_add_loop_test(tests, a_task_stands_for_its_tries, 0, SEEDS);
}
