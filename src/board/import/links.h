/*
 * The dependencies and parents of imported tasks. A file may name a task before that task comes, so
 * links are kept as names until all tasks have their ids.
 */
#pragma once

#include "board/board.h"

struct links;

/* The rows of `board` from now on are the new ones. Only those get links. */
struct links *links_new(struct board *board);
void links_free(struct links *links);

/* `id` is that of a new task. `parent` may be NULL. */
void links_add(struct links *links, const char *id, char **dependencies, const char *parent);
/* Makes the task with that name depend on the task `id`, which is NULL if it is archived. */
void links_add_dependent(struct links *links, const char *id, const char *name);

struct link_resolver {
	GHashTable *tables[3]; /* name -> id; the first that has the name decides, and any may be
				  NULL */
};

struct dropped_links {
	size_t dependencies, parents; /* whose names belong to no task */
	size_t in_cycles;
};

/* Refuses a cycle, unless it is enough to drop a dependency that no longer holds anything up. */
bool links_store(struct links *links, const struct link_resolver *resolver,
		 struct dropped_links *dropped, GError **err);
