/*
 * A set of the host's paths that a sandbox shows, read-only and at their own places, with the
 * secrets in them hidden. One thread fills a set; after that any thread may read it.
 */
#pragma once

#include "git/shadow_repo.h"
#include "sandbox/hiding.h"

struct visible;

/* An empty set that forbids the home folder, our own folders and the project. */
struct visible *visible_new(const struct shadow_repo *repo);
/* A set for what one command sees besides `base`, which must outlive it. */
struct visible *visible_extend(const struct visible *base);
void visible_free(struct visible *visible);
AUTOPTR(Visible, visible, visible_free)

/* Whether the path is in a shown folder, or is a shown file or link. It may yet be hidden. */
bool visible_has(const struct visible *visible, const char *path);
/* The outermost of the shown paths that has `path`, or NULL. */
const char *visible_holder(const struct visible *visible, const char *path);
/* Whether the path is hidden as a secret. */
bool visible_hides(const struct visible *visible, const char *path);
/* Whether mounting this path would show something private, such as the home or state folder. */
bool visible_forbids(const struct visible *visible, const char *path);

/* Shows a path of the system, of which nothing is hidden. */
void visible_add_system(struct visible *visible, const char *path);
/* Covers the home folder and the private ones, where a folder of the system holds them. */
void visible_cover_private(struct visible *visible);
/* Shows a path that the user has named, unless it is forbidden. Nothing in it is hidden. */
void visible_add_named(struct visible *visible, const char *path);
/*
 * Shows a path without its secrets. Returns false, and does nothing, if the path is forbidden,
 * missing or shown already.
 */
bool visible_add_searched(struct visible *visible, const char *path, enum hiding_reach reach);
/* Searches a further part of what visible_add_searched() has shown. */
void visible_search(struct visible *visible, const char *path, enum hiding_reach reach);
/* Makes a symlink at `path`, unless something is shown there in the end. */
void visible_add_link(struct visible *visible, const char *path, const char *target);

/* Adds the set's own mounts, without those of its base. */
void visible_add_mounts(const struct visible *visible, struct mount_list *mounts);
