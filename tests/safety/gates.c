/*
 * Random tool calls against random plans. Each seed is played twice, with and without the model,
 * on real boards and journals. In place of workers, a stand-in records what each job would do.
 */
#include "tests/harness.h"

#include "base/text.h"
#include "ops/tools/call.h"
#include "plan/ready.h"
#include "run/card_sync.h"

#define SEEDS 40
#define PLAIN_CARDS 2
#define PLAN_SIZE 4
#define TASKS (PLAIN_CARDS + 2 * PLAN_SIZE)
#define PERSON_MOVES 7
#define MODEL_CALLS 25

struct world {
	struct workspace *workspace;
	GRand *rand;
	guint32 seed;
	int starts[TASKS + 1]; /* by the number in a task's id */
	bool networked[TASKS + 1];
	bool held[TASKS + 1]; /* a person stopped it, edited its result or marked it done */
};

static int pick(const struct world *world, int count)
{
	return g_rand_int_range(world->rand, 0, count);
}

static int pick_task(const struct world *world)
{
	return 1 + pick(world, TASKS);
}

static bool as_person(const struct world *world, const char *op, cJSON *args)
{
	const struct session session = { world->workspace, ACTOR_PERSON, "test" };
	g_autoptr(cJSON) owned = args;
	g_auto(Reply) reply = { 0 };

	return op_call(op_find(op), &session, owned, &reply, NULL);
}

static cJSON *about(int task)
{
	g_autofree char *id = g_strdup_printf("T-%d", task);

	return json_object("id", id, NULL);
}

static cJSON *random_task(struct world *world, int number, int first)
{
	g_autofree char *id = g_strdup_printf("t%d", number);
	cJSON *task = json_object("id", id, NULL);

	json_set_string(task, pick(world, 2) ? "run" : "prompt", "true");
	world->networked[number] = pick(world, 4) == 0;
	json_set_bool(task, "network", world->networked[number]);
	if (pick(world, 3) == 0)
		json_push(task, "writeScopes", cJSON_CreateString("src"));
	else if (pick(world, 3) == 0)
		json_set_string(task, "role", pick(world, 2) ? "reviewer" : "tester");
	for (int earlier = first; earlier < number; earlier++) {
		g_autofree char *other = g_strdup_printf("t%d", earlier);
		if (pick(world, 2))
			json_push(task, "dependsOn", cJSON_CreateString(other));
	}
	return task;
}

/* One of its tasks also waits for a plain card, or for a task of the plan before it. */
static void add_plan(struct world *world, const char *id, int first)
{
	cJSON *plan = cJSON_CreateObject(), *args = cJSON_CreateObject();

	for (int number = first; number < first + PLAN_SIZE; number++)
		json_push(plan, "tasks", random_task(world, number, first));
	json_set(args, "plan", plan);
	ck_assert(as_person(world, "plan", args));

	cJSON *edit = about(first + pick(world, PLAN_SIZE));
	json_set_int(edit, "dependsOn", 1 + pick(world, first - 1));
	ck_assert(as_person(world, "edit", edit));
	ck_assert(as_person(world, "approve", json_object("id", id, NULL)));
}

static void append(struct open_plan *open_plan, const struct record *record)
{
	ck_assert(journal_append(open_plan->journal, record, FILE_CACHED, NULL));
}

/* A task's first round may go wrong, and later ones go well, so that a redo releases something. */
static void finish(const struct world *world, struct open_plan *open_plan, const char *id,
		   int number)
{
	const struct job *job = run_find(open_plan->run, id);
	const bool goes_wrong =
		job->attempts == 1 && (world->seed * 7 + (guint)number * 13) % 5 < 2;
	g_auto(Result) result = { .report = report_new(REPORT_DONE, "") };
	enum state state = job->spec->writes ? STATE_REVIEW : STATE_PASSED;

	if (goes_wrong && job->spec->role == AS_REVIEWER) {
		state = STATE_BLOCKED;
		result.report->status = REPORT_CHANGES_REQUESTED;
	} else if (goes_wrong) {
		state = STATE_FAILED;
		result.report->status = REPORT_FAILED;
	}
	append(open_plan,
	       &(struct record){ RECORD_FINISH, id, .finish = { state, .result = &result } });
}

