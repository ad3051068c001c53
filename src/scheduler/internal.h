/*
 * What the scheduler's own files share.
 *
 * Only the scheduling thread uses `scheduler->plan_set`. It copies what a running job needs
 * from there into that job's attempt. `scheduler->mutex` guards those copies and the capacity, and
 * nobody does I/O while holding it, so a slow file stops only those who need that file.
 */
#pragma once

#include "board/config_watch.h"
#include "plan/ready.h"
#include "run/plan_set.h"
#include "run/scheduler_lock.h"
#include "scheduler/scheduler.h"

#include <pthread.h>

/* A configuration, and what is made from it. It lasts while it is current or an attempt has it. */
struct scheduler_config {
	int references;		    /* only the scheduling thread counts them */
	struct workspace workspace; /* a view */
	struct worker_catalog *catalog;
	/* Of struct endpoint, under the mutex: the servers that only agents have sent requests to.
	 */
	GPtrArray *agent_endpoints;
	struct copy_pool *pool; /* under `copy_pool_mutex`; NULL until an attempt needs it */
};

/* What the server of an endpoint has said about itself. */
struct known_server {
	const struct endpoint *endpoint;
	struct server_capacity capacity;
	bool probed;
};

struct scheduler {
	const struct workspace *workspace; /* for its paths; its configuration may be outdated */
	char *only;			   /* the one plan or helper job to run; NULL for all */
	const struct toolbox *toolbox;

	/* The scheduling thread's own. */
	struct config_watch config_watch;
	struct plan_set *plan_set;
	struct scheduler_lock lock;
	GError *failure; /* the first since the last retry */
	gint64 retry_at;
	bool state_lost; /* the state folder, or a journal in it, was deleted under us */
	guint epoch;	 /* rises when some plan's does */

	/* Under the mutex. */
	pthread_mutex_t mutex;
	pthread_cond_t granted, acted;
	struct scheduler_config *config; /* only the scheduling thread changes it */
	struct capacity capacity;
	struct known_server *servers; /* one for each of `capacity.endpoints` */
	gint64 preferred_workers;
	GPtrArray *attempts;		       /* only the scheduling thread changes the array */
	GList *agent_lanes;		       /* those that relayed requests wait for */
	cJSON *waits;			       /* {ID: {reason}} from the last admission */
	bool in_charge;			       /* a copy of `lock.held` */
	guint64 readings_begun, readings_done; /* of the journals */
	guint64 readings_acted_on;

	/* Slow things that attempts share, each made by the first that needs it. */
	pthread_mutex_t copy_pool_mutex, probe_mutex;
	char *snapshot;
	guint snapshot_epoch;

	struct watch *watch;
	pthread_t thread, publisher;
	struct event wake, news, stop, closing, idle, trouble;
	atomic_uint running; /* jobs; these two are read without the mutex */
	_Atomic(char *) unreported_error;
};

/* What the journal said of a running job when the scheduling thread last read it. */
struct standing {
	struct job job;
	gint64 allowance; /* its plan's */
	off_t offset;	  /* how much of the journal that was */
};

/* One start of a job, on its own thread. */
struct attempt {
	struct worker_context work; /* first, so that a hook finds the attempt */
	struct scheduler *scheduler;
	struct scheduler_config *config; /* as it was at the start */
	struct open_plan *open_plan;	 /* only the scheduling thread may look into it */
	pthread_t thread;
	struct event cancel, person_spoke;

	/* As they were at the start; the arena keeps what they point to. */
	struct arena *arena;
	const char *plan, *journal; /* its id, and the name of its files */
	struct job job;
	struct job_snapshot *source;
	const struct copy_setup *copy_setup; /* NULL until its plan is approved */
	struct copy_setup own_setup;	     /* that of its worker's copy, while it runs */
	const struct journal_header *made;
	guint epoch;

	/* Its thread's own. */
	struct worker *worker;
	char *base, *tree; /* what its copy was made from; `tree` holds its earlier work, if any */
	char *head;	   /* the commit that they stand on; NULL for the checkout's */
	char **conflicts;  /* as in struct job, for `tree` */
	char *message;	   /* what the worker is told at its next turn */
	struct attempt_end *end; /* is being filled in */
	bool metering;		 /* the open request has reported some usage */
	int notes_read;

	/* Under the mutex. */
	struct standing standing;
	struct admit_request request;
	bool wants_lane, has_lane, has_slot, reserved;
	int endpoint; /* its place in the capacity, which changes with the configuration */
	struct usage spent, recorded; /* of the open request */
	gint64 earlier_tokens;	      /* of its requests before that */
	char *activity;
	char *waiting;	       /* why its worker cannot go on for now, or NULL */
	bool endpoint_is_down; /* and it waits for that, so its slot is lent to other work */
	gint64 context, budget;
	bool broken;		   /* its journal takes no more records */
	GError *failure;	   /* why, until the scheduling thread has taken it */
	atomic_bool met_daily_cap; /* its worker was allowed no tokens because of maxDailyTokens */
	bool finished;		   /* its slot is free from the next reading on */
	guint64 ended_by; /* the first reading that holds all its records; 0 while it runs */
};

