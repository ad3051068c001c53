/* Notices changes in folders without polling. */
#pragma once

#include "base/error.h"

struct watch;

struct watch *watch_new(GError **err);
void watch_free(struct watch *watch);
AUTOPTR(Watch, watch, watch_free)

/*
 * Watches `name` in `folder`, or every file there if it is NULL. A folder that is missing, or is
 * removed later, is watched from the moment it appears.
 */
void watch_add(struct watch *watch, const char *folder, const char *name);
/* Readable when something may have changed. */
int watch_fd(const struct watch *watch);
/* Takes the pending events, and tells whether any concerned what is watched. */
bool watch_drain(struct watch *watch);

/* Watches a file that is edited in place, such as a configuration. Once for each path is kept. */
void watch_add_edited(struct watch *watch, const char *path);
/* Whether watch_drain() has seen such a file change since the last call. */
bool watch_take_edit(struct watch *watch);
/* Whether such a file has been written to and is not closed yet. */
bool watch_is_being_edited(const struct watch *watch);
