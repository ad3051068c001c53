/* The board and its plans at one moment. It never changes, so it may go to any one thread. */
#pragma once

#include "plan/ready.h"
#include "run/live_figures.h"
#include "run/plan_set.h"

enum plan_status {
	PLAN_ONLY,
	PLAN_RUNNING,
	PLAN_WAITING,
	PLAN_COMPLETED,
	PLAN_BLOCKED,
	PLAN_FAILED,
};
extern const char *const plan_status_names[];

struct plan_summary {
	/*
	 * As it is to be shown. `run->plan` is the content on the board (NULL while it is being
	 * planned), tasks that await approval are drafts, and nothing runs unless a scheduler does.
	 */
	struct run *run;
	enum plan_status status;
	const char *summary;
	char *problem; /* why it cannot be approved or run, or NULL */
	bool is_on_board;
	bool has_pending_move; /* so none of its tasks starts until its running jobs have ended */
	/* A plan that another clone runs arrives unapproved, and approval would repeat the work. */
	bool runs_elsewhere;
};

#define STARTED_ELSEWHERE "started in another clone"

/* Its status for a person to read. */
const char *plan_status_words(const struct plan_summary *plan);

enum inbox_kind {
	INBOX_PLAN,   /* to approve */
	INBOX_RESULT, /* to accept or reject */
	INBOX_STUCK,  /* blocked or failed: to answer, resume or stop; or a journal to mend */
	INBOX_STACK,  /* all of a plan's results, to accept whole */
	INBOX_HOST,   /* a job that needs nothing else was refused a host: to allow it or not */
};

struct inbox_item {
	enum inbox_kind kind;
	const struct plan_summary *plan;
	const struct job *job; /* NULL for a plan */
	guint unblocks;	       /* tasks that wait for it */
	char **hosts;	       /* that the job was refused and a person can allow; or NULL */
};

struct overview {
	const struct board *board; /* the last one that could be read; never NULL */
	char *problem;		   /* why the board is read-only now, or NULL */
	gint64 read_at; /* g_get_monotonic_time() before the overview thread read that board */
	struct config *config;
	char *config_problem; /* only the overview thread sets these two; see config_watch.h */
	bool store_moved;

	GPtrArray *plans;	   /* of struct plan_summary, by id */
	GArray *inbox;		   /* of struct inbox_item; what unblocks most comes first */
	char **host_answers;	   /* as allowed_hosts_lasting() gives them */
	bool scheduled;		   /* some process runs the scheduler */
	bool attended;		   /* or stands by to */
	struct live_figures *live; /* at most a tenth of a second old; NULL without a scheduler */
	GHashTable *live_ids;	   /* the ids that renumbered jobs still have in `live` */
	struct schedule_context context;
};

struct overview *overview_new(struct plan_set *plan_set);
void overview_free(struct overview *overview);
AUTOPTR(Overview, overview, overview_free)

const struct plan_summary *overview_plan(const struct overview *overview, const char *id);
/* The job of a card, or NULL if its plan is not in the overview. `plan` may be NULL. */
const struct job *overview_card_job(const struct overview *overview, const struct task *card,
				    const struct plan_summary **plan);
/* In words, why it waits or failed, or NULL. The caller frees. */
char *overview_reason(const struct overview *overview, const struct plan_summary *plan,
		      const struct job *job);
/* Whether it will start without anybody doing anything, given a scheduler. */
bool overview_will_start(const struct overview *overview, const struct run *run,
			 const struct job *job);
/* The job's live figures, which are all zero if it has none. */
const struct job_figures *overview_live(const struct overview *overview, const struct job *job);

/* "P-1" for a plan, else the job's id; and one line about it, which the caller frees. */
const char *inbox_id(const struct inbox_item *item);
char *inbox_describe(const struct overview *overview, const struct inbox_item *item);
