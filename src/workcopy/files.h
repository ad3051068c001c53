/*
 * The files of a work copy on disk: PATH/files, the git index that describes them, and marks for
 * how far it was made. We only ever run git on them with the shadow repository as its git
 * directory.
 */
#pragma once

#include "git/shadow_repo.h"

/* The caller frees. */
char *folder_part(const char *path, const char *part);
bool folder_is_made(const char *path);

enum folder_source {
	FOLDER_FRESH, /* no worker has touched it */
	FOLDER_REUSED,
};
bool folder_make(const struct shadow_repo *repo, const char *path, const char *tree,
		 enum folder_source source, GError **err);
/*
 * folder_make() in two steps, between which commands may run in it. The second changes the files of
 * the one tree into those of the other, and leaves what else is there. What it leaves is not
 * collected later unless it has changed.
 */
bool folder_start(const struct shadow_repo *repo, const char *path, const char *tree, GError **err);
bool folder_finish(const struct shadow_repo *repo, const char *path, const char *tree,
		   GError **err);
/* The tree that it was made from, which the caller frees, or NULL if it is not whole. */
char *folder_origin(const char *path);
/* Keeps its files as a spare if there is room for one, and removes the rest. */
void folder_discard(const struct shadow_repo *repo, const char *path);
void folder_remove_spares(const struct workspace *workspace);

/*
 * A throwaway .git that holds `tree` as its one commit, and nothing of the user's history. It is
 * built in the new folder `dir` while the files are made, and then moved in, so nothing that a
 * worker left among them is followed.
 */
struct repository *repository_start(const struct shadow_repo *repo, const char *dir,
				    const char *tree, GError **err);
void repository_free(struct repository *repository);
AUTOPTR(Repository, repository, repository_free)
bool folder_add_git(const char *path, struct repository *repository, GError **err);

bool folder_add_ignored(const struct shadow_repo *repo, const char *path, const cJSON *paths,
			GError **err);

/* See copy_collect(). One of `brought` that holds no file of its tree was copied in: no change. */
char *folder_collect(const struct shadow_repo *repo, const char *path, const cJSON *brought,
		     cJSON *ignored, GError **err);
