/*
 * The ids that merges have changed. Each part of the state folder that names tasks keeps a file of
 * the renumberings that it has followed. That file also finds the way back, when git brings the
 * board as it was before a merge.
 */
#pragma once

#include "board/board.h"

/* The task, plan or rule that was created then, and had the id `from`, is on the board as `to`. */
struct renumbering {
	const char *from, *to;
	const char *created_at; /* "" if it has no such time */
};

struct renumberings;

/* NULL unless the board has renumberings that differ from those in the file `followed`. */
struct renumberings *renumberings_find_new(const struct board *board, const char *followed);
void renumberings_free(struct renumberings *renumberings);
AUTOPTR(Renumberings, renumberings, renumberings_free)

size_t renumberings_count(const struct renumberings *renumberings);
const struct renumbering *renumberings_at(const struct renumberings *renumberings, size_t index);
/* Writes that file. */
bool renumberings_note_followed(const struct renumberings *renumberings, GError **err);

/* Whether the board holds the item that was created then under that id. */
bool board_holds(const struct board *board, const char *id, const char *created_at);
/* The text of the item that was created then, and has or had that id; or no span. */
struct span board_find_created(const struct board *board, const char *id, const char *created_at);
/* When the item with that id was created: "" if it does not say, or NULL. The caller frees. */
char *board_created_at(const struct board *board, const char *id);
/* Replaces each id in a text that is a key of `ids`. The caller frees. */
char *ids_replace_in_text(GHashTable *ids, const char *text);