/* How long a journal's lock is waited for before other plans go first. */
#define JOURNAL_PATIENCE_MS 50

/* The scheduler's side of a worker's hooks. */
extern const struct worker_hooks attempt_hooks;
const struct endpoint *agent_lanes_endpoint(struct worker_context *work, const char *url,
					    const char *model);
struct agent_lane *agent_lanes_take(struct worker_context *work, const struct endpoint *endpoint,
				    gint64 prompt, const struct event *cancel);
void agent_lanes_give(struct worker_context *work, struct agent_lane *lane, gint64 pause);

/* Without the mutex, and while no request is open: appends to its journal, for its job. */
bool attempt_record(struct attempt *attempt, const struct record *record);
/* Without the mutex. A failure cancels the attempt. */
enum journal_outcome attempt_post(struct attempt *attempt, const struct record *record,
				  int patience_ms);
/* With the mutex held. */
struct lanes *attempt_lanes(const struct attempt *attempt);
void attempt_release_lane(struct attempt *attempt);
void attempt_release_slot(struct attempt *attempt);
/* It takes its slot back without waiting, since its endpoint's lanes still limit its requests. */
void attempt_set_endpoint_down(struct attempt *attempt, bool is_down);
/* Sets an endpoint's lanes to its configured limits, as lowered by what its server has said. */
void scheduler_limit_lanes(struct scheduler *scheduler, int index);
/* The place of an endpoint's lanes in the capacity, or -1. */
int scheduler_find_lanes(const struct scheduler *scheduler, const struct endpoint *endpoint);
/* Makes lanes for the endpoints of `config` and of running attempts. False if they are too many. */
bool scheduler_update_lanes(struct scheduler *scheduler, const struct scheduler_config *config);
/* Adds the relayed requests that wait. */
void agent_lanes_add_requests(const struct scheduler *scheduler, GPtrArray *requests);
/* If `granted` is one of those, this lets it go on and returns true. */
bool agent_lanes_grant(struct scheduler *scheduler, const struct admit_request *granted);
/* Has those servers asked again that may be started with other sizes. */
void scheduler_forget_servers(struct scheduler *scheduler);

/* The following are for the scheduling thread, without the mutex. */

struct scheduler_config *scheduler_config_ref(struct scheduler_config *config);
void scheduler_config_unref(struct scheduler_config *config);
/* Makes the configuration of `config_watch` the one that attempts start with. */
void scheduler_follow_config(struct scheduler *scheduler);
/* Before an ended attempt with an old configuration is freed, since lanes may point into that. */
void scheduler_drop_old_endpoints(struct scheduler *scheduler);
void scheduler_free_lanes(struct scheduler *scheduler);

/* Records the start, and runs the job that `request` was granted for. */
void attempt_start(struct scheduler *scheduler, struct open_plan *open_plan,
		   const struct admit_request *request, const struct assignment *assignment);
/* Before reading the journals: takes the attempts' failures and frees the slots of the finished. */
void attempts_collect(struct scheduler *scheduler);
/* After reading them: tells each attempt how it stands, and frees those that have ended. */
void attempts_inform(struct scheduler *scheduler);
/* Keeps the first failure to write, and has nothing start in that run for a while. */
void scheduler_fail(struct scheduler *scheduler, struct run *run, const GError *error);
/* False if it fails, or if another holds the lock; then the plan is passed over for a moment. */
bool scheduler_lock_journal(struct scheduler *scheduler, struct open_plan *open_plan);
/* Starts and grants all that may go. Returns when to look again, or 0. */
gint64 scheduler_admit(struct scheduler *scheduler, gint64 now);
/* Whether a job in scope runs, or could be started by this process. It notes what others lack. */
bool scheduler_has_work(struct scheduler *scheduler, gint64 now);

/* These may wait; call them without the mutex. */
struct copy_pool *scheduler_pool(struct scheduler *scheduler, struct scheduler_config *config,
				 GError **err);
char *attempt_snapshot(const struct attempt *attempt, GError **err);

/* What an attempt's "finish" record will hold. */
struct attempt_end {
	struct finish finish; /* its `result` is the one below */
	struct result result;
	char *reason;
};

/* Does the job, and fills in `end`. */
void attempt_run(struct attempt *attempt, struct attempt_end *end);
/* Removes its copy, and lands its result if no person need look. `end` is NULL if it was not
 * recorded. */
void attempt_follow_up(struct attempt *attempt, const struct attempt_end *end);

void *publisher_run(void *data);
