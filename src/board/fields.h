/*
 * The one table of a task's fields. The plan reader, the flags of `add` and `edit`, an approval and
 * the interface's form all read it, so a new field is one new row.
 */
#pragma once

#include "base/json.h"

enum field_kind {
	FIELD_LINE,
	FIELD_BLOCK, /* text that may have several lines */
	FIELD_PROSE, /* a block that a command may also read from standard input */
	FIELD_LIST,  /* of texts */
	FIELD_FLAG,
	FIELD_NUMBER,
	FIELD_OBJECT,
	FIELD_HOSTS, /* true, false or a list of hosts; its option is a flag */
	FIELD_PORTS,
};

/* What a value is, so that a front end can set it off. */
enum field_style {
	STYLE_TEXT,
	STYLE_IDS, /* the items of such a list share one line */
	STYLE_COMMAND,
	STYLE_PATHS,
	STYLE_NAME,
	STYLE_NETWORK,
};

/* The option of `add` and `edit` that sets a field. */
struct field_option {
	const char *flag, *value; /* as in "--flag VALUE" */
	const char *help;
	int place; /* in the help, from 1; options without one come last */
	char letter;
	const char *const *choices;
};

struct task_field {
	const char *name; /* in JSON */
	enum field_kind kind;
	const char *label; /* an approval lists each field that has one */
	enum field_style style;
	const char *unset; /* what holds without it; the form offers each field that says */
	struct field_option option; /* without a flag, there is none */
	bool shown_apart;	    /* an approval shows it in another way than under its label */
	bool always_stored;	    /* every task has it, so an empty value does not remove it */
	bool outside_plans;	    /* a plan cannot set it */
};

/* The rows are in the order in which they are shown, and end with an empty row. */
extern const struct task_field task_fields[];

/* Returns the field of exactly this name, or NULL. */
const struct task_field *field_find(const char *name);
/* Checks a value of FIELD_HOSTS or FIELD_PORTS, and returns its plain form for the caller. */
cJSON *field_check_network(const struct task_field *field, const cJSON *value, GError **err);
bool field_is_network(const struct task_field *field);
bool field_is_text(const struct task_field *field);
