/*
 * The state of a plan's run, which is nothing but its journal's records applied in order.
 * record.h has the records. There is no I/O here.
 *
 * What a job points to is borrowed from the run's arena, which only grows. So a copy of a job,
 * with a reference to the arena, may go to another thread.
 */
#pragma once

#include "plan/arena.h"
#include "plan/plan.h"

#define RUN_VERSION 1
#define CHAT_ID "chat" /* of the run that has no plan, and of the main conversation's job in it */
#define ADVISOR_SUFFIX ".advice" /* after a task's id, this makes its advisor's */

enum state {
	STATE_DRAFT,
	STATE_QUEUED,
	STATE_RUNNING,
	STATE_REVIEW,
	STATE_BLOCKED,
	STATE_FAILED,
	STATE_STOPPED,
	STATE_PASSED,
};
#define STATE_COUNT 8
extern const char *const state_names[]; /* NULL-terminated */
enum status state_column(enum state state);

/* It has not started, or is to start again. */
static inline bool state_is_waiting_to_start(enum state state)
{
	return state == STATE_DRAFT || state == STATE_QUEUED;
}

/* Its last attempt is over, and no other is queued. */
static inline bool state_has_ended(enum state state)
{
	return !state_is_waiting_to_start(state) && state != STATE_RUNNING;
}

/* It is in the inbox. */
static inline bool state_needs_person(enum state state)
{
	return state == STATE_REVIEW || state == STATE_BLOCKED || state == STATE_FAILED;
}

/* It has ended without a result to accept, and goes on only when somebody says so. */
static inline bool state_is_halted(enum state state)
{
	return state == STATE_BLOCKED || state == STATE_FAILED || state == STATE_STOPPED;
}

/* Besides its tasks, a run has helper jobs: conversations that have no card. */
enum job_kind {
	JOB_TASK,
	JOB_PLANNER, /* its id is the plan's */
	JOB_ADVISOR, /* its id is the task's, and ".advice" */
	JOB_CHAT,
	JOB_SUBAGENT,
	JOB_CHECKS, /* runs the checks on the plan's final tree; see whole/check_job.h */
};
extern const char *const job_kind_names[]; /* NULL-terminated */

struct usage {
	gint64 prompt, output;
	gint64 cached, cache_written; /* the parts of `prompt` read from and written to a cache */
	double cost;
	bool estimated; /* some of it is our estimate, not a server's count */
};

static inline gint64 usage_tokens(const struct usage *usage)
{
	return usage->prompt + usage->output;
}

/* These are defined in result.h and record.h. */
struct result;
struct landing;
struct journal_header;
struct approval_terms;
/* And these in pull/. */
struct pull;
struct pull_list;

/* A result, and those of the rounds before it. */
struct result_list {
	const struct result *result;
	const struct result_list *earlier;
	const struct landing *landing; /* that brought an accepted result in, or NULL */
};

/* Where a note comes from, unless it is just somebody's words. Each pointer may be NULL. */
struct note_source {
	const char
		*own_words;   /* the part that the speaker wrote, if we added to it; may be empty */
	const char *reviewer; /* whose findings it passes on */
	const char *plan;     /* the journal of the plan of which it tells Chat */
	const char *outcome;  /* names what it tells of `plan`, so that nothing is told twice */
	const char *feedback; /* the keys of a pull request's feedback in it, with spaces between */
	bool is_shown;	      /* it is in the log already, and waits for the job's next turn */
};

/* Something that was said to a job, and what was said before it. */
struct note_list {
	const char *text;
	struct note_source source;
	bool by_model;
	const struct result_list *results; /* that the job had when this was said */
	const struct note_list *earlier;
};

/* A process holds several of these for each task, so the order and the bit-fields spare bytes. */
struct job {
	const char *id;
	const struct task_spec *spec;
	const char *reason; /* as recorded; overview_reason() gives the full reason */
	const char *const *project_checks; /* of its plan's approval; NULL if it does not write */
	gint64 started_at;		   /* by clock_now() */
	const char *worker;		   /* who holds the conversation */
	gint64 budget;			   /* after an escalation; else 0 */

