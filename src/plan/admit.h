/* Who gets a worker's slot or an endpoint's lane next. No I/O; the time is passed in. */
#pragma once

#include "config/config.h"
#include "plan/run.h"

#define ADMIT_MAX_ENDPOINTS 64

/* The smallest tier that holds `tokens`; above the tiers, `tokens` itself. */
gint64 tier_of(gint64 tokens);
/* How many streams an endpoint allows while one of this tier is open. */
gint64 tier_width(const struct limits *limits, gint64 tier);
/* A rough count that is high for CJK text, digits and punctuation, as real ones are. */
gint64 tokens_estimate(const char *text);

/* A task's budget and reserves on an endpoint. */
struct budget {
	gint64 total, output, safety;
};
/* `raised` is the budget after an escalation, or 0. It is cut down to what the endpoint holds. */
struct budget budget_of(const struct task_spec *spec, gint64 raised, const struct limits *limits);
/* Refuses a budget that the spec names and that could never be admitted. */
bool budget_check(const struct task_spec *spec, const struct limits *limits, GError **err);

struct lane {
	gint64 cost, width;
};

struct lanes {
	const char *name;
	struct limits limits;
	GArray *open; /* of struct lane */
	gint64 paused_until;
	bool is_down; /* a job waits for it to come back, so no task starts on it */
	gint64 server_streams, server_tokens; /* what the server says it holds, or 0 */
};

gint64 lanes_tokens(const struct lanes *lanes);
void lanes_release(struct lanes *lanes, struct lane lane);

struct capacity {
	gint64 slots, slots_used, aging_ms;
	struct lanes *endpoints;
	guint count;
};

enum capacity_wait {
	SHORT_OF_NOTHING,
	SHORT_OF_SLOT,
	SHORT_OF_LANE,
	SHORT_OF_TOKENS,
	SHORT_PAUSED,
	SHORT_DOWN,
	SHORT_BEHIND, /* it would fit, but an older waiter is owed the room */
};

struct admit_request {
	struct run *run;
	struct job *job;
	bool main;	 /* the main model's */
	bool needs_slot; /* it starts a worker */
	enum priority priority;
	gint64 since;
	int path;     /* the length of the longest chain of tasks that starts with it */
	guint64 pool; /* a bit for each endpoint that would do; 0 if it needs no lane */
	gint64 tier, cost;

	int rank;			  /* its priority after aging */
	enum capacity_wait capacity_wait; /* set when it is passed over */
	int endpoint;			  /* where it got its lane, or last looked; else -1 */
	struct lane lane;
};

/*
 * Sorts `requests`, an array of pointers, takes from `capacity` what the first that may go needs,
 * and returns it. When it returns NULL, each has its `capacity_wait`.
 */
struct admit_request *admit(GPtrArray *requests, struct capacity *capacity, gint64 now);
/* Why it waits, and which setting would help. The caller frees. */
char *admit_explain(const struct admit_request *request, const struct capacity *capacity);
