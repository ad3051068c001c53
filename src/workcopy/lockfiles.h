/*
 * The lockfiles of a tree that the checkout's dependencies do not match, by the table in
 * data/warm.yaml. What is installed for one is kept in the state folder for later tasks.
 */
#pragma once

#include "workcopy/sources.h"
#include "workcopy/survey.h"

struct lockfile {
	char *path;
	char *install, *offline; /* shell commands, with and without the network */
	char **folders;		 /* those that it is installed into; none if it only fills caches */
	bool extends;		 /* an install adds to a copy of the checkout's folders */
	char *dropped; /* a package that it no longer names, but an install leaves; or NULL */
	char *kept;    /* the folder that has, or is to have, `files` and `caches` */
	char *hash_in_checkout; /* of the checkout's version, or NULL */
	bool is_in_checkout;	/* with the same content */
	bool is_kept; /* `kept` was made from this tree, or for a lockfile that has landed */
};

/*
 * `files` are those of a copy, which hold the tree of `sources`. Returns an array of struct
 * lockfile, which the caller unrefs.
 */
GArray *lockfiles_outdated(const struct survey *survey, const struct sources *sources,
			   const char *files);
/* Whether the path has the name of a lockfile, or of a manifest that can stand in for one. */
bool lockfile_is_at(const char *path);
/* Returns a lockfile that differs from the checkout's, or NULL. */
const char *lockfiles_find_changed(const struct sources *sources);
/*
 * Returns a lockfile in `files` that is as in the checkout at `root`, although the dependencies in
 * its `manifest` are not; or NULL. The caller frees it, and `manifest` is borrowed from `sources`.
 */
char *lockfiles_find_stale(const struct sources *sources, const char *root, const char *files,
			   const char **manifest);
/* Python takes names for equal whatever their letter case, and whichever of "-_." they have. */
char *python_package_key(const char *name);

/* Keeps what was just installed in the copy at `path`, in place of the oldest install. */
void lockfile_keep(const struct lockfile *lockfile, const char *path, const char *tree);
/* Adds the kept package caches to those of the copy at `path`. */
bool lockfile_restore_caches(const struct lockfile *lockfile, const char *path);
/* Adds those that are kept for the checkout's version of it. Returns false if there are none. */
bool lockfile_restore_checkouts_caches(const struct lockfile *lockfile,
				       const struct workspace *workspace, const char *path);
bool lockfiles_any_kept(const struct workspace *workspace);

/* Returns the command that installs what the checkout has not installed, or NULL. Free it. */
char *lockfiles_propose_setup(const char *root);
