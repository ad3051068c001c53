#include "plan/admit.h"

#include "base/text.h"

gint64 tier_of(gint64 tokens)
{
	static const gint64 tiers[] = { 8192, 16384, 24576, 32768, 49152, 65536, 81920, 98304 };

	for (size_t i = 0; i < COUNT(tiers); i++)
		if (tokens <= tiers[i])
			return tiers[i];
	return tokens;
}

gint64 tier_width(const struct limits *limits, gint64 tier)
{
	gint64 tightest = G_MAXINT64;
	gint64 width = G_MAXINT64;
	const cJSON *row;

	/* A tier that is above all rows of the table runs alone. */
	if (cJSON_GetArraySize(limits->by_context))
		width = 1;
	cJSON_ArrayForEach(row, limits->by_context) {
		const gint64 top = json_int(row, "maxContextTokens", 0);
		if (tier <= top && top < tightest) {
			tightest = top;
			width = json_int(row, "maxActiveGenerations", 1);
		}
	}
	return MIN(width, limits->max_active_generations);
}

/* In quarters of a token. A character beyond ASCII counts at its first byte only. */
static int byte_cost(unsigned char byte)
{
	if (byte >= 0xc0)
		return 4;
	if (byte >= 0x80)
		return 0;
	if (g_ascii_isdigit(byte))
		return 3;
	if (g_ascii_ispunct(byte))
		return 2;
	return 1;
}

gint64 tokens_estimate(const char *text)
{
	gint64 quarters = 0;

	for (; *text; text++)
		quarters += byte_cost((unsigned char)*text);
	return (quarters + 3) / 4;
}

static gint64 largest_budget(const struct limits *limits)
{
	return MIN(limits->hard_context, limits->total_context);
}

struct budget budget_of(const struct task_spec *spec, gint64 raised, const struct limits *limits)
{
	gint64 asked = limits->context_budget;

	if (raised)
		asked = raised;
	else if (spec->budget > 0)
		asked = spec->budget;

	const gint64 total = MIN(asked, largest_budget(limits));
	/* The task's own reserves shrink when its budget was cut. */
	const gint64 share = total < asked ? 4 : 1;
	struct budget budget = {
		.total = total,
		.output = MIN(limits->output_reserve, total / 4),
		.safety = MIN(limits->safety_reserve, total / 8),
	};
	if (spec->output_reserve > 0)
		budget.output = MIN(spec->output_reserve, total / share);
	if (spec->safety_reserve >= 0)
		budget.safety = MIN(spec->safety_reserve, total / share / share);
	if (limits->max_output)
		budget.output = MIN(budget.output, limits->max_output);
	return budget;
}

bool budget_check(const struct task_spec *spec, const struct limits *limits, GError **err)
{
	const struct budget budget = budget_of(spec, 0, limits);
	const gint64 reserves =
		MAX(budget.output, spec->output_reserve) + MAX(budget.safety, spec->safety_reserve);

	if (spec->budget > largest_budget(limits))
		return fail(err, ERR_FAILED,
			    "its contextBudget of %d could never be admitted: %s is %d",
			    (int)spec->budget,
			    largest_budget(limits) == limits->hard_context ? "hardContextTokens"
									   : "totalContextTokens",
			    (int)largest_budget(limits));
	if (!spec->budget || reserves >= budget.total)
		return fail(err, ERR_FAILED,
			    "its contextBudget of %d leaves no room beside reserves of %d",
			    spec->budget ? (int)budget.total : 0, (int)reserves);
	return true;
}

static const struct lane *lane_at(const struct lanes *lanes, guint i)
{
	return &g_array_index(lanes->open, struct lane, i);
}

gint64 lanes_tokens(const struct lanes *lanes)
{
	gint64 sum = 0;

	for (guint i = 0; i < lanes->open->len; i++)
		sum += lane_at(lanes, i)->cost;
	return sum;
}

void lanes_release(struct lanes *lanes, struct lane lane)
{
	for (guint i = 0; i < lanes->open->len; i++) {
		if (lane_at(lanes, i)->cost == lane.cost &&
		    lane_at(lanes, i)->width == lane.width) {
			g_array_remove_index_fast(lanes->open, i);
			return;
		}
	}
}

static gint64 width_with(const struct lanes *lanes, gint64 tier)
{
	gint64 width = tier_width(&lanes->limits, tier);

	for (guint i = 0; i < lanes->open->len; i++)
		width = MIN(width, lane_at(lanes, i)->width);
	return width;
}