	int attempts;	  /* starts, not counting those that only go on */
	int conversation; /* from 1 */
	enum job_kind kind : 8;
	enum state state : 8;
	enum priority priority : 8;
	bool resumes : 1;	 /* its next start goes on where it was cut off or paused */
	bool forced : 1;	 /* it need not wait for its dependencies */
	bool user_requested : 1; /* a person asked for it, so it passes the limit on waiting results
				  */
	bool stopping : 1;	 /* it must end; `stale` if it then runs again */
	bool stale : 1;
	bool result_discarded : 1;    /* by a stop, and it has at most been marked done since */
	bool discarded_mid_round : 1; /* what was discarded is no finished result, but has edits */
	bool has_edits : 1;    /* a person's are in `tree`; ask edits.h whether they still count */
	bool unsaved : 1;      /* its copy may hold more than `tree` */
	bool lacks_card : 1;   /* not from records; see job_has_left_board() */
	bool by_hand : 1;      /* passed without a result */
	bool at_token_cap : 1; /* it paused at maxPlanTokens, which has not been lifted since */

	/* What a model must leave alone; see gate.h. */
	bool stopped_by_person : 1;
	bool accepted : 1;	   /* its present result was, and that can be undone */
	bool edited_by_person : 1; /* its result holds a person's edits */
	bool told_by_person : 1;   /* its conversation holds a person's note */
	bool redone_by_model : 1;  /* a model redid or forced it, or work before it; a person lands
				      it */

	bool mends_findings : 1; /* a reviewer's were passed to it, and it has no new result yet */
	bool got_findings_unasked : 1; /* a reviewer's went back to it without a person */

	/* The scheduler sets this and `ready_since`, so they come from no record. */
	bool lane_starved : 1; /* it has waited a full period, and then found a slot but no lane */

	/* See stack/stack.h. The numbers are values of the run's `changes`. */
	bool outdated : 1; /* its work has not been merged since `outdated_in` */
	bool rechecks : 1; /* its next start merges and checks its result, without its worker */
	bool stack_conflicts : 1;    /* it could not start, because the results below it conflict */
	bool passed_before_edit : 1; /* its checks did, until a person's edit made them void */
	bool lands_in_turn : 1; /* `acceptance: checks` lands it once those below it have landed */
	guint started_in;	/* its last attempt started */
	guint offered_in;	/* its last result came to wait in review */
	guint outdated_in;	/* a result that it stood on was last redone, edited or discarded */

	/* See parallel/tries.h. None of these is above PLAN_MAX_TRIES. */
	guint8 try_number; /* from 1, if it is one try of the task whose spec it has */
	guint8 try_count;  /* of a task that has tries */
	guint8 chosen_try; /* the number of the one that it took over; 0 before that */

	int said, heard;    /* how many notes there are, and how many its worker has stored */
	int said_by_person; /* `said`, as it was after a person's latest note */
	const char *const *conflicts; /* see scheduler/stack/conflicts.h; may be NULL */
	const char *files_id;	      /* the chosen try's id, under which its files go on */
	const struct result_list *accepted_results; /* those that are in the project now */
	const struct result_list *results;
	const struct result *result;	   /* the last of them, or NULL */
	const struct report *work_report;  /* the last that describes the work it goes on with */
	const char *base, *tree;	   /* its work so far is the difference between these */
	const struct landing *landing;	   /* one that was begun and not finished */
	const struct landing *landed;	   /* the one that brought its work in */
	const struct landing *undone;	   /* the one that was last undone */
	const struct pull_list *pulls;	   /* see job_pull() */
	const struct note_list *notes;	   /* of all its conversations; the newest first */
	const struct note_list *old_notes; /* those from before a helper job was last asked for */
	const char *question;		   /* that its running worker waits to have answered */
	const char *answer;		   /* to its last question */
	struct usage usage;
	gint64 ready_since;
};

