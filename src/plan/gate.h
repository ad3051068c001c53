/*
 * Decides what an actor may do to a job, without I/O. Keys, commands, MCP and Chat all ask here.
 *
 * A model may redo work that stays inside a copy. It may not start or release a task that has the
 * network, accept a result, or restart what a person stopped, edited or marked done.
 */
#pragma once

#include "base/actor.h"
#include "board/board.h"
#include "plan/run.h"

enum decision {
	DECIDE_SAY,
	DECIDE_REJECT,	 /* for a reviewer that asks for changes, the note goes to its writers */
	DECIDE_FORWARD,	 /* give those findings to one of the writers */
	DECIDE_FEEDBACK, /* give a worker what came back from its pull request */
	DECIDE_STOP,
	DECIDE_RESTORE, /* have the result that a stop discarded wait again */
	DECIDE_RESUME,
	DECIDE_DISPATCH,
	DECIDE_FORCE, /* dispatch without waiting for its dependencies */
	DECIDE_ACCEPT,
	DECIDE_ADVISE,
	DECIDE_EDIT_RESULT,
	DECIDE_CHOOSE, /* make a try its task's result */
	DECIDE_MARK_DONE,
	DECIDE_MOVE, /* its card, to any other column than Done */
	DECIDE_EDIT, /* change what an approval covers of its card */
	DECIDE_REMOVE,
};

struct gate_request {
	enum actor actor;
	enum decision decision;
	const char *id;
	const struct run *run; /* NULL for a task that is in no plan */
	const struct job *job; /* NULL until its plan is approved */
	/* Only a model's request needs these: the board before it, and the plans that may run. */
	const struct board *board;
	const GPtrArray *plans;
	bool has_left_plan; /* its card names another plan than `run`, or none */
};

/* The error says why not, and what to do instead. */
bool gate_allows(const struct gate_request *request, GError **err);
/* Refuses a result that changed files outside its task's scopes, which nobody may accept. */
bool gate_allows_changes(const struct job *job, GError **err);
/* Refuses a result whose card has left the board, or that stands on such a result. */
bool gate_allows_cards(const struct run *run, const struct job *job, GError **err);

/* Whether the job is a reviewer whose findings a rejection would pass on. */
bool job_asks_for_changes(const struct job *job);
/* A task of the run that has the network and has yet to pass, or NULL. */
const struct job *run_pending_network_job(const struct run *run);
