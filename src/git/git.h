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
	const char *alternates;	 /* another folder of objects to read */
};

/* The output, which the caller frees. The error holds what git said. */
GString *git_run(const struct git *git, GError **err, ...) G_GNUC_NULL_TERMINATED;
GString *git_runv(const struct git *git, const char *const *args, GError **err);

/* git_runv() beside the caller, who keeps what `git` points to until git_finish(). */
struct git_async *git_start(const struct git *git, const char *const *args);
GString *git_finish(struct git_async *errand, GError **err);

/* `how` is --add, --force-remove or --chmod, and `paths` a list of items, which may be empty. */
bool git_update_index(struct git git, const char *how, const GString *paths, GError **err);

/* An index's time tells git which files may have changed as it was written, so a copy keeps it. */
bool git_copy_index(const char *from, const char *to, GError **err);
bool git_save_index(const char *path, struct span content, struct timespec time, GError **err);
/* For one of our own that no git is using: removes a killed git's lock, or that and the index. */
void git_unlock_index(const char *path);
void git_forget_index(const char *path);

/* The first line of an output, which it frees. Takes NULL. */
char *git_line(GString *output);
/* Whether there was an output, which it frees. */
bool git_ok(GString *output);

/* Walks the NUL-terminated items of an output: `for (const char *s = NULL; git_next(out, &s);)` */
bool git_next(const GString *output, const char **item);
/* Appends an item and its NUL. */
void git_add_item(GString *list, const char *item);
