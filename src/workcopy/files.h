/*
 * The files of a work copy on disk. `path` is the copy's directory, which holds PATH/files, the git
 * index that describes them, and marks for how far it was made. We only ever run git on the files
 * with the shadow repository as its git directory, since a worker may have written their own .git.
 */
#pragma once

#include "git/shadow_repo.h"

/* The parts of a copy's directory. */
#define COPY_PART_FILES "files"
#define COPY_PART_INDEX "index"
#define COPY_PART_CACHES "caches"
#define COPY_PART_HISTORY "history"	    /* hard links to the packs of git/history.h */
#define COPY_PART_BUILD_STATE "build-state" /* see build_state.h */
#define COPY_PART_LAYERS "layers"
#define COPY_PART_KEPT "kept"	       /* see kept_folders.h */
#define COPY_PART_TIMED "timed"	       /* was last touched just after we set the files' times */
#define COPY_PART_MADE "made"	       /* holds the tree's id, once the files are whole */
#define COPY_PART_PREPARED "furnished" /* exists once commands can run in it */

/* The caller frees. */
char *files_part(const char *path, const char *part);
bool files_are_made(const char *path);
/* The tree that they were made from, which the caller frees, or NULL if they are not whole. */
char *files_origin(const char *path);

enum files_source {
	FILES_FRESH,  /* no worker has touched them */
	FILES_REUSED, /* those of a discarded copy, if there is one, are changed to fit */
};
bool files_make(const struct shadow_repo *repo, const char *path, const char *tree,
		enum files_source source, GError **err);
/*
 * These do files_make() in two steps, between which commands may run. The second changes the files
 * of the first tree into those of its own, and leaves any others. Those others are not collected
 * later unless they have changed.
 */
bool files_start(const struct shadow_repo *repo, const char *path, const char *tree, GError **err);
bool files_finish(const struct shadow_repo *repo, const char *path, const char *tree, GError **err);
/* The second step where the tree stays the same and no command has run. */
bool files_mark_made(const char *path, const char *tree, GError **err);
/* Call this after setting the times of the files, so that git still tells which of them change. */
bool files_note_times(const struct shadow_repo *repo, const char *path, GError **err);

/*
 * Undoes what a worker may have done that would mislead git. Git takes a file that it may not read
 * for deleted, and waits for ever on a FIFO named .gitignore. It also overlooks an edit that
 * keeps the size and the old time of a file.
 */
void files_repair(const char *path);

/* Keeps the files as a spare if there is room for one, and removes the rest. */
void files_discard(const struct shadow_repo *repo, const char *path);
void files_remove_spares(const struct workspace *workspace);
/* Has git change the files of the copy at `path` to those of `tree`, going by its index. */
bool files_check_out(const struct shadow_repo *repo, const char *path, const char *tree,
		     GError **err);
