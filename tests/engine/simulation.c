#include "tests/engine/simulation.h"

#include "base/text.h"
#include "plan/records/json.h"
#include "plan/scope.h"

#define MAX_TASKS 64
#define MAX_ENDPOINTS 3
#define START 1 /* a time of 0 means "not yet" to the scheduler */

enum phase {
	UNSTARTED,
	WAITING,
	STREAMING,
	USING_TOOL,
	ENDED,
};

struct player {
	struct admit_request request;
	enum phase phase;
	gint64 request_ms, until;
	int requests;
	bool fails;
	guint64 pool;
};

struct world {
	const struct scenario *scenario;
	GRand *random;
	struct config config;
	struct lanes lanes[MAX_ENDPOINTS];
	struct capacity capacity;
	gint64 preferred, now;
	struct run *run;
	struct player actors[MAX_TASKS];
	cJSON *tables;
	char *fault;
};

static int roll(const struct world *w, int least, int most)
{
	return g_rand_int_range(w->random, least, most + 1);
}

static bool wildly(const struct world *w, int percent)
{
	return w->scenario->wild && roll(w, 1, 100) <= percent;
}

static void set_limits(struct world *w)
{
	const struct scenario *s = w->scenario;
	g_autoptr(cJSON) defaults = config_defaults();

	w->capacity = (struct capacity){ .slots = s->wild ? roll(w, 1, 8) : s->lanes,
					 .aging_ms = json_int(defaults, "priorityAgingMs", 0),
					 .endpoints = w->lanes,
					 .count = s->wild ? (guint)roll(w, 1, MAX_ENDPOINTS) : 1 };
	w->preferred = s->wild ? roll(w, 1, 4) : s->lanes;
	w->config = (struct config){ .max_workers = s->wild ? roll(w, 1, 8) : MAX(s->lanes, 6),
				     .max_total_agents = 7,
				     .max_plan_tokens = 1,
				     .max_awaiting_review = 4,
				     .allow_parallel_writes = wildly(w, 50) };
	for (guint i = 0; i < w->capacity.count; i++) {
		const int lanes = s->wild ? roll(w, 1, 6) : s->lanes;
		cJSON *table = cJSON_Duplicate(json_get(defaults, "concurrencyByContext"), true);
		for (cJSON *row = table->child; row; row = row->next)
			json_set_int(row, "maxActiveGenerations",
				     MAX(json_int(row, "maxActiveGenerations", 0) * lanes / 2, 1));
		cJSON_AddItemToArray(w->tables, table);
		w->lanes[i] = (struct lanes){ "simulated",
					      { .max_active_generations = lanes,
						.by_context = table,
						.hard_context = 98304,
						.total_context = s->wild ? roll(w, 98304, 300000)
									 : 98304 * lanes / 2 },
					      g_array_new(FALSE, FALSE, sizeof(struct lane)) };
	}
}

static cJSON *random_task(struct world *w, int place)
{
	g_autofree char *id = g_strdup_printf("%d", place);
	cJSON *task = json_object("id", id, wildly(w, 20) ? "run" : "prompt", "x", "priority",
				  w->scenario->wild ? priority_names[roll(w, 0, 3)] : NULL, NULL);
	gint64 tier = 0;

	for (int step = roll(w, 1, w->scenario->tiers); step; step--)
		tier = tier_of(tier + 1);
	json_set_int(task, "contextBudget", tier);
	for (int edges = place ? roll(w, 0, 2) : 0; edges; edges--)
		json_push(task, "dependsOn", cJSON_CreateNumber(roll(w, 0, place - 1)));
	if (wildly(w, 30)) {
		json_set_bool(task, "readOnly", false);
		json_set_string(
			task, "writeScopes",
			(const char *[]){ "a", "b", "c/*.c", "c/x.c", "**" }[roll(w, 0, 4)]);
	}
	w->actors[place] = (struct player){
		.request_ms = roll(w, 10000, 120000),
		.requests = w->scenario->wild ? roll(w, 1, 4) : 1,
		.fails = wildly(w, 5),
		.pool = json_has(task, "run") ? 0
					      : (guint64)roll(w, 1, (1 << w->capacity.count) - 1)
	};
	return task;
}

