/* An attempt's share of the scheduler's capacity: a lane at its endpoint, and a worker's slot. */
#include "scheduler/internal.h"

struct lanes *attempt_lanes(const struct attempt *attempt)
{
	return &attempt->scheduler->capacity.endpoints[attempt->endpoint];
}

void attempt_release_lane(struct attempt *attempt)
{
	if (attempt->has_lane)
		lanes_release(attempt_lanes(attempt), attempt->request.lane);
	attempt->has_lane = attempt->wants_lane = attempt->reserved = false;
	event_raise(&attempt->scheduler->wake);
}

void attempt_release_slot(struct attempt *attempt)
{
	attempt_set_endpoint_down(attempt, false);
	if (attempt->has_slot)
		attempt->scheduler->capacity.slots_used--;
	attempt->has_slot = false;
}

void attempt_set_endpoint_down(struct attempt *attempt, bool is_down)
{
	if (attempt->endpoint_is_down == is_down)
		return;
	attempt->endpoint_is_down = is_down;
	if (attempt->has_slot)
		attempt->scheduler->capacity.slots_used += is_down ? -1 : 1;
	event_raise(&attempt->scheduler->wake);
}
