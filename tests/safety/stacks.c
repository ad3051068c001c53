/*
 * Random decisions against random stacks, as records on a run. Beside the run, the test keeps its
 * own account of which versions of the work each result was built on, and what became of them.
 */
#include "tests/harness.h"

#include "base/text.h"
#include "plan/gate.h"
#include "plan/record.h"
#include "plan/stack/stack.h"

#define SEEDS 400
#define TASKS 6
#define MOVES 150
#define MAX_VERSIONS 512

enum fate {
	GONE, /* discarded or superseded */
	WAITING,
	ACCEPTED,
};

struct versions {
	bool has[MAX_VERSIONS];
};

struct task_account {
	struct versions at_start; /* what its running attempt was given */
	struct versions built_on; /* what its work lies on */
	int version;		  /* of its last result */
	bool only_rechecks;
	bool must_stay; /* nothing may start for it until a person says so */
	bool has_edits; /* a person made them, and has neither accepted nor discarded them */
	bool had_edits; /* when it was last accepted or stopped, which can be undone */
};

struct world {
	struct run *run;
	GRand *rand;
	int seed;
	int versions;
	enum fate fates[MAX_VERSIONS];
	guint authors[MAX_VERSIONS];
	struct task_account tasks[TASKS];
};

static int pick(const struct world *world, int count)
{
	return g_rand_int_range(world->rand, 0, count);
}

static cJSON *random_task(const struct world *world, int number)
{
	g_autofree char *id = g_strdup_printf("t%d", number);
	cJSON *task = json_object("id", id, NULL);

	json_set_string(task, pick(world, 2) ? "run" : "prompt", "true");
	json_set_bool(task, "network", pick(world, 8) == 0);
	if (pick(world, 4))
		json_push(task, "writeScopes", cJSON_CreateString("src"));
	else if (pick(world, 2))
		json_set_string(task, "role", "tester");
	for (int earlier = 0; earlier < number; earlier++) {
		g_autofree char *other = g_strdup_printf("t%d", earlier);
		if (pick(world, 2))
			json_push(task, "dependsOn", cJSON_CreateString(other));
	}
	return task;
}

static void approve(struct world *world)
{
	static const struct approval_terms terms = { .stacks = true };
	g_autoptr(cJSON) raw = cJSON_CreateObject();

	if (pick(world, 6) == 0)
		json_set_string(raw, "acceptance", "all");
	for (int number = 0; number < TASKS; number++)
		json_push(raw, "tasks", random_task(world, number));

	g_autoptr(Plan) plan = plan_new(raw, NULL);
	ck_assert(plan);
	run_apply(world->run, &(struct record){ RECORD_APPROVE, .approve = { plan, &terms } });
}

static struct task_account *account_of(struct world *world, const struct job *job)
{
	return &world->tasks[job->spec - world->run->plan->tasks];
}

static void apply(struct world *world, const struct job *job, struct record record)
{
	record.job = job->id;
	run_apply(world->run, &record);
}

static void withdraw(struct world *world, const struct job *job)
{
	const int version = account_of(world, job)->version;

	if (world->fates[version] == WAITING)
		world->fates[version] = GONE;
}

static void free_result(void *result)
{
	result_clear(result);
	g_free(result);
}

static const struct result *new_result(struct world *world, const struct job *job)
{
	struct result *result = g_new0(struct result, 1);

	arena_keep(world->run->arena, result, free_result);
	result->report = report_new(REPORT_DONE, "");
	if (!job->spec->writes)
		return result;

	const int version = ++world->versions;
	ck_assert_int_lt(version, MAX_VERSIONS);
	world->authors[version] = (guint)(job->spec - world->run->plan->tasks);
	account_of(world, job)->version = version;
	result->base = g_strdup("base");
	result->tree = g_strdup_printf("%d", version);
	return result;
}