static void make_plan(struct world *w)
{
	g_autoptr(cJSON) record = json_object("e", "approve", NULL);
	cJSON *plan = cJSON_CreateObject();

	for (int place = 0; place < w->scenario->tasks; place++)
		json_push(plan, "tasks", random_task(w, place));
	json_set(record, "plan", plan);

	g_autofree char *line = json_print(record);
	g_auto(StoredRecord) stored = stored_record_parse(span_of(line));
	run_apply_stored(w->run, &stored);
}

static void require(struct world *w, bool holds, const char *rule)
{
	if (!holds && !w->fault)
		w->fault = g_strdup_printf("seed %u, at %d ms: %s", w->scenario->seed, (int)w->now,
					   rule);
}

/* These count from the actors, not from the scheduler's own books. */
static void check_endpoint(struct world *w, guint endpoint)
{
	const struct limits *limits = &w->lanes[endpoint].limits;
	gint64 open = 0, tokens = 0, largest = 0;

	for (guint i = 0; i < w->run->tasks; i++) {
		const struct player *a = &w->actors[i];
		if (a->phase == STREAMING && a->request.endpoint == (int)endpoint) {
			open++;
			tokens += a->request.cost;
			largest = MAX(largest, a->request.tier);
			require(w, a->pool >> endpoint & 1, "a request went outside its pool");
		}
	}
	require(w, open <= limits->max_active_generations, "too many streams");
	require(w,
		open <= json_int(cJSON_GetArrayItem(limits->by_context, largest > 49152),
				 "maxActiveGenerations", 0),
		"too many streams for the tier");
	require(w, tokens <= limits->total_context, "too many tokens");
}

static bool is_alive(const struct player *a)
{
	return a->phase != UNSTARTED && a->phase != ENDED;
}

static void check_start(struct world *w, const struct task_spec *spec)
{
	gint64 alive = 1, ended = 0;

	for (guint i = 0; i < spec->deps->len; i++) {
		const struct player *other = &w->actors[plan_index(spec->deps, i)];
		require(w, other->phase == ENDED && !other->fails,
			"started before a dependency passed");
	}
	for (guint i = 0; i < w->run->tasks; i++) {
		const struct task_spec *other = run_job(w->run, i)->spec;
		alive += is_alive(&w->actors[i]);
		ended += w->actors[i].phase == ENDED;
		if (is_alive(&w->actors[i]) && spec->writes && other->writes)
			require(w,
				w->config.allow_parallel_writes &&
					!(scope_covers(spec->scopes, "c/x.c") &&
					  scope_covers(other->scopes, "c/x.c")) &&
					!cJSON_Compare(spec->scopes, other->scopes, true),
				"two writers overlap");
	}
	require(w,
		alive <= w->capacity.slots && alive <= w->config.max_workers &&
			alive <= w->config.max_total_agents,
		"too many workers");
	require(w, alive <= w->preferred + ended, "ahead of the ramp");
}

static void size(struct world *w, struct admit_request *request, guint64 pool)
{
	request->pool = pool;
	request->tier = request->job->spec->budget;
	request->cost = w->scenario->wild ? roll(w, 1, (int)request->tier) : request->tier;
}

static void begin(struct world *w, struct player *a)
{
	const struct job *job = a->request.job;

	if (a->phase == UNSTARTED) {
		check_start(w, job->spec);
		run_apply(w->run, &(struct record){ RECORD_START, job->id });
	}
	a->phase = a->pool ? STREAMING : USING_TOOL;
	a->until = w->now + a->request_ms;
	a->requests = a->pool ? a->requests - 1 : 0;
	for (guint i = 0; i < w->capacity.count; i++)
		check_endpoint(w, i);
}

static int by_arrival(const void *left, const void *right)
{
	const struct admit_request *a = *(const struct admit_request *const *)left,
				   *b = *(const struct admit_request *const *)right;

	return a->since != b->since ? (a->since > b->since) - (a->since < b->since)
				    : (int)(a->job - b->job);
}

