/*
 * A running agent: its pipes, its limits and its end. Its stderr goes to the stream.
 *
 *	while (!finished(agent->heard) && agent_pump(agent) == AGENT_GOES_ON)
 *		;
 */
#pragma once

#include "worker/work.h"

#define AGENT_MAX_TEXT ((size_t)32 << 20)   /* one message, one answer, or input that it leaves */
#define AGENT_MAX_ERRORS ((gint64)64 << 20) /* it is ended for more on stderr */
#define AGENT_SHOWN_ERRORS ((gint64)4 << 20)

enum agent_state {
	AGENT_GOES_ON,
	AGENT_EXITED, /* and all that it wrote has been read */
	AGENT_CANCELLED,
	AGENT_LATE,
	AGENT_FLOODS,
};

struct agent {
	struct work *work;
	const char *name;
	GString *heard;	     /* its stdout; the caller removes what it has used */
	bool closes_input;   /* once all is written */
	bool stderr_is_life; /* it counts against silence */

	struct process process;
	GString *unsent, *errors;
	size_t sent;
	gint64 out_bytes, error_bytes;
	gint64 limit, since;
	enum {
		AGENT_DEADLINE,
		AGENT_SILENCE,
		AGENT_GRACE,
	} timing;
	bool queued, exited, ended;
	int status;
};

/* `brief` is as for quarters_prepare(). It has no time limit yet. */
struct agent *agent_start(struct work *work, const char *brief, GError **err);
/* Ends it and all that it started, and returns its exit status. It may be called again. */
int agent_end(struct agent *agent);
void agent_free(struct agent *agent);
AUTOPTR(Agent, agent, agent_free)

void agent_send(struct agent *agent, const char *text);
/* Waits until something happens. */
enum agent_state agent_pump(struct agent *agent);

/* Limits count from now, or from the end of its time in a launcher's queue. */
void agent_limit_start(struct agent *agent);
void agent_limit_silence(struct agent *agent);
/* Gives it a short time to finish, in which `cancel` is not looked at. */
void agent_limit_grace(struct agent *agent);

/* Shows text that it should not have printed, and keeps it as a possible cause of failure. */
void agent_complains(struct agent *agent, struct span text);
/* Ends it, and says in `answer` why `state` is the end of its work. */
void agent_give_up(struct agent *agent, enum agent_state state, struct answer *answer);
