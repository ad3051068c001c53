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
	gint64 tightest = G_MAXINT64,
	       width = cJSON_GetArraySize(limits->by_context) ? 1 : G_MAXINT64;
	const cJSON *row;

	cJSON_ArrayForEach(row, limits->by_context) {
		const gint64 top = json_int(row, "maxContextTokens", 0);
		if (tier <= top && top < tightest) {
			tightest = top;
			width = json_int(row, "maxActiveGenerations", 1);
		}
	}
	return MIN(width, limits->max_active_generations);
}

gint64 tokens_estimate(const char *text)
{
	gint64 builder = 0;

	for (const unsigned char *p = (const unsigned char *)text; *p; p++) {
		if (*p >= 0x80)
			builder += *p >= 0xc0 ? 4 : 0;
		else
			builder += g_ascii_isdigit(*p) ? 3 : g_ascii_ispunct(*p) ? 2 : 1;
	}
	return (builder + 3) / 4;
}

static gint64 ceiling(const struct limits *limits)
{
	return MIN(limits->hard_context, limits->total_context);
}

struct budget budget_of(const struct task_spec *spec, gint64 raised, const struct limits *limits)
{
	const gint64 asked = raised		? raised
			     : spec->budget > 0 ? spec->budget
						: limits->context_budget;
	const gint64 total = MIN(asked, ceiling(limits));
	const gint64 share = total < asked ? 4 : 1; /* reserves shrink with a budget that was cut */

	return (struct budget){
		.total = total,
		.output = spec->output_reserve > 0 ? MIN(spec->output_reserve, total / share)
						   : MIN(limits->output_reserve, total / 4),
		.safety = spec->safety_reserve >= 0
				  ? MIN(spec->safety_reserve, total / share / share)
				  : MIN(limits->safety_reserve, total / 8),
	};
}

bool budget_check(const struct task_spec *spec, const struct limits *limits, GError **err)
{
	const struct budget budget = budget_of(spec, 0, limits);
	const gint64 reserves =
		MAX(budget.output, spec->output_reserve) + MAX(budget.safety, spec->safety_reserve);

	if (spec->budget > ceiling(limits))
		return fail(err, ERR_FAILED,
			    "its contextBudget of %d could never be admitted: %s is %d",
			    (int)spec->budget,
			    ceiling(limits) == limits->hard_context ? "hardContextTokens"
								    : "totalContextTokens",
			    (int)ceiling(limits));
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

/* A limit may be lowered under a claim that was sized before; an empty endpoint takes it then. */
static enum capacity_wait lacks(const struct lanes *lanes, const struct admit_request *request,
				gint64 now)
{
	if (now < lanes->paused_until)
		return SHORT_PAUSED;
	if (lanes->open->len >= width_with(lanes, request->tier))
		return SHORT_OF_LANE;
	if (lanes->open->len && lanes_tokens(lanes) + request->cost > lanes->limits.total_context)
		return SHORT_OF_TOKENS;
	return SHORT_OF_NOTHING;
}

/* Of a pool, the endpoint with the fewest streams. */
static enum capacity_wait find_lane(struct admit_request *request, const struct capacity *c,
				    const gint64 *owed, gint64 now)
{
	enum capacity_wait capacity_wait = SHORT_OF_NOTHING;
	int best = -1;

	for (guint i = 0; i < c->count; i++) {
		if (!(request->pool >> i & 1))
			continue;
		request->endpoint = (int)i;
		capacity_wait = lacks(&c->endpoints[i], request, now);
		if (!capacity_wait && owed && request->since >= owed[i])
			capacity_wait = SHORT_BEHIND;
		if (!capacity_wait &&
		    (best < 0 || c->endpoints[i].open->len < c->endpoints[best].open->len))
			best = (int)i;
	}
	if (best < 0)
		return capacity_wait;
	request->endpoint = best;
	return SHORT_OF_NOTHING;
}

static gint64 periods(gint64 since, const struct capacity *capacity, gint64 now)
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
 * them is crowded out, each has its own age, so that none goes past it.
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
			oldest = are_peers(first, peer) ? MIN(oldest, peer->since) : oldest;
			lane_starved |= are_peers(first, peer) && peer->job->lane_starved;
		}
		for (guint j = i; j < requests->len; j++) {
			struct admit_request *peer = requests->pdata[j];
			if (j == i || are_peers(first, peer))
				peer->rank = (int)(peer->priority -
						   MIN(periods(lane_starved ? peer->since : oldest,
							       capacity, now),
						       peer->priority));
		}
	}
}

