/*
 * Reads the rules of hand-written makefiles without running anything. It takes every branch of a
 * condition, and does not compute functions, so a rule may name more files than make would.
 */
#pragma once

#include "base/error.h"

struct make_rule {
	const char *makefile;
	char **targets, **prerequisites; /* as makefile_words() gives them */
	char *recipe;			 /* as written; give it to makefiles_expand() */
};

struct makefiles {
	GArray *rules;	       /* of struct make_rule */
	GHashTable *variables; /* by name */
	GRegex *reference;
};

/* `paths` are those of the makefiles, from `root`, and must outlive the result. */
struct makefiles makefiles_read(const char *root, const GPtrArray *paths);
void makefiles_clear(struct makefiles *makefiles);
AUTOCLEAR(Makefiles, makefiles, makefiles_clear)

static inline const struct make_rule *makefiles_rule(const struct makefiles *makefiles, guint index)
{
	return &g_array_index(makefiles->rules, struct make_rule, index);
}

/* What is unknown becomes "*". The caller frees. */
char *makefiles_expand(const struct makefiles *makefiles, const char *text);
/* Splits expanded text into what could be paths or patterns for them. The caller frees. */
char **makefile_words(const char *text);
