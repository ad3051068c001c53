/*
 * A record is one line of a journal: one thing that happened to a run. records/json.c reads and
 * writes records, and records/apply.c applies them.
 *
 * A record owns nothing. Whoever writes one fills it in on the stack, with borrowed pointers.
 */
#pragma once

#include "base/copy_setup.h"
#include "plan/result.h"

/* Each comment names the member of `struct record` that goes with the kind. */
enum record_kind {
	RECORD_MADE,	 /* made: the first record of every journal */
	RECORD_APPROVE,	 /* approve */
	RECORD_ASK,	 /* ask: a helper job is wanted */
	RECORD_START,	 /* worker */
	RECORD_BASE,	 /* base: a writer's copy was made */
	RECORD_USAGE,	 /* usage, as a difference to be added */
	RECORD_SAY,	 /* text: a note for a worker, or the answer to its question */
	RECORD_HEARD,	 /* heard */
	RECORD_QUESTION, /* text: a running agent waits for an answer */
	RECORD_FINISH,	 /* finish, and reason */
	RECORD_AMEND,	 /* amended: it replaces the last result */
	RECORD_WAIT,	 /* reason: why a job cannot go on */
	RECORD_STOP,
	RECORD_RESTORE, /* the result that a stop discarded waits again */
	RECORD_RESUME,
	RECORD_DISPATCH, /* force */
	RECORD_ALLOW,	 /* allowance_from */
	RECORD_HOLD,	 /* held */
	RECORD_DISCARD,
	RECORD_LANDING, /* landing; or NULL and a reason, when one is given up */
	RECORD_PASS,	/* by_hand, and reason */
	RECORD_UNPASS,	/* reason */
	RECORD_CHECKED, /* checked: what the checks gave on a tree of several results */
	RECORD_PULL,	/* pull: all that is known of a pull request */
	RECORD_CHOOSE,	/* the job is a try, which becomes its task's result */
};
#define RECORD_KIND_COUNT 25

struct journal_header {
	gint64 version;
	const char *created_at, *by; /* of the plan, if it was made here; else NULL */
	bool from_chat;		     /* the plan was asked for in Chat */
};

/* What was approved together with a plan. */
struct approval_terms {
	bool by_policy;	    /* no person was asked */
	bool stacks;	    /* false if it was given before tasks could start on unaccepted work */
	const char *branch; /* that was checked out; NULL if there was none, or no task needs one */
	const char *detached_at; /* the commit, if `branch` is a detached HEAD; else NULL */
	struct copy_setup copy_setup;
	char **project_checks; /* the commands for every writer's result, or NULL */
};

/* How an attempt ended. */
struct finish {
	enum state state;
	bool resumes;		     /* the next start goes on from here */
	bool at_token_cap;	     /* it paused at maxPlanTokens */
	bool stack_conflicts;	     /* it could not start, because the results below it conflict */
	bool lands;		     /* `acceptance: checks` brings it in next */
	gint64 budget;		     /* to run again with, after an escalation; else 0 */
	const struct result *result; /* may be empty, but not NULL */
};

enum landing_target_kind {
	LANDING_IN_CHECKOUT, /* the user's files, and a commit on the branch that is checked out */
	LANDING_ON_BRANCH,   /* a commit on a branch that is not checked out */
};

/* Where an accepted result goes. review/accept.c has the steps for each kind. A zeroed one is the
 * checkout. */
struct landing_target {
	enum landing_target_kind kind;
	const char *branch; /* this and the next are for LANDING_ON_BRANCH */
	const char *start;  /* the commit that a new branch is cut from; see branch_target.h */
	bool for_pull;	    /* a person accepted it to be pushed for the branch's pull request */
};

/* One of the results of a landing. */
struct landing_part {
	const char *job;
	const char *tree;    /* of its result; NULL for a reader, and in an old journal */
	const char *to;	     /* the target's tree with this result and those before it */
	const char *message; /* of its own commit; NULL for a reader */
};

/*
 * The writing of accepted results, or of their reverse, to a target. The record that begins it, and
 * the one that ends it, each name one of its jobs and hold for all of them.
 */
struct landing {
	struct landing_target target;
	const char *from, *to;		  /* the target's tree before and after */
	const struct landing_part *parts; /* in order; there is at least one */
	guint part_count;
	bool squash;		   /* the parts make one commit */
	const char *branch, *head; /* the target's branch, and its commit before; or NULL */
	const char *commit;  /* where LANDING_ON_BRANCH moves it; NULL if it is then not there */
	const char *message; /* of the last commit */
	const char *why_no_commit; /* NULL if a commit is to be made */
	bool by_policy;		   /* no person has looked at it */
	bool undo;		   /* it is the reverse */
	struct uncommitted uncommitted;
};

struct record {
	enum record_kind kind;
	const char *job;    /* NULL if it is about the whole run */
	gint64 at;	    /* by clock_now(); the journal sets it */
	bool by_model;	    /* it is a model's decision */
	const char *reason; /* may be NULL */
	union {
		struct journal_header made;
		struct {
			const struct plan *plan;
			const struct approval_terms *terms;
			bool edit;		 /* a person edited a plan that was approved */
			const char *const *done; /* cards that were done already, or NULL */
		} approve;
		struct {
			enum job_kind kind;
			const cJSON *spec; /* a task's fields in plain form, for spec_read() */
		} ask;
		const char *worker; /* NULL for a command */
		struct {
			const char *base, *tree;
			const char *const *conflicts; /* as in struct job */
		} base;
		struct usage usage;
		struct {
			const char *text;
			struct note_source source; /* of a note */
		};
		gint64 heard; /* how many notes the worker has stored */
		struct finish finish;
		const struct result *amended;
		const struct result *checked; /* it has only `checks` and `verified` */
		bool force;		      /* it need not wait for its dependencies */
		gint64 allowance_from;	      /* the token cap counts from this many */
		bool held; /* a person stopped the whole plan; false lifts that */
		const struct landing *landing;
		const struct pull *pull;
		bool by_hand;
	};
};

/*
 * The run goes on pointing to what the record points to, so that must live as long as the run's
 * arena. A record that cannot be used sets the run's `problem`.
 */
void run_apply(struct run *run, const struct record *record);
