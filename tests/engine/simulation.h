/* Random plans run through the real admission code on a simulated clock. */
#pragma once

#include "plan/ready.h"

enum policy {
	POLICY_OURS,
	POLICY_FIFO, /* in the order of becoming ready, and never past one that does not fit */
};

struct scenario {
	guint32 seed;
	int tasks;
	int tiers; /* budgets come from this many of the smallest tiers */
	int lanes; /* the default limits, scaled from 2 to this many */
	/* Random limits, endpoints, priorities, writers, commands, failures and several requests a
	 * task. */
	bool wild;
	enum policy policy;
};

struct simulated {
	gint64 finish, bound; /* ms; the bound is the longest path or the work over the lanes */
	char *fault;	      /* the first rule that was broken, or NULL */
};

struct simulated simulate(const struct scenario *scenario);