/* An idle endpoint takes a request of any cost, since its limit may have been lowered meanwhile. */
static enum capacity_wait endpoint_wait(const struct lanes *lanes,
					const struct admit_request *request, gint64 now)
{
	if (lanes->is_down && request->needs_slot)
		return SHORT_DOWN;
	if (now < lanes->paused_until)
		return SHORT_PAUSED;
	if (lanes->open->len >= width_with(lanes, request->tier))
		return SHORT_OF_LANE;
	if (lanes->open->len && lanes_tokens(lanes) + request->cost > lanes->limits.total_context)
		return SHORT_OF_TOKENS;
	return SHORT_OF_NOTHING;
}

/* Of a pool, the endpoint with the fewest streams. */
static bool pool_has(const struct admit_request *request, guint endpoint)
{
	return (request->pool >> endpoint & 1) != 0;
}

/*
 * Chooses, of the request's pool, the endpoint with room that has the fewest streams. If none has
 * room, it returns what the last one lacks. `reserved_since` has a time for each endpoint, as
 * struct reservations describes, or is NULL.
 */
static enum capacity_wait find_lane(struct admit_request *request, const struct capacity *capacity,
				    const gint64 *reserved_since, gint64 now)
{
	const struct lanes *endpoints = capacity->endpoints;
	enum capacity_wait wait = SHORT_OF_NOTHING;
	int best = -1;

	for (guint i = 0; i < capacity->count; i++) {
		if (!pool_has(request, i))
			continue;
		request->endpoint = (int)i;
		wait = endpoint_wait(&endpoints[i], request, now);
		if (wait != SHORT_OF_NOTHING)
			continue;
		if (reserved_since && request->since >= reserved_since[i])
			wait = SHORT_BEHIND;
		else if (best < 0 || endpoints[i].open->len < endpoints[best].open->len)
			best = (int)i;
	}
	if (best < 0)
		return wait;
	request->endpoint = best;
	return SHORT_OF_NOTHING;
}

static gint64 aging_periods(gint64 since, const struct capacity *capacity, gint64 now)
{
	return MAX(now - since, 0) / capacity->aging_ms;
}

static bool are_peers(const struct admit_request *a, const struct admit_request *b)
{
	return a->needs_slot && b->needs_slot && a->run && a->run == b->run &&
	       a->priority == b->priority;
}

/*
 * A plan's unstarted tasks of one priority age together. Otherwise, since tasks take longer than a
 * period, age alone would order them and the longest path would count for nothing. While one of
 * them is starved of a lane, each has its own age, so that none overtakes that one.
 */
static void rank(GPtrArray *requests, const struct capacity *capacity, gint64 now)
{
	for (guint i = 0; i < requests->len; i++)
		((struct admit_request *)requests->pdata[i])->rank = -1;
	for (guint i = 0; i < requests->len; i++) {
		const struct admit_request *first = requests->pdata[i];
		gint64 oldest = first->since;
		bool lane_starved = false;
		if (first->rank >= 0)
			continue;
		for (guint j = i; j < requests->len; j++) {
			const struct admit_request *peer = requests->pdata[j];
			if (!are_peers(first, peer))
				continue;
			oldest = MIN(oldest, peer->since);
			if (peer->job->lane_starved)
				lane_starved = true;
		}
		for (guint j = i; j < requests->len; j++) {
			struct admit_request *peer = requests->pdata[j];
			if (j != i && !are_peers(first, peer))
				continue;
			const gint64 since = lane_starved ? peer->since : oldest;
			const gint64 promotion = aging_periods(since, capacity, now);
			peer->rank = (int)(peer->priority - MIN(promotion, peer->priority));
		}
	}
}

static bool is_lane_starved(const struct admit_request *request)
{
	return request->needs_slot && request->job && request->job->lane_starved;
}

static int by_turn(const void *left, const void *right)
{
	const struct admit_request *a = *(const struct admit_request *const *)left;
	const struct admit_request *b = *(const struct admit_request *const *)right;

	if (a->main != b->main)
		return a->main ? -1 : 1;
	if (a->rank != b->rank)
		return a->rank - b->rank;
	if (is_lane_starved(a) != is_lane_starved(b))
		return is_lane_starved(a) ? -1 : 1;
	if (a->path != b->path)
		return b->path - a->path;
	if (a->since != b->since)
		return a->since < b->since ? -1 : 1;
	return 0;
}

static struct admit_request *grant(struct admit_request *request, struct capacity *capacity)
{
	if (request->needs_slot)
		capacity->slots_used++;
	if (request->pool) {
		struct lanes *lanes = &capacity->endpoints[request->endpoint];
		request->lane =
			(struct lane){ request->cost, tier_width(&lanes->limits, request->tier) };
		g_array_append_val(lanes->open, request->lane);
	}
	return request;
}

/*
 * What is kept for requests that had to wait. Each member is the time since which the oldest of
 * them has waited, or G_MAXINT64. A request that came at that time or later cannot have the room.
 */
