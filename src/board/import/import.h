/*
 * Imports tasks from files. The reader of a format gives each task to import_add(), and
 * import_finish() then resolves their dependencies. A task keeps its origin in `importedFrom`, so
 * that it is imported only once.
 */
#pragma once

#include "board/board.h"

#define IMPORT_MAX_SIZE ((size_t)256 << 20)
#define IMPORT_MAX_TASKS 1000000

struct import {
	struct board *board;
	size_t first_row; /* the rows from here on are the imported ones */
	size_t known;	  /* tasks that the board already had */
	GString *notices; /* one on each line */

	GHashTable *origins; /* origin -> id on the board */
	GHashTable *names;   /* name in the file -> id on the board */
	cJSON *later;	     /* by id, the fields that import_finish() stores */
};

void import_init(struct import *import, struct board *board);
void import_clear(struct import *import);
AUTOCLEAR(Import, import, import_clear)

/*
 * `origin` identifies the task for good, and `name` within this file. `fields` are as for
 * edit_add(), but dependsOn holds such names. It changes `fields`.
 */
bool import_add(struct import *import, const char *origin, const char *name, cJSON *fields,
		GError **err);
/* Refuses too many tasks. A reader asks before it spends memory on each. */
bool import_check_count(size_t tasks, GError **err);
/* Gives another name to a task that import_add() has seen. */
void import_alias(struct import *import, const char *origin, const char *name);
/* Refuses a cycle. */
bool import_finish(struct import *import, GError **err);
/* Says that `count` things, if any, were left out; `what` says which and why. */
void import_left_out(struct import *import, size_t count, const char *what);

/* The origin that an export gives a task; the caller frees. */
char *import_origin(const struct task *task);
/* The line, from 1, of a place in a text. */
size_t import_line(struct span text, const char *at);

/*
 * The readers of the formats. `text` is valid UTF-8 with LF line ends. The import_is_ functions
 * only recognise a format and do not check the text.
 */
bool import_is_own(struct span text);
bool import_own(struct import *import, struct span text, GError **err);
bool import_is_taskwarrior(struct span text);
bool import_taskwarrior(struct import *import, struct span text, GError **err);
bool import_markdown(struct import *import, struct span text, GError **err);
