/*
 * An agent's process: its pipes, its limits and its end. Its stderr goes to the log, and its calls
 * of the attempt's toolbox are served while it is pumped.
 *
 *	while (!finished(agent->output) && agent_pump(agent) == AGENT_GOES_ON)
 *		;
 */
#pragma once

#include "worker/agent/relay/credentials.h"
#include "worker/agent/tool_server.h"

#define AGENT_MAX_TEXT ((size_t)32 << 20)   /* for one message, one answer, or unread input */
#define AGENT_MAX_ERRORS ((gint64)64 << 20) /* an agent that prints more on stderr is ended */
#define AGENT_SHOWN_ERRORS ((gint64)4 << 20)

enum agent_state {
	AGENT_GOES_ON,
	AGENT_EXITED, /* and all that it wrote has been read */
	AGENT_CANCELLED,
	AGENT_TIMED_OUT,
	AGENT_OVER_LIMIT,   /* it printed too much, or left too much unread */
	AGENT_AT_TOKEN_CAP, /* its relay may spend no more */
	AGENT_OUT_OF_TIME,  /* it has planned or advised for too long */
};

struct agent {
	struct worker_context *work;
	const char *name;
	GString *output;	 /* its stdout; the caller removes what it has used */
	bool closes_input;	 /* its stdin is closed once everything is written */
	bool stderr_is_activity; /* output on stderr also restarts the limit on silence */

	struct process process;
	struct tool_server *tools; /* NULL without a toolbox */
	struct credentials *credentials;
	GString *unsent;
	size_t sent;	 /* bytes at the start of `unsent` that are written already */
	GString *errors; /* the end of its stderr */
	gint64 out_bytes, error_bytes;
	gint64 limit, since; /* it times out `limit` ms after `since` */
	gint64 started_at;   /* or when it left the launcher's queue */
	enum {
		AGENT_DEADLINE,
		AGENT_SILENCE,
		AGENT_GRACE,
	} timing;
	bool queued, exited, ended, was_at_token_cap;
	int status;
};

/* `brief` is as for agent_launch_start(). The agent has no time limit yet. */
struct agent *agent_start(struct worker_context *work, const char *brief, GError **err);
/* Ends the agent and all that it started, and returns its exit status. It may be called again. */
int agent_end(struct agent *agent);
void agent_free(struct agent *agent);
AUTOPTR(Agent, agent, agent_free)

void agent_send(struct agent *agent, const char *text);
/* Waits until something happens. */
enum agent_state agent_pump(struct agent *agent);

/* Limits count from now, or from the moment when the agent leaves a launcher's queue. */
void agent_limit_start(struct agent *agent);
void agent_limit_silence(struct agent *agent);
/* Gives the agent a short time to finish, during which cancelling is ignored. */
void agent_limit_grace(struct agent *agent);

/* Logs text as the agent's stderr, and keeps it as a possible cause of failure. */
void agent_log_stderr(struct agent *agent, struct span text);
/* Says in `answer` that the agent's plan may spend no more. */
void agent_pause_at_token_cap(const struct agent *agent, struct answer *answer);
/* Says in `answer` that the agent has used its time for planning or advice. */
void agent_pause_out_of_time(const struct agent *agent, struct answer *answer);
/* Ends the agent, and says in `answer` why `state` is the end of its work. */
void agent_give_up(struct agent *agent, enum agent_state state, struct answer *answer);