static bool admit_one(struct world *w)
{
	g_auto(ScheduleContext) context = { 0 };
	g_autoptr(GPtrArray) requests = g_ptr_array_new();

	schedule_context_init(&context, &w->config, NULL, w->preferred);
	schedule_context_add(&context, w->run);
	g_autoptr(GPtrArray) ready = ready_jobs(&context, w->run, w->now);
	for (guint i = 0; i < ready->len; i++) {
		struct job *job = ready->pdata[i];
		struct player *a = &w->actors[job - run_job(w->run, 0)];
		a->request = ready_request(w->run, job, job->ready_since);
		size(w, &a->request, a->pool);
		g_ptr_array_add(requests, a);
	}
	for (guint i = 0; i < w->run->tasks; i++)
		if (w->actors[i].phase == WAITING)
			g_ptr_array_add(requests, &w->actors[i]);
	if (w->scenario->policy == POLICY_FIFO && requests->len) {
		g_ptr_array_sort(requests, by_arrival);
		g_ptr_array_set_size(requests, 1);
	}
	struct player *granted = (struct player *)admit(requests, &w->capacity, w->now);
	if (granted)
		begin(w, granted);
	return granted != NULL;
}

static void advance(struct world *w, struct player *a)
{
	struct job *job = a->request.job;
	const int endpoint = a->request.endpoint;

	if (a->phase == STREAMING)
		lanes_release(&w->lanes[endpoint], a->request.lane);
	if (!a->requests) {
		static struct report report;
		static const struct result result = { .report = &report };
		const struct finish finish = { a->fails ? STATE_FAILED : STATE_PASSED,
					       .result = &result };
		run_apply(w->run, &(struct record){ RECORD_FINISH, job->id, .finish = finish });
		w->capacity.slots_used--;
		a->phase = ENDED;
	} else if (a->phase == STREAMING) {
		a->phase = USING_TOOL;
		a->until = w->now + roll(w, 1, 40000);
	} else {
		a->request = ready_request(w->run, job, w->now);
		a->request.needs_slot = false;
		size(w, &a->request, 1ULL << endpoint);
		a->phase = WAITING;
	}
}

static struct player *next_event(struct world *w)
{
	struct player *next = NULL;

	for (struct player *a = w->actors; a < w->actors + w->run->tasks; a++)
		if ((a->phase == STREAMING || a->phase == USING_TOOL) &&
		    (!next || a->until < next->until))
			next = a;
	return next;
}

/* A task's dependencies have lower places, so one pass does. */
static gint64 check_end(struct world *w)
{
	gint64 path[MAX_TASKS] = { 0 }, longest = 0, work = 0;

	for (guint i = 0; i < w->run->tasks; i++) {
		const GArray *deps = run_job(w->run, i)->spec->deps;
		bool released = true;
		for (guint j = 0; j < deps->len; j++) {
			const guint other = plan_index(deps, j);
			path[i] = MAX(path[i], path[other]);
			released &= w->actors[other].phase == ENDED && !w->actors[other].fails;
		}
		require(w, w->actors[i].phase == (released ? ENDED : UNSTARTED), "a task starved");
		path[i] += w->actors[i].request_ms;
		work += w->actors[i].request_ms;
		longest = MAX(longest, path[i]);
	}
	return MAX(longest, work / MAX(w->scenario->lanes, 1));
}

struct simulated simulate(const struct scenario *scenario)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(scenario->seed);
	g_autoptr(Run) run = run_new("P-1", "simulated");
	g_autoptr(cJSON) tables = cJSON_CreateArray();
	struct world w = { scenario, random, .now = START, .run = run, .tables = tables };

	set_limits(&w);
	make_plan(&w);
	require(&w, !run->problem, text_or(run->problem, ""));
	for (;;) {
		while (admit_one(&w))
			;
		struct player *next = next_event(&w);
		if (!next)
			break;
		w.now = next->until;
		advance(&w, next);
	}
	const gint64 bound = check_end(&w);
	for (guint i = 0; i < w.capacity.count; i++)
		g_array_unref(w.lanes[i].open);
	return (struct simulated){ w.now - START, bound, w.fault };
}
