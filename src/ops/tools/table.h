/* What the table of tools and the code that reads it share. Front ends use call.h alone. */
#pragma once

#include "ops/tools/call.h"
#include "ops/tools/paginate.h"

#define TOOL_WAIT_SECONDS 50 /* clients give up after 60 */

enum emptiness {
	EMPTY_IGNORED, /* models send "" and null for what they do not mean to give */
	EMPTY_CLEARS,
	NULL_CLEARS, /* and so does "" */
};

/* An argument of the tool's operation, which supplies its type, choices and help. */
struct param {
	const char *name;
	const char *as;	  /* the operation's name for it, if that differs */
	const char *help; /* in place of the operation's; "" where the name says it all */
	bool required;
	bool one; /* the operation takes a list, and the tool one item */
	enum emptiness empty;
	const char *schema;	     /* a file in data/ that describes an object */
	const struct arg *own;	     /* in place of all that: the operation does not get it */
	const struct param *include; /* this row stands for all of those */
};

enum tool_effect {
	TOOL_READS,
	TOOL_ADDS,
	TOOL_REPLACES,
};

/* One call. */
struct use {
	const struct session *session;
	const struct op *op;
	GHashTable *shown;
	const cJSON *given; /* checked, under the tool's names */
	cJSON *args;	    /* for the operation */
	struct reply_page page;
	struct reply reply; /* of the last operation */
	cJSON *result;
};

struct model_tool {
	const char *name;
	const char *op; /* NULL if that operation's row names the tool */
	const char *help;
	enum tool_effect effect;
	const struct param *params;
	bool (*run)(struct use *use, GError **err); /* fills `result` */
	bool without_param_help; /* another tool explains the same ones, and tokens are scarce */
};

extern const struct model_tool model_tools[]; /* ends with an empty row */

/* Calls an operation, and puts its remarks in the result. */
bool use_op(struct use *use, const struct op *op, const cJSON *args, GError **err);