static bool is_crowded(const struct admit_request *request)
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
	if (is_crowded(a) != is_crowded(b))
		return is_crowded(a) ? -1 : 1;
	if (a->path != b->path)
		return b->path - a->path;
	return (a->since > b->since) - (a->since < b->since);
}

static struct admit_request *grant(struct admit_request *request, struct capacity *capacity)
{
	capacity->slots_used += request->needs_slot;
	if (request->pool) {
		struct lanes *lanes = &capacity->endpoints[request->endpoint];
		request->lane =
			(struct lane){ request->cost, tier_width(&lanes->limits, request->tier) };
		g_array_append_val(lanes->open, request->lane);
	}
	return request;
}

/*
 * An old waiter is owed its endpoints, against all who came after it, only once a slot is free for
 * it. Otherwise it would shut out the running workers whose ending it waits for.
 */
struct admit_request *admit(GPtrArray *requests, struct capacity *capacity, gint64 now)
{
	const gint64 free_slots = capacity->slots - capacity->slots_used;
	gint64 owed_slot = G_MAXINT64;
	gint64 owed[ADMIT_MAX_ENDPOINTS]; /* to a waiter of this age */

	for (guint i = 0; i < capacity->count; i++)
		owed[i] = G_MAXINT64;

	for (guint i = 0; i < requests->len && free_slots > 0; i++) {
		struct admit_request *request = requests->pdata[i];
		if (request->needs_slot && request->job && periods(request->since, capacity, now))
			request->job->lane_starved |=
				find_lane(request, capacity, NULL, now) != SHORT_OF_NOTHING;
	}
	rank(requests, capacity, now);
	g_ptr_array_sort(requests, by_turn);
	for (guint i = 0; i < requests->len; i++) {
		struct admit_request *request = requests->pdata[i];
		request->endpoint = -1;
		if (request->needs_slot && free_slots <= (request->since >= owed_slot)) {
			request->capacity_wait = free_slots > 0 ? SHORT_BEHIND : SHORT_OF_SLOT;
			continue;
		}
		request->capacity_wait = find_lane(request, capacity, owed, now);
		if (!request->capacity_wait)
			return grant(request, capacity);
		if (request->capacity_wait != SHORT_PAUSED &&
		    (request->main || periods(request->since, capacity, now))) {
			for (guint e = 0; e < capacity->count; e++)
				if (request->pool >> e & 1)
					owed[e] = MIN(owed[e],
						      request->main ? G_MININT64 : request->since);
			if (request->needs_slot)
				owed_slot = MIN(owed_slot, request->since);
		}
	}
	return NULL;
}

char *admit_explain(const struct admit_request *request, const struct capacity *capacity)
{
	if (request->capacity_wait == SHORT_BEHIND)
		return g_strdup("waits behind a task that has waited longer");
	if (request->endpoint < 0)
		return g_strdup_printf("waits for a free worker, %d of %d busy",
				       (int)capacity->slots_used, (int)capacity->slots);

	const struct lanes *lanes = &capacity->endpoints[request->endpoint];
	if (request->capacity_wait == SHORT_PAUSED)
		return g_strdup_printf("waits out a rate limit on %s", lanes->name);
	if (request->capacity_wait == SHORT_OF_LANE)
		return g_strdup_printf(
			"waits for a lane on %s, %u open and %d allowed at this size", lanes->name,
			lanes->open->len, (int)width_with(lanes, request->tier));
	g_autofree char *cost = text_count(request->cost);
	g_autofree char *left =
		text_count(MAX(lanes->limits.total_context - lanes_tokens(lanes), 0));
	return g_strdup_printf("needs %s tokens, %s free on %s", cost, left, lanes->name);
}