/* The id in the names of the job's conversation, log and copy. */
static inline const char *job_files_id(const struct job *job)
{
	return job->files_id ? job->files_id : job->id;
}

static inline bool job_is_unstarted(const struct job *job)
{
	return job->state == STATE_QUEUED && !job->attempts;
}

struct run {
	const char *id, *name;		       /* "P-1", and what its files are called */
	const struct journal_header *made;     /* its first record; NULL if it has none */
	const struct plan *plan;	       /* as approved; NULL before that */
	const struct approval_terms *approval; /* NULL while `plan` is */
	bool voided;		 /* the board no longer holds what was approved; not from records */
	bool config_accepts_all; /* the config says `acceptance: all`; not from records */
	bool discarded;
	bool has_pulls; /* some task has had a pull request, so that most runs need no search */
	bool stopped_by_person; /* the whole plan was, and has not been resumed or approved since */
	const char *problem;	/* why its records cannot be used, or NULL */

	/* The checks that last ran on a tree of several of its results, or NULL. */
	const struct result *final_checks;

	GArray *jobs; /* the plan's tasks in their order, then the helper jobs */
	guint tasks;
	guint counts[STATE_COUNT]; /* of tasks */
	guint results;		   /* tasks that have ended at least once */
	struct usage usage;
	gint64 allowance_from; /* the token cap counts from this many */
	guint epoch;	       /* rises whenever a task should see the checkout afresh */
	guint changes;	       /* rises with every record */

	GArray *order; /* places of tasks, the most urgent first */
	guint passed;  /* all before this in `order` have passed */
	struct arena *arena;
};

struct run *run_new(const char *id, const char *name);
/* A copy that has the same array of jobs. Call run_own_jobs() on either before changing a job. */
struct run *run_share(const struct run *run);
/* It is false once all the copies that were made of this run have been freed. */
bool run_may_be_shared(const struct run *run);
void run_own_jobs(struct run *run);
void run_free(struct run *run);
AUTOPTR(Run, run, run_free)

/* Only the first problem is kept. */
void run_set_problem(struct run *run, const char *problem);
/* For showing a copy: takes `plan` as its content, with what has not started as drafts. */
void run_show_draft(struct run *copy, const struct plan *plan);
void run_set_state(struct run *run, struct job *job, enum state state, const char *reason);
/* Call after changing priorities. */
void run_sort(struct run *run);

static inline struct job *run_job(const struct run *run, guint place)
{
	return &g_array_index(run->jobs, struct job, place);
}
struct job *run_find(const struct run *run, const char *id);
/* A task whose card was removed keeps its job until the plan is approved again. */
static inline bool job_has_left_board(const struct run *run, const struct job *job)
{
	return run->voided && job->lacks_card;
}
/* Whether the task keeps its job if `plan` is approved in place of the one that it is from. */
bool job_is_in_plan(const struct job *job, const struct plan *plan);

/* All that it depends on, directly or not, dependencies before their dependents. */
GPtrArray *run_ancestors(const struct run *run, const struct job *job);
/* All that depends on it, directly or not, and how many those are. */
GPtrArray *run_dependents(const struct run *run, const struct job *job);
/* Puts each task in a list of `struct job *` after those that it depends on. */
void jobs_sort_by_depth(GPtrArray *jobs);
guint run_count_dependents(const struct run *run, const struct job *job);
/* Whether any task or helper job is running. */
bool run_is_running(const struct run *run);
/* Nothing in it can happen or needs anybody. */
bool run_finished(const struct run *run);
/* It has no approval, no job and no problem. */
bool run_is_empty(const struct run *run);
bool run_is_chat(const struct run *run);
/* Whether its planner is at work, or waits for an answer. */
bool run_is_being_planned(const struct run *run);
/* What its planner waits to be told, or NULL. */
const char *run_question(const struct run *run);
/* Its planner answered the goal, so it has no plan. */
bool run_is_answered(const struct run *run);
/* Whether its approval, which it must have, holds exactly these checks for every writer. */
bool run_has_project_checks(const struct run *run, const char *const *commands);