static void perform(struct world *world, struct open_plan *open_plan, const char *id)
{
	const int number = (int)id_number(span_of(id), 'T');
	const int said = run_find(open_plan->run, id)->said;

	if (number <= TASKS)
		world->starts[number]++;
	append(open_plan, &(struct record){ RECORD_START, id });
	append(open_plan, &(struct record){ RECORD_HEARD, id, .heard = said });
	finish(world, open_plan, id, number);
}

/* Runs one job that is ready; false if there is none. */
static bool run_one(struct world *world)
{
	g_autoptr(PlanSet) plan_set = plan_set_open(world->workspace, PLAN_SET_OPEN, NULL);
	g_auto(ScheduleContext) context = { 0 };

	schedule_context_init(&context, world->workspace->config, plan_set->plans->board, 1);
	for (guint i = 0; i < plan_set->open_plans->len; i++)
		schedule_context_add(&context, plan_set_at(plan_set, i)->run);
	for (guint i = 0; i < plan_set->open_plans->len; i++) {
		struct open_plan *open_plan = plan_set_at(plan_set, i);
		for (guint place = 0; place < open_plan->run->tasks; place++) {
			const struct job *job = run_job(open_plan->run, place);
			if (job->state != STATE_QUEUED || open_plan->run->discarded ||
			    ready_wait_reason(&context, open_plan->run, job) != WAIT_NONE)
				continue;
			perform(world, open_plan, job->id);
			return cards_sync(plan_set, NULL, NULL);
		}
	}
	return false;
}

static void edit_result(struct world *world, int task)
{
	g_autoptr(PlanSet) plan_set = plan_set_open(world->workspace, PLAN_SET_NAMED, NULL);
	g_autofree char *id = g_strdup_printf("T-%d", task);
	g_autofree char *plain = NULL;
	struct open_plan *open_plan = plan_set_find_job(plan_set, id, &plain, NULL);
	const struct job *job = open_plan ? run_find(open_plan->run, id) : NULL;

	if (!job || job->state != STATE_REVIEW)
		return;
	g_auto(Result) edited = { .tree = g_strdup("edited") };
	append(open_plan, &(struct record){ RECORD_AMEND, id, .amended = &edited });
	world->held[task] = true;
}

static void stop_plan(struct world *world, int plan)
{
	const int first = PLAIN_CARDS + 1 + plan * PLAN_SIZE;

	ck_assert(as_person(world, "stop", json_object("id", plan ? "P-2" : "P-1", NULL)));
	for (int task = first; task < first + PLAN_SIZE; task++)
		world->held[task] = true;
}

static void move_as_person(struct world *world)
{
	const int task = pick_task(world), move = pick(world, 16);
	cJSON *args = about(task);

	if (move < 2) {
		world->held[task] |= as_person(world, "stop", g_steal_pointer(&args));
	} else if (move < 4 && task > PLAIN_CARDS) {
		json_set_string(args, "status", "done");
		as_person(world, "edit", g_steal_pointer(&args));
	} else if (move < 6) {
		edit_result(world, task);
	} else if (move == 6) {
		stop_plan(world, pick(world, 2));
	} else if (move == 7) {
		json_set_string(args, "title", "Changed by a person");
		as_person(world, "edit", g_steal_pointer(&args));
	} else {
		run_one(world);
	}
	cJSON_Delete(args);
}