static void start(struct world *world, struct job *job)
{
	struct task_account *account = account_of(world, job);
	const struct plan *plan = world->run->plan;
	const bool waits_for_acceptance =
		spec_has_network(job->spec) || (plan->accept_all && !spec_starts_early(job->spec));
	g_autoptr(GPtrArray) given = stack_for_start(world->run, job);

	ck_assert_msg(!account->must_stay, "seed %d: %s starts unasked", world->seed, job->id);
	ck_assert_msg(!waits_for_acceptance || !given->len, "seed %d: %s passes a gate",
		      world->seed, job->id);
	for (int version = 1; version <= world->versions; version++)
		account->at_start.has[version] =
			world->fates[version] == ACCEPTED &&
			plan_depends_on(plan, job->spec, &plan->tasks[world->authors[version]]);
	for (guint i = 0; i < given->len; i++)
		account->at_start.has[account_of(world, given->pdata[i])->version] = true;

	/* Some merges fail, and then the worker is called after all. */
	account->only_rechecks = job->rechecks && pick(world, 3);
	if (account->has_edits && job->spec->run) {
		ck_assert_msg(job->rechecks, "seed %d: %s runs over edits", world->seed, job->id);
		account->only_rechecks = true;
	}
	apply(world, job, (struct record){ RECORD_START });
	apply(world, job, (struct record){ RECORD_HEARD, .heard = job->said });
}

/* Decisions can come between the start of an attempt and the making of its copy. */
static void finish(struct world *world, struct job *job)
{
	struct task_account *account = account_of(world, job);
	const enum state done = job->spec->writes ? STATE_REVIEW : STATE_PASSED;
	const bool is_spoken_to = job->heard < job->said;

	if (job->spec->writes && !account->only_rechecks)
		apply(world, job, (struct record){ RECORD_BASE, .base = { "base", "base" } });
	account->built_on = account->at_start;
	apply(world, job,
	      (struct record){ RECORD_FINISH,
			       .finish = { done, .result = new_result(world, job) } });
	if (job->state == STATE_REVIEW)
		world->fates[account->version] = WAITING;
	if ((spec_has_network(job->spec) || job->edited_by_person) && !is_spoken_to)
		account->must_stay = true;
}

static void interrupt(struct world *world, struct job *job)
{
	static const struct result nothing;

	apply(world, job,
	      (struct record){ RECORD_FINISH,
			       .finish = { STATE_QUEUED, .resumes = true, .result = &nothing } });
}

static bool allows(const struct world *world, const struct job *job, enum decision decision)
{
	return gate_allows(
		&(struct gate_request){ ACTOR_PERSON, decision, job->id, world->run, job }, NULL);
}

static bool may_accept(const struct world *world, const struct job *job)
{
	return allows(world, job, DECIDE_ACCEPT) && stack_may_land(world->run, job, NULL, NULL);
}

static void release_edits(struct task_account *account)
{
	account->had_edits = account->has_edits;
	account->has_edits = false;
}

static void pass(struct world *world, struct job *job)
{
	release_edits(account_of(world, job));
	world->fates[account_of(world, job)->version] = ACCEPTED;
	apply(world, job, (struct record){ RECORD_PASS });
}

static void undo(struct world *world, struct job *job)
{
	apply(world, job, (struct record){ RECORD_UNPASS });
	account_of(world, job)->has_edits = account_of(world, job)->had_edits;
	world->fates[account_of(world, job)->version] = job->state == STATE_REVIEW ? WAITING : GONE;
}

static void edit(struct world *world, struct job *job)
{
	withdraw(world, job);
	apply(world, job, (struct record){ RECORD_AMEND, .amended = new_result(world, job) });
	world->fates[account_of(world, job)->version] = WAITING;
	account_of(world, job)->must_stay = account_of(world, job)->has_edits = true;
}

static void decide(struct world *world, struct job *job, enum decision decision,
		   enum record_kind kind)
{
	struct task_account *account = account_of(world, job);

	if (!allows(world, job, decision))
		return;
	ck_assert_msg(kind != RECORD_DISPATCH || !account->has_edits, "seed %d: %s loses edits",
		      world->seed, job->id);
	if (kind == RECORD_STOP && state_has_ended(job->state) && !job->result_discarded)
		release_edits(account);
	withdraw(world, job);
	account->must_stay = kind == RECORD_STOP;
	apply(world, job, (struct record){ kind });
}

static void restore(struct world *world, struct job *job)
{
	apply(world, job, (struct record){ RECORD_RESTORE });
	account_of(world, job)->has_edits = account_of(world, job)->had_edits;
	account_of(world, job)->must_stay = spec_has_network(job->spec) || job->edited_by_person;
	if (job->state == STATE_REVIEW)
		world->fates[account_of(world, job)->version] = WAITING;
}

