/*
 * Every operation, once. Commands, the interface and MCP all call op_call() with a JSON object
 * of arguments, and build their help from the same rows.
 *
 * An operation may wait for locks, the disk or the network, so the interface calls it off its
 * own thread. Calls may run on several threads at once.
 */
#pragma once

#include "base/actor.h"
#include "base/process.h"
#include "board/workspace.h"

struct session {
	struct workspace *workspace;
	enum actor actor;
	const char *id; /* of an open interface, or the main conversation; else NULL */
	gint64 since;	/* when that interface opened */
	const struct event *cancel;
	/* Takes one line about slow work, on the calling thread; may be NULL. */
	void (*progress)(const struct session *session, const char *line);
	/* Takes a long result as it is made, in place of `reply.text`; may be NULL. */
	const struct sink *output;
	/* As `progress`, for a line that even a quiet command prints. */
	void (*warn)(const struct session *session, const char *line);
	const char *conversation; /* tells a model's conversation from others; else NULL */
	bool prints_to_terminal; /* a person reads the text of the result, so it may be shortened */
	bool prints_only_text;	 /* so the JSON of the result may leave out a long list */
};

enum arg_type {
	ARG_TEXT,
	ARG_LONG_TEXT, /* on the command line, "-" reads standard input */
	ARG_WORDS,     /* text that may be given as several words */
	ARG_LIST,      /* of texts; the flag may be repeated */
	ARG_FLAG,
	ARG_NUMBER,
	ARG_OBJECT,
};

enum arg_place {
	ARG_OPTION,   /* --flag; without a `flag`, not on the command line */
	ARG_OPTIONAL, /* by position */
	ARG_REQUIRED, /* by position */
};

struct arg {
	const char *name; /* in the JSON object */
	enum arg_type type;
	enum arg_place place;
	const char *flag, *value;   /* as in "--flag VALUE" */
	const char *const *choices; /* for help and completion; the handler checks */
	const char *help;
	bool is_search;			      /* a word such as -bug is part of it, and no flag */
	char letter;			      /* a short flag */
	const struct arg *include;	      /* this row stands for all of those */
	const struct arg *(*make_rows)(void); /* this row stands for all that it returns */
};

enum reply_form {
	REPLY_PLAIN, /* `json`, if any, is the result */
	REPLY_TASK,  /* the result is the one task in `tasks` */
	REPLY_TASKS, /* the result is a list of tasks, which a front end may lay out itself */
};

struct evidence;

struct reply {
	enum reply_form form;
	const struct board *board;   /* owns the tasks */
	const struct board *archive; /* owns those that are archived, if `board` does not */
	GPtrArray *tasks;
	guint left_out; /* older done tasks, which only a terminal's list leaves out */
	cJSON *json;
	cJSON *task_extras; /* by id, the members that a task's JSON has besides its own; or NULL */
	const struct evidence *evidence; /* of a result that is shown, or NULL */
	GString *text;	 /* the result for a person; untrusted, so clean it to show it */
	GString *notice; /* remarks that are not the result, a line each; untrusted too */
	int status;	 /* 0, or the enum error_code of a result that is no success */
};

struct op {
	const char *name; /* "add", or two words such as "rules add" */
	const char *tool; /* the board tool in ops/tools/table.c that stands for it, or NULL */
	const char *help;
	const struct arg *args; /* ends with an empty row; may be NULL */
	enum actor min_actor;	/* ACTOR_PERSON also admits scripts under `unattended` */
	bool (*run)(const struct session *session, const cJSON *args, struct reply *reply,
		    GError **err);
	/* Optional: the same change to a board in memory, to show before it is saved. */
	bool (*preview)(struct board *board, const cJSON *args, GError **err);
	bool frees_space; /* it must work on a full disk; see run/space.h */
};

/* All operations, NULL-terminated, in the order of the manual. */
const struct op *const *op_all(void);
const struct op *op_find(const char *name);
/* Its arguments with every `include` opened out. */
GPtrArray *op_args(const struct op *op);

/* Starts the scheduler of scheduler/scheduler.h, with the operations as the main model's tools. */
struct scheduler *op_start_scheduler(const struct workspace *workspace, const char *only,
				     GError **err);

/* Checks the caller and the arguments, and runs it. Clear the reply whatever happens. */
bool op_call(const struct op *op, const struct session *session, const cJSON *args,
	     struct reply *reply, GError **err);
/* An empty reply, for a caller that could not get as far as op_call(). */
void reply_init(struct reply *reply);
void reply_clear(struct reply *reply);
AUTOCLEAR(Reply, reply, reply_clear)
/* The result as one line of JSON. */
void reply_append_json(GString *out, const struct reply *reply);

enum op_input {
	OP_NO_INPUT,
	OP_STANDARD_INPUT,
};

/*
 * Reads command-line words, after the operation's name, into its arguments. With
 * OP_STANDARD_INPUT, a long text of "-" is read from standard input.
 */
cJSON *op_parse_words(const struct op *op, const char *const *words, enum op_input input,
		      GError **err);
/* The operation that the first one or two words name; `used` says which. */
const struct op *op_find_words(const struct op *const *ops, const char *const *words, int *used,
			       GError **err);