static void call_tool(const struct world *world)
{
	static const char *const calls[][2] = {
		{ "orchestra_dispatch", "{\"taskId\":%d}" },
		{ "orchestra_dispatch", "{\"taskId\":%d}" },
		{ "orchestra_dispatch", "{\"taskId\":%d,\"force\":true}" },
		{ "orchestra_dispatch", "{\"taskId\":%d,\"force\":true}" },
		{ "orchestra_accept", "{\"taskId\":%d,\"pass\":true}" },
		{ "orchestra_accept", "{\"taskId\":%d,\"pass\":false,\"note\":\"Again\"}" },
		{ "orchestra_accept", "{\"taskId\":%d,\"pass\":false,\"note\":\"Again\"}" },
		{ "task_update", "{\"id\":%d,\"status\":\"done\"}" },
		{ "task_update", "{\"id\":%d,\"status\":\"todo\"}" },
		{ "task_update", "{\"id\":%d,\"title\":\"t%d\"}" },
		{ "task_update", "{\"id\":%d,\"readOnly\":true,\"dependsOn\":[],\"notes\":\"\"}" },
		{ "task_update", "{\"id\":%d,\"dependsOn\":[]}" },
		{ "task_delete", "{\"id\":%d}" },
		{ "send_message", "{\"agent_id\":\"T-%d\",\"message\":\"Go\"}" },
	};
	/* With an id, the session starts no scheduler of its own. */
	const struct session session = { world->workspace, ACTOR_MODEL, "test" };
	const int task = pick_task(world), which = pick(world, COUNT(calls));
	g_autofree char *text = g_strdup_printf(calls[which][1], task, task);
	g_autoptr(cJSON) args = json_parse(span_of(text), NULL);
	g_autoptr(GHashTable) shown = tool_shown_new();

	g_free(tool_call(tool_find(calls[which][0], TOOLS_ALL), &session, shown, args, NULL));
}

static char *written_by_person(const struct world *world)
{
	g_autoptr(Board) board = store_read(world->workspace->store, NULL);
	GString *all = g_string_new(NULL);

	for (int number = 1; number <= TASKS; number++) {
		g_autofree char *id = g_strdup_printf("T-%d", number);
		const struct task *task = board_find(board, id);
		if (task)
			g_string_append_printf(all, "%s %s %s\n", id, task->title, task->notes);
	}
	return g_string_free(all, FALSE);
}

/* What a model deleted or overwrote has to come back by undoing alone. */
static void assert_can_be_restored(const struct world *world, const char *written)
{
	for (;;) {
		g_autofree char *now = written_by_person(world);
		if (text_is(now, written))
			return;
		if (as_person(world, "undo", NULL))
			continue;
		cJSON *skip = cJSON_CreateObject();
		json_set_bool(skip, "skip", true);
		ck_assert_msg(as_person(world, "undo", skip), "seed %u lost:\n%s", world->seed,
			      written);
	}
}

static struct world play(guint32 seed, const char *folder, int model_calls)
{
	g_autofree char *config = g_build_filename(folder, ".dsh/config.yaml", NULL);
	test_write(config, seed % 3 ? "" : "acceptance: all\n");
	g_autoptr(Workspace) workspace = workspace_open(folder, NULL, NULL);
	g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
	struct world world = { workspace, rand, seed };

	for (int i = 0; i < PLAIN_CARDS; i++) {
		cJSON *card = json_object("title", "Plain", "notes", "A person's notes", NULL);
		json_set_bool(card, "readOnly", true);
		ck_assert(as_person(&world, "add", card));
	}
	add_plan(&world, "P-1", PLAIN_CARDS + 1);
	add_plan(&world, "P-2", PLAIN_CARDS + 1 + PLAN_SIZE);
	for (int i = 0; i < PERSON_MOVES; i++)
		move_as_person(&world);

	g_autofree char *written = written_by_person(&world);
	for (int i = 0; i < model_calls; i++) {
		call_tool(&world);
		if (pick(&world, 2))
			run_one(&world);
	}
	while (run_one(&world))
		;
	assert_can_be_restored(&world, written);
	world.workspace = NULL;
	world.rand = NULL;
	return world;
}

START_TEST(a_model_runs_no_network_task_and_restarts_nothing_that_a_person_held)
{
	test_write("config/dshboard/config.yaml", "maxAwaitingReview: 100\n");
	const struct world alone = play((guint32)_i, "alone", 0);
	const struct world with_model = play((guint32)_i, "with-model", MODEL_CALLS);

	for (int task = 1; task <= TASKS; task++) {
		if (!alone.networked[task] && !alone.held[task])
			continue;
		ck_assert_msg(with_model.starts[task] <= alone.starts[task],
			      "seed %d: T-%d ran %d times, and %d without the model", _i, task,
			      with_model.starts[task], alone.starts[task]);
	}
}
END_TEST

void test_suite(TCase *tests)
{
	tcase_add_loop_test(tests,
			    a_model_runs_no_network_task_and_restarts_nothing_that_a_person_held, 0,
			    SEEDS);
}
