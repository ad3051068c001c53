/* The table of configuration keys, which defaults, loading, trust and the manual all read. */
#pragma once

#include "config/config.h"

enum option_type {
	OPTION_BOOL,
	OPTION_INT,
	OPTION_NUMBER,
	OPTION_TEXT,
	OPTION_CHOICE,
	OPTION_TEXTS, /* one text or a list */
	OPTION_HOSTS, /* true, false or a list of hosts */
	OPTION_PORTS,
	OPTION_ANY_MAP, /* checked by its user */
	OPTION_GROUP,	/* of `members` */
	OPTION_NAMED,	/* groups by name */
	OPTION_LIST,	/* of groups */
	OPTION_IGNORED, /* accepted for the plugins' sake */
};

/* What a workspace's file may do with the key. */
enum option_guard {
	GUARD_NONE,
	GUARD_RAISING, /* a greater value needs trust */
	GUARD_ALWAYS,  /* needs trust */
	GUARD_USER,    /* only the user's own files may set it */
};

struct option_row {
	const char *name;
	enum option_type type;
	enum option_guard guard;
	size_t offset; /* 1 + its offset in struct config or limits; 0 if only in the tree */
	gint64 minimum;
	const char *const *choices;
	const struct option_row *members;
	bool with_limits;	   /* the group also takes limit_options */
	const char *default_value; /* the default, if any: text or a choice as it is, all else as
				      JSON */
	const char *help;
};

/* Each ends with an empty row. */
extern const struct option_row config_options[], limit_options[];

/* These lists end with NULL. The presets are those of data/endpoints.yaml, in its order. */
extern const char *const keys_set_by_concurrency[], *const preset_names[];
