/*
 * What a worker is handed, and what it hands back. A worker runs on a thread of its own and may
 * block; it must end soon after `cancel` is raised.
 */
#pragma once

#include "base/net/http.h"
#include "base/log.h"
#include "model/probe.h"
#include "workcopy/copy.h"
#include "worker/answer.h"
#include "worker/catalog.h"

struct agent_lane;
struct worker_context;

/* Tools from above, for the main model. */
struct toolbox {
	const GPtrArray *tools; /* of struct tool_definition */
	/* The text for the model, which the caller frees. */
	char *(*call)(const struct toolbox *toolbox, const struct worker_context *work,
		      const char *name, const cJSON *arguments);
};

/* The scheduler's side. */
struct worker_hooks {
	/* The limits of its endpoint, as lowered by what the server says. With `http` it may ask.
	 */
	struct limits (*limits)(struct worker_context *work, struct http *http);
	void (*lower_limits)(struct worker_context *work, const struct server_capacity *said);
	/* Waits for a lane. False when it was cancelled. */
	bool (*take_lane)(struct worker_context *work, gint64 tier, gint64 cost);
	/* With `pause`, no request goes to the endpoint for that many ms. */
	void (*give_lane)(struct worker_context *work, gint64 pause);
	/*
	 * These three are for the requests that an agent sends through its relay, several at a
	 * time, and any thread may call them. The first gives the endpoint whose lanes a request
	 * to `url` takes; `model` may be NULL. The second returns NULL when it was cancelled.
	 */
	const struct endpoint *(*endpoint_at)(struct worker_context *work, const char *url,
					      const char *model);
	struct agent_lane *(*take_agent_lane)(struct worker_context *work,
					      const struct endpoint *endpoint, gint64 prompt,
					      const struct event *cancel);
	void (*give_agent_lane)(struct worker_context *work, struct agent_lane *lane, gint64 pause);
	/* Tokens that the plan may still spend. Any thread may ask. */
	gint64 (*allowance)(struct worker_context *work);
	/* What the open request has cost so far, or with `final`, in the end. One thread at a time
	 * may say. */
	void (*spend)(struct worker_context *work, const struct usage *usage, bool final);
	/*
	 * The next thing said to it, or NULL; the caller frees it. It is in the log already. Call
	 * heard() once it is stored.
	 */
	char *(*next_note)(struct worker_context *work);
	void (*heard)(struct worker_context *work);
	/* Puts a question in the inbox and waits for what is said next; NULL if it is cancelled. */
	char *(*ask)(struct worker_context *work, const char *question);
	/* A few words for its card. */
	void (*activity)(struct worker_context *work, const char *text);
	/* Says why it cannot go on for now, on its card and in `status`. NULL ends that. */
	void (*waiting)(struct worker_context *work, const char *reason);
	/* The same while its endpoint is down. Other work may have its slot until the wait ends. */
	void (*waiting_for_endpoint)(struct worker_context *work, const char *reason);
};

struct worker_context {
	const struct workspace *workspace;
	const struct worker_hooks *hooks;
	const struct task_spec *spec;
	enum job_kind kind;
	bool approved_by_person; /* it is a task, of a plan that a person approved */
	const struct event *cancel;
	const struct event *person_spoke; /* raised while a person's message waits to be heard */
	const char *const *secrets;
	struct job_log *log;
	struct copy_pool *pool;
	struct copy *copy;

	const char *system, *brief;
	const char
		*conversation_path; /* a path that is this conversation's own, in every process */
	const struct endpoint *endpoint;
	const cJSON *agent;
	const struct toolbox *toolbox;
	gint64 budget;	   /* after an escalation; else 0 */
	gint64 time_limit; /* ms, not counting time in the queue; 0 for none */
};

struct worker {
	/* Begins or goes on until it has an answer. `message`, if any, is said to it first. */
	void (*converse)(struct worker *worker, const char *message, struct answer *answer);
	void (*free)(struct worker *worker);
};

/* Makes `answer` a failure, and returns true, if the worker's sandbox has passed a limit. */
static inline bool worker_fail_if_over_limit(struct worker_context *work, struct answer *answer)
{
	g_autofree char *passed = copy_take_passed_limit(work->copy);

	if (!passed)
		return false;
	answer_clear(answer);
	answer_set(answer, ANSWER_FAILED, "it was %s", passed);
	return true;
}

/* The kind of worker that `work`, which must outlive it, calls for. */
struct worker *worker_new(struct worker_context *work, GError **err);
struct worker *builtin_new(struct worker_context *work, GError **err);
