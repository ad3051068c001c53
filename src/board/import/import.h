/*
 * Imports tasks from files. The reader of a format gives each task to import_add(), and
 * import_finish() then resolves their links. A task keeps its origin in `importedFrom`, so
 * that it is imported only once.
 */
#pragma once

#include "board/board.h"
#include "board/import/written_date.h"

#define IMPORT_MAX_SIZE ((size_t)256 << 20)
#define IMPORT_MAX_TASKS 1000000

#define IMPORT_ORIGIN_KEY "importedFrom"
/* In an origin, this ends the task's name if that alone does not identify it. */
#define IMPORT_ORIGIN_MARK "#"

/* What could not be imported as it is. */
enum import_count_kind {
	COUNT_DELETED,
	COUNT_UNTITLED,
	COUNT_REPEATED,
	COUNT_NOT_TASKS,
	COUNT_LINKS,
	COUNT_UNMAPPED,
	COUNT_IN_NOTES,
	COUNT_UNKNOWN_STATUS,
};
#define COUNT_KINDS (COUNT_UNKNOWN_STATUS + 1)

struct import_count {
	size_t total;
	GPtrArray *names; /* the first few, or NULL */
};

struct import {
	struct board *board;
	size_t first_row;	    /* the rows from here on are the imported ones */
	size_t known;		    /* tasks that the board already had */
	GString *notices;	    /* one on each line */
	enum date_order date_order; /* as the person or the file settled it */

	GHashTable *origins;	   /* origin -> id on the board, or NULL if it is archived */
	GHashTable *names;	   /* name in the file -> id on the board */
	GHashTable *earlier_names; /* the same for earlier files, or NULL */
	struct links *links;
	struct import_count counts[COUNT_KINDS];
};

void import_init(struct import *import, struct board *board);
/* Keeps the tasks that were archived from being imported again. */
bool import_know_archive(struct import *import, const char *board_path, GError **err);
void import_clear(struct import *import);
AUTOCLEAR(Import, import, import_clear)

/*
 * `origin` identifies the task for good, and `name` within this file. `fields` are as for
 * edit_add(), but dependsOn and parent hold such names, or origins. It changes `fields`.
 */
bool import_add(struct import *import, const char *origin, const char *name, cJSON *fields,
		GError **err);
/* Refuses too many tasks. A reader asks before it spends memory on each. */
bool import_check_count(size_t tasks, GError **err);
/* Gives another name to a task that import_add() has seen. */
void import_alias(struct import *import, const char *origin, const char *name);
/* Makes the task with that name depend on the one with that origin. */
void import_blocks(struct import *import, const char *origin, const char *name);
/* Lets links use the names of earlier imports whose origins have this prefix. Call it once. */
void import_recall_names(struct import *import, const char *prefix);
/* Refuses a cycle of dependencies or of parents. */
bool import_finish(struct import *import, GError **err);
/* Says that `count` things, if any, were left out; `what` says which and why. */
void import_left_out(struct import *import, size_t count, const char *what);
/* Counts one thing for import_finish() to report. `name` says which key or word, and may be NULL.
 */
void import_count(struct import *import, enum import_count_kind kind, const char *name);

/* The origin that an export gives a task; the caller frees. */
char *import_origin(const struct task *task);