struct reservations {
	gint64 slot;
	gint64 endpoints[ADMIT_MAX_ENDPOINTS];
};

static bool has_aged(const struct admit_request *request, const struct capacity *capacity,
		     gint64 now)
{
	return aging_periods(request->since, capacity, now) != 0;
}

static void reserve(struct reservations *reserved, const struct admit_request *request,
		    const struct capacity *capacity)
{
	/* The main model goes before every other request, however old that is. */
	const gint64 since = request->main ? G_MININT64 : request->since;

	for (guint i = 0; i < capacity->count; i++)
		if (pool_has(request, i))
			reserved->endpoints[i] = MIN(reserved->endpoints[i], since);
	if (request->needs_slot)
		reserved->slot = MIN(reserved->slot, request->since);
}

/* Marks the jobs that have aged and still find no lane, although a slot is free. */
static void mark_lane_starved(GPtrArray *requests, const struct capacity *capacity, gint64 now)
{
	for (guint i = 0; i < requests->len; i++) {
		struct admit_request *request = requests->pdata[i];
		if (!request->needs_slot || !request->job || !has_aged(request, capacity, now))
			continue;
		if (find_lane(request, capacity, NULL, now) != SHORT_OF_NOTHING)
			request->job->lane_starved = true;
	}
}

/*
 * Endpoints are reserved for an old request only once a slot is free for it. Otherwise it would
 * shut out the running workers, which must end before it can have a slot.
 */
struct admit_request *admit(GPtrArray *requests, struct capacity *capacity, gint64 now)
{
	const gint64 free_slots = capacity->slots - capacity->slots_used;
	struct reservations reserved = { .slot = G_MAXINT64 };

	for (guint i = 0; i < capacity->count; i++)
		reserved.endpoints[i] = G_MAXINT64;
	if (free_slots > 0)
		mark_lane_starved(requests, capacity, now);
	rank(requests, capacity, now);
	g_ptr_array_sort(requests, by_turn);

	for (guint i = 0; i < requests->len; i++) {
		struct admit_request *request = requests->pdata[i];
		request->endpoint = -1;
		if (request->needs_slot && free_slots <= 0) {
			request->capacity_wait = SHORT_OF_SLOT;
			continue;
		}
		if (request->needs_slot && free_slots == 1 && request->since >= reserved.slot) {
			request->capacity_wait = SHORT_BEHIND;
			continue;
		}
		request->capacity_wait = find_lane(request, capacity, reserved.endpoints, now);
		if (request->capacity_wait == SHORT_OF_NOTHING)
			return grant(request, capacity);
		if (request->capacity_wait == SHORT_PAUSED || request->capacity_wait == SHORT_DOWN)
			continue;
		if (request->main || has_aged(request, capacity, now))
			reserve(&reserved, request, capacity);
	}
	return NULL;
}

static char *explain_lane(const struct admit_request *request, const struct lanes *lanes)
{
	if (lanes->server_streams && lanes->open->len >= lanes->server_streams)
		return g_strdup_printf("waits for a lane on %s, whose server has only %d",
				       lanes->name, (int)lanes->server_streams);
	return g_strdup_printf("waits for a lane on %s, %u open and %d allowed; raise concurrency",
			       lanes->name, lanes->open->len,
			       (int)width_with(lanes, request->tier));
}

static char *explain_tokens(const struct admit_request *request, const struct lanes *lanes)
{
	const gint64 total = lanes->limits.total_context;
	g_autofree char *cost = text_count(request->cost);
	g_autofree char *left = text_count(MAX(total - lanes_tokens(lanes), 0));
	const char *remedy = "raise concurrency, or totalContextTokens if you set that";

	if (lanes->server_tokens == total)
		remedy = "its server holds no more";
	return g_strdup_printf("needs %s tokens, %s free on %s; %s", cost, left, lanes->name,
			       remedy);
}

char *admit_explain(const struct admit_request *request, const struct capacity *capacity)
{
	if (request->capacity_wait == SHORT_BEHIND)
		return g_strdup("waits behind a task that has waited longer");
	if (request->endpoint < 0)
		return g_strdup_printf("waits for a free worker, %d of %d busy; raise concurrency",
				       (int)capacity->slots_used, (int)capacity->slots);

	const struct lanes *lanes = &capacity->endpoints[request->endpoint];
	if (request->capacity_wait == SHORT_PAUSED)
		return g_strdup_printf("waits out a rate limit on %s", lanes->name);
	if (request->capacity_wait == SHORT_DOWN)
		return g_strdup_printf("waits for %s, which is down", lanes->name);
	if (request->capacity_wait == SHORT_OF_LANE)
		return explain_lane(request, lanes);
	return explain_tokens(request, lanes);
}
