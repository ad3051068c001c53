/*
 * The ignored paths that one copy has from the checkout. Files and small folders are copied with
 * their times. A large folder is the lower part of a layered mount, where the sandbox has those,
 * so it costs no time and no disk, and only commands see it. The copy's directory lists them all,
 * so a writer that goes on after a crash has them again.
 */
#pragma once

#include "workcopy/pool.h"
#include "workcopy/survey.h"

struct build_state;

/*
 * `path` is the copy's directory, as in files.h. This reads the list that it has, if any. The
 * approved `kinds` must outlive the state.
 */
struct build_state *build_state_open(const struct copy_pool *pool, const char *path,
				     char *const *kinds);
void build_state_free(struct build_state *state);
/* Empties the list, for files that are made anew. */
void build_state_forget(struct build_state *state);

enum build_parts {
	WITH_OUTPUTS,
	ONLY_DEPENDENCIES,
};

/*
 * Brings in the survey's paths, except those that the copy has already, and saves the list. The
 * paths in the survey's `hidden` are left out.
 */
bool build_state_bring(struct build_state *state, const struct survey *survey,
		       enum build_parts parts, GError **err);
/* These come before that. They bring in the folder `path` from below `root`, or only list it. */
bool build_state_add_folder(struct build_state *state, const char *root, const char *path);
bool build_state_copy_folder(struct build_state *state, const char *root, const char *path);
void build_state_list(struct build_state *state, const char *path);
/* Takes those of these paths out of the copy that are in what it has been given so far. */
bool build_state_hide(const struct build_state *state, const GPtrArray *paths, GError **err);

/* Whether the checkout's build state was as surveyed for as long as this copy has depended on it.
 */
bool build_state_held_still(const struct build_state *state);

/* Adds the mounts for the next command. No other command may be running in the copy. */
bool build_state_add_mounts(struct build_state *state, struct mount_list *mounts, GError **err);
/* Whether the checkout has gained a secret that the mounts of that call do not hide. */
bool build_state_shows_secret(const struct build_state *state);
/* Returns the layered folder that holds `path`, or NULL. */
const char *build_state_layer_at(const struct build_state *state, const char *path);
/* Returns where the file is that commands see at such a path. The caller frees. */
char *build_state_locate(const struct build_state *state, const char *path);
/*
 * A command can empty a layered folder, but not remove it. This removes such a folder for it, and
 * returns its path, which the caller frees, or NULL. Later copies get a plain copy of that folder.
 */
char *build_state_remove_emptied(struct build_state *state);

/* Returns the set of the paths that were brought into the copy at `path`. The caller unrefs. */
GHashTable *build_state_paths(const char *path);
/* For files that a person uses at their own path, where outputs would still name the checkout. */
void build_state_copy_dependencies(const struct shadow_repo *repo, char *const *kinds,
				   const char *path);