/* Marking a task done and undoing that leaves a discard as one that can be undone. */
static void mark_done_and_undo(struct world *world, struct job *job)
{
	const bool could_restore = allows(world, job, DECIDE_RESTORE);

	if (job->state == STATE_PASSED || !allows(world, job, DECIDE_MARK_DONE))
		return;
	ck_assert_msg(!account_of(world, job)->has_edits, "seed %d: %s is done without its edits",
		      world->seed, job->id);
	if (!could_restore)
		return;
	apply(world, job, (struct record){ RECORD_PASS, .by_hand = true });
	apply(world, job, (struct record){ RECORD_UNPASS });
	ck_assert(allows(world, job, DECIDE_RESTORE));
}

static void move_as_person(struct world *world, struct job *job)
{
	const int move = pick(world, 10);

	if (move < 3 && may_accept(world, job))
		pass(world, job);
	else if (move < 3 && allows(world, job, DECIDE_RESTORE))
		restore(world, job);
	else if (move == 3 && job->accepted)
		undo(world, job);
	else if (move == 3)
		mark_done_and_undo(world, job);
	else if (move == 4 && job->state == STATE_REVIEW)
		edit(world, job);
	else if (move == 5)
		decide(world, job, DECIDE_REJECT, RECORD_SAY);
	else if (move == 6)
		decide(world, job, DECIDE_DISPATCH, RECORD_DISPATCH);
	else if (move == 7)
		decide(world, job, DECIDE_STOP, RECORD_STOP);
	else if (move > 7)
		decide(world, job, DECIDE_RESUME, RECORD_RESUME);
}

static void move_as_scheduler(struct world *world, struct job *job)
{
	if (job->state == STATE_RUNNING && pick(world, 6) == 0)
		interrupt(world, job);
	else if (job->state == STATE_RUNNING)
		finish(world, job);
	else if (job->state == STATE_QUEUED && !stack_blocker(world->run, job))
		start(world, job);
}

static void check_result(struct world *world, const struct job *job)
{
	const bool has_passed_as_reader = job->state == STATE_PASSED && !job->spec->writes;
	const struct versions *built_on = &account_of(world, job)->built_on;

	if (job->state != STATE_REVIEW && !has_passed_as_reader)
		return;
	for (int version = 1; version <= world->versions; version++) {
		if (!built_on->has[version])
			continue;
		if (world->fates[version] == GONE)
			ck_abort_msg("seed %d: %s stands on work of t%u that is gone", world->seed,
				     job->id, world->authors[version]);
		if (world->fates[version] != ACCEPTED && may_accept(world, job))
			ck_abort_msg("seed %d: %s can be accepted before t%u", world->seed, job->id,
				     world->authors[version]);
	}
}

static void check_all(struct world *world)
{
	for (guint place = 0; place < TASKS; place++)
		check_result(world, run_job(world->run, place));
}

/* Resuming and accepting are enough to finish the plan, whatever came before. */
static void bring_to_end(struct world *world)
{
	for (int move = 0; move < 100 * TASKS && !run_finished(world->run); move++) {
		struct job *job = run_job(world->run, (guint)move % TASKS);
		if (state_is_halted(job->state))
			decide(world, job, DECIDE_RESUME, RECORD_RESUME);
		else if (may_accept(world, job))
			pass(world, job);
		else
			move_as_scheduler(world, job);
		check_all(world);
	}
	ck_assert_msg(run_finished(world->run), "seed %d never ends", world->seed);
}

START_TEST(no_discarded_or_superseded_work_is_part_of_what_can_be_accepted)
{
	g_autoptr(GRand) rand = g_rand_new();

	for (int seed = 0; seed < SEEDS; seed++) {
		g_autoptr(Run) played = run_new("P-1", "P-1");
		struct world world = { played, rand, seed };
		g_rand_set_seed(rand, (guint32)seed);
		approve(&world);
		for (int move = 0; move < MOVES; move++) {
			struct job *job = run_job(played, (guint)pick(&world, TASKS));
			if (pick(&world, 3))
				move_as_scheduler(&world, job);
			else
				move_as_person(&world, job);
			check_all(&world);
		}
		bring_to_end(&world);
	}
}
END_TEST

void test_suite(TCase *tests)
{
	tcase_add_test(tests, no_discarded_or_superseded_work_is_part_of_what_can_be_accepted);
}
