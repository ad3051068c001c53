/* Runs git, on our own git directory or in the user's checkout. */
#pragma once

#include "base/process.h"

struct git {
	const char *cwd;
	/* Ours: the user's configuration then has no effect. NULL for the user's own repository. */
	const char *dir;
	const char *work_tree; /* with `dir` */
	const char *index;
	struct span input;
	const struct sink *sink; /* takes the output instead */
	int *status;		 /* takes status 1, which then is no failure */
	const char *borrows;	 /* another folder of objects to read */
};

/* The output, which the caller frees. The error holds what git said. */
GString *git_run(const struct git *git, GError **err, ...) G_GNUC_NULL_TERMINATED;
GString *git_runv(const struct git *git, const char *const *args, GError **err);

/* `how` is --add or --force-remove, and `paths` a list of items, which may be empty. */
bool git_update_index(struct git git, const char *how, const GString *paths, GError **err);

/* Keeps its time, by which git knows the files that may have changed as it was written. */
bool git_copy_index(const char *from, const char *to, GError **err);

/* The first line of an output, which it frees. Takes NULL. */
char *git_line(GString *output);
/* Whether there was an output, which it frees. */
bool git_ok(GString *output);

/* Walks the NUL-terminated items of an output: `for (const char *s = NULL; git_next(out, &s);)` */
bool git_next(const GString *output, const char **item);
/* Appends an item and its NUL. */
void git_add_item(GString *list, const char *item);
